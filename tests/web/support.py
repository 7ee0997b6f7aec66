"""A server in this process, and a plain client for it."""

import json
import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection

from auwai.web.server import HOST, Server


@contextmanager
def serving(project, base=None):
    server = Server(lambda warn: project.ledger(warn=warn), base, 0)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        yield server
    finally:
        server.stop()
        thread.join()


def send(url, path, body=b"{}", method="POST", **headers):
    """The status and the body. The headers are the page's own, unless others are given."""
    address, _, token = url.removeprefix("http://").partition("/#token=")
    own = {"Host": address, "Origin": f"http://{address}", "Authorization": f"Bearer {token}"}
    with closing(HTTPConnection(HOST, int(address.partition(":")[2]))) as connection:
        connection.request(method, path, body, {k: v for k, v in (own | headers).items() if v})
        response = connection.getresponse()
        return response.status, response.read()


def ask(url, name, **arguments):
    """The result, or else the refusal's code."""
    answer = json.loads(send(url, f"/api/{name}", json.dumps(arguments).encode())[1])
    return answer["code"] if "code" in answer else answer.get("result", answer)
