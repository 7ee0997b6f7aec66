// The keys, and their list. Any other key is left to the browser.

import { address, go, link } from "./address.js";
import { showCallers, toDefinition } from "./calls.js";
import { byId, el, isLive, redraw, stored } from "./elements.js";
import { sideBySide, toggle } from "./file.js";
import { copyPrompt } from "./findings.js";
import { choices, showsRest } from "./layout.js";
import { openDialog, say } from "./notices.js";
import { acceptAndGoOn, current, fileBeside, goToFile, step, stepsOnShow, undo } from "./reading.js";
import { moving, record, stopMoving } from "./recording.js";
import { choose, chosenLines, moveChoice } from "./selection.js";
import { showDrawer } from "./sidebar.js";
import { switchTheme } from "./theme.js";
import { leftIn, nodes } from "./tree.js";
import { showSharing, showVerdict } from "./verdict.js";

const onStep = (act) => () => current() && act(current().step);

function toFile(direction) {
  const file = fileBeside(direction, address().get("left") ? leftIn : () => true);
  if (file) goToFile(file);
  else say("There is no other file.");
}

export function switchSides() {
  sideBySide.isChosen = !sideBySide.isChosen;
  stored("split", sideBySide.isChosen ? "yes" : "no");
  redraw();
}

export function switchWholeFile() {
  const path = address().get("path");
  if (!choices.wholeFiles.delete(path)) choices.wholeFiles.add(path);
  choices.opened.delete(path);
  redraw();
}

function toAlike() {
  const found = current()?.querySelector("a[href*='view=alike']");
  if (found) go(found.hash);
  else say("No other unit that is left makes this edit.");
}

function up() {
  const place = address();
  if (document.body.matches(".drawer-open")) showDrawer(false);
  else if (moving.id) stopMoving();
  else if (chosenLines().length) choose(null);
  else go(link(place.get("finding") ? { view: "findings" } : { path: nodes.get(place.get("path"))?.parent?.path }));
}

function toFilter() {
  const boxes = [...document.querySelectorAll("[type=search]")];
  if (boxes.length === 1 && !boxes[0].offsetParent) showDrawer(true);
  boxes.at(-1).focus();
}

// Each is its keys, what they do, and a function for each key. Those with `isLive` need the server.
const GROUPS = {
  Move: [
    ["n p", "next or previous: code that is left, or a finding", () => step(1), () => step(-1)],
    ["] [", "next or previous file", () => toFile(1), () => toFile(-1)],
    ["j k", "choose the next or previous line", () => moveChoice(1), () => moveChoice(-1)],
    ["J K", "choose more lines", () => moveChoice(1, true), () => moveChoice(-1, true)],
    isLive && ["d", "the definition of a call on the chosen line", toDefinition],
    isLive && ["r", "callers", () => showCallers()],
    ["b", "go back", () => history.back()],
    ["o f", "overview; findings", () => go(link({})), () => go(link({ view: "findings" }))],
    ["/", "filter", toFilter],
    ["Escape", "let go of the lines; go up", up],
  ].filter(Boolean),
  Mark: isLive && [
    ["y", "accept and move on; or show what you have not seen of it", onStep((own) => acceptAndGoOn([own]))],
    ["Y", "the same, for the whole file or list", () => stepsOnShow().length && acceptAndGoOn(stepsOnShow())],
    ["a", "list the units that make the same edit", toAlike],
    ["u", "undo", () => undo()],
    ["c", "record a finding on the chosen lines", record],
  ],
  Look: [
    ["l", "only what is left", () => byId("left").click()],
    [
      "w",
      "only what is new since the last review, or all",
      onStep((own) => toggle("sinceReview", own.key, !showsRest(own, own.lead))),
    ],
    ["z", "fold or unfold", onStep((own) => toggle("unfolded", own.key, own.isFolded))],
    ["x", "the whole file", switchWholeFile],
    ["s", "side by side", switchSides],
    ["t", "light or dark", switchTheme],
  ],
  Finish: [
    isLive && ["v", "the verdict of check", showVerdict],
    isLive && ["P", "push or pull", showSharing],
    ["C", "copy the open findings as a prompt for an agent", () => copyPrompt()],
    ["?", "this list", showKeys],
  ].filter(Boolean),
};

const ACTIONS = new Map(
  Object.values(GROUPS)
    .filter(Boolean)
    .flat()
    .flatMap(([keys, , ...acts]) => keys.split(" ").map((key, n) => [key, acts[n]])),
);

export function showKeys() {
  const row = ([keys, what]) => [
    el(
      "dt",
      {},
      keys.split(" ").map((key) => el("kbd", {}, key.replace("Escape", "Esc"))),
    ),
    el("dd", {}, what),
  ];
  openDialog(
    "Keys",
    el(
      "div.keys",
      {},
      Object.entries(GROUPS).map(
        ([name, rows]) => rows && el("div", {}, el("h3", {}, name), el("dl", {}, rows.map(row))),
      ),
    ),
    el("p.quiet", {}, "Arrows, Space and Page Down scroll. Tab reaches a finding’s buttons once n has led to it."),
  );
}

addEventListener("keydown", (event) => {
  const { key, target } = event;
  // AltGr is reported as Ctrl with Alt, and many keyboards need it for a bracket.
  const isShortcut = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  if (isShortcut || event.isComposing || byId("dialog").open || !target.isConnected) return;
  if (target.matches("[type=search]")) {
    if (!["ArrowDown", "Enter", "Escape"].includes(key)) return;
    target.blur();
    if (key !== "Escape") target.closest("aside, main").querySelector(".entry, .finding")?.focus();
  } else if (target.matches("textarea, select, input:not([type=checkbox])") || !ACTIONS.has(key)) return;
  else if (!(event.repeat && "yYu".includes(key))) ACTIONS.get(key)(); // a held key accepts nothing
  event.preventDefault();
});

// After a click, Space is for scrolling, and must not press that button again.
addEventListener("click", ({ detail }) => {
  const focused = document.activeElement;
  if (detail && focused.matches("button, #left") && !focused.closest("dialog, .draft")) focused.blur();
});
