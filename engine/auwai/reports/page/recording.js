// From chosen lines to a finding: a new one, or one that is moved there.

import { begin, drafts, replace } from "./drafts.js";
import { textOf } from "./edits.js";
import { button, capital } from "./elements.js";
import { say, sayFailure } from "./notices.js";
import { current } from "./reading.js";
import { chosenLines } from "./selection.js";
import { request } from "./server.js";

export const moving = { id: null }; // the finding that waits for its new lines

// Removed lines stand for the nearest line that is there now; a removal, for its unit.
function chosenPlace() {
  const lines = chosenLines();
  const section = lines[0]?.closest("section") ?? current();
  if (!section) return null;
  const { file } = section.closest(".file");
  const rows = lines.map((line) => line.row);
  const piece = rows.length ? rows[0].piece : section.step.lead;
  const numbers = rows.filter((row) => row.line && !row.isApart).map((row) => row.line);
  if (!numbers.length && piece?.kind && !piece.start) return { path: file.path, unit: piece.id };
  const near = Math.min(Math.max(Math.ceil(rows[0]?.at ?? 0), piece?.start), piece?.end);
  const [first, last] = numbers.length ? [numbers[0], numbers.at(-1)] : [near, near];
  return file.lines && { path: file.path, first, lines: file.lines.slice(first - 1, last).map(textOf) };
}

async function move(id, { path, first, lines }) {
  try {
    await request("move", { id, path, first, lines });
    say("The finding is on these lines now.");
  } catch (error) {
    sayFailure(capital(error.message));
  }
}

export function stopMoving() {
  moving.id = null;
  dispatchEvent(new Event("chosen"));
}

export function record() {
  const place = chosenPlace();
  const lost = drafts().find((draft) => draft.isLost && draft.path === place?.path);
  if (!place || (moving.id && !place.lines)) say("Choose some lines first: click one, or press j.");
  else if (moving.id) move(moving.id, place).then(stopMoving);
  else if (lost) replace(lost, place);
  else begin({ kind: "record", ...place });
}

addEventListener("move-finding", ({ detail }) => {
  moving.id = detail;
  say("Choose the finding’s new lines, in any file, and press “Move here”. ", button("Cancel", stopMoving));
  dispatchEvent(new Event("chosen"));
});
