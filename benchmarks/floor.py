"""What any design must pay: `hash`, `parse` or `copy` the index, or `tree-sitter` the source."""

import sys


def hash_index() -> int:
    import xxhash

    hasher, size = xxhash.xxh3_128(), 0
    with open(".auwai/chunks.jsonl", "rb", buffering=0) as file:
        while piece := file.read(1 << 18):
            hasher.update(piece)
            size += len(piece)
    return size


def parse_index() -> int:
    import orjson

    with open(".auwai/chunks.jsonl", "rb") as file:
        return sum(1 for line in file if orjson.loads(line))


def copy_index() -> int:
    import os

    with open(".auwai/chunks.jsonl", "rb") as file, open(".auwai/copy", "wb") as copy:
        while piece := file.read(1 << 18):
            copy.write(piece)
        copy.flush()
        os.fsync(copy.fileno())
        return copy.tell()


def parse_c() -> int:
    """Every C file that our index holds, on every core."""
    import json
    import os
    from concurrent.futures import ThreadPoolExecutor

    import tree_sitter
    import tree_sitter_c

    language = tree_sitter.Language(tree_sitter_c.language())

    def parse(path: str) -> bool:
        with open(path, "rb") as file:
            return bool(tree_sitter.Parser(language).parse(file.read()).root_node)

    with open(".auwai/files.json", "rb") as file:
        listed = json.load(file)["files"]
    paths = [e["path"] for e in listed if "hash" in e and e["path"].endswith((".c", ".h"))]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return sum(pool.map(parse, paths))


if __name__ == "__main__":
    floors = {"hash": hash_index, "parse": parse_index, "copy": copy_index, "tree-sitter": parse_c}
    print(floors[sys.argv[1]]())
