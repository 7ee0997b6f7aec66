"""What a real agent sent in a scenario, kept small enough to commit and to read.

A run of whole source lines is written as «big 1-60», and the scenario's folder as «folder».
"""

import json
import re
from itertools import groupby
from pathlib import Path

from tests.agents.real import source

FOLDER = Path(__file__).with_name("recorded")

# Of Codex's transcript, only tool calls are kept, and only what we read of them.
_FIELDS = {
    "session_meta": ("id", "cwd"),
    "turn_context": ("turn_id", "cwd"),
    "response_item": ("type", "name", "call_id", "output"),
    "event_msg": ("type", "item"),
}


def save(rig, scenario, shown):
    def sent(suffix):
        files = sorted(rig.sent.glob(f"*.{suffix}"))
        return [json.loads(line) for file in files for line in file.read_text().splitlines()]

    record = {"shown": [f"{name} {first}-{last}" for name, first, last in _runs(sorted(shown))]}
    if scenario == "plan":
        messages = sent("mcp")
        names = [each.get("params", {}).get("name") for each in messages]
        record = {"mcp": messages[: names.index("next") + 1]}
    else:
        record["hook"] = sent("hook")
        if rig.name == "codex-scripts":
            record["transcript"] = list(_tool_calls(record["hook"][0]["transcript_path"]))
    text = ",\n".join(
        f'"{key}": [\n' + ",\n".join(json.dumps(row, ensure_ascii=False) for row in rows) + "\n]"
        for key, rows in _with_texts(record, _folded).items()
    )
    FOLDER.mkdir(exist_ok=True)
    text = text.replace(str(rig.folder), "«folder»")
    text = text.replace(re.sub(r"[^A-Za-z0-9]", "-", str(rig.folder)), "-folder")  # Claude Code's
    (FOLDER / f"{scenario}.{rig.name}.json").write_text(f"{{{text}}}\n", "utf-8")


def load(file, folder):
    """With `shown` as a set of lines."""
    text = file.read_text("utf-8").replace("«folder»", folder.as_posix())
    record = _with_texts(json.loads(text), _unfolded)
    runs = (re.split("[ -]", run) for run in record.get("shown", ()))
    return record | {"shown": {(f, n) for f, a, b in runs for n in range(int(a), int(b) + 1)}}


def _tool_calls(transcript):
    for line in map(json.loads, Path(transcript).read_text().splitlines()):
        payload = line["payload"]
        kept = {name: payload[name] for name in _FIELDS.get(line["type"], ()) if name in payload}
        if item := kept.get("item"):
            kept["item"] = {name: item.get(name) for name in ("type", "id", "command", "cwd")}
        if {"cwd", "call_id"} & kept.keys() or (item and item["type"] == "CommandExecution"):
            yield line | {"payload": kept}


def _with_texts(value, change):
    if isinstance(value, dict):
        return {key: _with_texts(each, change) for key, each in value.items()}
    if isinstance(value, list):
        return [_with_texts(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def _runs(lines):
    for (name, _), run in groupby(
        enumerate(lines), lambda each: (each[1][0], each[1][1] - each[0])
    ):
        numbers = [number for _, (_, number) in run]
        yield name, numbers[0], numbers[-1]


def _folded(text):
    for name, first, last in _runs(sorted(source.shown_in(text))):
        for end, mark in (("\n", ""), ("\\n", " escaped")):
            # A cut, or a strip, may have taken the start of the first line.
            for start in (first, first + 1):
                if start < last:
                    run = _lines(name, start, last, end)
                    text = text.replace(run, f"«{name} {start}-{last}{mark}»")
    return text


def _unfolded(text):
    def run(match):
        return _lines(match[1], int(match[2]), int(match[3]), "\\n" if match[4] else "\n")

    return re.sub(r"«(\w+) (\d+)-(\d+)( escaped)?»", run, text)


def _lines(name, first, last, end):
    return end.join(source.line(name, number) for number in range(first, last + 1))
