"""A forge's REST API: pages, rate limits and refusals. The token goes to one host only."""

import time
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

import httpx2

from auwai import __version__
from auwai.errors import AuwaiError
from auwai.trace import trace

_MOST_WAIT_SECONDS = 120
_ATTEMPTS = 4
_PAGE = 100


class ForgeError(AuwaiError):
    code = "forge_failed"

    def __init__(self, message: str, code: str | None = None, status: int = 0) -> None:
        super().__init__(message, code)
        self.status = status


class Client:
    def __init__(self, api: str, token: str | None, warn: Callable[[str], None]) -> None:
        headers = {"Accept": "application/json", "User-Agent": f"auwai/{__version__}"}
        headers |= {"Authorization": f"token {token}"} if token else {}
        self._http = httpx2.Client(base_url=api, headers=headers, timeout=60)
        self._token, self._warn, self._host = token, warn, self._http.base_url.host

    def close(self) -> None:
        self._http.close()

    def get(self, path: str) -> Any:
        return self._json(self._send("GET", path))

    def post(self, path: str, body: object) -> Any:
        return self._json(self._send("POST", path, body))

    def all(self, path: str, **query: str) -> Iterator[dict[str, Any]]:
        """GitHub links to the next page. Gitea may only say how many there are in all."""
        seen, url = 0, None
        for page in count(1):
            asked = {**query, "page": str(page), "per_page": str(_PAGE), "limit": str(_PAGE)}
            answer = self._send("GET", url or str(httpx2.URL(path, params=asked)))
            yield from (found := self._json(answer))
            seen, url = seen + len(found), answer.links.get("next", {}).get("url")
            if total := answer.headers.get("X-Total-Count"):
                url = None  # its links are made from a setting, which may name another host
            if not found or not (url or seen < int(total or 0)):
                return

    def _send(self, method: str, url: str, body: object = None) -> httpx2.Response:
        for _ in range(_ATTEMPTS):
            request, base = self._http.build_request(method, url, json=body), self._http.base_url
            if (request.url.scheme, request.url.netloc) != (base.scheme, base.netloc):
                raise ForgeError(
                    f"{self._host} points to {request.url.host}, which gets no token; "
                    "correct the remote's URL"
                )
            trace(f"asking {self._host}: {method} {request.url.path}")
            try:
                answer = self._http.send(request)
            except httpx2.HTTPError as error:
                raise ForgeError(self._safe(f"{self._host} cannot be reached: {error}")) from None
            if answer.next_request:  # a repository that was renamed
                url = str(answer.next_request.url)
            elif (seconds := _wait_asked_for(answer)) is None:
                break
            elif seconds > _MOST_WAIT_SECONDS:
                minutes = round(seconds / 60)
                message = f"{self._host} limits requests; run this again in {minutes} minutes"
                raise ForgeError(message, "rate_limited")
            else:
                self._warn(f"{self._host} limits requests; waiting {seconds:.0f} seconds")
                time.sleep(seconds)
        if not answer.is_success:
            raise self._refusal(answer)
        return answer

    def _json(self, answer: httpx2.Response) -> Any:
        try:
            return answer.json() if answer.content else None
        except ValueError:
            raise ForgeError(f"{self._host} did not answer as GitHub or Gitea does") from None

    def _refusal(self, answer: httpx2.Response) -> ForgeError:
        status, request = answer.status_code, answer.request
        said = " ".join(self._safe(answer.text).split())[:300]
        what = f"{request.method} {request.url.path}"
        if status == 401:
            message = f"{self._host} does not accept the token, which is wrong or has expired"
            return ForgeError(message, "bad_token", status)
        if status in (403, 404) and _wait_asked_for(answer) is None:
            message = (
                f"{self._host} refused {what} ({status}): the token lacks the rights to write to "
                f"this repository and its pull requests, or there is no such thing. It said: {said}"
            )
            return ForgeError(message, "no_rights", status)
        message = f"{self._host} answered {what} with {status}; run this again. It said: {said}"
        return ForgeError(message, status=status)

    def _safe(self, text: str) -> str:
        return text.replace(self._token, "[token]") if self._token else text


def _wait_asked_for(answer: httpx2.Response) -> float | None:
    """In seconds; None unless it is a rate limit."""
    headers = answer.headers
    if answer.status_code not in (403, 429):
        return None
    if headers.get("Retry-After", "").isdecimal():
        return int(headers["Retry-After"])
    if (
        headers.get("X-RateLimit-Remaining") == "0"
        and headers.get("X-RateLimit-Reset", "").isdecimal()
    ):
        return max(int(headers["X-RateLimit-Reset"]) - time.time(), 0) + 1
    return 60 if answer.status_code == 429 or "rate limit" in answer.text.lower() else None
