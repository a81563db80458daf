import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from insofar.agents import caller


@pytest.fixture(autouse=True)
def no_real_model(monkeypatch):
    """Hides the keys, addresses and proxies of whoever runs the tests, and shortens retries."""
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "OPENAI_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setattr(caller, "RETRY_PAUSES", (0, 0, 0))


class Handler(BaseHTTPRequestHandler):
    """Serves `server.answers`: (status, body[, headers]), "hang" or "drop". The last repeats."""

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append((self.path, self.headers, body))
        answer = server.answers.pop(0) if len(server.answers) > 1 else server.answers[0]
        if answer == "hang":
            server.ended.wait()
        elif answer != "drop":
            status, content, *headers = answer
            data = content if isinstance(content, bytes) else json.dumps(content).encode()
            self.send_response(status)
            usual = {"Content-Type": "application/json", "Content-Length": str(len(data))}
            for name, value in dict(usual, **dict(*headers)).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(no_real_model, monkeypatch):
    """A loopback server, which is also both SDKs' base URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.answers, mock.requests, mock.ended = [], [], threading.Event()
        mock.url = f"http://127.0.0.1:{mock.server_port}"
        monkeypatch.setenv("ANTHROPIC_BASE_URL", mock.url)
        monkeypatch.setenv("OPENAI_BASE_URL", f"{mock.url}/v1")
        threading.Thread(target=mock.serve_forever, args=(0.01,), daemon=True).start()
        yield mock
        mock.ended.set()
        mock.shutdown()
