// A squarified treemap: area is tokens. Depth stops where tiles would be too small to use.

import { link } from "./address.js";
import { el, number, roving, visible } from "./elements.js";
import { absence, badge, collapsed, coloured, figures, percent, piecesIn, summed, tokensIn, whole } from "./tree.js";

const SMALLEST_TILE = 500; // square pixels
const HEADING = 20;

const weight = (node) => tokensIn(node, "all");

// Rows are laid along the shorter side, each growing for as long as its tiles get squarer.
function squarify(items, x, y, width, height) {
  const scale = (width * height) / items.reduce((sum, item) => sum + weight(item), 0);
  const areas = items.map((item) => weight(item) * scale);
  const boxes = [];
  while (boxes.length < items.length) {
    const first = boxes.length;
    const side = Math.min(width, height);
    const skew = (sum, last) => Math.max((side ** 2 * areas[first]) / sum ** 2, sum ** 2 / (side ** 2 * areas[last]));
    let end = first + 1;
    let sum = areas[first];
    while (end < areas.length && skew(sum + areas[end], end) <= skew(sum, end - 1)) {
      sum += areas[end++];
    }
    const depth = sum / side;
    const upright = width >= height;
    let along = 0;
    for (const area of areas.slice(first, end)) {
      const length = area / depth;
      boxes.push(upright ? [x, y + along, depth, length] : [x + along, y, length, depth]);
      along += length;
    }
    if (upright) [x, width] = [x + depth, width - depth];
    else [y, height] = [y + depth, height - depth];
  }
  return boxes;
}

// The children that get a tile of their own, and one tile for the rest.
function tilesOf(folder, area) {
  const sized = folder.children.filter(weight).sort((a, b) => weight(b) - weight(a));
  const own = sized.filter((child) => (weight(child) / weight(folder)) * area >= SMALLEST_TILE);
  const small = sized.slice(own.length);
  if (small.length < 2) return sized;
  const rest = {
    path: folder.path,
    name: `${number(small.length)} more`,
    children: [],
    rest: true,
    sums: summed(small),
    findings: small.reduce((sum, one) => sum + one.findings, 0),
  };
  return [...own, rest].sort((a, b) => weight(b) - weight(a));
}

function drawTiles(map, folder, box, outermost) {
  const items = tilesOf(folder, box[2] * box[3])
    .map(collapsed)
    .map(([node, name]) => ({ ...node, name }));
  squarify(items, ...box).forEach(([x, y, width, height], index) => {
    const node = items[index];
    const nests = width > 70 && height > 64 && node.children.length > 0;
    const about = visible(`${node.rest ? node.name : node.path}: ${figures(node)}`);
    const tile = el(
      nests ? "a.tile.folder" : "a.tile.split",
      { href: link({ path: node.path }), title: about, "aria-label": about, tabindex: -1 },
      width > 44 && height > 19 && el("span.name", {}, node.name),
      nests && width > 130 && el("span.quiet", {}, percent(node)),
      !nests && width > 14 && height > 14 && badge(node),
    );
    tile.classList.toggle("outermost", outermost);
    const place = { left: x, top: y, width: width - 2, height: height - 2 };
    for (const [side, pixels] of Object.entries(place)) {
      tile.style[side] = `${Math.max(pixels, 0)}px`;
    }
    map.append(coloured(tile, node));
    if (nests) drawTiles(map, node, [x + 3, y + HEADING, width - 6, height - HEADING - 3], false);
  });
}

export function treemap(folder) {
  if (!weight(folder)) {
    if (piecesIn(folder, "all")) return el("p.empty", {}, "These chunks have no token counts.");
    if (absence(folder)) return el("p.empty", {}, "Nothing here is counted.");
    return el("p.empty", {}, whole.is_change ? "Nothing has changed." : "Nothing is indexed here.");
  }
  const map = el("div.treemap", { role: "group", "aria-label": "Treemap by tokens" });
  let drawn;
  new ResizeObserver(() => {
    const size = `${map.clientWidth} ${map.clientHeight}`;
    if (!map.clientWidth || size === drawn) return;
    drawn = size;
    map.replaceChildren();
    drawTiles(map, folder, [0, 0, map.clientWidth, map.clientHeight], true);
    map.firstChild.tabIndex = 0;
  }).observe(map);
  return roving(map, ".outermost");
}
