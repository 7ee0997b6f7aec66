"""The scripts and styles in an HTML, Vue or Svelte file."""

import re

# Each branch ends at the end of the file if it must, so that no text is searched twice.
_ELEMENT = re.compile(
    rb"<!--.*?(?:-->|\Z)"
    rb"""|<(script|style)(?=[\s>])((?:[^>"']++|"[^"]*+"?|'[^']*+'?)*+)>?"""
    rb"(.*?)(?:</\1(?=[\s/>])|\Z)",
    re.IGNORECASE | re.DOTALL,
)
# Not `application/json`, `text/template` or CoffeeScript.
_OTHER_LANGUAGE = re.compile(
    rb"""\s(?:type|lang)\s*=\s*+["']?+(?!["']|[jt]sx?\b|module|(?:\w+/)?(?:java|type)script)""",
    re.IGNORECASE,
)


def elements(lines: list[bytes]) -> list[tuple[int, str, str]]:
    """The row, symbol and kind of each script, definition and style, and of the markup between."""
    text, marks = b"\n".join(lines), [(0, "", "text")]
    end = position = 0
    for match in _ELEMENT.finditer(text):
        if not match[1]:
            continue  # a comment
        start = end + text.count(b"\n", position, match.start())
        inside = start + match[2].count(b"\n") + 1  # the row after the opening tag
        end, position = start + match[0].count(b"\n"), match.end()
        if inside >= end:
            continue  # no line is all its own
        is_script = match[1].lower() == b"script" and not _OTHER_LANGUAGE.search(match[2])
        marks.append((start, "", "code" if is_script else "text"))
        if is_script:
            from auwai.indexer.outline import outline

            found = outline("script", lines[inside:end])[1:]
            marks += ((inside + row, symbol, kind) for row, symbol, kind in found)
        marks.append((end + 1, "", "text"))
    return marks
