// Coverage over time: how much of today's code had been read by each moment.

import { el, filled, svg, utc } from "./elements.js";
import { viewpoint } from "./pieces.js";
import { percent, root, share, whole } from "./tree.js";

export function historyChart() {
  const { reader } = viewpoint;
  const heading = el(
    "h2",
    {},
    "Coverage over time ",
    el("span.quiet", {}, "share of today’s code that had been read by then"),
  );
  const growth = reader === null ? whole.history : (new Map(whole.histories).get(reader) ?? []);
  if (!growth.length) return [heading, el("p.empty", {}, "Nothing counts as read yet.")];
  const first = growth[0][0];
  const last = Math.max(growth.at(-1)[0], Date.parse(whole.time));
  const stamp = (time) => utc(time).slice(0, last - first < 600_000 ? 19 : 16);
  const points = growth.map(([time, pieces, tokens]) => {
    const then = { sums: root.sums.toSpliced(2, 2, pieces, tokens) };
    const x = 1 + ((time - first) / (last - first || 1)) * 99;
    return { x, y: 100 - share(then, "read") * 100, text: `${percent(then)} by ${stamp(time)}` };
  });
  const steps = `M0,100${points.map(({ x, y }) => `H${x}V${y}`).join("")}H100`;
  const cursor = svg("path", { class: "cursor" });
  const plot = svg(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
    svg("path", { class: "grid", d: "M0,0H100M0,50H100M0,100H100" }),
    svg("path", { class: "area", d: `${steps}V100Z` }),
    svg("path", { class: "curve", d: steps }),
    cursor,
  );
  const slider = el(
    "div.plot",
    {
      tabindex: 0,
      role: "slider",
      "aria-label": "Coverage over time",
      "aria-valuemin": 0,
      "aria-valuemax": points.length - 1,
    },
    plot,
  );
  const readout = el("output");
  let at;
  const point = (index) => {
    at = Math.max(0, Math.min(index, points.length - 1));
    cursor.setAttribute("d", `M${points[at].x},0V100`);
    readout.textContent = points[at].text;
    filled(slider, { "aria-valuenow": at, "aria-valuetext": points[at].text }, []);
  };
  slider.onpointermove = (event) => {
    const { left, width } = slider.getBoundingClientRect();
    point(points.findLastIndex(({ x }) => x <= ((event.clientX - left) / width) * 100));
  };
  slider.onkeydown = (event) => {
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: Infinity }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    point(to);
  };
  point(Infinity);
  const scale = el(
    "div.scale.quiet",
    {},
    ["100%", "50%", "0"].map((text) => el("span", {}, text)),
  );
  const axis = el(
    "div.axis",
    {},
    el("span.quiet", {}, stamp(first)),
    readout,
    el("span.quiet", {}, `${stamp(last)} UTC`),
  );
  return [heading, el("div.chart", {}, scale, slider, axis)];
}
