"""`gazeline dashboard`."""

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
    if not find_spec("streamlit"):
        raise GazelineError(
            "The dashboard needs Streamlit. In a checkout: pip install '.[dashboard]'"
        )
    from gazeline.dashboard.server import address_for, serve
    from gazeline.store.reading import existing_store

    url = existing_store(store).url
    say(f"Dashboard of {url}: {address_for(port)}  (Ctrl-C stops it)", "bold")
    serve(url, port)
