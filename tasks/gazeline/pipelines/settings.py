"""Settings come from flags, then `GAZELINE_*` variables, then one TOML file."""

import difflib
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from gazeline.errors import InputError
from gazeline.inputs.files import Files, absolute
from gazeline.pipelines import NAMES, pipeline_named
from gazeline.redaction import redact_text

DEFAULT_FILE = "gazeline.toml"


class Settings(BaseSettings):
    """What every pipeline takes."""

    model_config = SettingsConfigDict(
        env_prefix="GAZELINE_", env_ignore_empty=True, extra="forbid", use_attribute_docstrings=True
    )
    SECTION: ClassVar[str] = ""
    FREE_TO_CHANGE: ClassVar[set[str]] = {
        "scheduler",
        "workers",
        "worker_wait_s",
        "max_failure_rate",
    }
    """These leave the result alone, so a run may be resumed with other values."""

    scheduler: str | None = None
    """A Dask scheduler's address. Without it, a cluster is started on this machine."""
    workers: int | None = Field(None, ge=1)
    """Worker processes of that local cluster. Without it, one per core."""
    worker_wait_s: float = Field(300, gt=0)
    """How long to wait while the cluster has no worker."""
    max_failure_rate: float = Field(0.1, ge=0, le=1)
    """The run fails if a greater share of its items does. Its tables are published all the same."""

    @property
    def threads_per_worker(self) -> int:
        return 1

    @property
    def retries_per_item(self) -> int:
        return 0

    def recorded(self) -> dict[str, Any]:
        return dict(without_secrets(self.model_dump(mode="json", exclude=self.FREE_TO_CHANGE)))

    @classmethod
    def load(
        cls, flags: Mapping[str, Any], config: str | None = None, files: Files | None = None
    ) -> Self:
        """A flag that is None was not given."""
        given = {name: value for name, value in flags.items() if value is not None}
        in_file = cls._own(_read_file(config, files or Files()))
        try:
            return cls(**(in_file | EnvSettingsSource(cls)() | given))
        except ValidationError as error:
            raise InputError(" ".join(map(cls._explain, error.errors()))) from None
        except ValueError as error:
            raise InputError(f"A GAZELINE_ variable is wrong: {error}.") from None

    @classmethod
    def _own(cls, in_file: dict[str, Any]) -> dict[str, Any]:
        """One file serves all pipelines. A table named after a pipeline is for that one alone."""
        general = {name: value for name, value in in_file.items() if name not in NAMES}
        for name in general.keys() - cls.model_fields.keys():
            if any(name in pipeline_named(other).settings.model_fields for other in NAMES):
                del general[name]
        own = in_file.get(cls.SECTION, {})
        if not isinstance(own, dict):
            raise InputError(f"In the settings, `{cls.SECTION}` must be a table: [{cls.SECTION}].")
        return general | own

    @classmethod
    def _explain(cls, problem: Any) -> str:
        """Pydantic's own message repeats the value, which may be a secret."""
        name = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            close = difflib.get_close_matches(str(problem["loc"][-1]), cls.model_fields, n=1)
            return f"There is no setting `{name}`." + "".join(
                f" Did you mean `{it}`?" for it in close
            )
        message = problem["msg"].removeprefix("Value error, ").rstrip(".")
        return f"The setting `{name}` is wrong: {message}." if name else f"{message}."


def without_secrets(value: Any) -> Any:
    """Any setting may hold an address, such as the pattern of a watch."""
    if isinstance(value, dict):
        return {name: without_secrets(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return list(map(without_secrets, value))
    return redact_text(value) if isinstance(value, str) else value


def _read_file(config: str | None, files: Files) -> dict[str, Any]:
    location = (
        config
        or os.environ.get("GAZELINE_CONFIG")
        or (DEFAULT_FILE if Path(DEFAULT_FILE).is_file() else None)
    )
    if location is None:
        return {}
    try:
        return tomllib.loads(files.read_text(absolute(location)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{location} is not valid TOML: {error}.") from None
