// The view that the address names. Each gives its `content`, unless it is still loading.

import { FIELDS, amend, link } from "./address.js";
import { drafts, formOf } from "./drafts.js";
import { button, capital, count, el, isLive, kept, number, prose } from "./elements.js";
import { fileView, sideBySide } from "./file.js";
import { cardFacts, findingCard, findingView } from "./finding.js";
import { findingsView } from "./findings.js";
import { switchSides, switchWholeFile } from "./keys.js";
import { choices } from "./layout.js";
import { fileAt, findingOf, findings, pathOfUnit, pathsOf } from "./ledger.js";
import { complain } from "./notices.js";
import { isYours, viewpoint } from "./pieces.js";
import { whoseNotice } from "./readers.js";
import { acceptAndGoOn, fileBeside, goToFile, stepsOnShow } from "./reading.js";
import { asked } from "./server.js";
import { overviewCards, smallPrint } from "./summary.js";
import { absence, figures, leftIn, nodes, root, whole, words } from "./tree.js";
import { treemap } from "./treemap.js";
import { showSharing, showVerdict } from "./verdict.js";

const ALIKE_AT_ONCE = 40; // files
const HERE = isLive ? "This page" : "This report";

// `above` are the names and addresses that lead to it. `make` gives what stands at its right.
function trail(above, name, facts, make = () => []) {
  return kept("trail", [above, name, facts], () =>
    el(
      "div.toolbar.trail",
      {},
      el(
        "nav",
        { "aria-label": "Path" },
        above.map(([text, fields]) => el("a", { href: link(fields) }, text)),
        el("h2", {}, name),
      ),
      make(),
    ),
  );
}

function trailTo(path, facts, make) {
  const names = path.replace(/\/$/, "").split("/");
  const above = names.slice(0, -1).map((name, n) => [name, { path: `${names.slice(0, n + 1).join("/")}/` }]);
  return trail(
    above.map(([name, to]) => [name, nodes.has(to.path) ? to : {}]),
    names.at(-1),
    facts,
    make,
  );
}

const acceptAll = (label) => button(label, () => acceptAndGoOn(stepsOnShow()), { key: "Y" });

function folderView(folder) {
  const facts = [folder.path, folder.sums, folder.findings, viewpoint.reader, whole.edition];
  const top =
    folder === root
      ? kept(
          "overview",
          [facts, whole.commits, [...findings.values()].map(({ status, stale }) => [status, stale])],
          overviewCards,
        )
      : trailTo(folder.path, facts, () => el("span.quiet", {}, figures(folder)));
  return {
    content: [top, kept("treemap", facts.slice(0, -1), () => treemap(folder)), folder === root && smallPrint()],
    title: folder.path,
  };
}

// By a unit's id, all that are left and make the same edit: each an id and a path.
function alikeGroups() {
  if (!isLive || !whole.is_change) return new Map();
  const { value, error, version } = asked("alike");
  return (
    (value || error) &&
    new Map(
      value?.groups.flatMap((group) => {
        const left = group.filter(([id, , isDone]) => !isYours(id, isDone, version));
        return group.map(([id]) => [id, left]);
      }),
    )
  );
}

function ending(next) {
  if (next)
    return el(
      "div.ending",
      {},
      button(`Next: ${next.path}`, () => goToFile(next)),
    );
  return el(
    "div.ending",
    {},
    !leftIn(root) && [
      el("p.verdict", {}, `Nothing is left to ${words().verb}.`),
      isLive &&
        el(
          "div.actions",
          {},
          button("See the verdict", showVerdict, { key: "v" }),
          button("Push", showSharing, { key: "P", kind: ".primary" }),
        ),
    ],
  );
}

function sourceView(path) {
  const [node, { value: file, error }] = [nodes.get(path), fileAt(path)];
  if (error?.code === "not_found" || (error && !file)) {
    const here = [...findings.values()].filter((each) => each.standing && pathsOf(each).includes(path));
    const notice = kept("failure", [error.message, here.map(cardFacts), drafts().length], () =>
      el(
        "div.file",
        {},
        prose("p.notice", `${capital(error.message)}.`),
        here.map((finding) => findingCard("div", finding)),
        drafts()
          .filter((draft) => draft.path === path)
          .map(formOf),
      ),
    );
    return { content: [trailTo(path), notice], title: path };
  }
  if (!file) return { title: path };
  const groups = alikeGroups();
  const callers = isLive && whole.is_change && asked("outside", { units: whole.units }, { evenIfOld: true }).value;
  const alikeOf = (id) => (groups?.get(id)?.some(([own]) => own === id) ? groups.get(id).length : 0);
  const view = fileView(file, { countsOf: (id) => ({ alike: alikeOf(id), callers: callers?.[id] }) });
  const [isWhole, isLeft, next] = [
    choices.wholeFiles.has(path),
    view.steps.some((step) => step.left.length),
    fileBeside(1),
  ];
  if (next) fileAt(next.path, { evenIfOld: true }); // so that it is there at once
  const hasSides = file.units && file.old_path && !file.deleted;
  const top = trailTo(path, [node?.sums, node?.findings, isWhole, isLeft, sideBySide, hasSides], () => [
    node && el("span.figures.quiet", {}, absence(node) ? "" : figures(node)),
    el(
      "span.actions",
      {},
      hasSides &&
        button("Side by side", switchSides, { key: "s", kind: ".wide-only", "aria-pressed": `${sideBySide.isChosen}` }),
      file.units && file.lines && button("Whole file", switchWholeFile, { key: "x", "aria-pressed": `${isWhole}` }),
      isLive && isLeft && acceptAll("Accept file"),
    ),
  ]);
  return { content: [top, view, kept("ending", [next?.path, leftIn(root) > 0], () => ending(next))], title: path };
}

function alikeView(id) {
  const groups = alikeGroups();
  if (!groups) return { title: "Like edits" };
  const members = groups.get(id) ?? [];
  const paths = [...new Set(members.map(([, path]) => path))].slice(0, ALIKE_AT_ONCE);
  const files = paths.map((path) => fileAt(path));
  if (files.some(({ value, error }) => !value && !error)) return { title: "Like edits" };
  const only = new Set(members.filter(([, path]) => paths.includes(path)).map(([own]) => own));
  const name =
    only.size < members.length
      ? `${number(only.size)} of ${count(members.length, "like edit")}`
      : count(only.size, "like edit");
  const next = fileBeside(1);
  return {
    title: "Like edits",
    content: members.length
      ? [
          trail([], name, [], () => el("span.actions", {}, acceptAll("Accept all"))),
          ...files
            .filter(({ value }) => value)
            .flatMap(({ value: file }) => [
              kept(`name ${file.path}`, [], () =>
                el("h3.file-name", {}, el("a", { href: link({ path: file.path }) }, file.path)),
              ),
              fileView(file, { only }),
            ]),
        ]
      : [el("p.empty", {}, "None of these edits is left."), ending(next)],
  };
}

function oneFinding(id) {
  const { value, error } = isLive ? asked("finding", { id }) : { value: findings.get(id) };
  if (isLive && !value && !error) return { title: id };
  if (!value) {
    complain(error && error.code !== "not_found" ? capital(error.message) : `${HERE} has no finding “${id}”.`);
    return null;
  }
  const finding = findings.get(id) ?? findingOf(value.row);
  const view = kept("detail", [cardFacts(finding), value], () => findingView(finding, value));
  return { content: [trail([["Findings", { view: "findings" }]], finding.id), view], title: id, isFindings: true };
}

// The file or folder that the address names, else the nearest folder above it.
function pathIn(place) {
  const asked = place.get("path") ?? "";
  let path = nodes.has(asked) ? asked : asked.replace(/^\.?\//, "");
  if (nodes.has(`${path}/`)) return `${path}/`;
  if (nodes.has(path) || (isLive && !path.endsWith("/"))) return path;
  complain(`${HERE} has no file or folder “${asked}”.`);
  while (!nodes.has(path)) path = path.slice(0, path.slice(0, -1).lastIndexOf("/") + 1);
  return path;
}

export function viewOf(place) {
  const [view, id, unit] = ["view", "finding", "unit"].map((name) => place.get(name));
  const unknown = [...place.keys()].find((name) => !FIELDS.includes(name));
  if (unknown !== undefined) complain(`The address has “${unknown}”, which means nothing here.`);
  if (view === "alike" && isLive) return alikeView(unit);
  if (view && view !== "findings") complain(`${HERE} has no view “${view}”.`);
  const found = id && oneFinding(id);
  if (found) return found;
  if (id || view === "findings") return { content: findingsView(place), title: "Findings", isFindings: true };
  if (unit && !place.get("path")) {
    const home = pathOfUnit(unit);
    if (!home) return { title: unit };
    if (home.path) amend({ path: home.path });
    if (home.path) place.set("path", home.path);
  }
  const path = pathIn(place);
  const { content, title } = !path || path.endsWith("/") ? folderView(nodes.get(path)) : sourceView(path);
  return { content: content && [kept("whose", [viewpoint], whoseNotice), ...content], title, path };
}
