// The list of findings, its filters, and the same as a prompt for an agent.

import { amend } from "./address.js";
import {
  button,
  capital,
  count,
  el,
  folded,
  given,
  kept,
  number,
  paged,
  reconcile,
  redraw,
  searchBox,
  visible,
  wordsOf,
} from "./elements.js";
import { cardFacts, findingCard, isAffected, isStale, placeText } from "./finding.js";
import { findings } from "./ledger.js";
import { complain, openDialog, say } from "./notices.js";
import { NO_AUTHOR } from "./readers.js";
import { whole } from "./tree.js";

const NO_SEVERITY = "(no severity)";
const AT_LEAST = ["high", "medium", "low"];

export const STATUSES = new Map([
  ["open", (finding) => finding.standing],
  ["stale", (finding) => isStale(finding) || isAffected(finding)],
  ["regressed", (finding) => finding.regressed],
  ...[...given.statuses.slice(1), "withdrawn", "elsewhere"].map((status) => [
    status,
    (finding) => finding.status === status && !finding.standing,
  ]),
  ["all", () => true],
]);
// What each finding has, for the filters that offer the values in use. As for a gate, one with no
// known severity is not taken to be slight.
const FACETS = {
  severity: ({ severity_key: key, gravity }) => [
    key || NO_SEVERITY,
    ...AT_LEAST.filter((word) => gravity >= given.gravities[word]).map((word) => `${word} and above`),
  ],
  tag: (finding) => finding.tags,
  author: (finding) => [finding.author ?? NO_AUTHOR],
};

function searchedText(finding) {
  const { id, title, text, recommendation, purpose, severity, author, session, commit } = finding;
  return folded(
    [
      finding.number || "",
      id,
      title,
      text,
      recommendation,
      purpose,
      severity,
      author,
      session,
      commit,
      ...finding.tags,
      ...finding.locations.flatMap((place) => [place.path, place.symbol]),
      ...finding.comments.map((each) => each.text),
    ].join(" "),
  );
}

function promptFor(some) {
  const indented = (text) => visible(text.replaceAll("\r\n", "\n")).replaceAll("\n", "\n   ");
  const told = (finding, n) =>
    [
      `${n + 1}. ${[finding.severity && `[${finding.severity}]`, finding.title, `(finding ${finding.id})`].filter(Boolean).join(" ")}`,
      ...finding.locations.map(
        (place, at) =>
          place.path &&
          `At ${placeText(finding.now[at] ?? place)}${finding.unit === "removed" ? ", in code that the change removes" : place.stale ? ", which has changed since" : ""}`,
      ),
      finding.text,
      finding.recommendation && `Recommendation: ${finding.recommendation}`,
      ...finding.comments.map(({ author, text }) => `${author ?? "Someone"} replied: ${text}`),
    ]
      .filter(Boolean)
      .map(indented)
      .join("\n   ");
  return [
    `A review of ${whole.name} left ${count(some.length, "open finding")}. Check each against the code, and fix it if it holds.`,
    ...some.map(told),
    "After each fix, run `auwai resolve ID --as fixed`. If you disagree, say why with `auwai comment ID TEXT`.\n",
  ].join("\n\n");
}

export async function copyPrompt(some = [...findings.values()]) {
  const open = some.filter((finding) => finding.standing);
  if (!open.length) return say("There is no open finding to copy.");
  try {
    await navigator.clipboard.writeText(promptFor(open));
    say(`Copied ${count(open.length, "finding")} as a prompt.`);
  } catch {
    const text = Object.assign(el("textarea", { readonly: "", rows: 16, autofocus: "" }), { value: promptFor(open) });
    openDialog("Copy this prompt", text);
    text.select();
  }
}

// By their folded values: those that differ only in letter case are one option.
function optionsOf(name, all) {
  const inUse = () => all.flatMap((finding) => FACETS[name](finding).slice(0, name === "severity" ? 1 : undefined));
  const values =
    name === "status"
      ? [...STATUSES.keys()]
      : name === "severity"
        ? [...AT_LEAST.map((word) => `${word} and above`), ...inUse()]
        : inUse().sort();
  return new Map(
    values
      .reverse()
      .map((value) => [folded(value), value])
      .reverse(),
  );
}

export function findingsView(place) {
  const [all, chosen] = [[...findings.values()], {}];
  const change =
    (name) =>
    ({ target }) => {
      amend({ [name]: target.value });
      redraw();
    };
  const choice = (name) => {
    const [options, asked] = [optionsOf(name, all), folded(place.get(name) ?? "")];
    if (asked && !options.has(asked))
      complain(`No finding has the ${name} “${place.get(name)}”, so that filter is not applied.`);
    chosen[name] = options.has(asked) ? asked : name === "status" ? "open" : "";
    const select = kept(name, [...options], () =>
      el(
        "select",
        { "aria-label": capital(name), change: change(name) },
        name !== "status" && el("option", { value: "" }, `any ${name}`),
        [...options].map(([value, text]) => el("option", { value }, text)),
      ),
    );
    return Object.assign(select, { value: chosen[name], hidden: !options.size });
  };
  const search = kept("words", [], () => Object.assign(searchBox("Filter findings"), { oninput: change("words") }));
  if (search.value !== (place.get("words") ?? "")) search.value = place.get("words") ?? "";
  const controls = [search, ...["status", ...Object.keys(FACETS)].map(choice)];
  const words = wordsOf(search.value);
  const shown = all.filter(
    (finding) =>
      STATUSES.get(chosen.status)(finding) &&
      Object.keys(FACETS).every(
        (facet) => !chosen[facet] || FACETS[facet](finding).map(folded).includes(chosen[facet]),
      ) &&
      words.every((word) => searchedText(finding).includes(word)),
  );
  const tally = el("span.quiet", {}, `${number(shown.length)} of ${count(all.length, "finding")}`);
  const copy = button("Copy as a prompt", () => copyPrompt(shown), {
    title: "The open ones of this list, for an agent",
  });
  const cards = paged("findings", shown, (finding) =>
    kept(`card ${finding.id}`, cardFacts(finding), () => findingCard("li", finding)),
  );
  return [
    reconcile(
      kept("filters", [], () => el("div.toolbar.filters")),
      [...controls, tally, copy],
    ),
    shown.length
      ? reconcile(
          kept("findings", [], () => el("ul.findings")),
          cards,
        )
      : el("p.empty", {}, all.length ? "No finding matches these filters." : "Nothing has been found."),
  ];
}
