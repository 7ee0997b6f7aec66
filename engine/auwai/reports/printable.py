"""The written report as a plain HTML document, to print or to save as PDF."""

import re
from html import escape
from importlib.resources import files

from markdown_it import MarkdownIt

from auwai.formats.own_reports import NOTICE
from auwai.reports import markdown
from auwai.reports.edition import Edition
from auwai.subject.base import Subject

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_ROLES = {"diff": {"+": "added", "-": "removed", "@": "hunk"}}
_POINTED_AT = re.compile(r"> +\d+( |$)")


def render(subject: Subject, edition: Edition) -> bytes:
    written = markdown.render(subject, edition).decode().removeprefix(NOTICE)
    body = (
        MarkdownIt("commonmark", {"html": False, "highlight": _by_line})
        .enable("table")
        .render(written)
    )
    title = re.sub("<[^>]*>", "", body.partition("\n")[0])
    style = (files("auwai.reports") / "printable.css").read_text(encoding="utf-8")
    return f"""<!doctype html>
{NOTICE}
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{title}</title>
<style>
{style}</style>
{body}""".encode()


def _by_line(code: str, language: str, _: str) -> str:
    """So that a long line wraps under itself, and the ones that matter stand out."""

    def role(line: str) -> str:
        return "pointed" if _POINTED_AT.match(line) else _ROLES.get(language, {}).get(line[:1], "")

    lines = code.removesuffix("\n").split("\n")
    return "".join(f'<span class="{role(line)}">{escape(line)}\n</span>' for line in lines)
