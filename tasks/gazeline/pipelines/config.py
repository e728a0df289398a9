"""Gather a run's settings: from what the caller gives, then variables, then one TOML file.

A general setting, at the top of the file or in `GAZELINE_NAME`, is for each pipeline that has it.
One in a table such as `[gaze]`, or in `GAZELINE_GAZE_NAME`, is for that pipeline alone.
"""

import json
import logging
import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import TypeAdapter, ValidationError

from gazeline.engine.pipeline import Pipeline
from gazeline.engine.round import Request
from gazeline.engine.runner import Runner
from gazeline.engine.settings import Settings
from gazeline.errors import InputError
from gazeline.inputs.files import Files
from gazeline.inputs.locations import StrPath, absolute
from gazeline.pipelines import PIPELINES, pipeline_named
from gazeline.store.run import Run, new_run_id
from gazeline.store.store import Store

DEFAULT_FILE = "gazeline.toml"
PREFIX = "GAZELINE_"
# Ours that are read elsewhere, and those that Kubernetes makes for a service called gazeline.
_NO_SETTING = re.compile(
    r"config|out|sources|aws_conn_id|unisal_dir|\w+_schedule|(\w+_)?(port|service)(_\w+)?"
)

logger = logging.getLogger(__name__)


def runner_for(
    name: str,
    sources: Iterable[StrPath],
    out: StrPath,
    given: Mapping[str, Any],
    run_id: str | None = None,
    config: StrPath | None = None,
    files: Files | None = None,
) -> Runner:
    """The one way from what a user gives, by command, call or DAG, to a run."""
    pipeline, store = pipeline_named(name), Store.at(out, files)
    settings = load_settings(pipeline, given, config, files)
    run, texts = Run(store, run_id or new_run_id()), [os.fspath(source) for source in sources]
    return Runner(pipeline, Request(run, texts, settings))


def load_settings(
    pipeline: Pipeline,
    given: Mapping[str, Any],
    config: StrPath | None = None,
    files: Files | None = None,
) -> Any:
    """A value of None counts as not given. Raises `InputError` if a setting is wrong."""
    in_file = _read_file(config, files or Files())
    tables = {name: in_file.pop(name) for name in PIPELINES if isinstance(in_file.get(name), dict)}
    variables, own_variables = _read_variables(pipeline)
    given = {name: value for name, value in given.items() if value is not None}
    own = [tables.get(pipeline.name, {}), own_variables, given]
    values = _meant_for(pipeline, in_file) | own[0] | _meant_for(pipeline, variables) | own[1]
    values |= given
    general = in_file | variables
    for setting in pipeline.settings.declared():
        if setting.alias in values:
            aliased = values.pop(setting.alias)
            if setting.name not in values or setting.alias in given:
                values[setting.name] = given.get(setting.name, aliased)
        if not any(setting.name in layer for layer in own):
            _warn_if_unclear(pipeline, setting.name, values, general)
    settings = pipeline.settings.of(**values)
    fields = pipeline.settings.model_fields
    for names, condition in settings.unused():
        for name in set(names) & set().union(*own):
            if getattr(settings, name) != fields[name].default:
                logger.warning("The setting `%s` has no effect %s.", name, condition)
    return settings


def _meant_for(pipeline: Pipeline, general: Mapping[str, Any]) -> dict[str, Any]:
    """Where pipelines mean different things by one name, the value shows whose it is."""
    aliases = {setting.alias for setting in pipeline.settings.declared()}

    def is_meant(name: str, value: Any) -> bool:
        others = [owner for owner in _owners(name) if owner is not pipeline]
        if not others or name in aliases or name in Settings.model_fields:
            return True
        return pipeline in _owners(name) and (
            _accepts(pipeline, name, value)
            or not any(_accepts(other, name, value) for other in others)
        )

    return {name: value for name, value in general.items() if is_meant(name, value)}


def _warn_if_unclear(
    pipeline: Pipeline, name: str, values: Mapping[str, Any], general: Mapping[str, Any]
) -> None:
    """Tell of a general setting that may have been meant otherwise than it is taken."""
    twin = name.removesuffix("s") if name.endswith("s") else f"{name}s"
    remedy = f"Put it under its pipeline's table, such as [{pipeline.name}]."
    if twin in general and name not in values and _owners(twin):
        logger.warning(
            "`%s` is not a setting of %s, which takes `%s`. %s", twin, pipeline.name, name, remedy
        )
    if name in general and name in values:
        for other in _owners(name):
            differs = _default(other, name) != _default(pipeline, name)
            if differs and _accepts(other, name, general[name]):
                logger.warning("`%s` is for %s too. %s", name, other.name, remedy)


def _owners(name: str) -> list[Pipeline]:
    return [pipeline for pipeline in PIPELINES.values() if name in pipeline.settings.model_fields]


def _default(pipeline: Pipeline, name: str) -> Any:
    return pipeline.settings.model_fields[name].default


def _accepts(pipeline: Pipeline, name: str, value: Any) -> bool:
    field: Any = pipeline.settings.model_fields[name]
    try:
        TypeAdapter(Annotated[field.annotation, None, *field.metadata]).validate_python(value)
    except ValidationError:
        return False
    return True


def _read_variables(pipeline: Pipeline) -> tuple[dict[str, Any], dict[str, Any]]:
    """The general ones, and the pipeline's own."""
    general, own = dict[str, Any](), dict[str, Any]()
    as_json = {own.name for own in pipeline.settings.declared() if own.kind is dict or not own.flag}
    for variable, text in os.environ.items():
        name = variable[len(PREFIX) :].lower()
        if not (text and variable.upper().startswith(PREFIX)):
            continue
        scope, _, rest = ("", "", name) if _owners(name) else name.partition("_")
        if scope and not (scope in PIPELINES and PIPELINES[scope] in _owners(rest)):
            if not _NO_SETTING.fullmatch(name):
                logger.warning("The variable %s names no setting.", variable)
        elif scope in ("", pipeline.name):
            try:
                (own if scope else general)[rest] = json.loads(text) if rest in as_json else text
            except ValueError as error:
                raise InputError(f"The variable {variable} is not JSON: {error}.") from None
    return general, own


def _read_file(config: StrPath | None, files: Files) -> dict[str, Any]:
    nearby = DEFAULT_FILE if Path(DEFAULT_FILE).is_file() else None
    if not (location := config or os.environ.get("GAZELINE_CONFIG") or nearby):
        return {}
    try:
        return tomllib.loads(files.read_text(absolute(location)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{location} is not valid TOML: {error}.") from None
