// A unified diff, as lines with their numbers in the old and the new file.

const SIGNS = { "+": "plus", "-": "minus", " ": "same" };

function diffRows(patch) {
  const rows = [];
  let old, line;
  for (const text of patch.split("\n").slice(0, -1)) {
    const sign = text[0];
    if (sign === "@") {
      [old, line] = text.match(/^@@ -(\d+),\d+ \+(\d+)/).slice(1).map(Number);
      if (rows.length) rows.push({ sign });
    } else {
      rows.push({ sign, text: text.slice(1), old: sign !== "+" && old++, line: sign !== "-" && line++ });
    }
  }
  return rows;
}

// Where as many lines come as go, marks the words by which each differs from its partner.
function markEdits(rows) {
  for (const run of rows.map((row) => row.sign).join("").matchAll(/(-+)(\+*)/g)) {
    const size = run[1].length;
    if (size !== run[2].length) continue;
    for (let at = run.index; at < run.index + size; at++) markEdit(rows[at], rows[at + size]);
  }
  return rows;
}

function markEdit(...pair) {
  const [old, now] = pair.map(({ text }) => text.match(/[\p{L}\p{M}\p{N}_]+|./gsu) ?? []);
  const most = Math.min(old.length, now.length);
  let [start, end] = [0, 0];
  while (start < most && old[start] === now[start]) start++;
  while (end < most - start && old.at(-1 - end) === now.at(-1 - end)) end++;
  if (![...old.slice(0, start), ...old.slice(old.length - end)].join("").trim()) return;
  [old, now].forEach((words, side) => {
    const between = (from, to) => words.slice(from, to).join("");
    const stop = words.length - end;
    pair[side].marked = [between(0, start), el("mark", {}, between(start, stop)), between(stop)];
  });
}

// `marks` are as `marksOf` gives them, and those whose cards are placed are taken out.
// Without `oldNumbers`, the old text is one that no commit numbers.
function diffLines(patch, marks, oldNumbers = true) {
  const rows = markEdits(diffRows(patch)).map(({ sign, text, marked, old, line }) => {
    if (sign === "@") return el("div.gap", { role: "separator" }, "⋯");
    const numbers = { ...(old && oldNumbers && { "data-old": old }), ...(line && { "data-line": line }) };
    const row = el(`div.line.${SIGNS[sign]}`, { ...numbers, tabindex: -1 }, el("code", {}, marked ?? text));
    const here = [...marks].filter(({ first, last }) => first && line >= first && line <= last);
    row.classList.toggle("flagged", here.length > 0);
    return [row, here.filter((mark) => mark.last === line && marks.delete(mark))
      .map((mark) => findingCard("div", mark.finding))];
  });
  return el("div.diff", {}, blocks(rows));
}
