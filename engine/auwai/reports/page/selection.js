// The lines that are chosen. The address holds them, so that it is a link to them.

import { address, amend } from "./address.js";
import { byId } from "./elements.js";
import { band, firstLineInSight, isInSight } from "./screen.js";

const allLines = () => [...byId("view").querySelectorAll("section .line:not(.echo)")];
export const chosenLines = () => [...byId("view").querySelectorAll(".line.chosen")];

let [anchor, head] = [null, null];

function paint(lines) {
  for (const line of chosenLines()) line.classList.remove("chosen");
  for (const line of lines) line.classList.add("chosen");
  dispatchEvent(new Event("chosen"));
}

// Returns the first, if the address names any that is there.
export function showChosen() {
  const place = address();
  const [line, to, old, unit] = ["line", "to", "old", "unit"].map((name) => place.get(name));
  const isChosen = ({ row }) =>
    line
      ? row.line >= Number(line) && row.line <= Number(to || line) && (!row.isApart || row.piece.id === unit)
      : row.old === Number(old) && (!unit || row.piece?.id === unit);
  if (place.get("view") && anchor?.isConnected) return anchor;
  const lines = line || old ? allLines().filter(isChosen) : [];
  if (!lines.includes(anchor) || !lines.includes(head)) [anchor, head] = [lines[0], lines.at(-1)];
  paint(lines);
  return lines[0];
}

export function choose(line, isExtending) {
  const isSameFile = anchor?.isConnected && anchor.closest(".file") === line?.closest(".file");
  [anchor, head] = [isExtending && isSameFile ? anchor : line, line];
  const lines = allLines();
  const ends = [anchor, head].map((each) => lines.indexOf(each)).sort((a, b) => a - b);
  const chosen = line ? lines.slice(ends[0], ends[1] + 1) : [];
  const rows = chosen.map((each) => each.row);
  const numbers = rows.map((row) => row.line).filter(Boolean);
  const unit = (!numbers.length || rows[0].isApart) && rows[0]?.piece?.id;
  if (!address().get("view"))
    amend({ line: numbers[0], to: numbers.length > 1 && numbers.at(-1), old: !numbers.length && rows[0]?.old, unit });
  paint(chosen);
}

// From the chosen line if it is in sight, and otherwise from the top of the screen.
export function moveChoice(direction, isExtending) {
  const lines = allLines();
  const line = head?.isConnected && isInSight(head) ? lines[lines.indexOf(head) + direction] : firstLineInSight();
  if (!line) return;
  choose(lineAt(line), isExtending);
  const [box, { top, bottom }] = [line.getBoundingClientRect(), band()];
  scrollBy(0, Math.min(box.top - top - 80, 0) || Math.max(box.bottom - bottom + 60, 0));
}

// Side by side, an unchanged line is on the left too, as an echo.
function lineAt(node) {
  const line = (node?.closest ? node : node?.parentElement)?.closest("section .line");
  return line?.matches(".echo") ? line.nextElementSibling : line;
}

let isDragging = false;

byId("view").addEventListener("mousedown", (event) => {
  const line = lineAt(event.target);
  byId("view").dataset.side = event.target.closest(".pair > :first-child") ? "old" : "new";
  if (!line || event.button || !(event.shiftKey || event.target.matches(".line"))) return;
  event.preventDefault(); // which would select text
  getSelection().removeAllRanges();
  document.activeElement.blur();
  isDragging = true;
  choose(line, event.shiftKey);
});

byId("view").addEventListener("mouseover", ({ target, buttons }) => {
  isDragging &&= buttons > 0;
  if (isDragging && lineAt(target)) choose(lineAt(target), true);
});

byId("view").addEventListener("mouseup", ({ target, button }) => {
  const text = getSelection();
  const ends = text.isCollapsed ? [target, target] : [text.anchorNode, text.focusNode];
  if (!isDragging && !button && ends.every(lineAt) && !target.closest("button"))
    ends.forEach((end, n) => choose(lineAt(end), n > 0));
  isDragging = false;
});
