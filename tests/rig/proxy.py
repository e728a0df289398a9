"""A company's proxy on loopback. Like Squid, it wants a login, and whole URLs for plain HTTP."""

import base64
import select
import socket
import threading
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

LOGIN = "ann:SECRET-proxy"


class Proxy(ThreadingHTTPServer):
    """It alone knows the hosts in `hosts`, each of which is a port on loopback."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.hosts, self.requests = {}, []
        self.url = f"http://{LOGIN}@127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def handle_error(self, *_):
        """A browser hangs up whenever it has seen enough."""

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def _port_of(self, host):
        self.server.requests.append(f"{self.command} {self.path}")
        wanted = "Basic " + base64.b64encode(LOGIN.encode()).decode()
        if self.headers["Proxy-Authorization"] != wanted:
            return self.send_error(407)
        return self.server.hosts.get(host) or self.send_error(403)

    def do_CONNECT(self):
        self.close_connection = True
        if port := self._port_of(self.path.rpartition(":")[0]):
            with socket.create_connection(("127.0.0.1", port)) as far:
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                other = {far: self.connection, self.connection: far}
                while data := (ready := select.select(other, [], [])[0][0]).recv(2**16):
                    other[ready].sendall(data)

    def do_GET(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        if port := self._port_of(url.hostname):
            del self.headers["Proxy-Authorization"]
            far = HTTPConnection("127.0.0.1", port)
            far.request("GET", f"{url.path}?{url.query}".rstrip("?"), body, dict(self.headers))
            self.server.requests += [body.decode()] * bool(body)
            answer = far.getresponse()
            self.send_response_only(answer.status)
            for name, value in answer.getheaders():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer.read())
            far.close()

    do_POST = do_GET

    def log_message(self, *_):
        pass
