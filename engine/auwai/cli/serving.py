import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import click

from auwai.cli import output
from auwai.cli.ledger import actor_options, base_option
from auwai.cli.options import command
from auwai.errors import AuwaiError
from auwai.git import checkout
from auwai.store import Ledger


@command("serve", "auwai serve --base main")
@base_option
@click.option("--port", type=click.IntRange(0, 65535), help="By default 8417; 0 picks a free one.")
@click.option("--no-open", is_flag=True, help="Print the address, and start no browser.")
@actor_options
def serve(
    base: str | None,
    port: int | None,
    no_open: bool,
    session: str | None,
    turn: int | str | None,
    as_json: bool,
) -> None:
    """Read or review in the browser, until Ctrl-C."""
    from auwai.web.server import Server

    def open_ledger(warn: Callable[[str], None]) -> Ledger:
        in_git = bool(checkout.around(Path.cwd()))  # or a slip would index a whole home folder
        return Ledger(session=session, turn=turn, create=in_git, warn=warn, processes=True)

    if base is None:
        with open_ledger(output.warning) as ledger, output.progress_bar("Indexing") as progress:
            if ledger.has_own_index() or not ledger.status().chunks:
                ledger.refresh(progress=progress)
    server = Server(open_ledger, base, port)
    if as_json:
        output.json({"url": server.url})
    else:
        output.line(server.url)
    sys.stdout.flush()
    if not as_json:
        output.note("Whoever has this address can mark as you. Ctrl-C stops the server.")
    if not no_open:  # a browser in a terminal would hold the server up
        threading.Thread(target=click.launch, args=[server.url_to_open], daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.run()


@command("lsp", "auwai lsp --base main")
@base_option
@actor_options
def lsp(base: str | None, session: str | None, turn: int | str | None, as_json: bool) -> None:
    """Serve an editor, as a language server on standard input."""
    if not find_spec("pygls"):
        raise AuwaiError("the language server needs the lsp extra: pip install 'auwai[lsp]'")
    from auwai.lsp.server import Server

    def open_ledger(folder: Path, warn: Callable[[str], None]) -> Ledger:
        return Ledger(folder, session=session, turn=turn, create=False, timeout=10, warn=warn)

    Server(open_ledger, base).run()
