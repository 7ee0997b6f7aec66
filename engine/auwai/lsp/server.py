"""The connection to the editor. Everything runs on the thread of its event loop, as a `Ledger`
must, but for the follower."""

import asyncio
import os
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import unquote

import cattrs
from lsprotocol import types
from pygls import uris
from pygls.lsp.server import LanguageServer

import auwai
from auwai.errors import AuwaiError, InputError, LedgerError, as_refusal
from auwai.formats.phrases import spelt_out
from auwai.git import checkout
from auwai.lsp.commands import COMMANDS, Command, Order
from auwai.lsp.desk import Desk, Destination
from auwai.lsp.screen import Buffer, Screen
from auwai.lsp.views import Views
from auwai.repo import FOLDER, find_root
from auwai.store import Ledger
from auwai.watch.following import Follower

_SETTLE = 0.15  # seconds; a burst of keys or of saves costs one update
_RETRY = 1.5  # between looks for a ledger

Opener = Callable[[Path, Callable[[str], None]], Ledger]


class Server:
    """Beyond the protocol, it takes `auwai/seen`, with a `uri` and the `lines` that are on the
    screen; and if the option `overview` is set, it sends `auwai/overview` after every change."""

    def __init__(self, open_ledger: Opener, base: str | None) -> None:
        self._open_ledger, self._base = open_ledger, base
        # pygls would apply a partial change at the wrong line after a form feed.
        whole = types.TextDocumentSyncKind.Full
        self._lsp = LanguageServer("auwai", auwai.__version__, text_document_sync_kind=whole)
        self._screen, self._start, self._wants_overview = Screen(), Path.cwd(), False
        self._desk: Desk | None = None
        self._follower: Follower | None = None
        self._update_due: asyncio.TimerHandle | None = None
        self._next_look: asyncio.TimerHandle | None = None
        self._uris: dict[Path, str] = {}  # of the open files
        self._published: dict[str, list[types.Diagnostic]] = {}
        self._coverage: dict[str, str] | None = None
        self._told: set[str] = set()
        features: dict[str, Callable[[Any], object]] = {
            types.INITIALIZE: self._initialize,
            types.INITIALIZED: self._keep_attached,
            types.TEXT_DOCUMENT_DID_OPEN: self._opened,
            types.TEXT_DOCUMENT_DID_CLOSE: self._closed,
            types.TEXT_DOCUMENT_DID_CHANGE: self._update_soon,
            types.TEXT_DOCUMENT_DID_SAVE: self._saved,
            types.TEXT_DOCUMENT_CODE_LENS: self._lenses,
            types.TEXT_DOCUMENT_CODE_ACTION: self._actions,
            types.TEXT_DOCUMENT_HOVER: self._hover,
            types.SHUTDOWN: self._shut_down,  # Helix does not wait for the exit
            "auwai/seen": self._seen,
        }
        for method, handler in features.items():
            self._lsp.feature(method)(self._guarded(handler))
        for name, command in COMMANDS.items():
            self._lsp.command(name)(self._as_handler(command))

    def run(self) -> None:
        try:
            self._lsp.start_io()
        finally:
            self._detach()

    # Messages

    def _say(self, message: str, kind: types.MessageType = types.MessageType.Warning) -> None:
        plain = spelt_out(message).replace("](", "] (")  # VS Code would make a link of it
        self._lsp.window_show_message(types.ShowMessageParams(kind, f"Auwai: {plain}"))

    def _say_once(self, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            self._say(message)

    @contextmanager
    def _unasked(self) -> Iterator[None]:
        """For what the editor does by itself, and will do again."""
        try:
            yield
        except Exception as error:
            if repr(error) not in self._told and getattr(error, "code", "") != "changed":
                self._told.add(repr(error))
                self._say_once(str(as_refusal(error)))

    def _guarded(self, handler: Callable[[Any], object]) -> Callable[[Any], object]:
        def guarded(params: Any) -> object:
            with self._unasked():
                return handler(params)
            return None

        return guarded

    # The ledger

    def _initialize(self, params: types.InitializeParams) -> None:
        options = params.initialization_options
        options = options if isinstance(options, dict) else {}
        self._base = options.get("base") or self._base
        self._wants_overview = bool(options.get("overview"))
        folders = [folder.uri for folder in params.workspace_folders or ()]
        root = self._lsp.workspace.root_path or (folders and uris.to_fs_path(folders[0]))
        self._start = Path(root or self._start)

    def _keep_attached(self, params: object = None) -> None:
        """A ledger may be made, or deleted as by `git clean`, at any time."""
        self._next_look = asyncio.get_running_loop().call_later(_RETRY, self._keep_attached)
        with self._unasked():
            if not self._desk:
                self._attach()
            elif self._desk.is_detached():
                self._detach()
                self._update_soon()

    def _attach(self) -> None:
        self._desk = self._open_desk()
        loop = asyncio.get_running_loop()

        async def catch_up(saved: set[str] | None, ask_git: bool) -> None:
            with self._unasked():
                return self._catch_up(saved, ask_git)
            raise AuwaiError("not caught up")  # so that the follower tries again

        def from_its_thread(saved: set[str] | None, ask_git: bool) -> None:
            with suppress(CancelledError):  # the server is ending
                asyncio.run_coroutine_threadsafe(catch_up(saved, ask_git), loop).result()

        self._follower = Follower(self._desk.root, from_its_thread, lambda: True)
        self._follower.start()
        self._update_soon()

    def _open_desk(self) -> Desk:
        if not ((find_root(self._start) / FOLDER).is_dir() or checkout.around(self._start)):
            raise LedgerError(f"{self._start} is in no repository, and has no ledger", "no_ledger")
        return Desk(self._open_ledger(self._start, self._say_once), self._base, self._screen)

    def _shut_down(self, params: None) -> None:
        if self._next_look:
            self._next_look.cancel()
        self._detach()

    def _detach(self) -> None:
        if self._follower:
            self._follower.end()
        if desk := self._desk:
            self._desk = self._coverage = None
            desk.close()

    def _catch_up(self, saved: set[str] | None, ask_git: bool = False) -> None:
        desk = self._desk
        if desk and not desk.is_detached() and desk.catch_up(saved, ask_git=ask_git):
            self._coverage = None
            self._update_soon()

    # Files

    def _buffer(self, uri: str | None) -> Buffer | None:
        document, file = self._lsp.workspace.text_documents.get(unquote(uri or "")), _file(uri)
        return Buffer.of(file, document.source) if document and file else None

    def _uri(self, file: Path) -> str:
        """As the editor knows it, which may be through a symbolic link."""
        if file in self._uris:
            return self._uris[file]
        linked = os.path.normpath(self._start / os.path.relpath(file, self._start.resolve()))
        return (Path(linked) if os.path.realpath(linked) == str(file) else file).as_uri()

    def _opened(self, params: types.DidOpenTextDocumentParams) -> None:
        if buffer := self._buffer(params.text_document.uri):
            self._uris[buffer.file] = params.text_document.uri
            self._published.pop(params.text_document.uri, None)  # some editors have dropped them
            if self._desk:
                self._desk.opened(buffer)
            self._update_soon()

    def _closed(self, params: types.DidCloseTextDocumentParams) -> None:
        self._uris = {f: uri for f, uri in self._uris.items() if uri != params.text_document.uri}
        self._update_soon()

    def _saved(self, params: types.DidSaveTextDocumentParams) -> None:
        file = _file(params.text_document.uri)
        if self._desk and file and (path := self._desk.path_of(file)):
            self._catch_up({path})

    def _seen(self, params: Any) -> None:
        self._screen.is_reported = True
        if buffer := self._buffer(params.uri):
            self._screen.note(buffer, params.lines)

    # Showing

    def _views(self, desk: Desk) -> Views:
        codec = self._lsp.workspace.position_codec
        return Views(desk, lambda file: self._buffer(self._uris.get(file)), self._uri, codec)

    def _lenses(self, params: types.CodeLensParams) -> list[types.CodeLens]:
        buffer = self._buffer(params.text_document.uri)
        return list(self._views(self._desk).lenses(buffer)) if self._desk and buffer else []

    def _actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        if not (self._desk and (buffer := self._buffer(params.text_document.uri))):
            return []
        first, end, only = params.range.start.line + 1, params.range.end, params.context.only
        last = max(first, end.line + bool(end.character))
        found = self._views(self._desk).actions(buffer, first, last)
        return [each for each in found if not only or each.kind in only]

    def _hover(self, params: types.HoverParams) -> types.Hover | None:
        buffer, line = self._buffer(params.text_document.uri), params.position.line + 1
        return self._views(self._desk).hover(buffer, line) if self._desk and buffer else None

    def _update_soon(self, params: object = None) -> None:
        if not self._update_due:
            update = self._guarded(self._update)
            self._update_due = asyncio.get_running_loop().call_later(_SETTLE, update, None)

    def _update(self, params: None) -> None:
        self._update_due = None
        views = self._desk and self._views(self._desk)
        found = views.diagnostics() if views else {}
        # What is gone comes first: an editor may spell the same file's address in two ways.
        for uri in [*(self._published.keys() - found.keys()), *found]:
            if (now := found.get(uri, [])) != self._published.get(uri):
                self._lsp.text_document_publish_diagnostics(
                    types.PublishDiagnosticsParams(uri, now)
                )
        self._published = dict(found)
        able = self._lsp.client_capabilities.workspace
        if able and able.code_lens and able.code_lens.refresh_support:
            self._lsp.workspace_code_lens_refresh(None)
        if self._wants_overview:
            self._lsp.protocol.notify("auwai/overview", self._overview(views) if views else {})

    def _overview(self, views: Views) -> dict[str, Any]:
        self._coverage = self._coverage or views.coverage()
        buffers = {uri: self._buffer(uri) for uri in self._uris.values()}
        return {
            "coverage": self._coverage,
            "findings": list(views.listed()),
            "gutters": {uri: views.gutter(each) for uri, each in buffers.items() if each},
        }

    # Acting

    def _as_handler(self, command: Command) -> Callable[..., bool]:
        def handler(*arguments: Any) -> bool:
            """Whether it was done. If not, the user has been told why."""
            try:
                desk = self._desk or self._refuse()
                order = _order(arguments)
                self._go(command(desk, self._buffer(order.uri), order))
            except Exception as error:
                self._say(str(as_refusal(error)))
                return False
            finally:
                with self._unasked():
                    self._catch_up(set())
            return True

        return handler

    def _refuse(self) -> NoReturn:
        self._open_desk().close()  # which raises the reason
        raise LedgerError("the ledger is being opened; try again")

    def _go(self, outcome: Destination | str | None) -> None:
        if isinstance(outcome, str):
            self._say(outcome, types.MessageType.Info)
        elif outcome:
            start, uri = types.Position(outcome.line - 1, 0), self._uri(outcome.file)
            there = types.Range(start, start)
            self._lsp.window_show_document(
                types.ShowDocumentParams(uri, take_focus=True, selection=there)
            )


def _file(uri: str | None) -> Path | None:
    path = uri and uris.to_fs_path(uri)
    return Path(os.path.realpath(path)) if path else None


def _order(arguments: tuple[Any, ...]) -> Order:
    try:
        return cattrs.structure(arguments[0] if arguments else {}, Order)
    except Exception:
        raise InputError(f"the command's argument is not understood: {arguments[0]!r}") from None
