"""Gazeline tells where people look."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gazeline.errors import GazelineError, InputError
    from gazeline.metrics.scores import evaluate
    from gazeline.saliency.models import predict_saliency
    from gazeline.store.reading import scan

__all__ = ["GazelineError", "InputError", "evaluate", "predict_saliency", "scan"]

# Each name is imported on first use, so that the command starts without the heavy libraries.
_HOMES = {
    "GazelineError": "errors",
    "InputError": "errors",
    "evaluate": "metrics.scores",
    "predict_saliency": "saliency.models",
    "scan": "store.reading",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gazeline' has no attribute {name!r}")
    return getattr(import_module(f"gazeline.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
