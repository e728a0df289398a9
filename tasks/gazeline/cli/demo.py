"""`gazeline demo`."""

import os
from pathlib import Path

from gazeline.cli import options
from gazeline.cli.pages import pages

SITE = Path(__file__).with_name("example_site")


def demo(out: options.Out = "demo-store") -> None:
    """Score Gazeline's own example site into ./demo-store. It needs no network."""
    files = [str(SITE / name) for name in ("index.html", "shop.html", "journal.html")]
    pages(out, files, offline=True, config=os.devnull)
