// Which removed line became which added one, and the words by which they differ.

const LOOK_AHEAD = 12;
const LONGEST = 300; // words
const ALIKE = 0.5;

export const textOf = (code) => (typeof code === "string" ? code : code.map((word) => word.slice(1)).join(""));
const wordsIn = (row) => (row.words ??= textOf(row.code).match(/[\p{L}\p{M}\p{N}_]+|\s+|./gsu) ?? []);

function likeness(one, other) {
  const [ours, theirs] = [one, other].map((row) => new Set(wordsIn(row).filter((word) => word.trim())));
  const size = (some) => [...some].join("").length;
  return (2 * size([...ours].filter((word) => theirs.has(word)))) / (size(ours) + size(theirs) || 1);
}

// Gives both rows their `edits`: ranges of characters that are not in a longest common sequence.
function markEdits(...pair) {
  const [a, b] = pair.map(wordsIn);
  if (Math.max(a.length, b.length) > LONGEST) return;
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      common[i][j] = a[i] === b[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const same = [new Set(), new Set()];
  for (let [i, j] = [0, 0]; i < a.length && j < b.length; ) {
    if (a[i] === b[j]) [i++, j++].forEach((at, side) => same[side].add(at));
    else if (common[i + 1][j] >= common[i][j + 1]) i++;
    else j++;
  }
  pair.forEach((row, side) => {
    let at = 0;
    row.edits = [];
    row.words.forEach((word, n) => {
      const last = row.edits.at(-1);
      const isBridged = last && !row.words[n - 1].trim() && last[1] === at - row.words[n - 1].length;
      if (!same[side].has(n) && (last?.[1] === at || isBridged)) last[1] = at + word.length;
      else if (!same[side].has(n)) row.edits.push([at, at + word.length]);
      at += word.length;
    });
  });
}

function pairsOfRun(removed, added) {
  const pairs = [];
  let [i, j] = [0, 0];
  const upTo = (old, now) => {
    while (i < old || j < now) pairs.push([i < old ? removed[i++] : null, j < now ? added[j++] : null]);
  };
  removed.forEach((row, at) => {
    const scores = added.slice(j, j + LOOK_AHEAD).map((other) => likeness(row, other));
    const best = Math.max(...scores);
    const to = j + scores.indexOf(best);
    const isTaken = removed.slice(at + 1, at + 4).some((later) => best > 0 && likeness(later, added[to]) > best);
    if (best < (removed.length + added.length === 2 ? ALIKE / 2 : ALIKE) || isTaken) return;
    markEdits(row, added[to]);
    upTo(at, to);
    upTo(at + 1, to + 1);
  });
  upTo(removed.length, added.length);
  return pairs;
}

// The rows side by side, as pairs; null where a side has none.
export function paired(rows) {
  const pairs = [];
  for (let at = 0; at < rows.length; ) {
    const run = (sign) => {
      const start = at;
      while (rows[at]?.sign === sign) at++;
      return rows.slice(start, at);
    };
    if (!["+", "-"].includes(rows[at].sign)) pairs.push([rows[at], rows[at++]]);
    else for (const pair of pairsOfRun(run("-"), run("+"))) pairs.push(pair);
  }
  return pairs;
}
