"""What an agent pays to read a whole plan over MCP, as a multiple of the source that it holds.

The source is the text of the chunks. Against it stands every result of `next`, whole. Tokens are
counted with o200k, which needs npm; a quick run takes the ledger's estimate.
"""

import asyncio
import json
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import mcp

from auwai import store
from auwai.formats.tokens import estimate_tokens
from benchmarks import changes, releases
from benchmarks.timing import expect

MOST = 1.3
_COUNT = """
const { countTokens } = require(process.argv[1] + "/cjs/encoding/o200k_base.js");
const texts = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(texts.reduce((sum, t) => sum + countTokens(t, { disallowedSpecial: new Set() }), 0));
"""

Count = Callable[[list[str]], int]


def measure(folder: Path, quick: bool) -> list[dict[str, Any]]:
    count: Count = _estimated
    if not quick:
        count = partial(_counted, releases.from_npm("gpt-tokenizer", "3.4.0", folder))
    rows = []
    for name, language, tree in _trees(folder, quick):
        root = folder / "work" / name
        shutil.copytree(tree, root / tree.name, ignore=shutil.ignore_patterns("__pycache__"))
        (root / ".auwai").mkdir()
        rows.append({"project": name, "language": language} | _costs(root, count))
    if over := [row for row in rows if row["numbered"] > MOST]:
        raise RuntimeError(f"the numbered form is over {MOST} times its source: {over}")
    return rows


def _trees(folder: Path, quick: bool) -> Iterator[tuple[str, str, Path]]:
    if quick:
        yield "json", "Python", Path(json.__file__).parent
        return
    for name, versions in changes.PYPI:
        yield name, "Python", releases.from_pypi(name, versions[-1], folder)
    for name, language, inside, versions in changes.NPM:
        yield name, language, releases.from_npm(name, versions[-1], folder, inside)


def _costs(root: Path, count: Count) -> dict[str, float]:
    with store.Ledger(root) as ledger:
        ledger.index()
        as_json = asyncio.run(_read_all(root))
        source = [each.text or "" for each in ledger.show(".") if each.chunk.read]
        ledger.read(".", undo=True)
    numbered = asyncio.run(_read_all(root, "--numbered"))
    tokens = count(source)
    return {
        "tokens": tokens,
        "json": round(count(as_json) / tokens, 3),
        "numbered": round(count(numbered) / tokens, 3),
        "numbered_bytes": round(len("".join(numbered).encode()) / len("".join(source).encode()), 3),
    }


async def _read_all(root: Path, *options: str) -> list[str]:
    """Each result of `next`, as a client shows it to its model."""
    arguments = ["-P", "-m", "auwai", "mcp", *options]
    server = mcp.StdioServerParameters(command=sys.executable, args=arguments, cwd=root)
    results: list[str] = []
    async with mcp.Client(server) as client:

        async def use(tool: str, **given: Any) -> str:
            result = await client.call_tool(tool, given)
            expect(result.is_error, False)
            return "".join(each.text for each in result.content if each.type == "text")

        await use("plan")
        while True:
            results.append(await use("next"))
            if not (asked := re.search(r"`done` with segment (\d+)", results[-1][:200])):
                break
            await use("done", segment=int(asked[1]))
        expect(json.loads(await use("status"))["percent"], 100)
    return results


def _estimated(texts: list[str]) -> int:
    return sum(estimate_tokens(text.encode()) for text in texts)


def _counted(tokenizer: Path, texts: list[str]) -> int:
    command = ["node", "-e", _COUNT, str(tokenizer)]
    return int(subprocess.check_output(command, input=json.dumps(texts).encode()))
