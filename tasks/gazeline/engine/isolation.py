"""Drive Dask from a process of its own.

A local cluster imports its parent's main module again in each worker, and changes its parent's
signals and variables. Neither a user's script, a notebook nor an Airflow task can have that.
"""

import copy
import gc
import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

from gazeline.engine.progress import Listener, Progress
from gazeline.errors import GazelineError

STOP_WITHIN_S = 20
CHECK_SIGNALS_EVERY_S = 0.2


def run_isolated(work: Callable[[Listener], None], listener: Listener) -> None:
    """The work's progress, log and error come out here. It stops when this call or process ends."""
    ours, theirs = Pipe()
    command = [sys.executable, "-P", "-m", __name__, str(theirs.fileno())]
    with theirs:
        child = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()], start_new_session=True
        )
    with child, ours:
        ours.send(work)
        while (message := _receive(ours, child)) is not None:
            if isinstance(message, GazelineError):
                raise message
            if isinstance(message, Progress):
                listener(message)
            else:
                logging.getLogger(message[0]).log(message[1], "%s", message[2])


def _receive(connection: Connection, child: subprocess.Popen[bytes]) -> Any:
    # Polars takes Ctrl-C over in a way that wakes no wait that lacks a time limit.
    while not connection.poll(CHECK_SIGNALS_EVERY_S):
        pass
    try:
        return connection.recv()
    except EOFError, OSError:
        raise GazelineError(f"The run's process ended with status {child.wait()}.") from None


class _Parent(logging.Handler):
    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self._connection, self._sending = connection, threading.Lock()

    def send(self, message: object) -> None:
        with self._sending, suppress(OSError):
            self._connection.send(message)

    def emit(self, record: logging.LogRecord) -> None:
        self.send((record.name, record.levelno, record.getMessage()))


def _serve(connection: Connection) -> None:
    def stop_with_the_parent() -> None:
        connection.poll(None)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(STOP_WITHIN_S)
        os._exit(1)

    gc.set_threshold(50_000)
    work, parent = connection.recv(), _Parent(connection)
    logging.getLogger("gazeline").addHandler(parent)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=stop_with_the_parent, daemon=True).start()
    try:
        ending = work(parent.send)
    except GazelineError as error:
        ending = copy.copy(error)
    except KeyboardInterrupt:
        ending = GazelineError("The run was stopped.")
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    parent.send(ending)
    gc.freeze()


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])))
