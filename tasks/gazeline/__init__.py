"""Gazeline tells where people look. docs/python.md shows how to call it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gazeline.api import RunResult, run, scan
    from gazeline.engine.progress import Progress
    from gazeline.errors import GazelineError, InputError, PageError
    from gazeline.gaze.api import detect_fixations, read_gaze
    from gazeline.gaze.screen import Screen
    from gazeline.metrics.scores import evaluate
    from gazeline.pipelines.gaze.wide import trial_table
    from gazeline.pipelines.pages.single_page import ScoredPage, score_page
    from gazeline.pipelines.pages.stored_pages import page_picture
    from gazeline.road.detector import detect_billboards
    from gazeline.saliency.models import predict_saliency
    from gazeline.terms.api import key_terms

__all__ = [
    "GazelineError",
    "InputError",
    "PageError",
    "Progress",
    "RunResult",
    "ScoredPage",
    "Screen",
    "detect_billboards",
    "detect_fixations",
    "evaluate",
    "key_terms",
    "page_picture",
    "predict_saliency",
    "read_gaze",
    "run",
    "scan",
    "score_page",
    "trial_table",
]

# Each name is imported on first use, so that the command starts without the heavy libraries.
_HOMES = {
    "api": ("RunResult", "run", "scan"),
    "engine.progress": ("Progress",),
    "errors": ("GazelineError", "InputError", "PageError"),
    "gaze.api": ("detect_fixations", "read_gaze"),
    "gaze.screen": ("Screen",),
    "metrics.scores": ("evaluate",),
    "pipelines.gaze.wide": ("trial_table",),
    "pipelines.pages.single_page": ("ScoredPage", "score_page"),
    "pipelines.pages.stored_pages": ("page_picture",),
    "road.detector": ("detect_billboards",),
    "saliency.models": ("predict_saliency",),
    "terms.api": ("key_terms",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"gazeline.{module}"), name)
    raise AttributeError(f"module 'gazeline' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
