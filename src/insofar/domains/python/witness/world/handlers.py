"""Request handlers of `http.server`."""

from __future__ import annotations

from types import SimpleNamespace
from typing import TYPE_CHECKING

from insofar.domains.python.witness.evaluator.values import GiveUp, Keywords, Model, Value
from insofar.domains.python.witness.world.inputs import Choice
from insofar.domains.python.witness.world.requests import Fields, Request
from insofar.domains.python.witness.world.responses import HTML, Response
from insofar.domains.python.witness.world.storage import Stream

if TYPE_CHECKING:
    from insofar.domains.python.witness.world.state import World

BASES = ("http.server.BaseHTTPRequestHandler", "http.server.SimpleHTTPRequestHandler")


def make_handler(world: World, kind: type, method: str) -> Value:
    """An instance as the server would set it up for one request."""
    if "__init__" in vars(kind):
        raise GiveUp("a handler with its own constructor")
    # With no type given, a browser guesses that a page of markup is HTML.
    response = Response(world, b"", HTML)

    def write(data: Value) -> None:
        response.set_body(world.machine.operate("add", response.body, data))
        if response.is_html():
            world.sinks.reach("html", response.body)

    def refuse_request(*_given: Value, **_named: Value) -> None:
        response.content_type = None

    start = Choice("str", "/" + world.inputs.word(("target", "path")))
    fields: Keywords = {
        # The server collapses leading slashes, and a blank would end the target.
        "path": world.read(("target", "path"), start, shape=r"/(?!/)[!-~]*"),
        "command": method,
        "client_address": ("192.0.2.1", 49152),
        "headers": Fields(world, "header"),
        "rfile": Stream(world, Request(world).body, read=Model(lambda *_: Request(world).body())),
        "wfile": SimpleNamespace(write=Model(write)),
        "send_header": Model(response.__setitem__),
        "send_error": Model(refuse_request),
        "send_response": Model(lambda _code: None),
        "end_headers": Model(lambda: None),
    }
    handler = kind()
    vars(handler).update({name: value for name, value in fields.items() if not hasattr(kind, name)})
    return handler
