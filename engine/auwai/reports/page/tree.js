// The ledger's state as a tree of folders and files. A folder's path ends in "/"; the root's is "".

const data = JSON.parse(byId("data").textContent);
const STATES = ["unread", "read", "changed"];
const SUMS = ["chunks", "tokens", "readChunks", "readTokens", "changedChunks", "changedTokens"];
const nodes = new Map();

function nodeAt(path) {
  if (!nodes.has(path)) {
    const cut = path.slice(0, -1).lastIndexOf("/") + 1;
    const parent = path ? nodeAt(path.slice(0, cut)) : null;
    const name = path.slice(cut) || data.name;
    const node = { path, name, parent, children: [], findings: [], open: 0 };
    for (const sum of SUMS) node[sum] = 0;
    parent?.children.push(node);
    nodes.set(path, node);
  }
  return nodes.get(path);
}

function lineage(node) {
  const line = [];
  for (; node; node = node.parent) line.push(node);
  return line;
}

function chunksOf(file) {
  return file.chunks.map(([start, end, tokens, state, symbol, label, reads, who, parts]) => ({
    start, end, tokens, symbol, label, reads,
    state: STATES[state],
    readers: (who ?? []).map((index) => data.readers[index]),
    parts: parts ?? [],
  }));
}

function plant() {
  for (const file of data.files) {
    const node = nodeAt(file.path);
    node.file = file;
    for (const [, , tokens, state] of file.chunks) {
      node.chunks += 1;
      node.tokens += tokens;
      if (!state) continue;
      node[`${STATES[state]}Chunks`] += 1;
      node[`${STATES[state]}Tokens`] += tokens;
    }
    for (const folder of lineage(node.parent)) for (const sum of SUMS) folder[sum] += node[sum];
  }
  for (const finding of data.findings) {
    const node = nodes.get(finding.path);
    if (finding.status !== "open" || !node) continue;
    node.findings.push(finding);
    for (const each of lineage(node)) each.open += 1;
  }
  for (const node of nodes.values()) node.children.sort((a, b) => b.tokens - a.tokens);
  return nodeAt("");
}

const root = plant();

// By tokens, or by chunks where there are none.
function share(node, state) {
  if (node.tokens) return node[`${state}Tokens`] / node.tokens;
  return node.chunks ? node[`${state}Chunks`] / node.chunks : 0;
}

// Rounded down, as `auwai status` does: 100% means all of it.
function percent(node) {
  const incomplete = node === root && data.status.percent < 100;
  if (node.chunks && node.readChunks === node.chunks && !incomplete) return "100%";
  return `${Math.min(Math.floor(share(node, "read") * 1000 + 1e-9), 999) / 10}%`;
}

function coloured(element, node) {
  const read = share(node, "read");
  element.style.setProperty("--read-to", `${read * 100}%`);
  element.style.setProperty("--changed-to", `${(read + share(node, "changed")) * 100}%`);
  return element;
}

const bar = (node) => coloured(el("span.bar.split"), node);

function figures(node) {
  const changed = node.changedChunks && `${count(node.changedChunks, "chunk")} changed`;
  const found = node.open && count(node.open, "finding");
  const all = [`${percent(node)} read`, count(node.tokens, "token"), changed, found];
  return all.filter(Boolean).join(" · ");
}
