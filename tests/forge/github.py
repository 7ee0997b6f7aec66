"""A mock of GitHub's REST API, from its documents, over a bare repository on disk."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qs, urlsplit

TOKENS = {"bob": "made-up-bob", "ann": "made-up-ann", "eve": "made-up-eve"}
PAGE = 2


class Mock:
    """One pull request, number 7, from `topic` into `main`. Eve may only read."""

    def __init__(self, remote):
        self.remote, self.url = remote, ""
        self.reviews, self.comments, self.dispatches, self.requests = [], [], [], []
        self.faults = []  # for the next requests that match: (pattern, status, headers)
        self.is_open, self._ids = True, count(100)

    def pull(self):
        head = {"ref": "topic", "sha": self.remote.git("rev-parse", "topic").strip()}
        return {
            "number": 7,
            "html_url": f"{self.url}/ann/shop/pull/7",
            "base": {"ref": "main"},
            "head": head,
        }

    def files(self):
        names = self.remote.git("diff", "--name-only", "main...topic").split()
        patches = {name: self.remote.git("diff", "main...topic", "--", name) for name in names}
        return [
            {"filename": name, "patch": text[text.index("@@") :]} for name, text in patches.items()
        ]

    def hunk_of(self, path, line):
        patch = next((each["patch"] for each in self.files() if each["filename"] == path), "")
        hunks = (
            (int(start), int(size or 1)) for start, size in re.findall(r"\+(\d+),?(\d*) @@", patch)
        )
        return next((start for start, size in hunks if start <= line < start + size), None)

    def add(self, listed, who, **fields):
        id = next(self._ids)
        time = {
            "submitted_at"
            if listed is self.reviews
            else "created_at": f"2026-01-01T00:{id // 60:02}:{id % 60:02}Z"
        }
        listed.append(
            {
                "id": id,
                "user": {"login": who},
                "html_url": f"{self.url}/post/{id}",
                **time,
                **fields,
            }
        )
        return listed[-1]

    def reply(self, who, to, body):
        self.add(self.reviews, who, body="", state="COMMENTED")
        return self.add(self.comments, who, body=body, in_reply_to_id=to)

    def review(self, who, body):
        for each in body["comments"]:
            hunk = self.hunk_of(each["path"], each["line"])
            if hunk is None or hunk != self.hunk_of(
                each["path"], each.get("start_line", each["line"])
            ):
                return 422, {"message": "Line could not be resolved"}
        if max(len(each["body"]) for each in (body, *body["comments"])) > 65_536:
            return 422, {"message": "Body is too long"}
        for each in body["comments"]:
            self.add(self.comments, who, **each)
        return 200, self.add(self.reviews, who, body=body["body"], state=body["event"])

    def answer(self, who, method, path, body):
        if not path.startswith("/api/v3/"):
            return 404, {"message": "Not Found"}
        if not who:
            return 401, {"message": "Bad credentials"}
        if method == "POST" and who == "eve":
            return 403, {"message": "Resource not accessible by personal access token"}
        match method, path.removeprefix("/api/v3/").removeprefix("repos/ann/shop/").split("/"):
            case "GET", ["user"]:
                return 200, {"login": who}
            case "GET", ["pulls"]:
                others = [
                    self.pull() | {"number": n, "head": {"ref": f"b{n}", "sha": "0"}}
                    for n in (1, 2)
                ]
                return 200, others + [self.pull()] * self.is_open
            case "GET", ["pulls", "7"]:
                return 200, self.pull()
            case "GET", ["pulls", "7", "reviews" | "comments" as what]:
                return 200, getattr(self, what)
            case "GET", ["pulls", "7", "files"]:
                return 200, self.files()
            case "POST", ["pulls", "7", "reviews"]:
                return self.review(who, body)
            case "POST", ["pulls", "7", "comments", id, "replies"]:
                return 201, self.reply(who, int(id), body["body"])
            case "POST", ["dispatches"]:
                self.dispatches.append(body)
                return 204, None
        return 404, {"message": "Not Found"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        mock, url, headers = self.server.mock, urlsplit(self.path), {}
        token = self.headers.get("Authorization", "").rpartition(" ")[2]
        mock.requests.append((self.command, url.path, token))
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        if mock.faults and re.search(mock.faults[0][0], f"{self.command} {url.path}"):
            _, status, headers = mock.faults.pop(0)
            found = {"message": f"Not now, {token}"}
        else:
            who = next((name for name, each in TOKENS.items() if each == token), None)
            status, found = mock.answer(who, self.command, url.path, body)
        if isinstance(found, list):
            page = int(parse_qs(url.query)["page"][0])
            if len(found) > page * PAGE:
                headers = {"Link": f'<{mock.url}{url.path}?page={page + 1}>; rel="next"'}
            found = found[(page - 1) * PAGE : page * PAGE]
        content = b"" if found is None else json.dumps(found).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(content))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def running(remote):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.mock = Mock(remote)
        server.mock.url = f"http://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server.mock
        finally:
            server.shutdown()
            thread.join()
