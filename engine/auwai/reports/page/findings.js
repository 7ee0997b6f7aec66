// The list of findings, and its filters.

const NO_SEVERITY = "(no severity)";
const STATUSES = new Map([
  ["open", (finding) => finding.standing],
  ["stale", isStale],
  ["regressed", (finding) => finding.regressed],
  ...["fixed", "dismissed", "withdrawn", "elsewhere"]
    .map((status) => [status, (finding) => finding.status === status && !finding.standing]),
  ["all", () => true],
]);
// What each finding has, for the filters that offer the values in use.
const FACETS = {
  severity: (finding) => [finding.severity_key || NO_SEVERITY],
  tag: (finding) => finding.tags,
  author: (finding) => [finding.author ?? NO_AUTHOR],
};

// Values that differ only in letter case are one option.
function choice(name, values, place, any) {
  const options = new Map();
  for (const value of values) if (!options.has(folded(value))) options.set(folded(value), value);
  const select = el("select", { "aria-label": capital(name) },
    any && el("option", { value: "" }, any),
    [...options].map(([value, text]) => el("option", { value }, text)));
  const asked = place.get(name);
  if (asked && options.has(folded(asked))) select.value = folded(asked);
  else if (asked) complain(`No finding has the ${name} “${asked}”, so that filter is not applied.`);
  return select;
}

function searchedText(finding) {
  const { id, title, text, recommendation, purpose, severity, author, session, commit } = finding;
  finding.searched ??= folded([
    id, title, text, recommendation, purpose, severity, author, session, commit, ...finding.tags,
    ...finding.locations.flatMap((place) => [place.path, place.symbol]),
    ...finding.comments.map((each) => each.text),
  ].join(" "));
  return finding.searched;
}

function findingsView(place) {
  const inUse = (facet) => findings.flatMap(FACETS[facet]);
  const controls = {
    words: searchBox("Filter findings", place.get("words")),
    status: choice("status", STATUSES.keys(), place),
    severity: choice("severity", inUse("severity"), place, "any severity"),
    tag: choice("tag", inUse("tag").sort(), place, "any tag"),
    author: choice("author", inUse("author").sort(), place, "any author"),
  };
  const tally = el("span.quiet", { role: "status" });
  const results = el("div");
  const refilter = () => {
    const chosen = Object.fromEntries(Object.entries(controls).map(([key, c]) => [key, c.value]));
    const words = wordsOf(chosen.words);
    const has = (finding, facet) =>
      !chosen[facet] || FACETS[facet](finding).map(folded).includes(chosen[facet]);
    const shown = findings.filter((finding) =>
      STATUSES.get(chosen.status)(finding) &&
      Object.keys(FACETS).every((facet) => has(finding, facet)) &&
      words.every((word) => searchedText(finding).includes(word)));
    tally.textContent = `${number(shown.length)} of ${count(findings.length, "finding")}`;
    const list = paged("ul.findings", shown, (finding) => findingCard("li", finding));
    results.replaceChildren(shown.length ? withArrows(list, "a.id") : el("p.empty", {}, "No findings."));
    return chosen;
  };
  const filters = el("div.toolbar", {}, Object.values(controls), tally);
  filters.oninput = () => amend(refilter());
  refilter();
  return [filters, results];
}
