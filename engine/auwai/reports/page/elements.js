// Building the page. The scripts are joined into one module, so they share their names.
// Text only ever becomes text nodes; the page's policy refuses strings as markup.

const PAGE_ROWS = 200;
const BLOCK_LINES = 200; // the browser lays out only the blocks on screen
// Words in the scripts that run from right to left.
const LEFTWARD = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]+/u.source;
const LEFTWARD_RUN = new RegExp(`(${LEFTWARD}(?:[ \\u200c\\u200d]+${LEFTWARD})*)`, "u");

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const UNSEEN = new RegExp(`(?!\\n)${data.unseen}`, "gu");
const number = new Intl.NumberFormat("en").format;
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const brief = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 }).format;
const dotted = (...parts) => parts.filter(Boolean).join(" · ");
const folded = (text) => text.normalize("NFKC").trim().toLowerCase();
const wordsOf = (text) => folded(text).split(/\s+/).filter(Boolean);

function visible(text) {
  const code = (char) => char.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
  return text.replace(UNSEEN, (char) => `‹U+${code(char)}›`);
}

// Left alone, right-to-left words pull the numbers and operators around them into their own order.
function isolated(text) {
  return visible(text).split(LEFTWARD_RUN).map((part, index) => {
    if (index % 2 === 0) return part;
    return Object.assign(document.createElement("bdi"), { textContent: part });
  });
}

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(2)) {
    if (typeof child === "string") for (const part of isolated(child)) node.append(part);
    else if (child) node.append(child);
  }
  return node;
}

// `kind` is a tag with its classes, as in "span.quiet".
function el(kind, attributes = {}, ...children) {
  const [tag, ...classes] = kind.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  return filled(node, attributes, children);
}

function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// Sentences, which run in the direction of their own language.
function prose(kind, text, attributes = {}) {
  return el(kind, { dir: "auto", ...attributes }, new Text(visible(text.replaceAll("\r\n", "\n"))));
}

// To be pasted into a shell.
function command(...words) {
  const quoted = (word) => (/^[\w./@:=+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  return el("code.command", {}, ["auwai", ...words].map(quoted).join(" "));
}

function searchBox(label, value) {
  return el("input", { type: "search", placeholder: label, "aria-label": label, value: value ?? "" });
}

// Each row is a line, or a list of a line and what stands around it.
function blocks(rows) {
  return Array.from({ length: Math.ceil(rows.length / BLOCK_LINES) }, (_, index) => {
    const some = rows.slice(index * BLOCK_LINES, (index + 1) * BLOCK_LINES);
    const block = el(rows.length > BLOCK_LINES ? "div.block" : "div", {}, ...some);
    block.style.setProperty("--rows", some.length);
    return block;
  });
}

// A list that grows on request, so that a long one costs no more than a short one.
// It starts long enough to hold the item at `needed`.
function paged(kind, items, draw, needed = 0) {
  const list = el(kind);
  const more = el("button.more", { type: "button" });
  const grow = () => {
    const shown = list.children.length;
    list.append(...items.slice(shown, shown + PAGE_ROWS).map((item, n) => draw(item, shown + n)));
    more.textContent = `Show more (${number(items.length - list.children.length)} left)`;
    more.hidden = list.children.length === items.length;
    return list.children[shown];
  };
  more.onclick = () => {
    const first = grow();
    (first.querySelector("a") ?? first).focus();
  };
  do grow();
  while (list.children.length <= needed && !more.hidden);
  return el("div", {}, list, more);
}

// The first of `stops` after the focus, or with a `direction` of -1 the last before it.
function nextOf(stops, direction) {
  const here = document.activeElement;
  const side = direction > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const isAhead = (stop) => here.compareDocumentPosition(stop) & side;
  return direction > 0 ? stops.find(isAhead) : stops.findLast(isAhead);
}

// The arrow keys move among the elements that `selector` finds.
function withArrows(container, selector) {
  container.addEventListener("keydown", (event) => {
    const move = {
      ArrowDown: (stops) => nextOf(stops, 1), ArrowRight: (stops) => nextOf(stops, 1),
      ArrowUp: (stops) => nextOf(stops, -1), ArrowLeft: (stops) => nextOf(stops, -1),
      Home: (stops) => stops[0], End: (stops) => stops.at(-1),
    }[event.key];
    if (!move || event.altKey || event.metaKey || event.shiftKey) return;
    const stops = [...container.querySelectorAll(selector)];
    const next = move(stops.filter((stop) => !stop.closest("details:not([open])")));
    if (!next) return;
    event.preventDefault();
    next.focus();
  });
  return container;
}

// As `withArrows`, and they are one stop for Tab: the one that last had the focus.
function roving(container, selector) {
  container.querySelector(selector)?.setAttribute("tabindex", 0);
  container.addEventListener("focusin", ({ target }) => {
    if (!target.matches(selector)) return;
    container.querySelector(`${selector}[tabindex="0"]`)?.setAttribute("tabindex", -1);
    target.tabIndex = 0;
  });
  return withArrows(container, selector);
}

function reveal(target) {
  target?.focus({ preventScroll: true });
  target?.scrollIntoView({ block: target.offsetHeight > innerHeight / 2 ? "start" : "center" });
}
