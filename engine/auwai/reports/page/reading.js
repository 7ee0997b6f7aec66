// Going through the code: the current step, the next one, accepting and undoing.

import { address, fileFilter, go, link } from "./address.js";
import { byId, count, el, isLive, linesNamed, redraw, wordsOf } from "./elements.js";
import { choices } from "./layout.js";
import { fileAt, sumFile } from "./ledger.js";
import { say, sayFailure } from "./notices.js";
import { marks } from "./pieces.js";
import { band, isInSight, reveal, scrollToPut, sections, wasSeen } from "./screen.js";
import { request } from "./server.js";
import { filesIn, leftIn, root, words } from "./tree.js";

const stepSections = () => sections().filter((section) => section.step);
const headOf = (step) => stepSections().find((section) => section.hasHeading && section.step.key === step.key);
const isLeft = (section) => section.step.state !== "read";
export const stepsOnShow = () =>
  stepSections()
    .filter((section) => section.hasHeading)
    .map((section) => section.step);

export const canUndo = () => accepted.length > 0 || (current()?.step.key === pointedAt && !isLeft(current()));

let pointedAt = null; // a step's key
const accepted = []; // for undo: lists of steps
const known = new Map(); // by a step's key, its pieces as they were last drawn
const changedMeanwhile = new Set();

// The section that was last gone to, while it is in sight; else the first in sight that is left.
export function current() {
  const within = band();
  const shown = stepSections().filter((section) => isInSight(section, { ...within, top: within.top + 24 }));
  return shown.find((section) => section.step.key === pointedAt) ?? shown.find(isLeft) ?? shown[0];
}

export function pointAt(section, isScrolling = true) {
  pointedAt = section.step?.key;
  if (isScrolling) reveal(section);
  dispatchEvent(new Event("glance"));
}

export const unseenIn = (step) => step.left.flatMap((piece) => piece.needs).filter((name) => !wasSeen(name));
export const hasChanged = (step) => changedMeanwhile.has(step.key) && step.left.length > 0;

// After a drawing: which of the steps that were being read have other code now.
export function noteChanges() {
  for (const step of isLive ? stepsOnShow() : []) {
    const before = known.get(step.key);
    const isNew = (piece) => !before.some((old) => old.id === piece.id);
    if (before?.some((piece) => piece.needs.some(wasSeen)) && step.left.some(isNew)) changedMeanwhile.add(step.key);
    known.set(step.key, step.pieces);
  }
}

// The file after this one, or with a `direction` of -1 before it. It goes round, within the filter.
export function fileBeside(direction, isWanted = leftIn) {
  const [files, path] = [filesIn(root, wordsOf(fileFilter())), address().get("path") ?? ""];
  if (direction < 0) files.reverse();
  const inside = files.findIndex(
    (file) => file.path === path || ((!path || path.endsWith("/")) && file.path.startsWith(path)),
  );
  const start = inside + (files[inside]?.path === path || inside < 0 ? 1 : 0);
  return [...files.slice(start), ...files.slice(0, start)].find((file) => file.path !== path && isWanted(file));
}

export function goToFile(file, direction = 1) {
  go(link({ path: file.path }), () => {
    const left = stepSections().filter((section) => section.hasHeading && isLeft(section));
    scrollTo(0, 0);
    if (left.length) pointAt(left.at(direction > 0 ? 0 : -1));
  });
}

function goOn(direction) {
  const [file, here] = [fileBeside(direction), stepSections().find((each) => each.hasHeading && isLeft(each))];
  if (file && !(here && address().get("view"))) goToFile(file, direction);
  else if (here) pointAt(here);
  else
    say(leftIn(root) ? "Nothing is left in the files that match the filter." : `Nothing is left to ${words().verb}.`);
}

// To the next thing that wants attention, from where the reader has scrolled to.
export function step(direction, stops = "section.step:not(.read, .continued), #view .finding:not(.closed, details *)") {
  const [{ top, bottom }, focused] = [band(), document.activeElement.closest(".finding")];
  const section = current();
  const here = focused && isInSight(focused) ? focused : section?.step.key === pointedAt && section;
  const side = direction > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const isAhead = (stop) => {
    const at = stop.getBoundingClientRect().top;
    if (!here && stop === section && isLeft(section)) return false;
    if (here && !(here.compareDocumentPosition(stop) & side)) return false;
    return direction > 0 ? at >= top - 1 : at < (here ? bottom : top);
  };
  const next = [...document.querySelectorAll(stops)][direction > 0 ? "find" : "findLast"](isAhead);
  focused?.blur();
  if (!next) return byId("view").querySelector("ul.findings") ? say("There is no further finding.") : goOn(direction);
  if (next.step) return pointAt(next);
  if (next.closest("section")) pointAt(next.closest("section"), false);
  next.focus({ preventScroll: true });
  reveal(next);
}

// Brings to the top of the screen the first of its lines that has not been there.
function showUnseen(step) {
  const unseen = new Set(unseenIn(step));
  if (step.isFolded && unseen.size > step.left.length) {
    choices.unfolded.set(step.key, true);
    redraw();
  }
  const head = headOf(step);
  const line = [...head.parentNode.querySelectorAll("section .line")].find(({ row }) =>
    row.earns?.some((name) => unseen.has(name)),
  );
  const { top, bottom } = band();
  const covered = head.firstChild.offsetHeight + 20;
  pointAt(head, false);
  if (!line || line === head.querySelector(".line")) reveal(head);
  else scrollToPut(line, covered);
  // A line that is taller than the screen is paged through.
  if (line?.shown?.[0] === 0 && line.offsetHeight > bottom - top - covered) scrollToPut(line, covered - line.shown[1]);
}

function nameOf(steps) {
  if (steps.length > 1) return count(steps.flatMap((each) => each.pieces).length, words().piece);
  const {
    lead: { symbol, start, end },
    file,
  } = steps[0];
  return symbol || `${start ? linesNamed(start, end) : "a unit"} of ${file.path.split("/").at(-1)}`;
}

// The page moves on at once, and takes it back if the server refuses.
async function mark(steps, yours) {
  const pieces = steps.flatMap((each) => (yours ? each.left : each.pieces));
  const show = () => {
    for (const { file } of steps) sumFile(file);
    redraw();
  };
  for (const { id } of pieces) marks.set(id, { yours, until: Infinity });
  for (const { key } of steps) choices.unfolded.delete(key);
  const made = pieces.map(({ id }) => marks.get(id));
  show();
  try {
    const { version } = await (yours
      ? request("accept", { stamps: Object.fromEntries(pieces.map(({ id, stamp }) => [id, stamp])) })
      : request("undo", { ids: pieces.map(({ id }) => id) }));
    for (const each of made) each.until = version + 1;
  } catch (error) {
    for (const each of made) each.until = 0;
    if (accepted.includes(steps)) accepted.splice(accepted.indexOf(steps), 1);
    show();
    const { file, lead } = steps[0];
    const back = el("a", { href: link({ path: file.path, line: lead.start }) }, nameOf(steps));
    sayFailure(`Not ${yours ? "accepted" : "taken back"}: `, back, `, as ${error.message}.`);
  }
}

// Returns whether it did. If any of them has not been on the screen as it is now, that comes first.
export function accept(steps) {
  const left = steps.filter((each) => each.left.length);
  const [altered, unseen] = [left.find(hasChanged), left.find((each) => unseenIn(each).length)];
  if (left.some((each) => each.left.some((piece) => !piece.stamp || piece.omitted))) {
    sayFailure("Its text cannot be shown here, so it cannot be accepted here.");
  } else if (altered) {
    changedMeanwhile.delete(altered.key);
    pointAt(headOf(altered));
    sayFailure("This code changed while you were reading. Look at it again.");
  } else if (unseen) {
    showUnseen(unseen);
    say(`Read on: not all of ${nameOf([unseen])} had been on the screen.`);
  } else if (left.length) {
    accepted.push(left);
    pointedAt = left.at(-1).key;
    mark(left, true);
    say(`Accepted ${nameOf(left)}.`);
    return true;
  }
  return false;
}

export function acceptAndGoOn(steps) {
  if (steps.some((each) => each.left.length) && !accept(steps)) return;
  const heads = stepSections().filter((section) => section.hasHeading);
  const next = heads.slice(heads.findIndex((each) => each.step.key === steps.at(-1)?.key) + 1).find(isLeft);
  if (next) pointAt(next);
  else if (!address().get("view")) goOn(1);
}

// This step if it is given; else the current one if it is yours, or the last that you accepted.
export function undo(given) {
  const own = given ?? (current() && !isLeft(current()) && current().step.key === pointedAt && current().step);
  const at = own ? accepted.findLastIndex((steps) => steps.some(({ key }) => key === own.key)) : accepted.length - 1;
  const isLast = at === accepted.length - 1 && at >= 0 && !given;
  const steps = isLast ? accepted.pop() : own && [own];
  if (!steps) return say("There is nothing to undo. Each accepted piece has its own Undo too.");
  const { file, key } = steps[0];
  const arrive = () => headOf({ key }) && pointAt(headOf({ key }));
  mark(
    steps.map((each) => ({ ...each, file: fileAt(each.file.path).value ?? each.file })),
    false,
  );
  say(`Took back ${nameOf(steps)}.`);
  if (headOf({ key }) || address().get("view")) arrive();
  else go(link({ path: file.path }), arrive);
}

byId("view").addEventListener("click", ({ target }) => {
  const section = target.closest("section.step");
  if (!section?.isConnected) return;
  pointAt(section, false);
  if (target.closest(".accept")) acceptAndGoOn([section.step]);
  if (target.closest(".undo")) undo(section.step);
});
