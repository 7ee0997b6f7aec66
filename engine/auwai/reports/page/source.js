// One file: its lines, with reads in the margin and findings under the lines they are about.

const BLOCK_LINES = 200; // the browser lays out only the blocks on screen
const OMITTED = {
  missing: "The source of this file was not at hand.",
  differs: "The file differs from the index, so its source is left out.",
  large: `Source is left out for files over ${data.limits.file / 2 ** 10} KiB or ` +
    `${number(data.limits.lines)} lines.`,
  full: `Source is left out: the page holds ${data.limits.page / 2 ** 20} MiB of it at most.`,
};
const NOT_UTF8 = "This file is not UTF-8, so some of it is shown wrongly or as \ufffd.";
const NOTEBOOK = "Only the cells of a notebook count, so its outputs and metadata are left out.";

function verdict(chunk) {
  if (chunk.state === "read") return chunk.reads > 1 ? `read ${number(chunk.reads)}×` : "read";
  const plain = chunk.state === "changed" ? "changed since read" : "unread";
  return chunk.parts.length ? `${plain}, but for some lines` : plain;
}

function span(chunk) {
  if (!chunk.start) return "lines unknown";
  return chunk.end > chunk.start ? `lines ${chunk.start}–${chunk.end}` : `line ${chunk.start}`;
}

function chunkNote(kind, chunk) {
  const readers = chunk.readers.slice(0, 3).map(([day, session, via]) =>
    [session, day, via && `(${via})`].filter(Boolean).join(" "));
  if (chunk.readers.length > 3) readers.push(`${number(chunk.readers.length - 3)} more`);
  return el(`${kind}.chunk.${chunk.state}`, { tabindex: -1 },
    el("b", {}, verdict(chunk)),
    chunk.symbol && el("code", {}, chunk.symbol),
    el("span.quiet", {}, `${span(chunk)} · ${count(chunk.tokens, "token")}`),
    chunk.label && el("i", {}, chunk.label),
    el("span.about.quiet", {}, readers.join(", ")),
  );
}

// Each line's state. Where chunks overlap, the shortest decides.
function lineStates(chunks, length) {
  const states = new Array(length + 1).fill("outside");
  const order = (a, b) => b.end - b.start - (a.end - a.start) || (b.reads ?? 0) - (a.reads ?? 0);
  for (const { start, end, state, parts } of chunks.filter((chunk) => chunk.start).sort(order)) {
    states.fill(state, start, end + 1);
    for (const [first, last] of parts) {
      states.fill("partly", start + first, Math.min(start + last, end) + 1);
    }
  }
  return states;
}

function listing(lines, chunks, findings, onlyChunks) {
  const rows = lines.map(() => ({ before: [], after: [] }));
  for (const chunk of chunks) rows[chunk.start - 1].before.push(chunkNote("div", chunk));
  for (const finding of findings) rows[finding.line - 1].after.push(findingCard("div", finding));
  const states = lineStates(chunks, lines.length);
  const blocks = [];
  let listed = 0;
  rows.forEach(({ before, after }, index) => {
    if (onlyChunks && states[index + 1] === "outside") return;
    if (listed++ % BLOCK_LINES === 0) blocks.push(el("div.block"));
    const place = { id: `line-${index + 1}`, "data-line": index + 1, tabindex: -1 };
    const line = el(`div.line.${states[index + 1]}`, place, el("code", {}, lines[index]));
    line.classList.toggle("flagged", after.length > 0);
    filled(blocks.at(-1), {}, [before, line, after]);
  });
  return el("div.source", {}, blocks);
}

function fileView(node) {
  const lines = node.file.source?.split("\n") ?? [];
  const chunks = chunksOf(node.file);
  const inFile = (line) => line >= 1 && line <= lines.length;
  const placed = (finding) => !finding.stale && inFile(finding.line);
  const loose = (finding) => {
    const where = `${finding.stale ? "was at line" : "line"} ${finding.line}`;
    return findingCard("li", finding, finding.line && el("span.place", {}, where));
  };
  return el("div", {},
    node.file.omitted && el("p.notice", {}, OMITTED[node.file.omitted]),
    node.file.not_utf8 && el("p.notice", {}, NOT_UTF8),
    node.file.notebook && el("p.notice", {}, NOTEBOOK),
    paged("ul.findings", node.findings.filter((finding) => !placed(finding)), loose),
    paged("ul", chunks.filter((chunk) => !inFile(chunk.start)), (chunk) => chunkNote("li", chunk)),
    listing(lines, chunks.filter((chunk) => inFile(chunk.start)), node.findings.filter(placed),
      node.file.notebook),
  );
}

// Moves to the next or previous place that wants attention.
function step(direction) {
  const stops = [...document.querySelectorAll(".chunk:not(.read), .finding")];
  const here = document.activeElement;
  const side = direction > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const ahead = stops.filter((stop) => here.compareDocumentPosition(stop) & side);
  reveal(ahead.at(direction > 0 ? 0 : -1));
}

function reveal(target) {
  target?.focus({ preventScroll: true });
  target?.scrollIntoView({ block: "center" });
}
