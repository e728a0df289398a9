"""A web server on loopback whose pages a test supplies."""

import mimetypes
import os
import socket
import struct
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

STYLE = "<!doctype html><meta charset=utf-8><style>body{margin:0;font:20px sans-serif}</style>"


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay_s: float = 0
    stall_s: float = 0
    """A pause halfway through the body."""


@dataclass
class Hit:
    path: str
    headers: dict
    started: float
    ended: float = float("inf")
    body: bytes = b""


def redirect(location):
    return Reply(status=302, headers={"Location": location})


def plain(text, media_type="text/plain"):
    return Reply(text, headers={"Content-Type": media_type})


def links(*paths):
    return "".join(f"<p><a href='{path}'>Go</a>" for path in paths)


NEVER = Reply(delay_s=3600)
RESET = Reply(status=0)


class Site(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, host="127.0.0.1", tls=None):
        super().__init__((host, 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.origin = f"http{'s' if tls else ''}://{host}:{self.server_port}"
        self.routes, self.hits, self.closing = {}, [], threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def add(self, path, reply):
        """`reply` is HTML, a `Reply`, or a function from the `Hit` to either. Returns the URL."""
        self.routes[path] = reply
        return self.origin + path

    def add_folder(self, folder, prefix=""):
        for path in filter(Path.is_file, folder.rglob("*")):
            media_type = mimetypes.guess_type(path)[0] or "text/plain"
            self.add(
                f"{prefix}/{path.relative_to(folder)}",
                lambda _, path=path, kind=media_type: plain(path.read_bytes(), kind),
            )

    def page(self, html):
        return self.add(f"/page-{len(self.routes)}", html)

    def hits_on(self, prefix):
        return [hit for hit in self.hits if hit.path.startswith(prefix)]

    def handle_error(self, *_):
        """A browser hangs up whenever it has seen enough."""

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        hit = Hit(self.path, {k.lower(): v for k, v in self.headers.items()}, time.monotonic())
        hit.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.hits.append(hit)
        reply = self.server.routes.get(self.path.partition("?")[0], Reply("Not here", 404))
        reply = reply(hit) if callable(reply) else reply
        reply = Reply(STYLE + reply) if isinstance(reply, str) else reply
        self.server.closing.wait(reply.delay_s)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        hit.ended = time.monotonic()
        if reply is RESET:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            os.close(self.connection.detach())
            return
        self.send_response(reply.status)
        headers = {"Content-Type": "text/html", "Content-Length": len(body), **reply.headers}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[: len(body) // 2])
        self.server.closing.wait(reply.stall_s)
        self.wfile.write(body[len(body) // 2 :])

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass
