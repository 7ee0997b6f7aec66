// One file: its sections, each with its heading, its lines, and the findings beside them.

import { address, link } from "./address.js";
import { lineOf, skipsLines } from "./code.js";
import { drafts, followLines, formOf } from "./drafts.js";
import { paired } from "./edits.js";
import {
  button,
  command,
  count,
  dotted,
  el,
  isLive,
  kept,
  linesNamed,
  number,
  prose,
  reconcile,
  redraw,
  stored,
} from "./elements.js";
import { cardFacts, findingCard, whyOmitted } from "./finding.js";
import { choices, partsOf, sectionsOf, showsRest } from "./layout.js";
import { findingsIn } from "./ledger.js";
import { lacksReaders, readerChips } from "./readers.js";
import { whole, words } from "./tree.js";

const BLOCK_LINES = 100;
const LONG_FILE = 1500; // lines, from which the browser lays out only the blocks in sight
const MORE_LINES = 20;
const NARROW = matchMedia("(max-width: 860px)");

export const sideBySide = { isChosen: stored("split") === "yes" };
NARROW.addEventListener("change", redraw);

function stateWords({ state, lead }) {
  if (state === "others") return `${words().read} by others`;
  if (lacksReaders(lead)) return whole.is_change ? "too few reviewers" : "too few readers";
  return words()[state] + (partsOf(lead).length ? ", but for some lines" : "");
}

// Its note, with a link to where its code came from.
function noteOf({ note, rest, label, home, id, old_symbol: was, old_start_line: line }, step) {
  const [moved, ...more] = home
    ? (note?.match(/^(moved from .*?\d+)(?:, (was .*))?$/)?.slice(1) ?? [`from ${home}:${line}`, note])
    : [null, note];
  const text = dotted(...more, !isLive && rest && showsRest(step, step.lead) && rest.note !== note && rest.note);
  return [
    moved && el("a.origin", { href: link({ path: home, unit: id, old: line }), title: was }, moved),
    text && el("i", {}, text),
    label && prose("i", label),
  ];
}

export function toggle(choice, key, value) {
  choices[choice].set(key, value);
  redraw();
}

const callersButton = (outside) =>
  outside
    ? button(`${count(outside, "caller")} outside`, null, { kind: ".callers.counted", title: "Outside this change" })
    : button("Callers", null, { kind: ".callers" });

function heading(step, { alike, callers }) {
  const { lead, key, state, isFolded } = step;
  const where = lead.start
    ? linesNamed(lead.start, lead.end)
    : lead.old_start_line
      ? `was ${linesNamed(lead.old_start_line, lead.old_end_line)}`
      : !lead.kind && "lines unknown";
  const hasLines = step.pieces.some((piece) => piece.rows?.length ?? step.file.lines);
  const isRest = showsRest(step, lead);
  return el(
    "header.heading",
    {},
    button("", () => toggle("unfolded", key, isFolded), {
      kind: ".fold",
      "aria-label": "Lines",
      "aria-expanded": `${!isFolded}`,
      disabled: !hasLines && "",
    }),
    el(
      "span.names",
      {},
      lead.symbol && el("code.symbol", {}, lead.symbol),
      lead.kind && el(`span.kind.${lead.kind}`, {}, lead.kind),
      where && el("span.quiet", { title: count(lead.tokens, "token") }, where),
      el("b.state", {}, stateWords(step)),
      noteOf(lead, step),
      readerChips(lead, step.file),
    ),
    el(
      "span.actions",
      {},
      lead.rest?.rows?.length > 0 &&
        button(isRest ? "Show all of it" : "Show only what is new", () => toggle("sinceReview", key, !isRest)),
      isLive && lead.symbol && (lead.start || callers) && callersButton(callers),
      alike > 1 && el("a.button", { href: link({ view: "alike", unit: lead.id }) }, `${number(alike)} alike`),
      lead.stamp &&
        button(state === "read" ? "Undo" : "Accept", null, { kind: state === "read" ? ".undo" : ".accept" }),
    ),
  );
}

function gapOf({ first, last }, file) {
  const length = last - first + 1;
  const open = (from, to) => () => {
    const lines = Array.from({ length: to - from + 1 }, (_, n) => from + n);
    toggle("opened", file.path, new Set([...(choices.opened.get(file.path) ?? []), ...lines]));
  };
  if (!file.lines) return el("div.gap", {}, `⋯ ${count(length, "line")}`);
  return el(
    "div.gap",
    {},
    length > 2 * MORE_LINES &&
      first > 1 &&
      button(`↓ ${MORE_LINES}`, open(first, first + MORE_LINES - 1), { "aria-label": "Show the next lines" }),
    length > 2 * MORE_LINES &&
      last < file.lines.length &&
      button(`↑ ${MORE_LINES}`, open(last - MORE_LINES + 1, last), { "aria-label": "Show the lines before" }),
    button(`Show ${count(length, "unchanged line")}`, open(first, last)),
  );
}

function traceOf({ unit }) {
  const to = `${unit.path}:${unit.start_line}`;
  return el(
    "header.heading",
    {},
    el(
      "span.names",
      {},
      unit.old_symbol && el("code.symbol", {}, unit.old_symbol),
      el("span.quiet", {}, `was ${linesNamed(unit.old_start_line, unit.old_end_line)}`),
      el(
        "a.origin",
        { href: link({ path: unit.path, unit: unit.id }) },
        `moved to ${to}${unit.kind === "moved" ? "" : ", and edited"}`,
      ),
    ),
  );
}

// A note is a finding at one of its places, or a draft. It stands under the `last` of its lines.
function notesIn(file) {
  const ofFinding = (finding) => {
    const places = finding.now.filter((place) => place?.path === file.path && place.line);
    const notes = places.map(({ line, end_line: last }) => ({
      finding,
      first: line,
      last,
      spot: `${file.path} ${places.findIndex((each) => each.line === line)}`,
    }));
    return notes.length ? notes : [{ finding, unit: finding.on?.unit, spot: `${file.path} 0` }];
  };
  const ofDraft = (draft) => {
    followLines(draft, file);
    if (draft.isLost || draft.unit) return { draft, unit: draft.unit };
    return { draft, first: draft.first, last: draft.first + draft.lines.length - 1 };
  };
  return [
    ...findingsIn(file).flatMap(ofFinding),
    ...drafts()
      .filter((draft) => draft.path === file.path)
      .map(ofDraft),
  ];
}

function noteElement({ finding, draft, spot }) {
  if (draft) return formOf(draft);
  const card = findingCard("div", finding, { spot });
  if (spot.endsWith(" 0") || card.querySelector(".draft")) return card;
  const summary = el("summary", {}, "Also here: ", finding.title ?? finding.text.split("\n")[0]);
  return el("details.again", {}, summary, card);
}

const noteFacts = ({ finding, draft, ...place }) => [place, draft ? [draft.key, draft.isLost] : cardFacts(finding)];

// Gives each note to its row, else to its step. Returns those that have neither.
function placeNotes(notes, sections) {
  const rows = sections.flatMap((section) => section.entries).filter((row) => row.line && !row.isApart);
  const headed = sections.filter((section) => section.hasHeading);
  return notes.filter((note) => {
    const own = rows.filter(({ line }) => line >= note.first && line <= note.last);
    for (const row of own) row.isFlagged = true;
    const isHome = ({ step }) =>
      step.pieces.some(({ id, start, end }) =>
        note.first ? start <= note.first && note.first <= end : id && id === note.unit,
      );
    const home = own.at(-1) ?? headed.find(isHome);
    if (home) home.notes = [...(home.notes ?? []), note];
    return !home;
  });
}

function rowsOf({ entries }, file, isSplit) {
  const [pairs, out] = [paired(entries), []];
  const notes = (row) => row?.notes?.map(noteElement) ?? [];
  let previous = null;
  for (const [old, now] of isSplit ? pairs : entries.map((row) => [row, row])) {
    const row = now ?? old;
    if (row.isApart && skipsLines(previous, row)) out.push(el("div.gap", {}, "⋯"));
    if (row.first) out.push(gapOf(row, file));
    else if (!isSplit) out.push(lineOf(row), ...notes(row));
    else {
      const [left, right] = [old ? lineOf(old, "old") : el("div"), now ? lineOf(now, "new") : el("div")];
      left.classList.toggle("echo", old === now);
      out.push(el("div.pair", {}, left, right), ...notes(now));
    }
    previous = row;
  }
  const kind = `div.rows${isSplit ? ".sides" : file.units || entries.some((row) => row.isRest) ? ".diff" : ""}${file.lines?.length > LONG_FILE ? ".lazy" : ""}`;
  return Array.from({ length: Math.ceil(out.length / BLOCK_LINES) }, (_, n) => {
    const block = el(kind, {}, out.slice(n * BLOCK_LINES, (n + 1) * BLOCK_LINES));
    block.style.setProperty("--rows", block.children.length);
    return block;
  });
}

function sectionElement(section, file, isSplit, countsOf) {
  const { key, step, hasHeading, trace, entries, notes = [] } = section;
  const counts = hasHeading && countsOf(step.lead.id);
  const omitted = hasHeading && step.lead.omitted;
  const rowFacts = ({ step: _, piece, notes: own, ...row }) => [row, piece?.id, own?.map(noteFacts)];
  const element = kept(key, [isSplit], () => el("section", { "data-key": key }));
  const pieceFacts = ({ rows, rest, needs, ...piece }) => [piece, rest && rest.rows.length, showsRest(step, { rest })];
  const top = trace
    ? kept(`${key} top`, trace, () => traceOf(trace))
    : hasHeading &&
      kept(`${key} top`, [step.pieces.map(pieceFacts), step.isFolded, counts], () => heading(step, counts));
  const body = kept(
    `${key} body`,
    [entries.map(rowFacts), notes.map(noteFacts), isSplit, omitted, file.lines?.length],
    () =>
      el(
        "div",
        {},
        rowsOf(section, file, isSplit),
        omitted &&
          el(
            "p.notice",
            {},
            whyOmitted(omitted),
            " ",
            command("changes", "--base", whole.status.base, "--patch", "--", file.path),
            " prints it.",
          ),
        notes.map(noteElement),
      ),
  );
  element.className = trace ? "trace" : step ? `step ${step.state}${hasHeading ? "" : " continued"}` : "between";
  return Object.assign(reconcile(element, [top, body].filter(Boolean)), { step, trace, hasHeading });
}

function noticesOf(file) {
  const isAside = !file.units && !file.chunks.length && file.lines;
  return [
    file.omitted && whyOmitted(file.omitted) + (file.hole ? ` Reason: ${file.hole}.` : ""),
    isAside &&
      (whole.is_change ? "This file is not part of the change." : "This file is in a scope that does not count."),
    file.not_utf8 && "This file is not UTF-8, so some of it is shown wrongly or as \ufffd.",
    file.notebook && "Only the cells of a notebook count, so its outputs and metadata are left out.",
  ].filter(Boolean);
}

// With `only`, just the units with these ids. `countsOf` a unit's id: the units that are `alike`,
// and its `callers` outside the change.
export function fileView(file, { only, countsOf = () => ({}) } = {}) {
  const [notes, place] = [notesIn(file), address()];
  const named =
    only || !place.get("line")
      ? []
      : [{ first: Number(place.get("line")), last: Number(place.get("to") ?? place.get("line")) }];
  const wanted = new Set();
  for (const { first, last } of [...notes, ...named]) {
    for (let line = first; line <= Math.min(last, file.lines?.length); line++) wanted.add(line);
  }
  const { steps, sections } = sectionsOf(file, wanted, only);
  const loose = placeNotes(notes, sections).filter((note) => !only || note.draft);
  const isSplit =
    Boolean(file.units) && sideBySide.isChosen && !NARROW.matches && Boolean(file.old_path) && !file.deleted;
  const notices = noticesOf(file);
  const top = kept(`top ${file.path}`, [notices, loose.map(noteFacts)], () =>
    el(
      "div",
      {},
      notices.map((text) => el("p.notice", {}, text)),
      loose.map(noteElement),
    ),
  );
  const parts = sections.map((section) => sectionElement(section, file, isSplit, countsOf));
  return Object.assign(
    reconcile(
      kept(`file ${file.path}`, [], () => el("div.file")),
      [top, ...parts],
    ),
    { file, steps },
  );
}
