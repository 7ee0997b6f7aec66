"""A model that follows a script, served on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Model:
    """`script` is a generator. It yields each tool call, and is sent the text of its result."""

    def __init__(self, agent, script):
        self.requests = []  # all that the model was shown
        self.is_finished = False
        self.error = None
        self._agent, self._script, self._calls = agent, script, 0

    def answer(self, request):
        """The events of the reply."""
        self.requests.append(request)
        # A request without tools is the agent's own, such as for a title.
        if self.is_finished or not self._agent.offers_tools(request):
            return self._agent.saying("Done.")
        try:
            use = self._script.send(self._agent.result(request) if self._calls else None)
        except Exception as error:
            self.is_finished = True
            self.error = None if isinstance(error, StopIteration) else error
            return self._agent.saying("Done.")
        self._calls += 1
        return self._agent.calling(use, f"call_{self._calls:024}")


@contextmanager
def serving(model, endpoint):
    """Yields its address."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if not self.path.partition("?")[0].endswith(endpoint):
                self.send_error(404)
                return
            events = model.answer(json.loads(body))
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            self.wfile.write("".join(map(_event, events)).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _event(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
