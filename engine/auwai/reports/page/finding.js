// One finding: as a card, and on its own with its code.

import { link } from "./address.js";
import { lineOf, plainDiff } from "./code.js";
import { VERBS, begin, drafts, formOf } from "./drafts.js";
import {
  button,
  capital,
  command,
  count,
  dotted,
  el,
  given,
  isLive,
  lineSpan,
  number,
  prose,
  utc,
} from "./elements.js";
import { say, sayFailure } from "./notices.js";
import { request } from "./server.js";
import { nodes, whole } from "./tree.js";

// A fix changes the code, so that is no news about a closed finding.
export const isStale = (finding) => finding.stale && finding.status === "open";
export const isAffected = (finding) => finding.affected && !finding.stale && finding.status === "open";
export const gravityClass = ({ gravity }) => ["slight", "slight", "medium", "grave", "grave"][gravity] ?? "unrated";

export function whyOmitted(reason) {
  const { file, lines, page } = whole.limits ?? {};
  if (reason === "large" && isLive) return "The text is too large to show here.";
  return {
    missing: "The source was not at hand.",
    deleted: "This file is deleted.",
    hole: "This file could not be read, so no folder above it reaches 100% until it is mended or excluded.",
    unindexed: "This file is not in the index, so its source is left out.",
    differs: "The file differs from the index, so its source is left out.",
    large: `The text is left out: it is over ${file / 2 ** 10} KiB or ${number(lines)} lines.`,
    full: `The text is left out: the page holds ${page / 2 ** 20} MiB of source at most.`,
  }[reason];
}

export const placeText = ({ path, line, end_line: end }) => (line ? `${path}:${lineSpan(line, end)}` : path);

function placeLink(place, fields, text = placeText(place)) {
  const isThere = fields.finding || isLive || nodes.has(fields.path);
  return el(isThere ? "a.place" : "span.place", { href: isThere && link(fields) }, text);
}

// Where a place was leads to the code as it was then; where it is now, to those lines.
function placeOf(finding, n) {
  const [place, now] = [finding.locations[n], finding.now[n]];
  if (!place.path) return el("span.quiet", {}, "No known file");
  const symbol = place.symbol && [" ", el("code.quiet", {}, place.symbol)];
  if (finding.unit) {
    const fields = finding.on ?? { finding: finding.id };
    return el("span.where", {}, place.line && el("span.quiet", {}, "removed from "), placeLink(place, fields), symbol);
  }
  const present =
    now && placeLink(now, { path: now.path, line: now.line, to: now.end_line > now.line && now.end_line });
  if (!place.stale) return el("span.where", {}, present, symbol);
  const past =
    now?.path === place.path && now.line === place.line
      ? placeLink(place, { finding: finding.id }, "(as it was)")
      : [el("span.quiet", {}, now ? "was at " : "gone; was at "), placeLink(place, { finding: finding.id })];
  return el("span.where", {}, present && [present, " "], past, symbol);
}

async function reanchor(id) {
  try {
    await request("reanchor", { id });
    say("The finding is on the code as it is now.");
  } catch (error) {
    sayFailure(capital(error.message));
  }
}

function advice(finding) {
  const { id } = finding;
  const told = (news, ...steps) => el("div.advice", {}, el("div", {}, news), !isLive && steps);
  const next = (when, ...words) => el("span", {}, `${when}: `, command(...words), " ");
  const resolve = next("If it is fixed", "resolve", id, "--as", "fixed");
  if (finding.regressed) {
    return told(
      "It was fixed, and its code is back.",
      next("Fix it again, or reopen it", "resolve", id, "--as", "open"),
    );
  }
  const changed = (what) =>
    told(
      [`${what} has changed. `, isLive && el("a", { href: link({ finding: id }) }, "See how.")],
      next("See how", "diff", id),
      next("If it still holds", "reanchor", id),
      resolve,
    );
  if (!isStale(finding)) return isAffected(finding) && changed("A function that its code calls");
  if (finding.unit) return told("What it is about has been undone.", resolve);
  const gone = finding.now.filter((place) => !place).length;
  if (gone) {
    const what = gone === finding.now.length ? "Its code" : `The code of ${number(gone)} of its places`;
    return told(
      `${what} is gone, and nothing resembles it.`,
      next("If it has moved", "reanchor", id, "TARGET"),
      resolve,
    );
  }
  return changed("Its code");
}

// `spot` tells the cards of one finding apart, so that a form opens in the one that was pressed.
function actions(finding, spot) {
  const { id, status, text, title, severity, recommendation } = finding;
  const own = drafts().filter((draft) => draft.id === id && (draft.spot === spot || !spot));
  if (own.length) return own.map(formOf);
  const open = (kind, more) => () => begin({ kind, id, spot, ...more });
  const said = Object.fromEntries(
    Object.entries({ text, title, severity, recommendation }).map(([name, value]) => [name, value ?? ""]),
  );
  const move = () => dispatchEvent(new CustomEvent("move-finding", { detail: id }));
  return el(
    "div.actions",
    {},
    button("Reply", open("reply")),
    button(status === "open" ? "Resolve" : VERBS.open, open("resolve", { status })),
    button("Edit", open("edit", { said })),
    (isStale(finding) || isAffected(finding)) &&
      !finding.unit &&
      finding.now.every(Boolean) &&
      button("It still holds", () => reanchor(id)),
    button("Move", move, { title: "Choose other lines for it" }),
  );
}

function comment({ author, session, time, text, status }) {
  const verb = status && (status === "open" ? "reopened it" : `marked it ${status}`);
  return el(
    "li",
    {},
    el("span.quiet", {}, dotted(author ?? session, verb, time?.slice(0, 10))),
    prose("div.said", text),
  );
}

export function findingCard(kind, finding, { spot = 0, isPaper = false } = {}) {
  const { id, title, severity, status, author, session, commit, comments } = finding;
  const field = (name, text) => text && el("div.field", {}, el("b", {}, name), prose("div.said", text));
  const about = dotted(author, session, (finding.created ?? finding.time)?.slice(0, 10));
  // The reason for its status is a comment too, and is told once.
  const reason = comments.findLast((each) => each.status === status && each.text === finding.reason);
  const others = comments.filter((each) => each !== reason);
  const classes = `.${gravityClass(finding)}${isStale(finding) ? ".stale" : ""}${finding.standing ? "" : ".closed"}`;
  return el(
    `${kind}.finding${classes}`,
    { tabindex: -1, "data-finding": id },
    el(
      "div.facts",
      {},
      finding.number && el("b.number", {}, finding.number),
      severity && el("span.chip.severity", {}, severity),
      isStale(finding) && el("span.chip.stale", {}, "stale"),
      isAffected(finding) && el("span.chip.stale", {}, "affected"),
      finding.regressed && el("span.chip.stale", {}, "regressed"),
      !finding.standing && el("span.chip", {}, status),
      title && prose("h3", title),
      finding.tags.map((tag) => el("span.tag", {}, tag)),
      el(
        "span.about.quiet",
        { title: commit && `Recorded on commit ${commit.slice(0, 10)}` },
        about && `${about} · `,
        el("a.id", { href: link({ finding: id }) }, id),
      ),
    ),
    finding.text && prose("div.text.said", finding.text),
    field("Recommendation", finding.recommendation),
    field("Purpose", finding.purpose),
    el(
      "div.facts.places",
      {},
      finding.locations.map((_, n) => placeOf(finding, n)),
    ),
    field(dotted(status === "open" ? "Reopened" : `Marked ${status}`, reason?.author), finding.reason),
    others.length && el("ul.comments", { "aria-label": "Comments" }, others.map(comment)),
    advice(finding),
    isLive && !isPaper && actions(finding, spot),
  );
}

// What its card depends on.
export const cardFacts = (finding) => [
  finding,
  drafts()
    .filter((draft) => draft.id === finding.id)
    .map((draft) => [draft.key, draft.spot]),
];

export function excerptOf({ excerpt, lines, omitted }) {
  const { first_line: first, line, end_line: last, current } = excerpt;
  const rows = lines?.map((code, n) =>
    lineOf({ sign: " ", line: first + n, code, isFlagged: first + n >= line && first + n <= last }),
  );
  return el(
    "div.excerpt",
    {},
    el(
      "div.heading",
      {},
      el("code", {}, placeText(excerpt)),
      el("span.quiet", {}, current ? "as it is now" : "as it was when the finding was recorded"),
    ),
    rows ? el("div.rows", {}, rows) : el("p.notice", {}, whyOmitted(omitted)),
  );
}

// On the live page, `detail` also has its `history`, and the `diffs` since it was recorded.
export function findingView(finding, detail) {
  const tooMany = () => `Code is left out: the page holds that of ${count(given.report.limits.findings, "finding")}.`;
  const diffOf = ({ path, symbol, rows }) =>
    el(
      "div.excerpt",
      {},
      el("div.heading", {}, el("code", {}, dotted(path, symbol)), el("span.quiet", {}, "what has changed since")),
      plainDiff(rows),
    );
  return el(
    "div.detail",
    {},
    findingCard("div", finding),
    detail.diffs?.map(diffOf),
    detail.code?.map(excerptOf) ?? el("p.notice", {}, tooMany(), " ", command("show", finding.id), " prints it."),
    finding.commit && el("p.quiet", {}, `Recorded on commit ${finding.commit.slice(0, 10)}.`),
    el(
      "ul.history.quiet",
      {},
      detail.history?.map(({ time, author, what }) =>
        el("li", {}, dotted(`${utc(time).slice(0, 16)} UTC`, author, what)),
      ),
    ),
  );
}
