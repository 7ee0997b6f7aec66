// What `auwai check` says, and sharing with the team.

import { link } from "./address.js";
import { button, byId, capital, el, fill, number, prose, redraw } from "./elements.js";
import { openDialog } from "./notices.js";
import { asked, contact, request } from "./server.js";
import { whole } from "./tree.js";

const QUIET = 1200; // a verdict takes a while, so it is asked for once the marking pauses

let [heard, heardAt, body, latest] = [null, 0, null, {}];

// That of a tree is slow, and is asked for only while its dialog is open.
function verdictNow() {
  const isOpen = body?.isConnected && byId("dialog").open;
  if (heard !== contact.version) {
    [heard, heardAt] = [contact.version, performance.now()];
    setTimeout(redraw, QUIET + 10);
  }
  const isDue = isOpen || (whole.is_change && performance.now() - heardAt >= QUIET);
  if (isDue) latest = asked("verdict");
  return latest;
}

function reasonsOf(reasons) {
  return el(
    "ul.reasons",
    {},
    reasons.map(({ path, line, message, code, id }) =>
      el(
        "li",
        {},
        path &&
          el(
            "a.place",
            { href: link(code === "finding" ? { finding: id } : { path, line }) },
            line ? `${path}:${line}` : path,
          ),
        " ",
        message,
      ),
    ),
  );
}

function explained({ value, error, version }) {
  if (error) return prose("p.problem", capital(error.message));
  if (!value) return el("p.empty", {}, contact.trouble ? "The server has stopped." : "Checking…");
  return [
    el(
      `p.verdict.${value.passed ? "passed" : "failed"}`,
      {},
      value.headline,
      version < contact.version && el("span.quiet", {}, " Checking again…"),
    ),
    value.hints.map((hint) => prose("p.quiet", hint)),
    reasonsOf(value.reasons),
    value.more && el("p.quiet", {}, `And ${number(value.more)} more.`),
    value.remarks.length && [el("h3", {}, "Open, but not in the way"), reasonsOf(value.remarks)],
    value.tasks.length && [
      el("h3", {}, "What cures it"),
      value.tasks.map(({ who, command }) => el("p", {}, `${who}: `, el("code.command", {}, command))),
    ],
  ];
}

export function showVerdict() {
  body = openDialog(whole.is_change ? "May it merge?" : "Does it meet the policy?");
  redraw();
}

const chip = button("Check", showVerdict, { id: "verdict", title: "The verdict of auwai check (v)" });

export function verdictChip() {
  const answer = verdictNow();
  const { passed } = answer.value ?? {};
  const isCurrent = answer.value && !answer.error;
  fill(chip, "Check", isCurrent && el("span", {}, passed ? " passes" : " fails"));
  chip.className = `${!isCurrent ? "" : passed ? "passed" : "failed"}${answer.version < contact.version ? " outdated" : ""}`;
  const state = JSON.stringify([answer.version, contact.version, contact.trouble]);
  if (body && body.state !== state) fill(Object.assign(body, { state }), explained(answer));
  return chip;
}

export function showSharing() {
  const withFindings = el("input", { type: "checkbox" });
  const outcome = el("div", { role: "status" });
  const run = (name, doing, values) => async () => {
    fill(outcome, el("p.quiet", {}, doing));
    try {
      const { result } = await request(name, values());
      fill(
        outcome,
        result.said.map((line) => prose("p", line)),
        result.problems.map((line) => prose("p.problem", line)),
      );
    } catch (error) {
      fill(outcome, prose("p.problem", capital(error.message)));
    }
  };
  openDialog(
    "Share with your team",
    el("p", {}, "Push sends your marks to the git remote, where teammates and CI find them. Pull takes in theirs."),
    el("label", {}, withFindings, "Send my findings too. Whoever can read the remote can read them."),
    el(
      "div.actions",
      {},
      button(
        "Push",
        run("push", "Pushing…", () => ({ findings: withFindings.checked })),
        { kind: ".primary", autofocus: "" },
      ),
      button(
        "Pull",
        run("pull", "Pulling…", () => ({})),
      ),
    ),
    outcome,
  );
}
