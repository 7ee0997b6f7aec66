// Who read a piece, and the choice of whose reads count.

const NO_AUTHOR = "(no author)";
const SESSIONS_NAMED = 3; // of one author; agents start one for each task
const authorNames = new Map(data.authors.map(([key, name]) => [key, name || NO_AUTHOR]));

const lineSpan = (first, last) => (last > first ? `${first}–${last}` : `${first}`);
const linesNamed = (first, last) => `${last > first ? "lines" : "line"} ${lineSpan(first, last)}`;

// Such as "by 2 people"; "" if anyone's reads count.
const whose = () => (reader === null ? data.whose : `by ${authorNames.get(reader)}`);

function extentOf({ extent, parts }, start) {
  if (extent === "lines") {
    const spans = parts.map(([first, last]) => lineSpan(start + first, start + last)).join(", ");
    return `only ${/\D/.test(spans) ? "lines" : "line"} ${spans}`;
  }
  return {
    diff: data.is_change ? "only a step of it" : "only a diff",
    earlier: "an earlier text",
    "earlier lines": "part of an earlier text",
  }[extent];
}

function readerChips({ readership, start }) {
  return el("span.readers", {}, readership.readings.map((reading) => {
    const { author, agent, sessions, means, day, extent } = reading;
    const named = sessions.length > SESSIONS_NAMED ? count(sessions.length, "session") : sessions.join(", ");
    const name = author ? authorNames.get(author) : named || NO_AUTHOR;
    const about = dotted(agent && "agent", author && named, means.join(", "), day);
    return el(`span.reader.${extent === "whole" ? "whole" : "short"}`,
      { title: visible(sessions.join(", ")) },
      el("span.who", {}, name), " ",
      extent !== "whole" && [el("em", {}, extentOf(reading, start)), " "],
      el("span.quiet", {}, about));
  }));
}

// One reader has read all of it, and the report asks for more.
const lacksReaders = (piece) =>
  reader === null && piece.state !== "read" && piece.readership.authors.length > 0;

// The key of the author that the address names, or null.
function readerIn(place) {
  const name = place.get("by");
  if (!name) return null;
  const found = [...authorNames].find(([, each]) => folded(each) === folded(name));
  if (!found) complain(`Nothing in this report was ${WORDS.read} by “${name}”, so all its readers count.`);
  return found ? found[0] : null;
}

// The choice, and a line that says whose reads count. Neither `applies` to findings.
function drawReaders(applies) {
  byId("reader").value = authorNames.get(reader) ?? "";
  byId("reader").parentNode.hidden = !applies || !authorNames.size;
  byId("whose").hidden = !applies || !whose();
  byId("whose").replaceChildren(el("span", {},
    data.whose && [`This report counts only what was ${WORDS.read} `, el("b", {}, data.whose), ". "],
    reader !== null && ["The figures are for ", el("b", {}, authorNames.get(reader)), " alone."]));
}

function offerReaders() {
  const anyone = el("option", { value: "" }, data.whose ? "all that count" : "anyone");
  const named = [...authorNames.values()].map((value) => el("option", { value }, value));
  byId("reader").append(anyone, ...named);
  byId("reader-label").textContent = data.is_change ? "Reviewed by" : "Read by";
}
