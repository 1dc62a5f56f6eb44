"""A loopback server that stands in for a chat model."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

OPENING = "In brief"


def _reply_to(prompt):
    """Made of the prompt's own words, or it would be dropped as unrelated."""
    if "JSON" in prompt:
        facts = [{"message": 1, "fact": "Rows to the island on Fridays."}] if "island" in prompt else []
        return json.dumps(facts)
    words = dict.fromkeys(re.findall(r"[a-z]{5,}", prompt.partition("Task:")[0]))
    return f"{OPENING}: {', '.join(list(words)[:10])}."


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.keys.add(self.headers["Authorization"])
        is_chat = self.path.endswith("/chat/completions")
        self.send_response(200 if is_chat else 404)
        self.end_headers()
        if is_chat:
            message = {"content": _reply_to(request["messages"][-1]["content"])}
            self.wfile.write(json.dumps({"choices": [{"message": message}]}).encode())

    def log_message(self, *_):
        pass


@contextmanager
def loopback_model():
    """Its `keys` are the Authorization headers that it was sent."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url, server.keys = f"http://127.0.0.1:{server.server_port}", set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
