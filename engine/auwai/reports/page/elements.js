// Building the page. Text only ever becomes text nodes; the page's policy refuses strings as markup.

const PAGE_ROWS = 200;
// Words in the scripts that run from right to left.
const LEFTWARD = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]+/u.source;
const LEFTWARD_RUN = new RegExp(`(${LEFTWARD}(?:[ \\u200c\\u200d]+${LEFTWARD})*)`, "u");
const FENCE = /^ {0,3}(`{3,})[^`\n]*\n([^]*?)(?:^ {0,3}\1`*[ \t]*(?:\n|$)|(?![^]))/gm;
const TICKS = /(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)/g;

export const byId = (id) => document.getElementById(id);
export const given = JSON.parse(byId("data").textContent);
export const isLive = !given.report;

export const number = new Intl.NumberFormat("en").format;
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const brief = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 }).format;
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");
export const capital = (text) => text.replace(/^[a-z](?=[a-z']*(?:[ ,]|$))/, (letter) => letter.toUpperCase()); // not a path's
export const folded = (text) => text.normalize("NFKC").trim().toLowerCase();
export const wordsOf = (text) => folded(text).split(/\s+/).filter(Boolean);
export const lineSpan = (first, last) => (last > first ? `${first}–${last}` : `${first}`);
export const linesNamed = (first, last) => `${last > first ? "lines" : "line"} ${lineSpan(first, last)}`;
export const utc = (time) => new Date(time).toISOString().replace("T", " ");

// Asks `main.js` to draw the view again, where it is.
export const redraw = () => dispatchEvent(new Event("redraw"));

const UNSEEN = new RegExp(`(?!\\n)${given.unseen}`, "gu");

export function visible(text) {
  const code = (char) => char.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
  return text.replace(UNSEEN, (char) => `‹U+${code(char)}›`);
}

// Left alone, right-to-left words pull the numbers and operators around them into their own order.
function isolated(text) {
  if (!/[^\t -~]/.test(text)) return [text];
  return visible(text)
    .split(LEFTWARD_RUN)
    .map((part, index) => (index % 2 ? Object.assign(document.createElement("bdi"), { textContent: part }) : part));
}

// A function among the attributes handles that event; false and null leave an attribute out.
export function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  for (const child of children.flat(3)) {
    if (typeof child === "string") for (const part of isolated(child)) node.append(part);
    else if (child) node.append(child);
  }
  return node;
}

// `kind` is a tag with its classes, as in "span.quiet".
export function el(kind, attributes = {}, ...children) {
  const [tag, ...classes] = kind.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  return filled(node, attributes, children);
}

export function fill(node, ...children) {
  node.replaceChildren();
  return filled(node, {}, children);
}

// Those children that are there already are not touched, so that they keep focus and selection.
export function reconcile(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.childNodes]) if (!wanted.has(child)) child.remove();
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
  return parent;
}

let [made, madeBefore] = [new Map(), new Map()];

// The element of the last drawing, if it was made from the same `facts`.
export function kept(key, facts, make) {
  const signature = JSON.stringify(facts);
  const old = made.get(key) ?? madeBefore.get(key);
  made.set(key, old?.signature === signature ? old : { signature, element: make() });
  return made.get(key).element;
}

export function startDrawing() {
  [made, madeBefore] = [new Map(), made];
}

export function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// `key` is the one that does the same. The button keeps the focus through a redraw, by its label.
export function button(label, click, { key, kind = "", ...attributes } = {}) {
  return el(
    `button${kind}`,
    { type: "button", click, "data-name": label, ...attributes },
    label,
    key && el("kbd", { "aria-hidden": true }, key),
  );
}

function between(text, pattern, plain, matched) {
  const parts = [];
  let at = 0;
  for (const match of text.matchAll(pattern)) {
    parts.push(plain(text.slice(at, match.index)), matched(match[2]));
    at = match.index + match[0].length;
  }
  return [...parts, plain(text.slice(at))].flat();
}

// What someone wrote. Backticks and fenced blocks are set as code; nothing else is markup.
export function prose(kind, text) {
  const inline = (words) =>
    between(
      words,
      TICKS,
      (plain) => new Text(visible(plain)),
      (code) => el("code", { dir: "ltr" }, code),
    );
  const block = (code) => el("pre", { dir: "ltr" }, code.replace(/\n$/, ""));
  return el(kind, { dir: "auto" }, between(text.replaceAll("\r\n", "\n"), FENCE, inline, block));
}

// To be pasted into a shell.
export function command(...words) {
  const quoted = (word) => (/^[\w./@:=+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  return el("code.command", {}, ["auwai", ...words].map(quoted).join(" "));
}

export function searchBox(label, value) {
  return el("input", { type: "search", placeholder: label, "aria-label": label, value: value ?? "" });
}

const lengths = new Map();

// A list that grows on request, so that a long one costs no more than a short one.
export function paged(name, items, draw, needed = 0) {
  const length = Math.max(lengths.get(name) ?? PAGE_ROWS, needed + 1);
  const grow = () => {
    lengths.set(name, length + PAGE_ROWS);
    redraw();
  };
  const more =
    items.length > length &&
    el("li", {}, button(`Show more (${number(items.length - length)} left)`, grow, { kind: ".more" }));
  return [...items.slice(0, length).map(draw), more].filter(Boolean);
}

// The arrow keys move among the elements that `selector` finds, and they are one stop for Tab.
export function roving(container, selector) {
  container.addEventListener("focusin", ({ target }) => {
    if (!target.matches(selector)) return;
    container.querySelector(`${selector}[tabindex="0"]`)?.setAttribute("tabindex", -1);
    target.tabIndex = 0;
  });
  container.addEventListener("keydown", (event) => {
    const stops = [...container.querySelectorAll(selector)];
    const at = stops.indexOf(event.target);
    const to = {
      ArrowDown: at + 1,
      ArrowRight: at + 1,
      ArrowUp: at - 1,
      ArrowLeft: at - 1,
      Home: 0,
      End: stops.length - 1,
    };
    if (at < 0 || event.altKey || event.metaKey || event.shiftKey || !stops[to[event.key]]) return;
    event.preventDefault();
    stops[to[event.key]].focus();
  });
  return container;
}

// Storage is refused in a sandboxed frame; a choice then lasts until a reload.
export function stored(name, value, storage = "localStorage") {
  try {
    if (value !== undefined) window[storage].setItem(`auwai-${name}`, value);
    return window[storage].getItem(`auwai-${name}`);
  } catch {
    return value;
  }
}
