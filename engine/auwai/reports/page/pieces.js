// What a file is made of: its pieces, which are chunks or the units of a change. A piece is "read"
// for whoever the page is about: you, or in a report its readers or the one who was chosen.

import { given, isLive } from "./elements.js";

const STATES = ["unread", "read", "changed"];
const NOBODY = { readings: [], authors: [] };

// The key of the author whose reads alone count in a report; null for all that it counts.
export const viewpoint = { reader: null };

// What you have just marked or taken back, by id: it holds `until` this version of the ledger.
export const marks = new Map();

// `told` is what the server said at that `version`.
export const isYours = (id, told, version) => (version < marks.get(id)?.until ? marks.get(id).yours : told);

function stateIn(readership, state) {
  if (viewpoint.reader === null) return state;
  if (readership.authors.includes(viewpoint.reader)) return "read";
  return state === "read" ? "unread" : state;
}

function chunkOf([start, end, tokens, state, symbol, readers, reads, label], readerships) {
  const readership = readerships[readers] ?? NOBODY;
  return { start, end, at: start, tokens, symbol, label, reads, readership, state: stateIn(readership, STATES[state]) };
}

function unitOf({ unit, rests, ...more }, readerships) {
  const readership = readerships[more.readership];
  const rest = isLive
    ? null
    : viewpoint.reader === null
      ? more.rest
      : Object.hasOwn(rests, viewpoint.reader) && rests[viewpoint.reader];
  const state = stateIn(readership, unit.reviewed ? "read" : "unread");
  const isEdited = rest && state !== "read";
  return {
    ...unit,
    ...more,
    start: unit.start_line,
    end: unit.end_line,
    readership,
    rest,
    state: isEdited ? "changed" : state,
  };
}

// On the live page, what anyone else has done is "others".
function asYours(piece, offer, version) {
  const isDone = isYours(offer.id, offer.yours, version);
  const isEdited = offer.rest && (piece.kind || piece.state === "changed");
  const state = isDone ? "read" : isEdited ? "changed" : piece.state === "read" ? "others" : piece.state;
  return { ...piece, ...offer, rest: !isDone && offer.rest, state };
}

export function piecesOf(file) {
  const { readerships } = isLive ? file : given.report;
  const pieces =
    file.units?.map((row) => unitOf(row, readerships)) ?? file.chunks.map((row) => chunkOf(row, readerships));
  return file.offers?.length ? pieces.map((piece, n) => asYours(piece, file.offers[n], file.version)) : pieces;
}

// The pieces that are shown and accepted together: a lone "}" is with its neighbour. A step's `key`
// outlasts an edit to its code.
export function stepsOf(file) {
  const namesakes = new Map();
  return [...Map.groupBy(piecesOf(file), (piece, n) => piece.step ?? n).values()].map((pieces) => {
    const lead = pieces.find((piece) => !piece.slight) ?? pieces[0];
    const name = `${file.path} ${lead.symbol} ${lead.start ? "" : lead.kind}`;
    namesakes.set(name, (namesakes.get(name) ?? 0) + 1);
    const left = pieces.filter((piece) => piece.state !== "read");
    const { state } = left.includes(lead) ? lead : (left[0] ?? lead);
    return { key: `${name} ${namesakes.get(name)}`, file, pieces, lead, left, state };
  });
}
