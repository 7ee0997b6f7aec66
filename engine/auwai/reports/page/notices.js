// Telling the reader: a line in the dock, a complaint above the view, or a dialog.

import { button, byId, el, fill, kept, prose } from "./elements.js";

const SAID_FOR = 7000;
let fading;

export function say(...words) {
  fill(byId("said"), words).className = "";
  clearTimeout(fading);
  fading = setTimeout(() => fill(byId("said")), SAID_FOR);
}

// It stays until there is something else to say.
export function sayFailure(...words) {
  say(words.map((part) => (typeof part === "string" ? prose("span", part) : part)));
  clearTimeout(fading);
  byId("said").className = "failure";
}

const complaints = [];

// For this drawing: what the address asks for that the page cannot show, or what is amiss.
export function complain(text) {
  complaints.push(kept(`complaint ${text}`, [], () => el("p.notice", {}, el("span", {}, text))));
}

export const takeComplaints = () => [...new Set(complaints.splice(0))];

export function openDialog(title, ...content) {
  const dialog = byId("dialog");
  const body = el("div.body", {}, content);
  fill(
    dialog,
    el(
      "header",
      {},
      el("h2", {}, title),
      button("Close", () => dialog.close(), { key: "Esc" }),
    ),
    body,
  );
  dialog.ariaLabel = title;
  if (!dialog.open) dialog.showModal();
  body.querySelector("[autofocus]")?.focus();
  return body;
}

byId("dialog").addEventListener("click", ({ target, currentTarget: dialog }) => {
  if (target === dialog || target.closest("a")) dialog.close();
});
