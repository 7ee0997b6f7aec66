// The overview: the figures, a change's commits, and what the page leaves out.

import { link } from "./address.js";
import { brief, button, capital, command, count, dotted, el, given, isLive, number, prose, utc } from "./elements.js";
import { STATUSES } from "./findings.js";
import { historyChart } from "./history.js";
import { findings } from "./ledger.js";
import { whose } from "./readers.js";
import { step } from "./reading.js";
import { PARTS, bar, fileCount, holesIn, leftIn, percent, piecesIn, root, tokensIn, whole, words } from "./tree.js";

function findingFigures() {
  const total = (status) => [...findings.values()].filter(STATUSES.get(status)).length;
  const to = (status) => ({ href: link({ view: "findings", status }) });
  return el(
    "div.found",
    {},
    el("dt", {}, "Findings"),
    el("dd", {}, el("a", to("open"), el("b", {}, number(total("open"))), " open")),
    ["stale", "regressed"]
      .filter(total)
      .map((status) => el("dd.quiet", {}, el("a", to(status), `${number(total(status))} ${status}`))),
  );
}

export function summary() {
  const { imported_reads: imported, uncounted_files: uncounted, removed_chunks: removed, doubts, lines } = whole.status;
  const { read, piece } = words();
  const sizeOf = (size, part) =>
    part === "unread"
      ? PARTS.slice(1).reduce((left, each) => left - size(root, each), size(root, "all"))
      : size(root, part);
  const figure = (part) =>
    el(
      `div.${part}`,
      {},
      el(
        "dt",
        {},
        part === "others"
          ? "Only by others"
          : part === "changed"
            ? whole.is_change
              ? "Edited since"
              : "Changed"
            : capital(words()[part]),
      ),
      el("dd", {}, el("b", {}, number(sizeOf(piecesIn, part))), ` ${piece}${sizeOf(piecesIn, part) === 1 ? "" : "s"}`),
      el("dd.quiet", {}, `${brief(sizeOf(tokensIn, part))} tokens`),
    );
  const caveats = dotted(
    imported && `${count(imported, "read")} imported`,
    uncounted && `${count(uncounted, "file")} not counted`,
    holesIn(root),
    removed && `${count(removed, "read chunk")} removed`,
    ...doubts,
  );
  return el(
    "div.card.summary",
    {},
    el(
      "p.headline",
      {},
      el("strong", {}, percent(root)),
      el(
        "span.quiet",
        {},
        read,
        whose() && [" ", el("b.whose", {}, whose())],
        `, of ${count(tokensIn(root, "all"), "token")}${lines ? `, ${count(lines, "line")},` : ""} in ${count(fileCount(root), "file")}`,
      ),
    ),
    caveats && el("p.caveats", {}, caveats),
    bar(root),
    el("dl", {}, ["read", isLive && "others", "changed", "unread"].filter(Boolean).map(figure), findingFigures()),
  );
}

function commitOf({ id, author, date, message }) {
  const [subject, ...body] = message.trim().split("\n");
  return el(
    "li",
    {},
    prose("b", subject),
    " ",
    el("span.quiet", {}, dotted(author, new Date(date * 1000).toLocaleDateString("sv"), id.slice(0, 8))),
    body.length && prose("div.said", body.join("\n").trim()),
  );
}

function nextCard() {
  const { piece, verb } = words();
  const { base, merge_base: commit } = whole.status;
  const left = leftIn(root);
  const start = isLive || whole.is_change;
  return el(
    "div.card.next",
    {},
    whole.is_change && el("p.quiet", {}, "Since ", el("code", {}, base), ", at ", el("code", {}, commit.slice(0, 10))),
    el("p.verdict", {}, left ? `${count(left, piece)} left to ${verb}` : `Nothing is left to ${verb}`),
    left &&
      el(
        "div.actions",
        {},
        start && button(isLive ? `Start ${verb}ing` : "Show the first", () => step(1), { key: "n", kind: ".primary" }),
        !isLive && command("serve", "--base", base),
      ),
  );
}

export function overviewCards() {
  return el(
    "div.overview",
    {},
    summary(),
    isLive || whole.is_change ? nextCard() : el("div.card", {}, historyChart()),
    whole.is_change &&
      el(
        "div.card.commits",
        {},
        el(
          "h2",
          {},
          whole.commits.length
            ? count(whole.commits.length, "commit")
            : "No commit yet: the edits are all in the working tree.",
        ),
        el("ul", { tabindex: whole.commits.length > 3 && 0, "aria-label": "Commits" }, whole.commits.map(commitOf)),
      ),
  );
}

function leftOut() {
  const { files } = given.report;
  if (whole.is_change) {
    const omitted = files.flatMap((file) => file.units).filter((unit) => unit.omitted).length;
    return dotted("Holds the diffs, not whole files", omitted && `${count(omitted, "diff")} left out`);
  }
  const { uncounted_chunks: uncounted, skipped_files: skipped } = whole.status;
  const omitted = files.filter((file) => file.chunks.length && file.omitted).length;
  return dotted(
    `Counts ${whole.scopes.join(", ")}`,
    uncounted && `${count(uncounted, "chunk")} in other scopes`,
    skipped && `${count(skipped, "file")} skipped`,
    omitted && `source of ${count(omitted, "file")} left out`,
  );
}

export const smallPrint = () =>
  el(
    "p.small-print.quiet",
    {},
    dotted(
      `Auwai ${whole.version}`,
      ...(isLive ? [whole.you && `You are ${whole.you}`] : [`${utc(whole.time).slice(0, 16)} UTC`, leftOut()]),
    ),
  );
