// The ledger's state as a tree of folders and files. A folder's path ends in "/"; the root's is "".
// A file is made of pieces: its chunks or, in the report of a change, its units.

const WORDS = data.is_change
  ? { read: "reviewed", changed: "edited since review", unread: "unreviewed", piece: "unit" }
  : { read: "read", changed: "changed", unread: "unread", piece: "chunk" };
const STATES = ["unread", "read", "changed"];
const SIZES = ["pieces", "tokens", "lines"];
const NOBODY = { readings: [], authors: [] };

const findings = data.findings.map(({ finding, ...more }) => ({ ...finding, ...more }));
const nodes = new Map();
let reader; // the key of the author whose reads alone count; null for all that the report counts

function nodeAt(path) {
  if (!nodes.has(path)) {
    const cut = path.slice(0, -1).lastIndexOf("/") + 1;
    const parent = path ? nodeAt(path.slice(0, cut)) : null;
    const node = { path, name: path.slice(cut) || data.name, parent, children: [], findings: new Set() };
    parent?.children.push(node);
    nodes.set(path, node);
  }
  return nodes.get(path);
}

function lineage(node) {
  const line = [];
  for (; node; node = node.parent) line.push(node);
  return line;
}

function stateFor(readership, state) {
  if (reader === null) return state;
  if (readership.authors.includes(reader)) return "read";
  return state === "read" ? "unread" : state;
}

function chunkOf([start, end, tokens, state, symbol, readers, reads, label]) {
  const readership = data.readerships[readers] ?? NOBODY;
  const lines = end - start + (start > 0);
  return {
    start, end, tokens, lines, symbol, label, reads, readership,
    state: stateFor(readership, STATES[state]),
  };
}

function unitOf({ unit, ...more }) {
  const readership = data.readerships[more.readership];
  const rest = reader === null ? more.rest : null; // it starts where all the reviews together end
  const state = stateFor(readership, unit.reviewed ? "read" : rest ? "changed" : "unread");
  return { ...unit, ...more, readership, rest, state };
}

const piecesOf = (file) => (data.is_change ? file.units.map(unitOf) : file.chunks.map(chunkOf));

// The sizes of all, and of each state. A hole is a source file that could not be opened.
function noSums() {
  const none = () => ({ pieces: 0, tokens: 0, lines: 0 });
  return { all: none(), read: none(), changed: none(), unread: none(), holes: none() };
}

function addSums(sums, more) {
  for (const part in sums) for (const size of SIZES) sums[part][size] += more[part][size];
  return sums;
}

function sumUp(node) {
  node.sums = noSums();
  if (node.file?.hole) node.sums.holes.pieces = 1;
  for (const { state, tokens, lines } of node.file ? piecesOf(node.file) : []) {
    for (const part of [node.sums.all, node.sums[state]]) {
      part.pieces += 1;
      part.tokens += tokens;
      part.lines += lines;
    }
  }
  for (const child of node.children) addSums(node.sums, sumUp(child));
  node.children.sort((a, b) => b.sums.all.tokens - a.sums.all.tokens);
  return node.sums;
}

function countFor(author) {
  if (author === reader) return;
  reader = author;
  sumUp(root);
}

const root = nodeAt("");
for (const file of data.files) nodeAt(file.path).file = file;

// In a change, the path and id of the unit that each finding is on, by the finding's id.
const unitWith = new Map(data.files.flatMap(({ path, units = [] }) =>
  units.flatMap((row) => row.findings.map((id) => [id, { path, unit: row.unit.id }]))));

for (const finding of findings.filter((each) => each.standing)) {
  const places = data.is_change ? [unitWith.get(finding.id)] : [...finding.locations, finding.now];
  for (const place of places) {
    for (const node of lineage(nodes.get(place?.path) ?? root)) node.findings.add(finding);
  }
}

// By tokens, or by pieces where there are none.
function share(sums, state) {
  if (sums.all.tokens) return sums[state].tokens / sums.all.tokens;
  return sums.all.pieces ? sums[state].pieces / sums.all.pieces : 0;
}

// Rounded down, as `auwai status` does: 100% means all of it.
function percent({ sums }) {
  const hasGaps = sums.holes.pieces || (!data.is_change && data.status.doubts.length);
  const isAll = sums.read.pieces === sums.all.pieces && (sums.all.pieces || data.is_change);
  if (isAll && !hasGaps) return "100%";
  return `${Math.min(Math.floor(share(sums, "read") * 1000 + 1e-9), 999) / 10}%`;
}

function coloured(element, { sums }) {
  const read = share(sums, "read");
  element.style.setProperty("--read-to", `${read * 100}%`);
  element.style.setProperty("--changed-to", `${(read + share(sums, "changed")) * 100}%`);
  return element;
}

const bar = (node) => coloured(el("span.bar.split"), node);
const badge = (node) => node.findings.size && el("span.badge", {}, number(node.findings.size));

// Why a file or folder has nothing to count. It is listed for its findings, or as a hole.
function absence(node) {
  if (node.sums.all.pieces || node === root) return null;
  if (node.sums.holes.pieces) return "could not be read";
  return node.file?.omitted === "deleted" ? "deleted" : "not counted";
}

const holesIn = ({ sums: { holes } }) =>
  holes.pieces && `${count(holes.pieces, "source file")} could not be read`;

function figures(node) {
  const { all, read, changed } = node.sums;
  const found = node.findings.size && count(node.findings.size, "finding");
  if (absence(node)) return dotted(absence(node), found);
  return dotted(
    `${percent(node)} ${WORDS.read}`,
    count(all.tokens, "token"),
    `${number(read.lines)} of ${count(all.lines, "line")}`,
    changed.pieces && `${count(changed.pieces, WORDS.piece)} ${WORDS.changed}`,
    holesIn(node),
    found,
  );
}

// The files below a folder whose paths have all the words.
function filesIn(folder, words) {
  const matches = (node) => {
    const name = folded(node.path.slice(folder.path.length));
    return words.every((word) => name.includes(word));
  };
  const below = (node) => node.file && node.path.startsWith(folder.path);
  return [...nodes.values()].filter((node) => below(node) && matches(node));
}

// A row of the list. One that lies deeper than `folder` says where.
function entry(node, folder) {
  const place = { href: link({ path: node.path }), title: figures(node), tabindex: -1 };
  const hole = absence(node) ? node.file?.hole : holesIn(node);
  const between = node.parent.path.slice(folder.path.length);
  return el("li", {}, el("a.entry", place,
    el("span.name", {}, node.name, between && el("small.quiet", {}, between),
      hole && el("small.hole", {}, hole)),
    el("span", {}, badge(node)),
    absence(node)
      ? el("span.absent.quiet", {}, absence(node))
      : [el("span.quiet", {}, brief(node.sums.all.tokens)), bar(node), el("span", {}, percent(node))],
  ));
}

function entries(shown, folder) {
  if (!shown.length) return el("p.empty", {}, "No files.");
  return roving(paged("ul", shown, (node) => entry(node, folder)), "a");
}
