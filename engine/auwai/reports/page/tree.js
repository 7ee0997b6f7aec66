// Folders and files, with how much of each is done. A folder's path ends in "/"; the root's is "".

import { count, dotted, el, folded, given, number } from "./elements.js";

export const PARTS = ["all", "read", "others", "changed"]; // and what remains is unread

// What the page knows of the whole; `ledger.js` fills it.
export const whole = { is_change: false, name: "", status: { doubts: [] } };

export const words = () =>
  whole.is_change
    ? { read: "reviewed", changed: "edited since review", unread: "unreviewed", piece: "unit", verb: "review" }
    : { read: "read", changed: "changed since read", unread: "unread", piece: "chunk", verb: "read" };

// For each of the PARTS its pieces and its tokens; then the holes, the files, and the tokens
// weighted by the rank of their scope.
const noSums = () => new Array(2 * PARTS.length + 3).fill(0);
const [HOLES, FILES, RANKS] = [0, 1, 2].map((n) => 2 * PARTS.length + n);

export const piecesIn = ({ sums }, part) => sums[2 * PARTS.indexOf(part)];
export const tokensIn = ({ sums }, part) => sums[2 * PARTS.indexOf(part) + 1];
export const leftIn = ({ sums }) => sums[0] - sums[2];
export const fileCount = ({ sums }) => sums[FILES];
export const summed = (some) => some.reduce((sums, node) => sums.map((sum, n) => sum + node.sums[n]), noSums());

export const nodes = new Map();

export function nodeAt(path) {
  if (!nodes.has(path)) {
    const cut = path.slice(0, -1).lastIndexOf("/") + 1;
    const parent = path ? nodeAt(path.slice(0, cut)) : null;
    const isFile = Boolean(path) && !path.endsWith("/");
    const node = { path, name: path.slice(cut), parent, isFile, children: [], sums: noSums(), findings: 0 };
    parent?.children.push(node);
    if (parent) parent.isSorted = false;
    nodes.set(path, node);
  }
  return nodes.get(path);
}

export const root = nodeAt("");

export function lineage(node) {
  const line = [];
  for (; node; node = node.parent) line.push(node);
  return line;
}

// `sizes` are those of the PARTS. `hole` is why a source file could not be read.
export function setFile(path, scope, sizes, hole) {
  const file = Object.assign(nodeAt(path), { hole });
  const ranks = Math.max(given.scopes.indexOf(scope), 0) * sizes[1];
  const more = [...sizes, hole ? 1 : 0, sizes[0] ? 1 : 0, ranks].map((size, n) => size - file.sums[n]);
  for (let node = file; node; node = node.parent) {
    for (let n = 0; n < more.length; n++) node.sums[n] += more[n];
    if (more[1]) node.isSorted = false;
  }
}

export function removeFile(path) {
  if (!nodes.has(path)) return;
  setFile(path, null, new Array(HOLES).fill(0));
  for (let node = nodes.get(path); node.parent && !node.children.length; node = node.parent) {
    node.parent.children.splice(node.parent.children.indexOf(node), 1);
    nodes.delete(node.path);
  }
}

export function sizesOf(pieces) {
  return PARTS.flatMap((part) => {
    const some = pieces.filter(({ state }) => part === "all" || state === part);
    return [some.length, some.reduce((sum, { tokens }) => sum + tokens, 0)];
  });
}

// A folder goes by most of what it holds.
const rank = ({ sums }) => Math.round(sums[RANKS] / (sums[1] || 1));

// In reading order: source before tests, and those before the rest.
export function childrenOf(folder) {
  if (!folder.isSorted)
    folder.children.sort((a, b) => rank(a) - rank(b) || a.isFile - b.isFile || (a.name < b.name ? -1 : 1));
  folder.isSorted = true;
  return folder.children;
}

// The files below a folder whose paths have all the words, in reading order.
export function filesIn(folder, wanted = [], found = []) {
  for (const node of childrenOf(folder)) {
    if (!node.isFile) filesIn(node, wanted, found);
    else if (wanted.every((word) => (node.searched ??= folded(node.path)).includes(word))) found.push(node);
  }
  return found;
}

// A folder that holds only a folder is shown as one.
export function collapsed(node) {
  let name = node.name;
  while (node.children.length === 1 && !node.children[0].isFile) {
    node = node.children[0];
    name += node.name;
  }
  return [node, name];
}

// By tokens, or by pieces where there are none.
export function share(node, part) {
  const size = tokensIn(node, "all") ? tokensIn : piecesIn;
  return size(node, part) / (size(node, "all") || 1);
}

// Rounded down, as `auwai status` does: 100% means all of it.
export function percent(node) {
  const hasGaps = node.sums[HOLES] || (!whole.is_change && whole.status.doubts.length);
  if (!leftIn(node) && (piecesIn(node, "all") || whole.is_change) && !hasGaps) return "100%";
  return `${Math.min(Math.floor(share(node, "read") * 1000 + 1e-9), 999) / 10}%`;
}

export function coloured(element, node) {
  let to = 0;
  for (const part of PARTS.slice(1)) element.style.setProperty(`--${part}-to`, `${(to += share(node, part)) * 100}%`);
  return element;
}

export const bar = (node) => coloured(el("span.bar.split"), node);
export const badge = ({ findings }) =>
  findings && el("span.badge", { title: count(findings, "finding") }, number(findings));

// Why a file or folder has nothing to count. It is listed for its findings, or as a hole.
export function absence(node) {
  if (piecesIn(node, "all") || node === root) return null;
  if (node.sums[HOLES]) return "could not be read";
  return node.absent ?? (whole.is_change ? "code moved out" : "not counted");
}

export const holesIn = ({ sums }) => sums[HOLES] && `${count(sums[HOLES], "source file")} could not be read`;

export function figures(node) {
  const found = node.findings && count(node.findings, "finding");
  if (absence(node)) return dotted(absence(node), found);
  const { read, piece, changed } = words();
  return dotted(
    `${percent(node)} ${read}`,
    leftIn(node) && `${count(leftIn(node), piece)} left`,
    piecesIn(node, "changed") && `${number(piecesIn(node, "changed"))} ${changed}`,
    holesIn(node),
    found,
  );
}
