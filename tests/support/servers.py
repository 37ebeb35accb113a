"""Small servers on loopback, for the length of a test."""

import email.policy
import json
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.support.programs import free_port


@dataclass
class Request:
    path: str
    query: dict
    headers: dict
    body: object


@dataclass
class WebServer:
    """`answer` takes a request, and returns a status with JSON or bytes."""

    answer: object
    port: int = 0
    accepted: list = field(default_factory=list)

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"


def accept(request):
    return 200, {}


@contextmanager
def web_server(answer=accept):
    state = WebServer(answer)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            parts, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = Request(unquote(parts.path), dict(parse_qsl(parts.query)), self.headers, json.loads(sent or "{}"))
            status, reply = state.answer(request)
            if status < 300:
                state.accepted.append(request)
            body = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda request, address: None  # clients that give up are part of the tests
        state.port = server.server_port
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield state
        finally:
            server.shutdown()


@contextmanager
def mail_server():
    """Yields its port, and the list of mails that it receives."""
    from aiosmtpd.controller import Controller

    mails = []

    class Mailbox:
        async def handle_DATA(self, server, session, envelope):
            mails.append((envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.default)))
            return "250 OK"

    controller = Controller(Mailbox(), "127.0.0.1", free_port(), server_hostname="localhost", ready_timeout=30)
    controller.start()
    try:
        yield controller.port, mails
    finally:
        controller.stop()


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return found
