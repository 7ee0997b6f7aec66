"""The options of `report` that are for the written report alone."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from auwai.cli import long_text

_OPTIONS = (
    click.option("--title", help="Of the written report, as are the options down to --renumber."),
    click.option("--client", help="For whom it is."),
    click.option("--summary", help="In your own words; - reads standard input."),
    click.option("--commit", metavar="REV", help="The commit that was audited."),
    click.option("--scope", metavar="PATH", multiple=True, help="What was to be read; repeatable."),
    click.option("--fix-review", is_flag=True, help="What became of each finding since --commit."),
    click.option("--renumber", is_flag=True, help="Give all findings new numbers."),
)


def edition_options(command: Callable[..., None]) -> Callable[..., None]:
    """Passes `edition`."""

    @wraps(command)
    def gathered(*arguments: Any, **options: Any) -> None:
        from auwai.store import Edition

        given = {key: options.pop(key) for key in Edition._fields if key != "comments"}
        given |= {
            "summary": long_text.Draft().given(given["summary"]),
            "scope": given["scope"] or None,
        }
        command(*arguments, edition=Edition(**given), **options)

    decorated: Callable[..., None] = gathered
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated
