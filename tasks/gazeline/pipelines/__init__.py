"""Each pipeline, and the three steps that run any of them: plan, process and publish."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gazeline.pipelines.pipeline import Pipeline

NAMES = ("pages", "gaze", "drives", "terms")


def pipeline_named(name: str) -> "Pipeline[Any]":
    """Each is imported on first use, so that none waits for another's libraries."""
    pipeline: Pipeline[Any] = import_module(f"{__name__}.{name}").PIPELINE
    return pipeline
