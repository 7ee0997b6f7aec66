// The bar at the bottom: the moves that have keys, for a mouse or a finger.

import { button, byId, el, fill, isLive, number } from "./elements.js";
import { acceptAndGoOn, canUndo, current, hasChanged, step, undo, unseenIn } from "./reading.js";
import { moving, record } from "./recording.js";
import { sections } from "./screen.js";
import { chosenLines } from "./selection.js";

const moves = {
  undo: isLive && button("Undo", () => undo(), { key: "u" }),
  finding: isLive && button("Finding", record, { key: "c" }),
  previous: button("↑", () => step(-1), { key: "p", "aria-label": "Previous" }),
  next: button("↓", () => step(1), { key: "n", "aria-label": "Next" }),
  accept: isLive && button("Accept", () => acceptAndGoOn([current().step]), { key: "y", kind: ".primary" }),
};
const beside = button("", record, { kind: ".add", "aria-label": "Record a finding on these lines", tabindex: -1 });

function relabel(control, label) {
  if (control.firstChild.data !== label) control.firstChild.data = label;
}

function labelOf(shown) {
  if (hasChanged(shown)) return "Changed: look again";
  return unseenIn(shown).length ? "Read on" : "Accept";
}

export function drawDock() {
  const section = current();
  for (const each of sections()) each.classList.toggle("current", Boolean(section) && each.step === section.step);
  if (!isLive) return;
  const left = section?.step.left.length && section.step;
  const unseen = left ? unseenIn(left).length : 0;
  relabel(moves.accept, left ? labelOf(left) : "Accept");
  relabel(moves.finding, moving.id ? "Move here" : "Finding");
  moves.accept.title = unseen ? `${number(unseen)} of its lines have not been on the screen` : "";
  moves.accept.disabled = !left;
  moves.accept.classList.toggle("waiting", Boolean(left) && labelOf(left) !== "Accept");
  moves.undo.disabled = !canUndo();
  moves.finding.hidden = moves.accept.hidden = !sections().length;
  for (const each of sections()) each.classList.toggle("altered", Boolean(each.step) && hasChanged(each.step));
}

function drawBeside() {
  const last = chosenLines().at(-1);
  if (last && isLive) last.append(beside);
  else beside.remove();
  drawDock();
}

fill(byId("moves"), moves.undo, moves.finding, el("span.pager", {}, moves.previous, moves.next), moves.accept);
addEventListener("glance", drawDock);
addEventListener("chosen", drawBeside);
