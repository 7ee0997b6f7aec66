// The files as a tree, with what is left of each.

import { address, amend, fileFilter, link } from "./address.js";
import { byId, el, fill, kept, number, paged, reconcile, redraw, roving, searchBox, wordsOf } from "./elements.js";
import { readerChoice, showReader } from "./readers.js";
import {
  absence,
  badge,
  childrenOf,
  collapsed,
  coloured,
  figures,
  fileCount,
  filesIn,
  holesIn,
  leftIn,
  root,
  whole,
  words,
} from "./tree.js";

const MOST_UNFOLDED = 1000; // files of a change; for a tree, a tenth of that

const unfolded = new Map(); // by path, where the reader has said
const filter = searchBox("Filter files");
const onlyLeft = el("input", { type: "checkbox", id: "left" });
const listing = roving(el("ul.listing"), ".entry");
let followed = null;

filter.addEventListener("input", () => {
  amend({ words: filter.value });
  redraw();
});
onlyLeft.addEventListener("change", () => {
  amend({ left: onlyLeft.checked && 1 });
  redraw();
});

function entry(node, name, depth, isOpen, here) {
  const flip = (event) => {
    // A folder's name leads to its treemap too, but for where that would close the drawer.
    if (event.target.matches(".twisty") || node.path === here || document.body.matches(".drawer-open"))
      event.preventDefault();
    unfolded.set(node.path, event.defaultPrevented ? !isOpen : true);
    if (event.defaultPrevented) redraw();
  };
  const where = depth < 0 && node.parent.path;
  const hole = absence(node) ? node.hole : holesIn(node);
  const isDone = !absence(node) && !leftIn(node) && !hole;
  const row = el(
    `a.entry${isDone ? ".done" : ""}`,
    {
      href: link({ path: node.path }),
      title: figures(node),
      tabindex: -1,
      "data-name": node.path,
      "aria-current": node.path === here && "page",
      "aria-expanded": !node.isFile && `${isOpen}`,
      click: !node.isFile && flip,
    },
    node.isFile ? coloured(el("span.ring"), node) : el("span.twisty"),
    el("span.name", {}, name, where && el("small.quiet", {}, where), hole && el("small.hole", {}, hole)),
    badge(node),
    el("span.left.quiet", {}, absence(node) ?? (leftIn(node) ? number(leftIn(node)) : "")),
  );
  row.style.setProperty("--depth", Math.max(depth, 0));
  return el("li", {}, row);
}

export function drawSidebar(here) {
  const isOnlyLeft = Boolean(address().get("left"));
  const isListed = (node) =>
    !isOnlyLeft || leftIn(node) || (here && here.startsWith(node.path) && (!node.isFile || here === node.path));
  const isSmall = fileCount(root) <= MOST_UNFOLDED / (whole.is_change ? 1 : 10);
  const row = (node, name, depth, isOpen) =>
    kept(`entry ${node.path}`, [name, depth, isOpen, node.path === here, node.sums, node.findings], () =>
      entry(node, name, depth, isOpen, here),
    );
  if (here !== followed)
    for (const path of unfolded.keys()) if (here.startsWith(path) && here !== path) unfolded.delete(path);
  const rowsOf = (folder, depth) => {
    const children = childrenOf(folder).filter(isListed);
    const needed = children.findIndex((child) => here.startsWith(child.path));
    return paged(
      `folder ${folder.path}`,
      children,
      (child) => {
        const [node, name] = collapsed(child);
        const isOpen = !node.isFile && (unfolded.get(node.path) ?? (isSmall || here.startsWith(node.path)));
        return [row(node, name, depth, isOpen), isOpen ? rowsOf(node, depth + 1) : []].flat();
      },
      needed,
    ).flat();
  };
  if (!byId("side").firstChild) {
    fill(
      byId("side"),
      el("div.controls", {}, filter, el("label", {}, onlyLeft, "Only what is left"), readerChoice()),
      listing,
    );
  }
  if (filter.value !== fileFilter()) filter.value = fileFilter();
  onlyLeft.checked = isOnlyLeft;
  showReader(byId("reader"));
  const wanted = wordsOf(filter.value);
  const rows = wanted.length
    ? paged(`files ${filter.value}`, filesIn(root, wanted).filter(isListed), (node) => row(node, node.name, -1))
    : rowsOf(root, 0);
  const why = wanted.length
    ? `No file ${isOnlyLeft ? "that is left " : ""}matches “${filter.value}”.`
    : root.children.length
      ? `Nothing is left to ${words().verb}.`
      : whole.is_change
        ? "Nothing has changed."
        : "Nothing is indexed.";
  reconcile(listing, rows.length ? rows : [el("li.empty", {}, why)]);
  const shown = listing.querySelector("[aria-current]");
  if (!listing.contains(document.activeElement)) {
    listing.querySelector("[tabindex='0']")?.setAttribute("tabindex", -1);
    (shown ?? listing.querySelector(".entry"))?.setAttribute("tabindex", 0);
  }
  const offset = shown?.offsetTop - listing.scrollTop;
  if (here !== followed && (offset < 0 || offset > listing.clientHeight - 30))
    listing.scrollTo(0, shown.offsetTop - listing.clientHeight / 2);
  followed = here;
}

export function showDrawer(isOpen) {
  document.body.classList.toggle("drawer-open", isOpen);
  byId("drawer").ariaExpanded = `${isOpen}`;
  dispatchEvent(new Event("resize"));
}

byId("drawer").addEventListener("click", () => showDrawer(!document.body.matches(".drawer-open")));
