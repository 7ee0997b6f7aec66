"""The server: one page, and its requests. Each is a POST of JSON to `/api/NAME`, with the token."""

import asyncio
import secrets
import socket
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager, closing, suppress
from functools import cache, partial
from typing import Any

import orjson
import uvicorn
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from auwai.errors import AuwaiError, InputError, as_refusal
from auwai.git import change
from auwai.reports import html
from auwai.store import Ledger
from auwai.watch.following import Follower
from auwai.web import errands
from auwai.web.aside import Aside
from auwai.web.desk import Desk
from auwai.web.requests import body_of, checked

HOST = "127.0.0.1"
USUAL_PORT = 8417
_LONGEST_WAIT = 20.0
_AT_THE_DESK = (
    *("overview", "file", "locate", "alike", "finding", "callers", "callees"),
    *("accept", "undo", "record", "edit", "reply", "resolve", "reanchor", "move"),
)
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

OpenLedger = Callable[[Callable[[str], None]], Ledger]  # given where its warnings go


class Server:
    """Making one raises for a bad ledger, base or port. Later failures show on the page."""

    def __init__(self, open_ledger: OpenLedger, base: str | None, port: int | None) -> None:
        self._token, self._run = secrets.token_urlsafe(24), secrets.token_hex(8)
        self._version, self._warnings = 0, list[str]()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._news, self._stopping = asyncio.Event(), asyncio.Event()
        self._waited_at = -_LONGEST_WAIT
        self._open, self._base = partial(open_ledger, self._warn), base
        with self._open() as ledger:
            self._root = ledger.root
        if base is not None:
            change.span(self._root, base)
        self._desk = cache(lambda: Desk(self._open(), base, self._changed))
        self._thread, self._process = ThreadPoolExecutor(1), Aside()  # the first is the desk's
        self._socket = _bound(port)
        self.port: int = self._socket.getsockname()[1]
        self.url = f"http://{HOST}:{self.port}/#token={self._token}"
        # For starting a browser, whose command line other users can read: it works only once.
        self._ticket: str | None = secrets.token_urlsafe(24)
        self.url_to_open = f"http://{HOST}:{self.port}/open/{self._ticket}"
        routes = [
            Route("/", self._page),
            Route("/open/{ticket}", self._let_in),
            Route("/api/{name}", self._api, methods=["POST"]),
        ]
        app = Starlette(routes=routes, lifespan=self._lifespan)
        config = uvicorn.Config(app, log_config=None, log_level="error", ws="none", http="h11")
        self._uvicorn = _Uvicorn(config, self._release)
        self._at_desk(Desk.warm_up)  # while the browser starts

    def run(self) -> None:
        """Until Ctrl-C, or `stop`."""
        with closing(self):
            self._uvicorn.run([self._socket])

    def stop(self) -> None:
        self._uvicorn.should_exit = True

    def close(self) -> None:
        self._socket.close()
        self._process.close()
        self._thread.submit(self._close_desk)
        self._thread.shutdown()

    def _close_desk(self) -> None:
        if self._desk.cache_info().currsize:
            self._desk().close()

    def _at_desk(self, job: Callable[[Desk], Any]) -> Future[Any]:
        return self._thread.submit(lambda: job(self._desk().attached()))

    @asynccontextmanager
    async def _lifespan(self, app: Starlette) -> AsyncIterator[None]:
        def catch_up(sources: set[str] | None, ask_git: bool) -> None:
            self._at_desk(lambda desk: desk.catch_up(sources, ask_git=ask_git)).result()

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

    def _release(self) -> None:
        """Ends the requests that wait, or stopping would wait for them."""
        self._stopping.set()
        self._wake()

    async def _wait(self, version: int, warnings: int) -> dict[str, Any]:
        """Answers once there is news for a page that knows this much."""
        self._waited_at = time.monotonic()
        is_known = (version, warnings) == (self._version, len(self._warnings))
        if is_known and not self._stopping.is_set():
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

    async def _let_in(self, request: Request) -> Response:
        given = request.path_params["ticket"].encode(errors="replace")
        if refusal := self._refusal(request):
            return refusal
        if not (self._ticket and secrets.compare_digest(given, self._ticket.encode())):
            return RedirectResponse("/", 303, _HEADERS)  # which asks for the printed address
        self._ticket = None
        return RedirectResponse(self.url, 303, _HEADERS)

    async def _api(self, request: Request) -> Response:
        if refusal := self._refusal(request):
            return refusal
        given = request.headers.get("authorization", "").encode()
        if not secrets.compare_digest(given, f"Bearer {self._token}".encode()):
            message = "open the whole address that `auwai serve` printed"
            return _failure(AuwaiError(message, "forbidden"), 401)
        try:
            return _json(await self._answer(request.path_params["name"], await body_of(request)))
        except ClientDisconnect:
            return Response()
        except Exception as error:
            return _failure(as_refusal(error), 409 if isinstance(error, AuwaiError) else 500)

    async def _answer(self, name: str, arguments: Any) -> object:
        """With the version that the result is of: what happens after that is news."""
        if name == "wait":
            return await self._wait(**checked(self._wait, arguments))

        def answer(function: Callable[..., object]) -> object:
            version = self._version
            result = function(**checked(function, arguments))
            return {"run": self._run, "version": version, "result": result}

        def on_errand() -> object:
            with self._open() as ledger:
                return answer(partial(getattr(errands, name), ledger))

        if name in _AT_THE_DESK:
            return await asyncio.wrap_future(self._at_desk(lambda d: answer(getattr(d, name))))
        if name in ("push", "pull"):
            return await asyncio.to_thread(on_errand)
        if name not in ("verdict", "outside"):
            raise InputError(f"there is no request named {name}")
        version = self._version
        return {"run": self._run, "version": version, "result": await self._aside(name)}

    async def _aside(self, name: str) -> object:
        answer = asyncio.wrap_future(
            self._process.run(getattr(errands, name), self._root, self._base)
        )
        stopped: asyncio.Future[Any] = asyncio.create_task(self._stopping.wait())
        await asyncio.wait([answer, stopped], return_when=asyncio.FIRST_COMPLETED)
        stopped.cancel()
        if not answer.done():
            answer.cancel()
            raise AuwaiError("the server has stopped")
        return answer.result()


class _Uvicorn(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, on_stop: Callable[[], None]) -> None:
        super().__init__(config)
        self._on_stop = on_stop

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._on_stop()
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


def _json(value: object, status: int = 200) -> Response:
    return Response(orjson.dumps(value), status, _HEADERS, "application/json")


def _failure(error: AuwaiError, status: int) -> Response:
    said = str(error).encode(errors="replace").decode()
    return _json({"error": said, "code": error.code}, status)
