// The figures at the top of the page, and what the footer says is left out.

const capital = (text) => text[0].toUpperCase() + text.slice(1);

function summary() {
  const { imported_reads: imported, uncounted_files: uncounted, removed_chunks: removed, doubts } = data.status;
  const { all } = root.sums;
  const files = [...nodes.values()].filter((node) => node.file && !absence(node)).length;
  const part = (state) => {
    const { tokens, lines, pieces } = root.sums[state];
    return el(`div.${state}`, {},
      el("dt", {}, capital(WORDS[state])),
      el("dd", {}, el("b", { title: count(tokens, "token") }, brief(tokens)), " tokens"),
      el("dd.quiet", {}, count(lines, "line")),
      el("dd.quiet", {}, count(pieces, WORDS.piece)),
    );
  };
  const caveats = dotted(
    imported && `${count(imported, "read")} imported`,
    uncounted && `${count(uncounted, "file")} not counted`,
    holesIn(root),
    removed && `${count(removed, "read chunk")} removed`,
    ...doubts,
  );
  return [
    el("p.headline", {},
      el("strong", {}, percent(root)),
      el("span.quiet", {}, WORDS.read, whose() && [" ", el("b.whose", {}, whose())],
        `, of ${count(all.tokens, "token")} in ${count(files, "file")}`)),
    caveats && el("p.caveats", {}, caveats),
    bar(root),
    el("dl", {}, ["read", "changed", "unread"].map(part), findingFigures()),
  ];
}

function findingFigures() {
  const total = (status) => number(findings.filter(STATUSES.get(status)).length);
  const to = (status) => ({ href: link({ view: "findings", status }) });
  const open = findings.filter((finding) => finding.status === "open").length;
  return el("div.found", {},
    el("dt", {}, "Findings"),
    el("dd", {}, el("a", to(null), el("b", {}, number(open)), " open")),
    el("dd.quiet", {}, el("a", to("stale"), `${total("stale")} stale`)),
    findings.some((finding) => finding.regressed) &&
      el("dd.quiet", {}, el("a", to("regressed"), `${total("regressed")} regressed`)),
  );
}

function changeSummary() {
  const { base, merge_base: commit } = data.status;
  const units = data.files.flatMap(piecesOf);
  const kinds = KINDS.map((kind) => [kind, units.filter((unit) => unit.kind === kind)]);
  const row = ([kind, some]) => el("tr", {},
    el("th", { scope: "row" }, el(`span.kind.${kind}`, {}, kind)),
    el("td", {}, number(some.length)),
    el("td", {}, number(some.filter(isLeft).length)),
  );
  const headings = ["Kind", "Units", "Left"].map((text) => el("th.quiet", { scope: "col" }, text));
  const left = units.filter(isLeft).length;
  return [el("div.about-change", {},
    el("div", {},
      el("h2", {}, "The change from ", el("code", {}, base)),
      el("p.quiet", {}, "Merge base ", el("code", {}, commit.slice(0, 12)), " to the working tree"),
      el("p.verdict", {}, left ? `${count(left, "unit")} left to review` : "Nothing is left to review"),
      left && !whose() && el("p", {}, command("review", "--base", base))),
    units.length && el("table", {},
      el("tr", {}, headings), kinds.filter(([, some]) => some.length).map(row)),
  )];
}

function leftOut() {
  if (data.is_change) {
    const omitted = data.files.flatMap((file) => file.units).filter((unit) => unit.omitted).length;
    return dotted("Holds the diffs, not whole files", omitted && `${count(omitted, "diff")} left out`);
  }
  const { uncounted_chunks: uncounted, skipped_files: skipped } = data.status;
  const omitted = data.files.filter((file) => file.chunks.length && file.omitted).length;
  return dotted(
    `Counts ${data.scopes.join(", ")}`,
    uncounted && `${count(uncounted, "chunk")} in other scopes`,
    skipped && `${count(skipped, "file")} skipped`,
    omitted && `source of ${count(omitted, "file")} left out`,
  );
}
