// A change: its files beside their units, each with its diff, its reviewers and its findings.

const KINDS = ["added", "modified", "removed", "moved", "layout", "file", "dropped"];

const isLeft = (unit) => unit.state !== "read";

function unitPlace(unit) {
  const was = unit.old_start_line && linesNamed(unit.old_start_line, unit.old_end_line);
  if (!unit.start_line) return was && `was ${was}`;
  return linesNamed(unit.start_line, unit.end_line);
}

// Where its old text was, unless its note says so.
function origin({ path, symbol, old_path: oldPath, old_symbol: oldSymbol, note, kind }) {
  const isSame = oldPath === path && oldSymbol === symbol;
  if (!oldPath || kind === "added" || isSame || note?.includes(oldPath)) return null;
  return `from ${[oldPath, oldSymbol].filter(Boolean).join("::")}`;
}

// A diff that is drawn only once it is asked for.
function foldedDiff(draw, open) {
  const details = el("details", {}, el("summary", {}, "Diff"));
  const fill = () => details.children.length === 1 && details.append(draw());
  details.ontoggle = fill;
  details.open = open;
  if (open) fill();
  return details;
}

function unitDiff(unit, marks, onlyLeft, isAsked) {
  const rest = onlyLeft && unit.rest;
  if (rest?.patch) {
    const note = dotted("Only what was edited since it was last reviewed", rest.note);
    return [el("p.notice", {}, note), diffLines(rest.patch, marks, false)];
  }
  if (unit.omitted) {
    return el("p.notice", {}, OMITTED[unit.omitted], " ",
      command("changes", "--base", data.status.base, "--patch", "--", unit.path), " prints it.");
  }
  if (!unit.patch) return null;
  if (unit.folded) return foldedDiff(() => diffLines(unit.patch, new Set()), isAsked);
  return diffLines(unit.patch, marks);
}

function unitCard(unit, onlyLeft, isAsked) {
  const here = unit.findings.map((id) => findingsById.get(id)).filter((each) => each.standing);
  const all = here.flatMap((finding) => marksOf(finding, unit.path));
  const marks = new Set(all);
  const diff = unitDiff(unit, marks, onlyLeft, isAsked);
  const placed = new Set(all.filter((mark) => !marks.has(mark)).map((mark) => mark.finding));
  const note = dotted(origin(unit), unit.note, unit.rest?.patch === "" && unit.rest.note);
  return el(`div.unit.${unit.state}`, { id: unit.id },
    el(`div.chunk.${unit.state}`, { tabindex: -1 },
      el("b", {}, lacksReaders(unit) ? "too few reviewers" : WORDS[unit.state]),
      el(`span.kind.${unit.kind}`, {}, unit.kind),
      unit.symbol && el("code", {}, unit.symbol),
      el("span.quiet", {}, dotted(unitPlace(unit), count(unit.tokens, "token"))),
      note && el("i", {}, note),
      el("a.id.quiet", { href: link({ path: unit.path, unit: unit.id }) }, unit.id),
      readerChips(unit)),
    diff,
    here.filter((finding) => !placed.has(finding)).map((finding) => findingCard("div", finding)),
  );
}

function fileHeading(node) {
  const total = (side) => node.file.units
    .filter((row) => !row.folded).reduce((sum, row) => sum + row[side], 0);
  const { all, read } = node.sums;
  return el("div.file-heading", {},
    el("h3", {}, el("a", { href: link({ path: node.path }) }, node.path)),
    total("added") && el("span.plus", {}, `+${number(total("added"))}`),
    total("removed") && el("span.minus", {}, `−${number(total("removed"))}`),
    el("span.about.quiet", {}, `${number(read.pieces)} of ${count(all.pieces, "unit")} reviewed`));
}

function unitList(files, onlyLeft, asked) {
  const units = files.flatMap((node) => piecesOf(node.file))
    .filter((unit) => !onlyLeft || isLeft(unit) || unit.id === asked);
  if (!units.length) {
    const why = !data.files.length ? "Nothing has changed." : "Nothing here is left to review.";
    return el("p.empty", {}, files.length || !data.files.length ? why : "No files.");
  }
  const draw = (unit, index) => el("li", {},
    unit.path !== units[index - 1]?.path && fileHeading(nodes.get(unit.path)),
    unitCard(unit, onlyLeft, unit.id === asked));
  return withAddresses(paged("ul", units, draw, units.findIndex((unit) => unit.id === asked)));
}

// Tab leads to the entry of the file on show, and it is in sight once the list is laid out.
function markCurrent(listing, hash) {
  const shown = [...listing.querySelectorAll(".entry")].find((each) => each.hash === hash);
  if (!shown) return;
  listing.querySelector(".entry").tabIndex = -1;
  Object.assign(shown, { ariaCurrent: "page", tabIndex: 0 });
  requestAnimationFrame(() => listing.scrollTo(0, shown.offsetTop - listing.clientHeight / 2));
}

// The list always holds the whole change, so that one file leads to the next.
function changeView(node, place) {
  const filter = searchBox("Filter files by path", place.get("words"));
  const onlyLeft = el("input", { type: "checkbox", id: "left" });
  onlyLeft.checked = Boolean(place.get("left"));
  const [listing, units] = [el("div.listing"), el("div.units")];
  const refilter = () => {
    const files = filesIn(root, wordsOf(filter.value));
    const hasLeft = ({ sums }) => sums.read.pieces < sums.all.pieces;
    listing.replaceChildren(entries(onlyLeft.checked ? files.filter(hasLeft) : files, root));
    markCurrent(listing, link({ path: node.path }));
    const chosen = files.filter((file) => lineage(file).includes(node));
    units.replaceChildren(unitList(chosen, onlyLeft.checked, address().get("unit")));
  };
  filter.oninput = () => {
    amend({ words: filter.value, unit: null, line: null, old: null });
    refilter();
  };
  onlyLeft.onchange = () => {
    amend({ left: onlyLeft.checked && 1, unit: null, line: null, old: null });
    onlyLeft.focus({ preventScroll: true }); // a key may have set it, from a unit that now goes
    redraw();
  };
  refilter();
  const side = el("div.side", {}, filter, el("label", {}, onlyLeft, "Only what is left"), listing);
  return el(node.file ? "div.change.of-file" : "div.change", {}, side, units);
}
