// What is on the screen: which lines have been seen, and keeping one's place.

import { rowText } from "./code.js";
import { byId } from "./elements.js";

const GLANCE = 80; // milliseconds that a line must stay in sight

export const sections = () => [...byId("view").querySelectorAll("section[data-key]")];

// The part of the window that no bar covers.
export function band() {
  const bars = [byId("top"), document.querySelector(".trail")].filter(Boolean);
  const top = bars.reduce((sum, bar) => sum + (getComputedStyle(bar).position === "sticky" ? bar.offsetHeight : 0), 0);
  return { top, bottom: byId("dock").getBoundingClientRect().top };
}

export function isInSight(element, { top, bottom } = band()) {
  const box = element.getBoundingClientRect();
  return box.bottom > top + 1 && box.top < bottom && box.height > 0;
}

// Its lines that show, in whole or in part. Blocks out of sight are not laid out for this.
function linesInSight(section, within) {
  const blocks = [...section.querySelectorAll(".rows")].filter((block) => isInSight(block, within));
  return blocks.flatMap((block) => [...block.querySelectorAll(".line")]).filter((line) => isInSight(line, within));
}

export function firstLineInSight() {
  const { top, bottom } = band();
  const within = { top: top + 60, bottom };
  return sections()
    .filter((each) => isInSight(each, within))
    .flatMap((each) => linesInSight(each, within))[0];
}

const seen = new Set();
export const wasSeen = (name) => seen.has(name);

let [inSight, glancing, glancesLeft] = [new Set(), null, 0];

function glance() {
  const isCovered = document.hidden || byId("dialog").open || document.body.classList.contains("drawer-open");
  const [within, before] = [band(), inSight];
  inSight = new Set();
  const look = (element, earns, top) => {
    inSight.add(element);
    if (!before.has(element) || !earns) return;
    // A line that wraps may be taller than the screen, so the parts that showed are added up.
    const box = element.getBoundingClientRect();
    const part = [Math.max(top - box.top, 0), Math.min(within.bottom - box.top, box.height)];
    const [from, to] = element.shown ?? part;
    element.shown = part[0] <= to && from <= part[1] ? [Math.min(from, part[0]), Math.max(to, part[1])] : part;
    if (element.shown[0] <= 2 && element.shown[1] >= box.height - 2) for (const name of earns) seen.add(name);
  };
  for (const section of isCovered ? [] : sections().filter((each) => isInSight(each, within))) {
    const heading = section.querySelector(".heading");
    heading?.classList.toggle("tall", heading.offsetHeight > (within.bottom - within.top) / 3); // too tall to stick
    const top = Math.max(within.top, heading?.getBoundingClientRect().bottom ?? 0);
    if (heading && isInSight(heading, within)) look(heading, section.step?.earns, within.top);
    for (const line of linesInSight(section, { ...within, top })) look(line, line.row.earns, top);
  }
  dispatchEvent(new Event("glance"));
  glancing = glancesLeft-- > 0 ? setTimeout(glance, GLANCE) : null;
}

// After anything that may have brought other lines into sight.
export function keepLooking() {
  glancesLeft = 2;
  glancing ??= setTimeout(glance);
}

for (const event of ["scroll", "resize"]) addEventListener(event, keepLooking);
document.addEventListener("visibilitychange", keepLooking);
byId("dialog").addEventListener("close", keepLooking);

// Puts its top this far below the bars. Lazy blocks change their size once they show, so twice.
export function scrollToPut(element, distance) {
  for (let turn = 0; turn < 2; turn++) scrollBy(0, element.getBoundingClientRect().top - band().top - distance);
}

// Scrolls only if it is not all in sight.
export function reveal(element) {
  const [box, { top, bottom }] = [element.getBoundingClientRect(), band()];
  const isSection = element.matches("section");
  if (box.top >= top + (isSection ? 0 : 40) && box.bottom <= bottom) return;
  scrollToPut(element, isSection ? 0 : Math.max(48, (bottom - top - box.height) / 3));
}

// A place is a line by its text, in a section by its key: line numbers change with every save.
export function placeNow() {
  const within = band();
  const section = scrollY > 0 && sections().find((each) => isInSight(each, within));
  if (!section) return { scroll: scrollY };
  const topOf = (element) => element.getBoundingClientRect().top - within.top;
  const line = linesInSight(section, within).find((each) => rowText(each.row).trim());
  const index = [...section.querySelectorAll(".line")].indexOf(line);
  return {
    scroll: scrollY,
    key: section.dataset.key,
    top: topOf(section),
    line: line && { text: rowText(line.row), index, top: topOf(line) },
  };
}

export function returnTo({ scroll, key, top, line }) {
  const section = sections().find((each) => each.dataset.key === key);
  if (!section) return scrollTo(0, scroll);
  const alike = [...section.querySelectorAll(".line")]
    .map((each, index) => [each, Math.abs(index - line?.index)])
    .filter(([each]) => rowText(each.row) === line?.text)
    .sort((a, b) => a[1] - b[1]);
  if (alike.length) scrollToPut(alike[0][0], line.top);
  else scrollToPut(section, section.offsetHeight + top > 0 ? top : 0);
}
