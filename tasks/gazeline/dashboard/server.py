"""Streamlit on loopback, with nothing sent anywhere."""

import socket
from pathlib import Path
from typing import Any

from gazeline.drawing.svg import COLOURS, GRID, INK
from gazeline.errors import InputError

HOST = "127.0.0.1"
OPTIONS: dict[str, Any] = {
    "server.address": HOST,
    "server.allowedHosts": [HOST, "localhost"],  # Against DNS rebinding.
    "server.headless": True,
    "server.fileWatcherType": "none",
    "browser.gatherUsageStats": False,
    "client.toolbarMode": "minimal",
    "client.showErrorDetails": "type",
    "client.showErrorLinks": "false",
    "client.disableDataExport": True,  # Its own CSV would let a cell act as a formula.
    "runner.magicEnabled": False,
    "logger.hideWelcomeMessage": True,
    "logger.level": "warning",
    "theme.base": "light",
    "theme.primaryColor": COLOURS[0],
    "theme.textColor": INK,
    "theme.borderColor": GRID,
    "theme.secondaryBackgroundColor": "#f3f4f8",
    "theme.baseFontSize": 15,
    "theme.headingFontSizes": ["1.9rem", "1.35rem", "1.1rem"],
    "theme.metricValueFontSize": "1.7rem",
    "theme.paddingTop": "0.25rem",
}


def address_for(port: int) -> str:
    try:
        socket.create_server((HOST, port)).close()
    except OSError, OverflowError:
        raise InputError(f"Port {port} cannot be used. Give another with --port.") from None
    return f"http://{HOST}:{port}"


def serve(store: str, port: int) -> None:
    from streamlit import net_util
    from streamlit.web import bootstrap

    # To judge a request from an unknown origin, it would ask a public service for our address.
    vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)
    options = OPTIONS | {"server.port": port}
    bootstrap.load_config_options(options)
    bootstrap.run(str(Path(__file__).with_name("app.py")), False, [store], options)
