"""Serve a folder of saved pages on loopback, and keep them from asking for anything else."""

import functools
import itertools
import random
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote

POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"


class _Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def end_headers(self) -> None:
        self.server.asked.add(f"http://{self.headers['Host']}{self.path}")
        time.sleep(self.server.delay_s)
        self.send_header("Content-Security-Policy", POLICY)
        super().end_headers()

    def log_message(self, *_: object) -> None:
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128
    delay_s = 0.0

    def handle_error(self, *_: object) -> None:
        """A browser hangs up whenever it has seen enough."""


@contextmanager
def serving(folder: Path, delay_s: float = 0, asked: set[str] | None = None) -> Iterator[str]:
    """Each URL that is requested is added to `asked`."""
    with _Server(("127.0.0.1", 0), functools.partial(_Handler, directory=str(folder))) as server:
        server.delay_s, server.asked = delay_s, set() if asked is None else asked
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def real_pages(folders: Sequence[Path], count: int, delay_s: float = 0) -> Iterator[list[str]]:
    """Each subfolder with HTML in it is a site, on a port of its own. The sites take turns."""
    with ExitStack() as stack:
        sites = []
        for site in (it for folder in folders for it in sorted(folder.iterdir())):
            paths = sorted(
                it.relative_to(site.parent) for it in site.rglob("*.html") if it.is_file()
            )
            if paths:
                origin = stack.enter_context(serving(site.parent, delay_s))
                random.Random(0).shuffle(paths)
                sites.append([f"{origin}/{quote(str(it))}" for it in paths])
        turns = itertools.chain.from_iterable(itertools.zip_longest(*sites))
        yield list(itertools.islice(filter(None, turns), count))
