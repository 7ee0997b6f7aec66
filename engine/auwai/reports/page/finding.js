// One finding: as a card, and on its own with its code.

const findingsById = new Map(findings.map((finding) => [finding.id, finding]));
// A fix changes the code, so that is no news about a closed finding.
const isStale = (finding) => finding.stale && finding.status === "open";

// `place` is one of its locations, or where its code is `now`.
function placeLink(finding, place) {
  if (!place.path) return el("span.quiet", {}, "No known file");
  const text = place.line ? `${place.path}:${lineSpan(place.line, place.end_line)}` : place.path;
  const isPast = place.stale || finding.unit;
  const unit = unitWith.get(finding.id);
  const isHere = data.is_change
    ? unit?.path === place.path || place === finding.locations[0]
    : nodes.has(place.path);
  const target = data.is_change ? unit : { path: place.path, line: !isPast && place.line };
  return el("span.where", {},
    isPast && place.line && el("span.quiet", {}, finding.unit ? "removed from " : "was at "),
    isHere && target ? el("a.place", { href: link(target) }, text) : el("span.place", {}, text),
    place.symbol && [" ", el("code.quiet", {}, place.symbol)],
  );
}

function advice(finding) {
  const { id, now } = finding;
  const say = (news, ...steps) => el("div.advice", {}, el("div", {}, news), steps);
  const next = (when, ...words) => el("span", {}, `${when}: `, command(...words), " ");
  const resolve = next("If it is fixed", "resolve", id, "--as", "fixed");
  if (finding.regressed) {
    return say("It was fixed, and its code is back.",
      next("Fix it again, or reopen it", "resolve", id, "--as", "open"));
  }
  if (!isStale(finding)) return null;
  if (finding.unit) return say("What it is about has been undone.", resolve);
  if (!now) {
    return say("Its code is gone, and nothing resembles it.",
      next("If it has moved", "reanchor", id, "TARGET"), resolve);
  }
  return say(["Its code has changed, and is now at ", placeLink(finding, now), "."],
    next("See how", "diff", id), next("If it still holds", "reanchor", id), resolve);
}

function comment({ author, session, time, text, status }) {
  const verb = status && (status === "open" ? "reopened it" : `marked it ${status}`);
  return el("li", {},
    el("span.quiet", {}, dotted(author ?? session, verb, time?.slice(0, 10))),
    prose("div.said", text));
}

function findingCard(kind, finding) {
  const { id, title, severity, status, author, session, commit, comments } = finding;
  const href = link({ finding: id });
  const field = (name, text) => text && el("div.field", {}, el("b", {}, name), prose("div.said", text));
  const day = (finding.created ?? finding.time)?.slice(0, 10);
  const about = dotted(author, session, day, commit && `commit ${commit.slice(0, 10)}`);
  const classes = `${isStale(finding) ? ".stale" : ""}${finding.standing ? "" : ".closed"}`;
  // The reason for its status is a comment too, and is told once.
  const isReason = (each) => each.status === status && each.text === finding.reason;
  const reason = comments.findLast(isReason);
  const others = comments.filter((each) => each !== reason);
  const places = finding.locations.map((place) => placeLink(finding, place));
  return el(`${kind}.finding${classes}`, { tabindex: -1 },
    el("div.facts", {},
      severity && el(finding.grave ? "span.chip.grave" : "span.chip", {}, severity),
      isStale(finding) && el("span.chip.stale", {}, "stale"),
      finding.regressed && el("span.chip.regressed", {}, "regressed"),
      !finding.standing && el("span.chip", {}, status),
      title ? prose("h3", title) : places,
      finding.tags.map((tag) => el("span.tag", {}, tag)),
      el("span.about.quiet", {}, el("a.id", { href }, id), about && ` · ${about}`),
    ),
    title && el("div.facts", {}, places),
    finding.text && prose("p.text.said", finding.text),
    field("Recommendation", finding.recommendation),
    field("Purpose", finding.purpose),
    field(dotted(status === "open" ? "Reopened" : `Marked ${status}`, reason?.author), finding.reason),
    others.length && el("ul.comments", { "aria-label": "Comments" }, others.map(comment)),
    advice(finding),
  );
}

function excerptOf({ excerpt, omitted }) {
  const { path, first_line: first, line, end_line: last, text, current } = excerpt;
  const lines = text?.split("\n").map((code, index) => {
    const isAbout = first + index >= line && first + index <= last;
    return el(isAbout ? "div.line.flagged" : "div.line", { "data-line": first + index }, el("code", {}, code));
  });
  return el("div.excerpt", {},
    el("div.chunk", {},
      el("code", {}, `${path}:${lineSpan(line, last)}`),
      el("span.quiet", {}, current ? "as it is now" : "as it was when the finding was recorded")),
    lines ? blocks(lines) : el("p.notice", {}, OMITTED[omitted]));
}

function findingView(finding) {
  const tooMany = `Code is left out: the page holds that of ${count(data.limits.findings, "finding")}.`;
  return [
    el("div.toolbar.trail", {}, el("nav", { "aria-label": "Path" },
      el("a", { href: link({ view: "findings" }) }, "Findings"),
      el("h2", { tabindex: -1 }, finding.id))),
    findingCard("div", finding),
    ...finding.code?.map(excerptOf) ??
      [el("p.notice", {}, tooMany, " ", command("show", finding.id), " prints it.")],
  ];
}
