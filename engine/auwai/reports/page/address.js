// The address names the view and its filters. Back brings a view back just as it was left.

const FIELDS = [
  "view", "path", "line", "old", "unit", "finding", "by", "left", "words", "status", "severity",
  "tag", "author",
];
const LASTING = ["by", "left"]; // these go along from one view to the next
const VIEWS_KEPT = 20;

const address = () => new URLSearchParams(location.hash.slice(1));

// A bare "#" would make the browser scroll.
function hashOf(fields) {
  const given = Object.entries(fields).filter(([, value]) => value);
  return `#${new URLSearchParams(given.length ? given : { path: "" })}`.replaceAll("%2F", "/");
}

function link(fields) {
  const now = address();
  return hashOf({ ...fields, ...Object.fromEntries(LASTING.map((name) => [name, now.get(name)])) });
}

// Changes the address of the view on show, without a step for Back.
function amend(fields) {
  history.replaceState(history.state, "", hashOf({ ...Object.fromEntries(address()), ...fields }));
}

// Says what the address asks for that the page cannot show.
function complain(text) {
  byId("complaints").append(el("p.notice", {}, text));
}

const leftViews = new Map(); // by their entry in the browser's history
let entryOnShow = null;

function keepView() {
  // Long files are laid out lazily, so an element marks the place better than a distance does.
  const landmark = document.elementFromPoint(innerWidth * 0.6, innerHeight / 2);
  leftViews.delete(entryOnShow);
  leftViews.set(entryOnShow, {
    content: [...byId("view").children],
    focus: document.activeElement,
    listScroll: document.querySelector(".listing")?.scrollTop,
    scroll: scrollY,
    landmark,
    landmarkTop: landmark?.getBoundingClientRect().top,
  });
  if (leftViews.size > VIEWS_KEPT) leftViews.delete(leftViews.keys().next().value);
}

// The view that was left at this entry of the history, if any.
function enter() {
  if (!history.state) history.replaceState({ entry: Math.random() }, "");
  entryOnShow = history.state.entry;
  return leftViews.get(entryOnShow);
}

function restoreView({ content, focus, listScroll, scroll, landmark, landmarkTop }) {
  byId("view").replaceChildren(...content);
  document.querySelector(".listing")?.scrollTo(0, listScroll);
  focus.focus({ preventScroll: true });
  scrollTo(0, scroll);
  if (landmark?.isConnected) scrollBy(0, landmark.getBoundingClientRect().top - landmarkTop);
}

history.scrollRestoration = "manual";
// For a reload, which loses the views.
addEventListener("scrollend", () => history.replaceState({ ...history.state, scroll: scrollY }, ""));
