// From a call to its definition, and from a definition to its callers. Back returns.

import { go, link } from "./address.js";
import { byId, capital, el, number, roving } from "./elements.js";
import { openDialog, say, sayFailure } from "./notices.js";
import { current } from "./reading.js";
import { chosenLines } from "./selection.js";
import { request } from "./server.js";
import { words } from "./tree.js";

const MOST_LISTED = 300;

async function callsAt(name, path, line, unit) {
  say("Looking…");
  try {
    const { result } = await request(name, { path, line, unit });
    say();
    return result;
  } catch (error) {
    sayFailure(`${capital(error.message)}.`);
    return null;
  }
}

// `placeOf` gives the path and the line that a call's row leads to.
function list(title, calls, placeOf) {
  const row = (call, n) => {
    const { path, line } = placeOf(call);
    return el(
      "li",
      {},
      el(
        `a.entry.${call.read ? "read" : "unread"}`,
        { href: link({ path, line }), autofocus: !n && "", tabindex: n ? -1 : 0 },
        el("code.name", {}, call.symbol || "(top level)", el("small.quiet", {}, `${path}:${line}`)),
        !call.certain && el("i.quiet", {}, "possibly"),
        el("b.state", {}, call.read ? `${words().read} by you` : "not by you yet"),
      ),
    );
  };
  openDialog(
    title,
    roving(el("ul", {}, calls.slice(0, MOST_LISTED).map(row)), "a"),
    calls.length > MOST_LISTED && el("p.quiet", {}, `And ${number(calls.length - MOST_LISTED)} more.`),
  );
}

async function callersAt(path, line, unit) {
  const calls = await callsAt("callers", path, line, unit);
  if (calls?.length)
    list(`What calls ${calls[0].target}`, calls, (call) => ({ path: call.call_path, line: call.line }));
  else if (calls) say("No call to it was found. A framework or another program may call it.");
}

export function showCallers(section = chosenLines()[0]?.closest("section") ?? current()) {
  const lead = section?.step?.lead;
  const line = lead?.start || section?.querySelector(".chosen")?.row.line || 0;
  if (line || lead?.kind) callersAt(section.closest(".file").file.path, line, line ? null : lead.id);
  else say("Go to a definition first, or choose one of its lines.");
}

// Of the call with this name, or else of any in these lines.
async function definitionAt(section, rows, name) {
  const lines = rows.map((row) => row.line).filter(Boolean);
  const all = await callsAt("callees", section.closest(".file").file.path, lines[0]);
  const here = all?.filter((call) => (!name || call.name === name) && lines.includes(call.line));
  const calls = [
    ...new Map(here?.map((call) => [`${call.path}:${call.start_line}`, call]).reverse()).values(),
  ].reverse();
  const placeOf = (call) => ({ path: call.path, line: call.start_line });
  if (calls.length === 1 && calls[0].certain) {
    go(link(placeOf(calls[0])));
    say(`At ${calls[0].symbol}. Back, or b, returns.`);
  } else if (calls.length) list(name ? `What ${name} may be` : "What this line calls", calls, placeOf);
  else if (all)
    say(
      name
        ? `No definition of ${name} was found in this repository.`
        : "This line calls nothing that is defined in this repository.",
    );
}

export function toDefinition() {
  const lines = chosenLines().filter(({ row }) => row.line);
  if (lines.length)
    definitionAt(
      lines[0].closest("section"),
      lines.map(({ row }) => row),
    );
  else say("Choose a line first: click one, or press j.");
}

byId("view").addEventListener("click", ({ target, shiftKey }) => {
  const [section, name] = [target.closest("section"), target.closest(".call")?.dataset.call];
  if (section && target.closest(".callers")) showCallers(section);
  if (!section || !name || shiftKey || !getSelection().isCollapsed) return;
  const { row } = target.closest(".line");
  const isDefinition = target.closest(".f") && row.piece?.symbol?.split(/\.|::/).at(-1) === name;
  if (isDefinition) callersAt(section.closest(".file").file.path, row.line);
  else definitionAt(section, [row], name);
});
