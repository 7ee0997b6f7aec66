// The frame of the page: the summary, the view that the address names, the keys and the theme.

function summary() {
  const { stale_findings: stale, findings, imported_reads: imported } = data.status;
  const part = (state, label, tokens, chunks) => el(`div.${state}`, {},
    el("dt", {}, label),
    el("dd", {}, el("b", { title: count(tokens, "token") }, brief(tokens)), " tokens"),
    el("dd.quiet", {}, count(chunks, "chunk")),
  );
  const unread = (sum) => root[sum.toLowerCase()] - root[`read${sum}`] - root[`changed${sum}`];
  const { uncounted_files: uncounted, holes, doubts } = data.status;
  const note = [
    imported && `${count(imported, "read")} imported`,
    uncounted && `${count(uncounted, "file")} not counted`,
    holes && `${count(holes, "source file")} could not be read`,
    ...doubts,
  ].filter(Boolean).map((each) => `; ${each}`).join("");
  return [
    el("p.headline", {},
      el("strong", {}, percent(root)),
      el("span.quiet", {}, `read, of ${count(root.tokens, "token")} in `,
        count(data.files.length, "file"), note)),
    bar(root),
    el("dl", {},
      part("read", "Read", root.readTokens, root.readChunks),
      part("changed", "Changed", root.changedTokens, root.changedChunks),
      part("unread", "Unread", unread("Tokens"), unread("Chunks")),
      el("div.found", {},
        el("dt", {}, "Findings"),
        el("dd", {}, el("a", { href: link({ view: "findings" }) },
          el("b", {}, number(findings)), " open")),
        el("dd.quiet", {}, el("a", { href: link({ view: "findings", status: "stale" }) },
          `${number(stale)} stale`)),
      ),
    ),
  ];
}

function trail(node) {
  const above = lineage(node.parent).reverse();
  const name = (each) => each.name.replace(/\/$/, "");
  return el("div.toolbar.trail", {},
    el("nav", { "aria-label": "Path" },
      above.map((each) => el("a", { href: link({ path: each.path }) }, name(each))),
      el("h2", { tabindex: -1 }, name(node))),
    el("span.quiet", {}, figures(node)),
  );
}

let current = null; // the folder or file on show

function show(event) {
  const place = new URLSearchParams(location.hash.slice(1));
  const left = current;
  current = place.get("view") === "findings" ? null : nodes.get(place.get("path")) ?? root;
  const view = byId("view");
  if (current) view.replaceChildren(trail(current), (current.file ? fileView : folderView)(current));
  else view.replaceChildren(...findingsView(place));
  byId("overview").hidden = Boolean(current?.file);
  byId("code-tab").ariaCurrent = current ? "page" : null;
  byId("findings-tab").ariaCurrent = current ? null : "page";
  document.title = visible(`${current ? current.path || "Coverage" : "Findings"} · ${data.name}`);
  if (event) {
    // Going up lands on the entry that was just left.
    const from = left && link({ path: left.path });
    const entries = [...view.querySelectorAll(".entry")];
    const landing = entries.find((each) => each.hash === from) ?? entries[0];
    scrollTo(0, 0);
    (landing ?? view.querySelector("h2, input")).focus();
  }
  reveal(byId(`line-${place.get("line")}`));
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, select")) {
    if (event.target.matches("input") && ["ArrowDown", "Enter"].includes(event.key)) {
      event.preventDefault();
      document.querySelector("main li a")?.focus();
    }
    return;
  }
  if (event.key === "/") document.querySelector("input")?.focus();
  else if (event.key === "Escape") location.hash = link({ path: current?.parent?.path ?? "" });
  else if (event.key === "n") step(1);
  else if (event.key === "p") step(-1);
  else return;
  event.preventDefault();
}

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  byId("theme").textContent = dark ? "Light theme" : "Dark theme";
  byId("theme").onclick = () => setTheme(!dark);
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.onchange = () => setTheme(prefersDark.matches);
setTheme(prefersDark.matches);

const { uncounted_chunks: uncounted, skipped_files: skipped } = data.status;
byId("name").textContent = visible(data.name);
byId("made").textContent = `Auwai ${data.version} · ${utc(data.time).slice(0, 16)} UTC`;
byId("scopes").textContent = [
  `Counts ${data.scopes.join(", ")}`,
  uncounted && `${count(uncounted, "chunk")} in other scopes`,
  skipped && `${count(skipped, "file")} skipped`,
].filter(Boolean).join(" · ");
byId("summary").append(...summary());
byId("history").append(...historyChart());
addEventListener("hashchange", show);
addEventListener("keydown", onKey);
show();
