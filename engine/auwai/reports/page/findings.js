// A finding, and the list of them all. The filters are kept in the address, so Back restores them.

const SEVERITIES = [
  "critical", "high", "error", "medium", "warning", "", "low", "note", "info", "informational",
];
const SHOWN = new Map([
  ["open", (finding) => finding.status === "open"],
  ["stale", (finding) => finding.status === "open" && finding.stale],
  ...["fixed", "dismissed", "withdrawn", "elsewhere"]
    .map((status) => [status, (f) => f.status === status]),
  ["all", () => true],
]);

function rank(finding) {
  const known = SEVERITIES.indexOf((finding.severity ?? "").toLowerCase());
  return known < 0 ? SEVERITIES.indexOf("") : known;
}

function whereabouts(finding) {
  if (!finding.path) return el("span.quiet", {}, "No known file");
  const text = finding.line ? `${finding.path}:${finding.line}` : finding.path;
  if (!nodes.has(finding.path)) return el("span.place", {}, text);
  const line = finding.line && !finding.stale ? { line: finding.line } : {};
  return el("a.place", { href: link({ path: finding.path, ...line }) }, text);
}

function findingCard(kind, finding, place) {
  const grave = rank(finding) <= SEVERITIES.indexOf("error");
  const about = [finding.id, finding.session, finding.time?.slice(0, 10)].filter(Boolean);
  return el(`${kind}.finding${finding.stale ? ".stale" : ""}`, { tabindex: -1 },
    el("div.facts", {},
      finding.severity && el(grave ? "span.chip.grave" : "span.chip", {}, finding.severity),
      finding.stale && el("span.chip.stale", {}, "stale"),
      finding.status !== "open" && el("span.chip", {}, finding.status),
      place,
      finding.symbol && el("code.quiet", {}, finding.symbol),
      finding.tags.map((tag) => el("span.tag", {}, tag)),
      el("span.about.quiet", {}, about.join(" · ")),
    ),
    finding.text && el("p", {}, finding.text),
    finding.purpose && el("p.quiet", {}, `Purpose: ${finding.purpose}`),
  );
}

function choice(label, values, chosen, any) {
  const options = [...new Set(values)].filter(Boolean).map((value) => el("option", { value }, value));
  const select = el("select", { "aria-label": label },
    any && el("option", { value: "" }, any), options);
  if (values.includes(chosen)) select.value = chosen;
  return select;
}

function findingsView(place) {
  const all = [...data.findings].sort((a, b) => rank(a) - rank(b));
  const label = "Filter findings";
  const controls = {
    words: el("input", {
      type: "search", placeholder: label, "aria-label": label, value: place.get("words") ?? "",
    }),
    status: choice("Status", [...SHOWN.keys()], place.get("status")),
    severity: choice("Severity", all.map((f) => f.severity), place.get("severity"), "any severity"),
    tag: choice("Tag", all.flatMap((f) => f.tags).sort(), place.get("tag"), "any tag"),
  };
  const tally = el("span.quiet", { role: "status" });
  const results = el("div");
  const texts = new Map(all.map((f) => {
    const fields = [f.id, f.path, f.symbol, f.text, f.purpose, f.severity, f.session, ...f.tags];
    return [f, fields.join(" ").toLowerCase()];
  }));
  const refilter = () => {
    const chosen = Object.fromEntries(Object.entries(controls).map(([key, c]) => [key, c.value]));
    const words = chosen.words.toLowerCase().split(/\s+/);
    const shown = all.filter((f) =>
      SHOWN.get(chosen.status)(f) &&
      (!chosen.severity || f.severity === chosen.severity) &&
      (!chosen.tag || f.tags.includes(chosen.tag)) &&
      words.every((word) => texts.get(f).includes(word)));
    tally.textContent = `${number(shown.length)} of ${count(all.length, "finding")}`;
    const list = paged("ul.findings", shown, (f) => findingCard("li", f, whereabouts(f)));
    results.replaceChildren(shown.length ? roving(list, "a") : el("p.empty", {}, "No findings."));
    return chosen;
  };
  const filters = el("div.toolbar", {}, Object.values(controls), tally);
  filters.oninput = () => history.replaceState(null, "", link({ view: "findings", ...refilter() }));
  refilter();
  return [filters, results];
}
