"""The server: one page, and its requests. Each is a POST of JSON to `/api/NAME`, with the token."""

import asyncio
import inspect
import secrets
import socket
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager, closing, suppress
from functools import cache, partial
from types import UnionType
from typing import Any, Generic, Protocol, TypeVar, get_args, get_origin

import orjson
import uvicorn
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from auwai.errors import AuwaiError, InputError, as_refusal
from auwai.reports import html
from auwai.store import Ledger
from auwai.web.desk import Desk
from auwai.web.errands import Errands
from auwai.web.following import Follower

HOST = "127.0.0.1"
USUAL_PORT = 8417
_MOST_BYTES = 4 * 1024 * 1024
_LONGEST_WAIT = 20.0
_AT_THE_DESK = (
    *("overview", "file", "locate", "alike", "finding", "callers", "callees"),
    *("accept", "undo", "record", "edit", "reply", "resolve", "reanchor", "move"),
)
_ERRANDS = ("check", "push", "pull")
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

OpenLedger = Callable[[Callable[[str], None]], Ledger]  # given where its warnings go


class _Closable(Protocol):
    def close(self) -> None: ...


Worker = TypeVar("Worker", bound=_Closable)


class _Lane(Generic[Worker]):
    """An object with the one thread that may use it. It is made at its first use."""

    def __init__(self, make: Callable[[], Worker]) -> None:
        self._thread, self._made = ThreadPoolExecutor(1), cache(make)

    def run(self, job: Callable[[Worker], Any]) -> Future[Any]:
        return self._thread.submit(lambda: job(self._made()))

    def close(self) -> None:
        self._thread.submit(lambda: self._made.cache_info().currsize and self._made().close())
        self._thread.shutdown()


class Server:
    """Making one opens the ledger, and raises if there is nothing to serve."""

    def __init__(self, open_ledger: OpenLedger, base: str | None, port: int | None) -> None:
        self._token, self._run = secrets.token_urlsafe(24), secrets.token_hex(8)
        self._version, self._warnings = 0, list[str]()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._news = asyncio.Event()
        self._waited_at = -_LONGEST_WAIT
        ledger = partial(open_ledger, self._warn)
        self._desk = _Lane(lambda: Desk(ledger(), base, self._changed))
        self._errands = _Lane(lambda: Errands(ledger(), base))
        self._socket = _bound(port)
        self.port: int = self._socket.getsockname()[1]
        self.url = f"http://{HOST}:{self.port}/#token={self._token}"
        routes = [Route("/", self._page), Route("/api/{name}", self._api, methods=["POST"])]
        app = Starlette(routes=routes, lifespan=self._lifespan)
        config = uvicorn.Config(app, log_config=None, log_level="error", ws="none", http="h11")
        self._uvicorn = _Uvicorn(config, self._wake)
        try:
            self._root = self._desk.run(lambda desk: desk.root).result()
        except BaseException:
            self.close()
            raise
        self._desk.run(Desk.overview)  # while the browser starts

    def run(self) -> None:
        """Until Ctrl-C, or `stop`."""
        with closing(self):
            self._uvicorn.run([self._socket])

    def stop(self) -> None:
        self._uvicorn.should_exit = True

    def close(self) -> None:
        for each in (self._socket, self._desk, self._errands):
            each.close()

    @asynccontextmanager
    async def _lifespan(self, app: Starlette) -> AsyncIterator[None]:
        def catch_up(sources: set[str] | None, ask_git: bool) -> None:
            self._desk.run(lambda desk: desk.catch_up(sources, ask_git=ask_git)).result()

        self._loop = asyncio.get_running_loop()
        follower = Follower(self._root, catch_up, self._has_page)
        follower.start()
        yield
        follower.end()

    # News

    def _has_page(self) -> bool:
        return time.monotonic() - self._waited_at < 2 * _LONGEST_WAIT

    def _warn(self, message: str) -> None:
        self._warnings.append(message)
        self._wake()

    def _changed(self) -> None:
        self._version += 1
        self._wake()

    def _wake(self) -> None:
        def tell() -> None:
            self._news.set()
            self._news = asyncio.Event()

        with suppress(RuntimeError):  # the loop has ended
            if self._loop:
                self._loop.call_soon_threadsafe(tell)

    async def _wait(self, version: int, warnings: int) -> dict[str, Any]:
        """Answers once there is news for a page that knows this much."""
        self._waited_at = time.monotonic()
        is_known = (version, warnings) == (self._version, len(self._warnings))
        if is_known and not self._uvicorn.should_exit:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), _LONGEST_WAIT)
        return {"run": self._run, "version": self._version, "warnings": self._warnings[warnings:]}

    # Requests

    def _refusal(self, request: Request) -> Response | None:
        """Any site that the user visits can make their browser send a request here."""
        host, origin = request.headers.get("host"), request.headers.get("origin")
        if host not in (f"{HOST}:{self.port}", f"localhost:{self.port}"):
            return _failure(AuwaiError(f"ask for {HOST}:{self.port}", "forbidden"), 403)
        if origin not in (None, f"http://{host}"):
            return _failure(AuwaiError("only the page itself may ask", "forbidden"), 403)
        return None

    async def _page(self, request: Request) -> Response:
        """It holds nothing of the repository, so it needs no token."""
        return self._refusal(request) or Response(html.page(None), 200, _HEADERS, "text/html")

    async def _api(self, request: Request) -> Response:
        if refusal := self._refusal(request):
            return refusal
        given = request.headers.get("authorization", "").encode()
        if not secrets.compare_digest(given, f"Bearer {self._token}".encode()):
            message = "open the whole address that `auwai serve` printed"
            return _failure(AuwaiError(message, "forbidden"), 401)
        try:
            return _json(await self._answer(request.path_params["name"], await _body(request)))
        except ClientDisconnect:
            return Response()
        except Exception as error:
            return _failure(as_refusal(error), 409 if isinstance(error, AuwaiError) else 500)

    async def _answer(self, name: str, arguments: Any) -> object:
        if name == "wait":
            return await self._wait(**_checked(self._wait, arguments))
        if name not in (*_AT_THE_DESK, *_ERRANDS):
            raise InputError(f"there is no request named {name}")
        lane: _Lane[Any] = self._errands if name in _ERRANDS else self._desk

        def job(worker: object) -> object:
            method = getattr(worker, name)
            version = self._version  # what happens from here on is news
            result = method(**_checked(method, arguments))
            return {"run": self._run, "version": version, "result": result}

        return await asyncio.wrap_future(lane.run(job))


class _Uvicorn(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, wake: Callable[[], None]) -> None:
        super().__init__(config)
        self._wake = wake

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._wake()  # or it would wait for the pages that wait for news
        await super().shutdown(sockets)


def _bound(port: int | None) -> socket.socket:
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _bound(0)
        cause = (error.strerror or "").partition(" (")[0]
        raise InputError(
            f"port {port} cannot be used: {cause}; --port 0 picks a free one"
        ) from None


async def _body(request: Request) -> Any:
    body = b""
    async for part in request.stream():
        if len(body := body + part) > _MOST_BYTES:
            raise InputError(f"a request has at most {_MOST_BYTES:,} bytes")
    try:
        return orjson.loads(body)
    except ValueError as error:
        raise InputError(f"the request is not JSON: {error}") from None


def _checked(method: Callable[..., object], arguments: Any) -> Any:
    signature = inspect.signature(method)
    try:
        signature.bind(**arguments)
    except TypeError as error:
        raise InputError(f"the request is not understood: {error}") from None
    for name, value in arguments.items():
        if not _is_a(value, signature.parameters[name].annotation):
            raise InputError(f"the request's {name} is of the wrong type")
    return arguments


def _is_a(value: Any, kind: Any) -> bool:
    if isinstance(kind, UnionType) or not (outer := get_origin(kind)):
        return isinstance(value, kind)
    if not isinstance(value, outer):
        return False
    return all(_is_a(v, get_args(kind)[-1]) for v in (value.values() if outer is dict else value))


def _json(value: object, status: int = 200) -> Response:
    return Response(orjson.dumps(value), status, _HEADERS, "application/json")


def _failure(error: AuwaiError, status: int) -> Response:
    said = str(error).encode(errors="replace").decode()
    return _json({"error": said, "code": error.code}, status)
