// The frame of the page: the view that the address names, the keys and the theme.

function trail(node) {
  const above = lineage(node.parent).reverse();
  const name = (each) => each.name.replace(/\/$/, "");
  return el("div.toolbar.trail", {},
    el("nav", { "aria-label": "Path" },
      above.map((each) => el("a", { href: link({ path: each.path }) }, name(each))),
      el("h2", { tabindex: -1 }, name(node))),
    el("span.quiet", {}, figures(node)),
  );
}

// The file or folder that the address names, else the nearest folder above it.
function nodeIn(place) {
  const asked = place.get("path") ?? "";
  let path = nodes.has(asked) ? asked : asked.replace(/^\.?\//, "");
  const found = nodes.get(path) ?? nodes.get(`${path}/`);
  if (found) return found;
  complain(`This report has no file or folder “${asked}”.`);
  while (!nodes.has(path)) path = path.slice(0, path.slice(0, -1).lastIndexOf("/") + 1);
  return nodes.get(path);
}

// What the address names: a `node`, one `finding`, or with neither the list of findings.
function subjectIn(place) {
  const [view, id] = [place.get("view"), place.get("finding")];
  const unknown = [...place.keys()].find((name) => !FIELDS.includes(name));
  if (unknown !== undefined) complain(`The address has “${unknown}”, which means nothing to this report.`);
  if (view && view !== "findings") complain(`This report has no view “${view}”.`);
  if (id && !findingsById.has(id)) complain(`This report has no finding “${id}”.`);
  return id || view === "findings" ? { finding: findingsById.get(id) } : { node: nodeIn(place) };
}

// The line or unit that the address names, if it is in the view.
function targetIn(place) {
  const [id, line, old] = ["unit", "line", "old"].map((name) => place.get(name));
  const unit = id && document.querySelector(`.unit[id="${CSS.escape(id)}"]`);
  if (id && !unit) complain(`There is no unit “${id}” here. A unit’s id changes when it is edited.`);
  if (line || old) {
    const selector = `.line[data-${line ? "line" : "old"}="${CSS.escape(line || old)}"]`;
    const found = (unit || byId("view")).querySelector(selector);
    if (found) markChosen(found);
    else complain(`There is no line “${line || old}” here.`);
    if (found) return found;
  }
  return unit ? unit.firstChild : null;
}

function viewOf({ node, finding }, place) {
  if (!node) return finding ? findingView(finding) : findingsView(place);
  return [trail(node), (data.is_change ? changeView : node.file ? fileView : folderView)(node, place)];
}

let current = {}; // as `subjectIn` gives it
let overviewOf; // the reader and filter that its figures and links are for

function drawFrame(place) {
  byId("complaints").replaceChildren();
  countFor(readerIn(place));
  current = subjectIn(place);
  const { node, finding } = current;
  if (overviewOf !== link({})) {
    overviewOf = link({});
    byId("summary").replaceChildren(...summary());
    byId("second").replaceChildren(...(data.is_change ? changeSummary() : historyChart()));
  }
  byId("overview").hidden = !node || Boolean(node.file);
  drawReaders(Boolean(node));
  Object.assign(byId("code-tab"), { href: link({}), ariaCurrent: node ? "page" : null });
  Object.assign(byId("findings-tab"), { href: link({ view: "findings" }), ariaCurrent: node ? null : "page" });
  const home = data.is_change ? "Change" : "Coverage";
  document.title = visible(`${node ? node.path || home : finding?.id ?? "Findings"} · ${data.name}`);
}

function draw() {
  const place = address();
  drawFrame(place);
  byId("view").replaceChildren(...viewOf(current, place));
  return targetIn(place);
}

// After a control has changed what counts, or what is shown.
function redraw() {
  const focused = document.activeElement.id;
  draw();
  byId(focused)?.focus({ preventScroll: true });
}

function onNavigation() {
  const left = current;
  keepView();
  const kept = enter();
  if (kept) {
    drawFrame(address());
    return restoreView(kept);
  }
  const target = draw();
  // Going up lands on the entry that was just left.
  const from = link(left.node ? { path: left.node.path } : { finding: left.finding?.id });
  const isInFile = data.is_change && current.node?.file;
  const links = isInFile ? [] : [...byId("view").querySelectorAll(".entry, li.finding a.id")];
  const back = links.find((each) => each.hash === from);
  scrollTo(0, 0);
  const first = (current.node && links[0]) || byId("view").querySelector("h2, input");
  (back ?? first).focus({ preventScroll: !back && data.is_change });
  reveal(target);
}

// The address of the view above this one.
function above() {
  return link(current.finding ? { view: "findings" } : { path: current.node?.parent?.path });
}

// Moves to the next or previous place that wants attention, or to the button that shows more.
function step(direction) {
  const stops = ".chunk.unread, .chunk.changed, .finding, .more:not([hidden], .listing *)";
  reveal(nextOf([...document.querySelectorAll(stops)], direction));
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select")) return;
  if (event.target.matches("[type=search]")) {
    if (["ArrowDown", "Enter"].includes(event.key)) document.querySelector(".entry, li.finding a.id")?.focus();
    else if (event.key === "Escape" && !event.target.value) location.hash = above();
    else return;
  } else if (event.key === "/") document.querySelector("[type=search]")?.focus();
  else if (event.key === "Escape") location.hash = above();
  else if (event.key === "f") byId("findings-tab").click();
  else if (event.key === "l") byId("left")?.click();
  else if (event.key === "n") step(1);
  else if (event.key === "p") step(-1);
  else return;
  event.preventDefault();
}

// Storage is refused in a sandboxed frame; the choice then lasts until a reload.
function storedTheme(theme) {
  try {
    if (theme) localStorage.setItem("auwai-theme", theme);
    return localStorage.getItem("auwai-theme");
  } catch {
    return theme;
  }
}

function setTheme(chosen) {
  const dark = chosen ? chosen === "dark" : prefersDark.matches;
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  byId("theme").textContent = dark ? "Light theme" : "Dark theme";
  byId("theme").onclick = () => setTheme(storedTheme(dark ? "light" : "dark"));
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.onchange = () => setTheme(storedTheme());
setTheme();
// Asked for before the first frame, Chromium's storage may stay empty for the life of the page.
requestAnimationFrame(() => setTheme(storedTheme()));

byId("name").replaceChildren(...isolated(data.name));
byId("code-tab").textContent = data.is_change ? "Change" : "Code";
byId("left-key").hidden = !data.is_change;
byId("made").textContent = `Auwai ${data.version} · ${utc(data.time).slice(0, 16)} UTC`;
byId("left-out").textContent = leftOut();
offerReaders();
byId("reader").onchange = ({ target }) => {
  amend({ by: target.value });
  redraw();
};
addEventListener("hashchange", onNavigation);
addEventListener("keydown", onKey);
enter();
const target = draw();
if (target) reveal(target);
else scrollTo(0, history.state.scroll ?? 0);
