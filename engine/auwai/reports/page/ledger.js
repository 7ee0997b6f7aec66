// What the page knows: from the data of a report, or from the server. No view can tell which.

import { given, isLive, redraw } from "./elements.js";
import { piecesOf, viewpoint } from "./pieces.js";
import { asked, contact, request } from "./server.js";
import { lineage, nodeAt, nodes, removeFile, root, setFile, sizesOf, whole } from "./tree.js";

const reported = new Map(given.report?.files.map((file) => [file.path, file]));

export const findings = new Map(); // by id, the gravest first

export const findingOf = ({ finding, ...more }) => ({ ...finding, ...more });

// The files that hold its code, or held it last; and that of its unit.
export function pathsOf(finding) {
  const places = finding.locations.map((place, n) => finding.now[n] ?? place);
  return [...new Set([finding.on, ...places].map((place) => place?.path).filter(Boolean))];
}

let flagged = new Set();

function take({ files, rows, findings: found, ...facts }) {
  Object.assign(whole, facts);
  root.name = whole.name;
  findings.clear();
  for (const row of found) findings.set(row.finding.id, findingOf(row));
  for (const node of flagged) {
    node.findings = 0;
    if (node.isGuest && !node.sums[0]) removeFile(node.path);
  }
  flagged = new Set();
  // A finding on a deleted or vendored file still belongs to its folder.
  const guest = (path) => isLive && !whole.is_change && Object.assign(nodeAt(path), { isGuest: true });
  for (const finding of [...findings.values()].filter((each) => each.standing)) {
    const places = pathsOf(finding).map((path) => nodes.get(path) ?? guest(path));
    for (const node of new Set([root, ...places.flatMap((file) => lineage(file))])) {
      node.findings += 1;
      flagged.add(node);
    }
  }
}

export function sumFile(file) {
  setFile(file.path, file.scope, sizesOf(piecesOf(file)), file.hole);
  if (file.omitted === "deleted") nodeAt(file.path).absent = "deleted";
}

export function countFor(reader) {
  if (reader === viewpoint.reader) return;
  viewpoint.reader = reader;
  reported.forEach(sumFile);
}

const overview = { version: -1, edition: 0, isReady: !isLive };

async function askAgain() {
  const started = contact.version;
  overview.isComing = true;
  try {
    const { result, version } = await request("overview", { since: overview.edition });
    for (const [path, row] of result.rows) {
      if (row) setFile(path, row[0], row.slice(1, 9), row[9]);
      else removeFile(path);
    }
    take(result);
    Object.assign(overview, {
      version: Math.max(version, started),
      edition: result.edition,
      isReady: true,
      error: null,
    });
  } catch (error) {
    if (["gone", "forbidden"].includes(error.code)) await new Promise((resolve) => setTimeout(resolve, 500));
    else Object.assign(overview, { version: started, error });
  }
  overview.isComing = false;
  redraw();
}

// Whether the tree and the findings are there, and the `error` that keeps them from being current.
export function overviewNow() {
  if (isLive && overview.version < contact.version && !overview.isComing && !contact.trouble) askAgain();
  return overview;
}

// As `asked` gives it.
export function fileAt(path, options) {
  if (!isLive) return { value: reported.get(path) };
  const answer = asked("file", { path }, options);
  if (answer.value) answer.value.version = answer.version;
  return answer;
}

export function pathOfUnit(id) {
  if (isLive) return asked("locate", { unit: id }).value;
  return { path: given.report.files.find((file) => file.units?.some((row) => row.unit.id === id))?.path };
}

// On the live page, those on code that the change leaves alone too.
export function findingsIn(file) {
  const own = [...findings.values()].filter((each) => each.standing && pathsOf(each).includes(file.path));
  return [...own, ...(file.findings ?? []).filter((row) => !findings.has(row.finding.id)).map(findingOf)];
}

reported.forEach(sumFile);
if (!isLive) take(given.report);
