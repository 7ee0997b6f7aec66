"""Measure the token estimate against o200k on the chunks of some folders.

npm install --prefix DIR gpt-tokenizer
.venv/bin/python scripts/token_error.py DIR/node_modules/gpt-tokenizer FOLDER...

The manual's figures are from Debian 12's python3-django, libgit2-dev, libuv1-dev, libgtest-dev,
nlohmann-json3-dev, librust-syn-dev, librust-serde-json-dev, php-monolog, ruby-sinatra and
golang-github-prometheus-client-golang-dev; and npm's fastify, immer and react-native-screens.
"""

import json
import random
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from auwai.formats.tokens import estimate_tokens
from auwai.indexer.chunker import chunk_source
from auwai.indexer.languages import language_of

FILES_PER_LANGUAGE = 60
CHUNKS_PER_FILE = 10
FEWEST_TOKENS = 20  # below this, one token more or less is a large share
FEWEST_CHUNKS = 100
COUNT = """
const { countTokens } = require(process.argv[1] + "/cjs/encoding/o200k_base.js");
const texts = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(texts.map((t) => countTokens(t, { disallowedSpecial: new Set() }))));
"""


def sample(folders: list[str]) -> list[tuple[str, bytes]]:
    files = defaultdict(list)
    for path in sorted(path for folder in folders for path in Path(folder).rglob("*")):
        if path.is_file() and (language := language_of(path.name)):
            files[language].append(path)
    chance = random.Random(0)
    chunks = []
    for language, paths in sorted(files.items()):
        for path in chance.sample(paths, min(len(paths), FILES_PER_LANGUAGE)):
            lines = path.read_bytes().replace(b"\r\n", b"\n").split(b"\n")
            pieces = chunk_source(path.name, lines)
            for piece in chance.sample(pieces, min(len(pieces), CHUNKS_PER_FILE)):
                chunks.append((language, b"\n".join(lines[piece.start_line - 1 : piece.end_line])))
    return chunks


def main(tokenizer: str, *folders: str) -> None:
    chunks = sample(list(folders))
    texts = json.dumps([text.decode(errors="replace") for _, text in chunks])
    command = ["node", "-e", COUNT, str(Path(tokenizer).resolve())]
    counts = json.loads(subprocess.check_output(command, input=texts.encode()))
    pairs = defaultdict(list)
    for (language, text), count in zip(chunks, counts, strict=True):
        if count >= FEWEST_TOKENS:
            pairs[language].append((estimate_tokens(text), count))
            pairs["all"].append((estimate_tokens(text), count))
            pairs["all, by bytes / 4"].append((len(text) // 4, count))
    print("| Language | Chunks | Median error | 90th percentile | Error of the sum |")
    print("|---|---|---|---|---|")
    for language, rows in sorted(pairs.items()):
        if len(rows) >= FEWEST_CHUNKS:
            deciles = statistics.quantiles([abs(guess / true - 1) for guess, true in rows], n=10)
            bias = sum(guess for guess, _ in rows) / sum(true for _, true in rows) - 1
            print(
                f"| {language} | {len(rows)} | {deciles[4]:.1%} | {deciles[8]:.1%} | {bias:+.1%} |"
            )


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
