"""Serve the dashboard on loopback."""

import logging
from typing import Any

from waitress.server import create_server

from gazeline.dashboard.app import create_app
from gazeline.engine.views import DASHBOARD_HOST
from gazeline.errors import InputError
from gazeline.store.store import Store


def open_server(store: Store, port: int) -> Any:
    """It has the port from here on. Its `run` answers until Ctrl-C."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # Pictures come in bursts.
    try:
        if 0 < port < 2**16:
            return create_server(create_app(store), host=DASHBOARD_HOST, port=port)
    except OSError:
        pass
    raise InputError(f"Port {port} cannot be used. Give another with --port.")
