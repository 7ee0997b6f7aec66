"""The ways in which a run says where a result is."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import unquote

from auwai.exchange.json_values import child, indexed, name, objects, position, strings, text
from auwai.exchange.marks import Counting, Offsets, Spot
from auwai.exchange.sarif.rules import Rule, Tool
from auwai.formats.fields import Fields

_MOST_FURTHER_SPOTS = 100
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:")


class _Path(NamedTuple):
    whole: str
    without_base: str  # the outermost, which may be a folder of another machine


class Places:
    def __init__(self, run: Fields, tool: Tool) -> None:
        self._run = run
        self._masks = strings(run, "redactionTokens")
        self._counting = Counting(
            line_ends=strings(run, "newlineSequences"),
            in_utf16=run.get("columnKind") == "utf16CodeUnits",
            joins_cells=tool.name == "ruff",
        )
        # With submodules a run lists several repositories. Ours is the outermost.
        listed = objects(run, "versionControlProvenance")
        tops = [self._resolved(child(each, "mappedTo"), "").whole for each in listed]
        ours = min(range(len(listed)), key=lambda n: len(tops[n]), default=None)
        checkout = {} if ours is None else listed[ours]
        self.commit = name(checkout, "revisionId")
        mapped = child(checkout, "mappedTo")
        self._top = "" if ours is None else tops[ours].removesuffix("/")
        self._top_id = "" if mapped.get("uri") else text(mapped, "uriBaseId")
        folders = {
            self._path(child(each, "workingDirectory")).whole
            for each in objects(run, "invocations")
        }
        self.working_folder = folders.pop() if len(folders) == 1 else ""

    def of_result(self, result: Fields, rule: Rule) -> list[Spot]:
        """Its own locations, then its flows from source to sink, then what is related."""
        own = [self._spot(each, rule) for each in objects(result, "locations")]
        target = {"physicalLocation": {"artifactLocation": result.get("analysisTarget")}}
        own = own or [self._spot(target, rule)]
        first = next((spot for spot in own if spot.path), own[0])
        steps = (replace(self._spot(each, rule), is_step=True) for each in self._steps(result))
        related = (self._spot(each, rule) for each in objects(result, "relatedLocations"))
        more = [spot for spot in (*own, *steps, *related) if spot.path and spot is not first]
        return [first, *more[:_MOST_FURTHER_SPOTS]]

    def _steps(self, result: Fields) -> Iterator[Fields]:
        flows = objects(result, "codeFlows")
        for thread in (each for flow in flows for each in objects(flow, "threadFlows")):
            for written in objects(thread, "locations"):
                step = indexed(self._run, "threadFlowLocations", written.get("index")) | written
                if step.get("importance") != "unimportant":
                    yield child(step, "location")
        for stack in objects(result, "stacks"):
            yield from (child(frame, "location") for frame in reversed(objects(stack, "frames")))

    def _spot(self, location: Fields, rule: Rule) -> Spot:
        place = child(location, "physicalLocation")
        file = child(place, "artifactLocation")
        artifact = indexed(self._run, "artifacts", file.get("index"))
        path = self._path(file if file.get("uri") else child(artifact, "location"))
        if container := indexed(self._run, "artifacts", artifact.get("parentIndex")):
            # It is in an archive, and must not be taken for a namesake outside.
            inner = f"{self._path(child(container, 'location')).whole}!/{path.whole.lstrip('/')}"
            path = _Path(inner, inner)
        logical = next(iter(objects(location, "logicalLocations")), {})
        logical = indexed(self._run, "logicalLocations", logical.get("index")) | logical
        region, around = child(place, "region"), child(place, "contextRegion")
        return replace(
            self._region(path.whole, region),
            note=(rule.message(location) or rule.message(region))[:1000],
            without_base="" if path.whole == path.without_base else path.without_base,
            symbol=text(logical, "fullyQualifiedName") or text(logical, "name"),
            file_hash=text(child(artifact, "hashes"), "sha-256").lower(),
            context=self._region(path.whole, around) if around else None,
        )

    def _region(self, path: str, region: Fields) -> Spot:
        first, last = position(region, "startLine") or None, position(region, "endLine")
        snippet = child(region, "snippet").get("text")
        return Spot(
            path,
            line=first,
            end_line=last - 1 if last and position(region, "endColumn") == 1 else last,
            column=position(region, "startColumn"),
            snippet=snippet.encode(errors="replace").decode() if isinstance(snippet, str) else "",
            offsets=None if first else _offsets(region),
            counting=self._counting,
            masks=self._masks,
        )

    def _path(self, location: Fields) -> _Path:
        """From the top of the repository, if the log says where that was."""
        path = self._resolved(location, self._top_id)
        if self._top and f"{path.whole}/".startswith(f"{self._top}/"):
            inside = path.whole.removeprefix(self._top).lstrip("/")
            return _Path(inside, inside)
        return path

    def _resolved(self, location: Fields, up_to: str) -> _Path:
        uri, followed = text(location, "uri"), {"", up_to}
        inner = uri
        while not (_SCHEME.match(uri) or uri.startswith("/")):
            if (base := text(location, "uriBaseId")) in followed:
                break
            followed.add(base)
            location = child(self._run, "originalUriBaseIds", base)
            prefix = text(location, "uri")
            if not prefix or re.match(r"(?i)https?:", prefix):
                break
            whole = f"{prefix.removesuffix('/')}/{uri}"
            inner, uri = whole if location.get("uriBaseId") else uri, whole
        return _Path(_as_path(uri), _as_path(inner))


def _offsets(region: Fields) -> Offsets | None:
    for unit in ("char", "byte"):
        if (start := position(region, f"{unit}Offset")) is not None:
            return Offsets(start, position(region, f"{unit}Length") or 0, unit == "byte")
    return None


def _as_path(uri: str) -> str:
    uri = re.sub(r"(?i)^file:(//(localhost)?(?=/))?(/(?=[a-z](:|%3a)))?", "", uri)
    return name({"uri": unquote(uri)}, "uri").replace("\\", "/")
