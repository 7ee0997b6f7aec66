"""One static page: the files of `page/`, with the ledger's state as JSON."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from string import Template

import orjson

from auwai.formats.phrases import UNSEEN
from auwai.reports import page_data
from auwai.subject.base import Subject

_SCRIPTS = (
    *("elements", "address", "tree", "readers", "treemap", "history", "summary"),
    *("finding", "findings", "source", "diff", "change", "main"),
)


def render(subject: Subject) -> bytes:
    style = _asset("style.css")
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    policy = (
        f"default-src 'none'; script-src {_allowed(script)}; style-src {_allowed(style)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    state = page_data.collect(subject) | {"unseen": UNSEEN}
    # Users' text is only ever in here, and without a "<" it cannot end its element.
    data = orjson.dumps(state).decode().replace("<", "\\u003c")
    page = Template(_asset("page.html"))
    return page.substitute(policy=policy, style=style, script=script, data=data).encode()


def _asset(name: str) -> str:
    return (files("auwai.reports") / "page" / name).read_text(encoding="utf-8")


def _allowed(inline: str) -> str:
    return f"'sha256-{b64encode(sha256(inline.encode()).digest()).decode()}'"
