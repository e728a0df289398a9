"""The pipelines, each in a package of its own."""

from importlib import import_module
from typing import TYPE_CHECKING

from gazeline.engine.pipeline import Pipeline
from gazeline.errors import InputError

if TYPE_CHECKING:
    from gazeline.store.inventory import Catalog
    from gazeline.store.table import Table

NAMES = ("pages", "gaze", "drives", "terms")

PIPELINES: dict[str, Pipeline] = {
    name: import_module(f"{__name__}.{name}").PIPELINE for name in NAMES
}


def pipeline_named(name: str) -> Pipeline:
    if name not in PIPELINES:
        raise InputError(f"There is no pipeline {name!r}. Choose from {', '.join(NAMES)}.")
    return PIPELINES[name]


def catalog() -> Catalog:
    return {name: pipeline.tables for name, pipeline in PIPELINES.items()}


def all_tables() -> dict[str, Table]:
    from gazeline.store.inventory import merged
    from gazeline.store.run_tables import RUNS

    return {RUNS.name: RUNS} | merged(catalog())
