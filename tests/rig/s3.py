"""moto's S3 server on loopback, which a test can make answer 503."""

import logging
import threading
import uuid

from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

from gazeline.inputs.files import Files

_SLOW_DOWN = b"<Error><Code>SlowDown</Code><Message>Please reduce your rate.</Message></Error>"


class S3:
    def __init__(self, port):
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self.busy, self.refusals, self.keys_seen = False, 0, set()
        self.intercept = None
        """A function from a request's `environ` to a status and a body, or to None."""
        self._moto = DomainDispatcherApplication(create_backend_app)
        # A real server decides a conditional write in one step. moto does so only under a lock.
        self._one_at_a_time = threading.Lock()
        self._server = make_server("127.0.0.1", port, self._answer, threaded=True)
        self.endpoint = f"http://127.0.0.1:{port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def new_bucket(self):
        name = f"bucket-{uuid.uuid4().hex[:8]}"
        Files().filesystem("s3://").mkdir(name)
        return f"s3://{name}"

    def close(self):
        self._server.shutdown()

    def _answer(self, environ, start_response):
        credential = environ.get("HTTP_AUTHORIZATION", "").partition("Credential=")[2]
        self.keys_seen.add(credential.partition("/")[0])
        if self.busy:
            self.refusals += 1
            start_response("503 Slow Down", [("Content-Type", "application/xml")])
            return [] if environ["REQUEST_METHOD"] == "HEAD" else [_SLOW_DOWN]
        if answer := self.intercept and self.intercept(environ):
            environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
            start_response(answer[0], [("Content-Type", "application/xml")])
            return [answer[1]]
        with self._one_at_a_time:
            return self._moto(environ, start_response)
