"""The names of the files in a tree, and which lie under which."""

# A file's name, and why the tree has no content for it; None if it has.
Names = dict[str, str | None]


def way_to(path: str) -> list[str]:
    """`a/b/c` gives `a`, `a/b` and `a/b/c`."""
    parts = path.split("/") if path else []
    return ["/".join(parts[: count + 1]) for count in range(len(parts))]


def is_within(path: str, wanted: set[str]) -> bool:
    """Whether `path` is one of `wanted`, or lies under one; "" is the root."""
    return "" in wanted or not wanted.isdisjoint(way_to(path))
