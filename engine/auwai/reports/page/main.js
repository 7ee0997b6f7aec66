// The frame of the page: drawing the view that the address names, and keeping one's place in it.

import { address, amend, link, noteFilters } from "./address.js";
import { drawDock } from "./dock.js";
import { drafts, hasWords, isOnShow } from "./drafts.js";
import {
  button,
  byId,
  capital,
  el,
  fill,
  isLive,
  kept,
  number,
  prose,
  reconcile,
  startDrawing,
  visible,
} from "./elements.js";
import { showKeys } from "./keys.js";
import { choices } from "./layout.js";
import { countFor, findings, overviewNow } from "./ledger.js";
import { complain, takeComplaints } from "./notices.js";
import { readerIn } from "./readers.js";
import { fileBeside, noteChanges, pointAt, stepsOnShow } from "./reading.js";
import { keepLooking, placeNow, returnTo, reveal, sections } from "./screen.js";
import { showChosen } from "./selection.js";
import { contact, follow, takeToken } from "./server.js";
import { drawSidebar, showDrawer } from "./sidebar.js";
import { themeButton } from "./theme.js";
import { bar, leftIn, percent, root, whole, words } from "./tree.js";
import { showSharing, verdictChip } from "./verdict.js";
import { viewOf } from "./views.js";

const places = new Map(); // where each entry of the browser's history was left
const loading = el("p.empty.loading", {}, "Loading…");
const share = button("Share", showSharing, { title: "Push or pull (P)" });
const keys = button("?", showKeys, { kind: ".icon.wide-only", "aria-label": "Keys", title: "Keys" });
let entry = null;
let arrival = null; // what to do once the view that was gone to is drawn
let amiss = []; // what the address named, and the view lacked

function drawTop({ isFindings, path, title }) {
  const open = [...findings.values()].filter((finding) => finding.standing).length;
  fill(byId("name"), whole.title ?? whole.name, whole.is_change && el("span.quiet", {}, ` since ${whole.status.base}`));
  byId("code-tab").ariaCurrent = path === "" ? "page" : null;
  fill(byId("findings-tab"), "Findings", open && el("span.badge", {}, number(open))).ariaCurrent = isFindings
    ? "page"
    : null;
  fill(byId("progress"), bar(root), el("span", {}, leftIn(root) ? `${number(leftIn(root))} left` : percent(root)));
  byId("progress").title = `${percent(root)} ${words().read}`;
  reconcile(byId("tools"), [isLive && verdictChip(), isLive && share, themeButton, keys].filter(Boolean));
  document.title = visible(`${title || "Overview"} · ${whole.name}`);
}

// These stay in sight, above the dock.
function drawTroubles(error) {
  const dismiss = (warning) =>
    button("Dismiss", () => {
      contact.warnings.splice(contact.warnings.indexOf(warning), 1);
      draw();
    });
  const unsent = drafts().filter((draft) => hasWords(draft) && !isOnShow(draft));
  const troubles = [
    ...[contact.trouble ?? (error && `${capital(error.message)}.`)]
      .filter(Boolean)
      .map((text) => kept(text, [], () => prose("p.trouble", text))),
    ...contact.warnings
      .slice(0, 1)
      .map((text) => kept(text, [], () => el("p", {}, prose("span", capital(text)), dismiss(text)))),
    ...unsent
      .slice(0, 1)
      .map(({ path, id }) =>
        kept(`unsent ${path ?? id}`, [], () =>
          el(
            "p",
            {},
            el(
              "span",
              {},
              "You have not sent what you wrote on ",
              el("a", { href: link({ path, finding: id }) }, path ?? `finding ${id}`),
              ".",
            ),
          ),
        ),
      ),
  ];
  reconcile(byId("troubles"), troubles);
}

// To the line or unit that the address names, else to the top.
function arrive() {
  const [id, line, old] = ["unit", "line", "old"].map((name) => address().get(name));
  const isNamed = (number, piece) => piece.id === id || (line && !id && piece.start <= number && number <= piece.end);
  const step =
    !address().get("view") && stepsOnShow().find(({ pieces }) => pieces.some((piece) => isNamed(Number(line), piece)));
  const trace = old && sections().find((section) => section.trace?.unit.id === id);
  if (step?.isFolded && !trace) {
    choices.unfolded.set(step.key, true);
    draw();
  }
  const [chosen, section] = [showChosen(), trace || sections().find((each) => step && each.step?.key === step.key)];
  if (id && !section && !address().get("view"))
    amiss.push(`There is no unit “${id}” here. A unit’s id changes when it is edited.`);
  else if ((line || old) && !chosen && !section) amiss.push(`There is no line “${line || old}” here.`);
  if (amiss.length) draw();
  scrollTo(0, 0);
  if (section) pointAt(section, !chosen || trace);
  if (chosen && !trace) reveal(chosen);
  trace?.classList.add("current");
}

function draw() {
  const { isReady, error } = overviewNow();
  startDrawing();
  if (!isReady) {
    fill(byId("view"), el("p.empty", {}, contact.trouble || error ? "There is nothing to show." : "Loading…"));
    return drawTroubles(error);
  }
  if (isLive && whole.is_change && !location.hash.slice(1)) amend({ path: fileBeside(1)?.path });
  const [place, focused] = [arrival ? null : placeNow(), document.activeElement];
  const around = focused.closest("[data-finding], .trail, #side");
  countFor(readerIn(address()));
  if (whole.agent)
    complain(
      "An agent started this server, so what you mark here counts as an agent’s. Start it yourself to mark as a person.",
    );
  const view = viewOf(address());
  for (const text of amiss) complain(text);
  reconcile(byId("view"), (view.content ?? [loading]).filter(Boolean));
  reconcile(byId("complaints"), takeComplaints());
  byId("side").hidden = byId("drawer").hidden = Boolean(view.isFindings);
  if (!view.isFindings) drawSidebar(view.path ?? "");
  drawTop(view);
  drawTroubles(error);
  showChosen();
  if (document.activeElement !== focused) refocus(focused, around);
  if (place) returnTo(place);
  noteChanges();
  keepLooking();
  drawDock();
  if (arrival && view.content) {
    const then = arrival;
    arrival = null;
    then();
  }
}

// On the same control, or on what took its place.
function refocus(focused, around) {
  const id = around?.dataset.finding;
  const scope = id ? document.querySelector(`[data-finding="${CSS.escape(id)}"]`) : around && document;
  const twin = focused.dataset.name && scope?.querySelector(`[data-name="${CSS.escape(focused.dataset.name)}"]`);
  (focused.isConnected ? focused : (twin ?? (id && scope)))?.focus?.({ preventScroll: true });
}

function onNavigation({ detail } = {}) {
  if (isLive) takeToken();
  if (entry && !arrival) places.set(entry, placeNow());
  if (!history.state) history.replaceState({ entry: Math.random() }, "");
  entry = history.state.entry;
  const left = places.get(entry) ?? history.state.place;
  arrival = detail ?? (left ? () => returnTo(left) : arrive);
  amiss = [];
  noteFilters();
  showDrawer(false);
  if (!document.activeElement.matches(".entry[aria-expanded]")) byId("view").focus({ preventScroll: true });
  draw();
}

history.scrollRestoration = "manual";
addEventListener("pagehide", () => history.replaceState({ ...history.state, place: placeNow() }, ""));
addEventListener("scrollend", () => arrival || history.replaceState({ ...history.state, place: placeNow() }, ""));
addEventListener("popstate", () => onNavigation());
addEventListener("navigate", onNavigation);
addEventListener("redraw", draw);
onNavigation();
if (isLive) follow();
