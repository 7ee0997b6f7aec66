// What is being written: findings, edits and replies. A draft outlasts a redraw, a reload and the server.

import { textOf } from "./edits.js";
import { button, capital, el, fill, given, isLive, linesNamed, redraw, stored } from "./elements.js";
import { say } from "./notices.js";
import { reveal } from "./screen.js";
import { request } from "./server.js";
import { whole } from "./tree.js";

const SEVERITIES = ["critical", "high", "medium", "low", "info"];
export const VERBS = { open: "Reopen", fixed: "Mark fixed", dismissed: "Dismiss", acknowledged: "Acknowledge" };

// Each has a `kind` (record, edit, reply or resolve) and what was `said`. A new finding has its `path`,
// and its `unit` or its `first` line with the `lines` themselves; the others, a finding's `id`.
const everyDraft = isLive ? JSON.parse(stored("drafts", undefined, "sessionStorage") || "[]") : [];
const forms = new WeakMap();

export const drafts = () => everyDraft.filter((draft) => draft.repository === whole.name);
const save = () => stored("drafts", JSON.stringify(everyDraft), "sessionStorage");
export const isOnShow = (draft) => Boolean(forms.get(draft)?.isConnected);
export const hasWords = (draft) => ["text", "title", "recommendation"].some((name) => draft.said[name]?.trim());

export function begin(fields) {
  const isSame = (draft) => ["kind", "id", "path", "first", "unit"].every((name) => draft[name] === fields[name]);
  const draft = drafts().find(isSame) ?? { said: {}, repository: whole.name, key: Math.random() };
  if (!everyDraft.includes(draft)) everyDraft.push(draft);
  Object.assign(draft, { ...fields, said: { ...fields.said, ...draft.said } });
  save();
  redraw();
  formOf(draft).querySelector("textarea").focus({ preventScroll: true });
  reveal(formOf(draft));
}

function end(draft) {
  everyDraft.splice(everyDraft.indexOf(draft) >>> 0, 1);
  save();
  redraw();
}

// Follows its lines through an edit of the file. It is lost if they are nowhere, or in several places.
export function followLines(draft, file) {
  if (draft.unit) {
    draft.isLost = !file.units?.some((row) => row.unit.id === draft.unit);
    return;
  }
  const texts = file.lines?.map(textOf) ?? [];
  const isAt = (first) => draft.lines.every((text, n) => texts[first - 1 + n] === text);
  const found = isAt(draft.first) ? [draft.first] : texts.map((_, n) => n + 1).filter(isAt);
  draft.isLost = found.length !== 1;
  if (!draft.isLost) draft.first = found[0];
}

export function replace(draft, place) {
  Object.assign(draft, { unit: null, ...place });
  save();
  redraw();
  formOf(draft).querySelector("textarea").focus();
}

function send(draft, status) {
  const { kind, id, said, unit = null, path, first = 0, lines = [] } = draft;
  if (kind === "record") return request("record", { said, unit, path, first, lines });
  if (kind === "edit") return request("edit", { id, said });
  return status
    ? request("resolve", { id, status, reason: said.text ?? "" })
    : request("reply", { id, text: said.text ?? "" });
}

function makeForm(draft) {
  const isWhole = ["record", "edit"].includes(draft.kind);
  const field = (tag, name, label, ...options) => {
    const input = ({ target }) => {
      draft.said[name] = target.value;
      save();
    };
    return Object.assign(el(tag, { name, "aria-label": label, placeholder: label, dir: "auto", input }, options), {
      value: draft.said[name] ?? "",
    });
  };
  const problem = el("p.problem", { role: "alert" });
  const submit = async (status) => {
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    try {
      await send(draft, status);
      say({ record: "Recorded.", edit: "Saved." }[draft.kind] ?? (status ? `Marked ${status}.` : "Replied."));
      end(draft);
    } catch (error) {
      fill(problem, `${capital(error.message)}. Nothing was saved, and your words are still here.`);
    }
    form.ariaBusy = null;
  };
  const choices =
    draft.kind === "resolve"
      ? given.statuses
          .filter((status) => status !== draft.status)
          .map((status) => [VERBS[status] ?? capital(status), status])
      : [[{ record: "Record", edit: "Save", reply: "Reply" }[draft.kind]]];
  const keydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) submit(choices[0][1]);
    if (event.key === "Escape") hasWords(draft) ? event.target.blur() : end(draft);
  };
  const severities = [...new Set([...SEVERITIES, draft.said.severity].filter(Boolean))];
  const label = { reply: "Reply", resolve: "Why? (optional)" }[draft.kind] ?? "What is wrong? Put `code` in backticks.";
  const form = el(
    "div.draft",
    { role: "form", "aria-label": capital(draft.kind), keydown },
    el("p.about.quiet"),
    field("textarea", "text", label),
    isWhole &&
      el(
        "div.fields",
        {},
        field("input", "title", "Title (optional)"),
        field(
          "select",
          "severity",
          "Severity",
          el("option", { value: "" }, "No severity"),
          severities.map((value) => el("option", { value }, value)),
        ),
      ),
    isWhole && field("textarea.short", "recommendation", "Recommendation (optional)"),
    problem,
    el(
      "div.actions",
      {},
      choices.map(([verb, status], n) =>
        button(verb, () => submit(status), n ? {} : { kind: ".primary", key: "Ctrl ⏎" }),
      ),
      button("Discard", () => end(draft)),
    ),
  );
  return form;
}

// Always the same element, so that what is being typed is not disturbed.
export function formOf(draft) {
  if (!forms.has(draft)) forms.set(draft, makeForm(draft));
  const where = draft.unit ? "this unit" : draft.first && linesNamed(draft.first, draft.first + draft.lines.length - 1);
  const lost = `The code that this finding was about has changed. Choose its lines again, and press “Finding”.`;
  fill(forms.get(draft).firstChild, draft.kind === "record" && (draft.isLost ? lost : `A finding on ${where}`));
  return forms.get(draft);
}
