// Who read a piece, and in a report the choice of whose reads count.

import { amend } from "./address.js";
import { count, dotted, el, folded, given, isLive, lineSpan, redraw, visible } from "./elements.js";
import { complain } from "./notices.js";
import { viewpoint } from "./pieces.js";
import { whole, words } from "./tree.js";

export const NO_AUTHOR = "(no author)";
const SESSIONS_NAMED = 3; // of one author; agents start one for each task
const namesIn = (authors) => new Map(authors.map(([key, name]) => [key, name || NO_AUTHOR]));
const reported = namesIn(given.report?.authors ?? []);
const verified = given.report?.verified; // by their signatures, where signers are listed

// Such as "by 2 people"; "" if anyone's reads count.
export function whose() {
  if (isLive) return "by you";
  return viewpoint.reader === null ? whole.whose : `by ${reported.get(viewpoint.reader)}`;
}

function extentOf({ extent, parts }, start) {
  if (extent === "lines") {
    const spans = parts.map(([first, last]) => lineSpan(start + first, start + last)).join(", ");
    return `only ${/\D/.test(spans) ? "lines" : "line"} ${spans}`;
  }
  return {
    diff: whole.is_change ? "only a step of it" : "only a diff",
    earlier: "an earlier text",
    "earlier lines": "part of an earlier text",
  }[extent];
}

export function readerChips({ readership, start }, file) {
  const names = file.authors ? namesIn(file.authors) : reported;
  return el(
    "span.readers",
    {},
    readership.readings.map((reading) => {
      const { author, agent, sessions, means, day, extent } = reading;
      const named = sessions.length > SESSIONS_NAMED ? count(sessions.length, "session") : sessions.join(", ");
      const isYou = isLive && author && author === whole.you?.toLowerCase();
      const name = isYou ? (agent ? "your agent" : "you") : author ? names.get(author) : named || NO_AUTHOR;
      const signed = verified && (verified.includes(author) ? "verified" : "not verified");
      const notes = dotted(signed, agent && !isYou && "agent", author && named);
      return el(
        `span.reader.${extent === "whole" ? "whole" : "short"}`,
        { title: visible(dotted(sessions.join(", "), means.join(", "), day)) },
        el("span.who", {}, name),
        extent !== "whole" && [" ", el("em", {}, extentOf(reading, start))],
        notes && [" ", el("span.quiet", {}, notes)],
      );
    }),
  );
}

// One reader has read all of it, and the report asks for more.
export const lacksReaders = (piece) =>
  !isLive && viewpoint.reader === null && piece.state !== "read" && piece.readership.authors.length > 0;

// The key of the author that the address names, or null.
export function readerIn(place) {
  const name = place.get("by");
  if (!name) return null;
  const found = [...reported].find(([, each]) => folded(each) === folded(name));
  if (isLive) complain("This page counts what you have marked. A report can count another reader.");
  else if (!found) complain(`Nothing in this report was ${words().read} by “${name}”, so all its readers count.`);
  return found ? found[0] : null;
}

export function whoseNotice() {
  const { reader } = viewpoint;
  return (
    !isLive &&
    whose() &&
    el(
      "p.notice",
      { id: "whose" },
      whole.whose && [`This report counts only what was ${words().read} `, el("b", {}, whole.whose), ". "],
      reader !== null && ["The figures are for ", el("b", {}, reported.get(reader)), " alone."],
    )
  );
}

export function readerChoice() {
  if (!reported.size) return null;
  const change = ({ target }) => {
    amend({ by: target.value });
    redraw();
  };
  const select = el(
    "select",
    { id: "reader", change },
    el("option", { value: "" }, whole.whose ? "all that count" : "anyone"),
    [...reported.values()].map((value) => el("option", { value }, value)),
  );
  return el("label", {}, el("span.quiet", {}, whole.is_change ? "Reviewed by" : "Read by"), select);
}

export function showReader(select) {
  if (select) select.value = reported.get(viewpoint.reader) ?? "";
}
