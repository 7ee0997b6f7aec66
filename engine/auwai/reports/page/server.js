// Asking `auwai serve`, and hearing from it when anything has changed.

import { redraw, stored } from "./elements.js";

const RETRY = 1500;
const ANSWERS_KEPT = 150;
const GONE =
  "The server has stopped. What you marked is saved, and what you were writing is kept in this tab. Run `auwai serve` again.";

// `version` rises whenever the ledger or the source changes. `trouble` is why nothing can be asked.
export const contact = { version: 0, trouble: null, warnings: [] };
let [token, run] = [null, null];

// The token comes in the address, and leaves it at once, so that a copied link does not carry it.
export function takeToken() {
  const place = new URLSearchParams(location.hash.slice(1));
  if (!place.has("token")) return;
  token = stored("token", place.get("token")) ?? place.get("token");
  place.delete("token");
  history.replaceState(null, "", `#${place}`.replaceAll("%2F", "/"));
}

async function post(name, values) {
  let response;
  try {
    const headers = { Authorization: `Bearer ${(token ??= stored("token"))}` };
    response = await fetch(`/api/${name}`, { method: "POST", headers, body: JSON.stringify(values) });
  } catch {
    throw Object.assign(new Error("the server has stopped"), { code: "gone" });
  }
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), { code: answer.code });
  if ((run ??= answer.run) !== answer.run) location.reload(); // it may serve something else now
  return answer;
}

// Resolves to the `result`, and the `version` that it is of.
export const request = (name, values = {}) => post(name, values);

const answers = new Map();

// The latest `value` or `error`; neither while the first is on its way. One that is out of date is
// asked for again, and the view is redrawn when it comes.
export function asked(name, values = {}, { evenIfOld = false } = {}) {
  const key = JSON.stringify([name, values]);
  const entry = answers.get(key) ?? { version: -1 };
  answers.delete(key);
  answers.set(key, entry);
  if (answers.size > ANSWERS_KEPT) answers.delete(answers.keys().next().value);
  const isGood = entry.version >= (evenIfOld ? 0 : contact.version);
  if (!entry.isComing && !isGood && !contact.trouble) ask(entry, name, values);
  return entry;
}

async function ask(entry, name, values) {
  entry.isComing = true;
  const started = contact.version;
  try {
    const { result, version } = await post(name, values);
    Object.assign(entry, { value: result, error: null, version: Math.max(version, started) });
  } catch (error) {
    if (error.code === "gone") contact.trouble = GONE;
    else Object.assign(entry, { error, version: started });
  }
  entry.isComing = false;
  redraw();
}

export async function follow() {
  for (let heard = 0; ; ) {
    // A browser has few connections to one server, so a tab that is out of sight holds none.
    if (document.hidden)
      await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
    try {
      const news = await post("wait", { version: contact.trouble ? -1 : contact.version, warnings: heard });
      heard += news.warnings.length;
      contact.warnings.push(...news.warnings);
      if (news.version === contact.version && !news.warnings.length && !contact.trouble) continue;
      Object.assign(contact, { version: news.version, trouble: null });
      redraw();
    } catch (error) {
      contact.trouble =
        error.code === "forbidden"
          ? "This tab lacks the server’s token. Open the whole address that `auwai serve` printed."
          : GONE;
      token = null; // another tab may have been given a new one
      redraw();
      await new Promise((resolve) => setTimeout(resolve, RETRY));
    }
  }
}
