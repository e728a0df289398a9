"""Gazeline tells where people look."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gazeline.errors import GazelineError as GazelineError
    from gazeline.errors import InputError as InputError
    from gazeline.gaze.api import detect_fixations as detect_fixations
    from gazeline.gaze.api import read_gaze as read_gaze
    from gazeline.gaze.screen import Screen as Screen
    from gazeline.metrics.scores import evaluate as evaluate
    from gazeline.road.detector import detect_billboards as detect_billboards
    from gazeline.saliency.models import predict_saliency as predict_saliency
    from gazeline.store.reading import scan as scan
    from gazeline.terms.api import key_terms as key_terms

# Each name is imported on first use, so that the command starts without the heavy libraries.
_HOMES = {
    "GazelineError": "errors",
    "InputError": "errors",
    "Screen": "gaze.screen",
    "detect_billboards": "road.detector",
    "detect_fixations": "gaze.api",
    "evaluate": "metrics.scores",
    "key_terms": "terms.api",
    "predict_saliency": "saliency.models",
    "read_gaze": "gaze.api",
    "scan": "store.reading",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gazeline' has no attribute {name!r}")
    return getattr(import_module(f"gazeline.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(_HOMES)
