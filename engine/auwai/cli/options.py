"""What every command shares: an example for its help, and `--json`."""

from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


class Command(click.Command):
    def __init__(self, *args: Any, example: str, **settings: Any) -> None:
        super().__init__(*args, **settings)
        self.epilog = f"\b\nExample:\n  {example}"
        self.params.append(
            click.Option(["--json", "as_json"], is_flag=True, help="Print JSON Lines.")
        )


class Group(click.Group):
    command_class = Command

    def __init__(self, *args: Any, example: str, **settings: Any) -> None:
        super().__init__(*args, **settings)
        self.epilog = f"\b\nExample:\n  {example}"


def command(name: str, example: str) -> Callable[[Callable[..., None]], Command]:
    """Declare a command. Its function takes `as_json`."""
    return click.command(name, cls=Command, example=example)


def session_option(help: str) -> Decorator:
    return click.option("--session", envvar="AUWAI_SESSION", metavar="NAME", help=help)


def max_bytes_option(help: str) -> Decorator:
    """Below 1,000 bytes a result has no room for code."""
    return click.option("--max-bytes", metavar="N", type=click.IntRange(1000, 2**53), help=help)


def group(name: str, example: str) -> Callable[[Callable[..., None]], Group]:
    """Declare a group. Add to it with `@the_group.command(NAME, example=...)`."""
    return click.group(name, cls=Group, example=example)
