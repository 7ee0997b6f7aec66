// The address names the view and its filters. Each filter lasts until it is changed.

const FINDING_FILTERS = ["words", "status", "severity", "tag", "author"];
export const FIELDS = ["view", "path", "line", "to", "old", "unit", "finding", "by", "left", ...FINDING_FILTERS];

export const address = () => new URLSearchParams(location.hash.slice(1));

const filters = { files: {}, findings: {} };

export function noteFilters() {
  const now = address();
  const some = (names) => Object.fromEntries(names.map((name) => [name, now.get(name)]));
  if (now.get("view") === "findings") filters.findings = some(FINDING_FILTERS);
  else if (!now.get("finding")) filters.files = some(["words"]);
}

export const fileFilter = () => filters.files.words ?? "";

// A bare "#" would make the browser scroll.
function hashOf(fields) {
  const chosen = Object.entries(fields).filter(([, value]) => value);
  return `#${new URLSearchParams(chosen.length ? chosen : { path: "" })}`.replaceAll("%2F", "/");
}

// Links are made without the filters, which `withFilters` adds when one is followed.
export const link = (fields) => hashOf(fields);

export function withFilters(hash) {
  const [fields, now] = [Object.fromEntries(new URLSearchParams(hash.slice(1))), address()];
  const isListed = fields.view === "findings";
  const own = isListed ? (fields.status ? {} : filters.findings) : fields.finding ? {} : filters.files;
  return hashOf({ ...fields, ...own, by: now.get("by"), left: now.get("left") });
}

// Changes the address of the view on show, without a step for Back.
export function amend(fields) {
  history.replaceState(history.state, "", hashOf({ ...Object.fromEntries(address()), ...fields }));
  noteFilters();
}

// `arrive` is called in place of the usual scrolling, once the view is drawn.
export function go(hash, arrive) {
  const whole = withFilters(hash);
  history[whole === location.hash ? "replaceState" : "pushState"](null, "", whole);
  dispatchEvent(new CustomEvent("navigate", { detail: arrive }));
}

addEventListener("click", (event) => {
  const anchor = event.target.closest("a[href^='#']");
  if (!anchor || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(anchor.hash);
});
