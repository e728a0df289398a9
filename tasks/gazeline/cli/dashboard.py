"""`gazeline dashboard`."""

import signal
from importlib.util import find_spec
from typing import Annotated

from gazeline.cli.options import StoreArgument, option
from gazeline.errors import GazelineError
from gazeline.terminal import say


def dashboard(
    store: StoreArgument,
    port: Annotated[int, option("By default 8501.", None, "N")] = 8501,
) -> None:
    """Browse a store's runs, pages, gaze, drives and terms. Only this machine can reach it."""
    if not (find_spec("flask") and find_spec("waitress")):
        raise GazelineError(
            "The dashboard needs Flask and Waitress. In a checkout: pip install '.[dashboard]'"
        )
    from gazeline.dashboard.server import open_server
    from gazeline.engine.views import DASHBOARD_HOST
    from gazeline.store.reading import existing_store

    opened = existing_store(store)
    server = open_server(opened, port)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    say(f"Dashboard of {opened.url}: http://{DASHBOARD_HOST}:{port}  (Ctrl-C stops it)", "bold")
    server.run()
