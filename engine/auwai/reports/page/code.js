// One line of code, with its colours, its edited words and its calls.

import { paired, textOf } from "./edits.js";
import { el, isLive } from "./elements.js";

const SIGNS = { "+": ".plus", "-": ".minus", " ": "" };

// What only looks like a call. The server is asked where it leads once it is clicked.
const CALL = /[\p{L}_$][\p{L}\p{N}_$]*(?=!?\()/gu;

// `code` is as `page_room.py` writes it. `edits` are ranges of its characters.
function painted({ code, line, edits = [] }) {
  const calls =
    isLive && line
      ? [...textOf(code).matchAll(CALL)].map(({ 0: name, index }) => [index, index + name.length, name])
      : [];
  const cuts = [...edits, ...calls].flatMap(([from, to]) => [from, to]).sort((a, b) => a - b);
  const parts = [];
  let [at, mark] = [0, null];
  for (const word of typeof code === "string" ? [` ${code}`] : code) {
    const [start, end] = [at, at + word.length - 1];
    for (const cut of [...cuts.filter((each) => each > start && each < end), end]) {
      if (cut === at) continue;
      const within = ([from, to]) => from <= at && at < to;
      const [text, call] = [
        word.slice(at - start + 1, cut - start + 1),
        !"csk".includes(word[0]) && calls.find(within)?.[2],
      ];
      const classes = [word[0].trim(), call && "call"].filter(Boolean).join(".");
      const part = classes ? el(`span.${classes}`, { "data-call": call }, text) : text;
      if (!edits.some(within)) mark = null;
      else if (!mark) parts.push((mark = []));
      (mark ?? parts).push(part);
      at = cut;
    }
  }
  if (!parts.length) parts.push("\n"); // or a blank line would be lost when code is copied
  return el(
    "code",
    {},
    parts.map((part) => (Array.isArray(part) ? el("mark", {}, part) : part)),
  );
}

// A row has a `sign`, its `old` number, its new `line` and its `code`.
export function lineOf(row, side) {
  const numbers = {
    "data-old": side !== "new" && (row.old || null),
    "data-line": side !== "old" && (row.line || null),
  };
  const line = el(
    `div.line${SIGNS[row.sign]}${row.state ? `.${row.state}` : ""}${row.isFlagged ? ".flagged" : ""}`,
    numbers,
    painted(row),
  );
  return Object.assign(line, { row });
}

export const rowOf = ([sign, old, line, code]) => ({ sign, old, line, code });
export const rowText = (row) => textOf(row.code);

export const skipsLines = (before, row) =>
  ["line", "old"].some((side) => before?.[side] && row[side] > before[side] + 1);

// A diff that is only to look at.
export function plainDiff(patch) {
  const rows = patch.map(rowOf);
  paired(rows);
  return el(
    "div.rows.diff",
    {},
    rows.map((row, n) => [skipsLines(rows[n - 1], row) && el("div.gap", {}, "⋯"), lineOf(row)]),
  );
}
