// A file as sections, in the order of its lines: steps, what lies between them, and the traces of
// code that moved away. A section's entries are rows of code, and gaps that stand for hidden lines.

import { address } from "./address.js";
import { rowOf, rowText } from "./code.js";
import { isLive } from "./elements.js";
import { stepsOf, viewpoint } from "./pieces.js";
import { whole } from "./tree.js";

// What the reader has asked for: by a step's key, or by a file's path.
export const choices = { unfolded: new Map(), sinceReview: new Map(), opened: new Map(), wholeFiles: new Set() };

const isOnlyLeft = () => Boolean(address().get("left"));

export function isFolded(step) {
  if (choices.unfolded.has(step.key)) return !choices.unfolded.get(step.key);
  if (choices.wholeFiles.has(step.file.path)) return false;
  if (step.state === "read" && (isOnlyLeft() || (isLive && whole.is_change))) return true;
  return step.pieces.every((piece) => (showsRest(step, piece) ? !piece.rest.rows.length : piece.folded));
}

// Whether it shows only what was edited since the last review.
export const showsRest = (step, piece) =>
  Boolean(piece.rest) && (choices.sinceReview.get(step.key) ?? (isLive || isOnlyLeft()));

const isInFile = (piece, length) => piece.start >= 1 && piece.start <= length;

// The step that each line belongs to. Where pieces overlap, the shortest decides.
function owners(steps, length) {
  const owner = new Array(length + 2).fill(null);
  const pieces = steps.flatMap((step) => step.pieces.map((piece) => ({ step, piece })));
  const size = ({ piece }) => piece.end - piece.start;
  for (const each of pieces.sort((a, b) => size(b) - size(a) || (b.piece.reads ?? 0) - (a.piece.reads ?? 0))) {
    if (isInFile(each.piece, length)) owner.fill(each, each.piece.start, Math.min(each.piece.end, length) + 1);
  }
  return owner;
}

function diffOf(step, piece) {
  if (showsRest(step, piece) && piece.rest.rows.length)
    return piece.rest.rows.map((row) => ({ ...rowOf(row), isRest: true }));
  return piece.rows?.map(rowOf);
}

// A removed line stands after the line that it followed, else before the one that followed it.
function placeRows(rows, at) {
  let previous = null;
  rows.forEach((row, n) => {
    const follows = previous && (row.line || previous.old === row.old - 1 || previous.sign === "+");
    const next = () => rows.slice(n).find((each) => each.line)?.line;
    row.at = row.line || (follows ? Math.floor(previous.at) + 0.5 : (next() ?? at) - 0.5);
    previous = row;
  });
}

// The offsets of the lines that were read of an unfinished chunk.
export function partsOf(piece) {
  const own = piece.readership.readings.filter(
    ({ author }) => viewpoint.reader === null || author === viewpoint.reader,
  );
  return piece.state === "read" ? [] : own.flatMap((reading) => reading.parts);
}

// Its entries for the steps' diffs and headings. Each piece gets its `needs`: the names of all that
// must have been on the screen before it is accepted. Each row gets the names that it `earns`.
function ofSteps(steps, owner, length) {
  const [entries, earned] = [[], new Map()];
  const outside = (at) => {
    while (at > 1 && owner[at] && owner[at] === owner[at - 1]) at++;
    return at - 0.7;
  };
  for (const step of steps) {
    step.isFolded = isFolded(step);
    step.earns = step.pieces.map((piece) => piece.stamp);
    const starts = step.pieces.map((piece) =>
      isInFile(piece, length) ? piece.start - 0.6 : piece.kind && piece.at ? outside(piece.at) : 0,
    );
    entries.push({ step, at: Math.min(...starts), isHeading: true });
    step.pieces.forEach((piece, n) => {
      const rows = diffOf(step, piece);
      const isLine = showsRest(step, piece) ? !piece.rest.rows.length : piece.folded; // all that is handed out
      const name = (number) => `${piece.stamp} ${rows?.[0]?.isRest ? "rest" : ""} ${number}`;
      piece.needs = [piece.stamp];
      if (rows && piece.start) placeRows(rows, piece.start);
      rows?.forEach((row, number) => {
        Object.assign(row, { step, piece, at: row.at ?? starts[n], isApart: !piece.start, earns: [name(number)] });
        if (row.isRest) row.old = 0; // that text is one that no commit numbers
        if (!isLine) piece.needs.push(name(number));
        if (!step.isFolded) entries.push(row);
      });
      for (let line = piece.start; !rows && piece.stamp && line <= Math.min(piece.end, length); line++) {
        earned.set(line, [...(earned.get(line) ?? []), name(line)]);
        piece.needs.push(name(line));
      }
      piece.isDiff = Boolean(rows);
    });
  }
  return { entries, earned, outside };
}

function oldNumber(file, line, own) {
  if (own) {
    const near = own.piece.rest
      ? null
      : (own.piece.rows?.findLast((row) => row[0] === " " && row[2] < line) ??
        own.piece.rows?.find((row) => row[0] === " "));
    return near ? near[1] + line - near[2] : 0;
  }
  const [start, old] = file.same?.findLast(([first]) => first <= line) ?? [];
  return start ? old + line - start : 0;
}

function stateOf(line, piece) {
  const isPart = partsOf(piece).some(([first, last]) => piece.start + first <= line && line <= piece.start + last);
  return isPart && !piece.isDiff ? "partly" : null;
}

// `wanted` are lines that must not be hidden. With `only`, just the units with these ids.
export function sectionsOf(file, wanted, only) {
  const steps = stepsOf(file).filter((step) => !only || step.pieces.some((piece) => only.has(piece.id)));
  const length = file.lines?.length ?? (file.units ? Math.max(0, ...file.units.map((row) => row.unit.end_line)) : 0);
  const owner = owners(steps, length);
  const { entries, earned, outside } = ofSteps(steps, owner, length);
  const inDiffs = new Set(entries.filter((row) => !row.isApart).map((row) => row.line));
  const opened = choices.opened.get(file.path);
  const isWhole = choices.wholeFiles.has(file.path);
  const lineRow = (line, own = owner[line]) => ({
    sign: " ",
    old: file.units ? oldNumber(file, line, own) : 0,
    line,
    code: file.lines[line - 1],
    at: line,
    step: own?.step,
    piece: own?.piece,
    earns: earned.get(line),
    state: own && stateOf(line, own.piece),
  });
  let gap = null;
  for (let line = 1; line <= length; line++) {
    const [own, code] = [owner[line], file.lines?.[line - 1]];
    const isLeftOut = own ? own.step.isFolded && !wanted.has(line) : only || (file.notebook && steps.length);
    const isOpen = isWhole || opened?.has(line) || wanted.has(line) || (own ? !own.piece.isDiff : !file.units);
    if (inDiffs.has(line) || isLeftOut) gap = null;
    else if (code !== undefined && isOpen) {
      entries.push(lineRow(line));
      gap = null;
    } else if (gap && (!own || gap.step === own.step)) Object.assign(gap, { last: line, step: own?.step });
    else entries.push((gap = { first: line, last: line, at: line, step: own?.step }));
  }
  // A button would take as much room as one line does.
  for (const each of entries.filter(({ first, last, step }) => step && first && first === last && file.lines)) {
    Object.assign(each, lineRow(each.first), { first: null });
  }
  for (const trace of only ? [] : (file.traces ?? [])) entries.push({ trace, at: outside(trace.at) });
  return {
    steps,
    sections: grouped(
      file,
      entries.sort((a, b) => a.at - b.at),
    ),
  };
}

function grouped(file, entries) {
  const isBlank = (entry) =>
    entry.first
      ? file.lines
        ? file.lines.slice(entry.first - 1, entry.last).every((code) => !rowText({ code }).trim())
        : entry.last - entry.first < 2
      : !entry.isHeading && !entry.trace && !rowText(entry).trim();
  const sections = [];
  let step = null; // the latest that has begun
  entries.forEach((entry, n) => {
    if (entry.first && !entry.step && isBlank(entry)) return;
    // Blank lines go with the step above them.
    const isPadding = !entry.step && isBlank(entry) && step && sections.at(-1).step === step;
    if (isPadding && step.isFolded) return;
    const own = isPadding ? step : entry.step;
    if (entry.isHeading || entry.trace || !sections.length || sections.at(-1).step !== own || sections.at(-1).trace) {
      const key = entry.isHeading
        ? own.key
        : `${step?.key ?? file.path} then ${sections.length - sections.findLastIndex((each) => each.hasHeading)}`;
      sections.push({ key, step: own, hasHeading: entry.isHeading, trace: entry.trace, entries: [] });
    }
    if (entry.isHeading) step = own;
    else if (!entry.trace) sections.at(-1).entries.push(entry);
  });
  return sections;
}
