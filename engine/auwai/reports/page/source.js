// One file: its lines, with reads in the margin and findings under the lines they are about.

const OMITTED = {
  missing: "The source was not at hand.",
  deleted: "This file is deleted.",
  hole: "This file could not be read, so no folder above it reaches 100% until it is mended or excluded.",
  unindexed: "This file is not in the index, so its source is left out.",
  differs: "The file differs from the index, so its source is left out.",
  large: `The text is left out: it is over ${data.limits.file / 2 ** 10} KiB or ` +
    `${number(data.limits.lines)} lines.`,
  full: `The text is left out: the page holds ${data.limits.page / 2 ** 20} MiB of source at most.`,
};
const NOT_UTF8 = "This file is not UTF-8, so some of it is shown wrongly or as \ufffd.";
const NOTEBOOK = "Only the cells of a notebook count, so its outputs and metadata are left out.";
const UNCOUNTED = "This file is in a scope that does not count. It is here for its findings.";

// The offsets of the lines that were read of an unfinished chunk.
function partsOf(chunk) {
  const own = chunk.readership.readings.filter(({ author }) => reader === null || author === reader);
  return chunk.state === "read" ? [] : own.flatMap((reading) => reading.parts);
}

function verdict(chunk) {
  const isRepeated = reader === null && chunk.reads > 1;
  if (chunk.state === "read") return isRepeated ? `read ${number(chunk.reads)}×` : "read";
  if (lacksReaders(chunk)) return "too few readers";
  const plain = chunk.state === "changed" ? "changed since read" : "unread";
  return partsOf(chunk).length ? `${plain}, but for some lines` : plain;
}

function chunkNote(kind, chunk) {
  const where = chunk.start ? linesNamed(chunk.start, chunk.end) : "lines unknown";
  return el(`${kind}.chunk.${chunk.state}`, { tabindex: -1 },
    el("b", {}, verdict(chunk)),
    chunk.symbol && el("code", {}, chunk.symbol),
    el("span.quiet", {}, dotted(where, count(chunk.tokens, "token"))),
    chunk.label && prose("i", chunk.label),
    readerChips(chunk),
  );
}

// Each line's state. Where chunks overlap, the shortest decides.
function lineStates(chunks, length) {
  const states = new Array(length + 1).fill("outside");
  const order = (a, b) => b.end - b.start - (a.end - a.start) || (b.reads ?? 0) - (a.reads ?? 0);
  for (const chunk of chunks.filter((each) => each.start).sort(order)) {
    const { start, end, state } = chunk;
    states.fill(state, start, end + 1);
    for (const [first, last] of partsOf(chunk)) {
      states.fill("partly", start + first, Math.min(start + last, end) + 1);
    }
  }
  return states;
}

// Where a finding's card goes in this file, and the lines that it is about.
// A stale one goes to the code that took its code's place.
function marksOf(finding, path) {
  if (finding.unit) return [];
  const places = finding.locations.filter((place) => place.path === path && !place.stale);
  const marks = places.map(({ line, end_line: end }) => ({ finding, first: line, last: end ?? line }));
  if (!marks.length && finding.now?.path === path) return [{ finding, last: finding.now.line }];
  return marks;
}

function listing(lines, chunks, marks, onlyChunks) {
  const rows = lines.map(() => ({ before: [], after: [] }));
  const flagged = new Array(lines.length + 1).fill(false);
  for (const chunk of chunks) rows[chunk.start - 1].before.push(chunkNote("div", chunk));
  for (const { finding, first, last } of marks) {
    rows[last - 1].after.push(findingCard("div", finding));
    if (first) flagged.fill(true, first, last + 1);
  }
  const states = lineStates(chunks, lines.length);
  const listed = rows.flatMap(({ before, after }, index) => {
    const at = index + 1;
    if (onlyChunks && states[at] === "outside") return [];
    const place = { id: `line-${at}`, "data-line": at, tabindex: -1 };
    const line = el(`div.line.${states[at]}`, place, el("code", {}, lines[index]));
    line.classList.toggle("flagged", flagged[at]);
    return [[before, line, after]];
  });
  return withAddresses(el("div.source", {}, blocks(listed)));
}

// A click on a line, or Enter, puts it in the address.
function withAddresses(container) {
  const choose = ({ target }) => {
    const line = target.closest(".line");
    if (!line) return;
    const { line: at, old } = line.dataset;
    amend({ unit: line.closest(".unit")?.id, line: at, old: !at && old });
    markChosen(line);
  };
  container.onclick = choose;
  container.onkeydown = (event) => event.key === "Enter" && choose(event);
  return roving(container, ".line");
}

function markChosen(line) {
  document.querySelector(".chosen")?.classList.remove("chosen");
  line.classList.add("chosen");
}

function fileView({ file, findings: here }) {
  const lines = file.source?.split("\n") ?? [];
  const chunks = piecesOf(file);
  const inFile = (line) => line >= 1 && line <= lines.length;
  const marks = [...here].flatMap((each) => marksOf(each, file.path)).filter(({ last }) => inFile(last));
  const placed = new Set(marks.map((mark) => mark.finding));
  return el("div", {},
    file.omitted && el("p.notice", {}, OMITTED[file.omitted], file.hole && ` Reason: ${file.hole}.`),
    !chunks.length && file.source && el("p.notice", {}, UNCOUNTED),
    file.not_utf8 && el("p.notice", {}, NOT_UTF8),
    file.notebook && el("p.notice", {}, NOTEBOOK),
    paged("ul.findings", [...here].filter((each) => !placed.has(each)), (each) => findingCard("li", each)),
    paged("ul", chunks.filter((chunk) => !inFile(chunk.start)), (chunk) => chunkNote("li", chunk)),
    listing(lines, chunks.filter((chunk) => inFile(chunk.start)), marks, file.notebook && chunks.length),
  );
}
