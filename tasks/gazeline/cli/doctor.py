"""`gazeline doctor`."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from importlib.metadata import PackageNotFoundError, version
from typing import Literal

import typer

from gazeline.cli import options
from gazeline.errors import GazelineError, ItemError
from gazeline.pipelines import PIPELINES
from gazeline.terminal import say

Finding = tuple[Literal["ok", "note", "missing"], str]

_STYLES = {"ok": "green", "note": "yellow", "missing": "red"}
_EXTRAS = {
    "airflow": ("Airflow", "apache-airflow", "the DAGs"),
    "dashboard": ("Waitress", "waitress", "the dashboard"),
    "ja": ("SudachiPy", "sudachipy", "Japanese terms"),
}
_FONTS = {
    "ja": ("Japanese and Chinese", "fonts-noto-cjk"),
    "ko": ("Korean", "fonts-noto-cjk"),
    "und-zsye": ("emoji", "fonts-noto-color-emoji"),
}


def doctor(config: options.Config = None) -> None:
    """Say what is missing on this machine, and how to get it."""
    healthy = True
    for state, text in _findings(config):
        say(f"{state:8}{text}", _STYLES[state])
        healthy &= state != "missing"
    raise typer.Exit(0 if healthy else 1)


def _findings(config: str | None) -> Iterator[Finding]:
    from gazeline.engine.cluster import remote_cluster
    from gazeline.engine.versions import versions
    from gazeline.pipelines.config import load_settings

    yield "ok", f"Gazeline {versions()['gazeline']} on Python {versions()['python']}"
    settings = load_settings(PIPELINES["pages"], {}, config)
    yield from _browser(settings.browser, settings.sandbox)
    yield from _fonts()
    for extra, (name, package, use) in _EXTRAS.items():
        try:
            yield "ok", f"{name} {version(package)}"
        except PackageNotFoundError:
            yield (
                "note",
                f"{name} is needed only for {use}. In a checkout: pip install '.[{extra}]'",
            )
    if settings.scheduler:
        try:
            with remote_cluster(settings.scheduler) as client:
                yield "ok", f"Dask at {settings.scheduler}, with {len(client.nthreads())} workers"
        except GazelineError as error:
            yield "missing", str(error)


def _browser(program: str | None, sandbox: bool) -> Iterator[Finding]:
    from gazeline.browser.browser import Browser
    from gazeline.browser.chromium import find_chromium
    from gazeline.browser.options import CaptureOptions
    from gazeline.browser.visit import Visit
    from gazeline.example import SITE

    browser = Browser(program, sandbox)
    try:
        browser.capture(Visit((SITE / "index.html").as_uri(), CaptureOptions(offline=True)))
        yield "ok", f"Chromium {browser.version()} at {find_chromium(program)} captures pages"
        if not sandbox or os.geteuid() == 0:
            yield "note", "Chromium's sandbox is off. It is on by default for every user but root."
    except (GazelineError, ItemError) as error:
        yield "missing", str(error)
    finally:
        browser.close()


def _fonts() -> Iterator[Finding]:
    if not shutil.which("fc-list"):
        return  # macOS has no fontconfig, and comes with these fonts.
    for language, (name, package) in _FONTS.items():
        if subprocess.run(
            ["fc-list", f":lang={language}"], capture_output=True, check=False
        ).stdout:
            yield "ok", f"A font for {name}"
        else:
            yield (
                "note",
                f"No font for {name}, which will show as boxes: sudo apt-get install {package}",
            )
