// What is printed, whatever the view: the summary, and every finding with its code.

import { byId, capital, dotted, el, fill, prose, utc } from "./elements.js";
import { excerptOf, findingCard, isStale, placeText } from "./finding.js";
import { findings } from "./ledger.js";
import { whoseNotice } from "./readers.js";
import { smallPrint, summary } from "./summary.js";
import { whole } from "./tree.js";

const statusOf = (finding) => (finding.regressed ? "regressed" : isStale(finding) ? "open, stale" : finding.status);

function row(finding) {
  return el(
    "tr",
    {},
    el("td", {}, finding.number || el("code.quiet", {}, finding.id.slice(0, 6))),
    el("td", {}, capital(finding.severity || "none")),
    el(
      "td",
      {},
      prose("div", finding.title ?? finding.text.split("\n")[0]),
      finding.path && el("code.quiet", {}, placeText(finding)),
    ),
    el("td", {}, statusOf(finding)),
  );
}

const printed = (finding) =>
  el("div.entry-in-full", {}, findingCard("div", finding, { isPaper: true }), finding.code?.map(excerptOf));

addEventListener("beforeprint", () => {
  const listed = [...findings.values()].filter(({ status }) => !["withdrawn", "elsewhere"].includes(status));
  const what = whole.is_change ? `Review of the change from ${whole.status.base}` : "Audit";
  fill(
    byId("paper"),
    el("h1", {}, whole.title ?? whole.name),
    el("p.quiet", {}, dotted(what, utc(whole.time).slice(0, 10))),
    whoseNotice(),
    summary(),
    el("h2", {}, "Findings"),
    listed.length
      ? el(
          "table",
          {},
          el(
            "thead",
            {},
            el(
              "tr",
              {},
              ["", "Severity", "Finding", "Status"].map((text) => el("th", {}, text)),
            ),
          ),
          listed.map(row),
        )
      : el("p", {}, "Nothing has been found."),
    listed.map(printed),
    smallPrint(),
  );
});
addEventListener("afterprint", () => fill(byId("paper")));
