"""How a setting is declared. Its flag, its DAG Param and its line in the docs follow from that.

`--help` and Airflow's DAG parser load every module that declares settings. So those import no
heavy library, except within a validator.
"""

import difflib
import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from types import UnionType
from typing import Annotated, Any, ClassVar, Literal, Self, Union, get_args, get_origin

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from gazeline.errors import InputError
from gazeline.inputs.locations import absolute

_TIME_UNITS = {"s": "SECONDS", "ms": "MS", "hours": "HOURS"}
UNITS = {"deg_s": "DEG/S", "deg": "DEGREES", "px": "PIXELS", "mb": "MB", **_TIME_UNITS}
_UNIT = re.compile(f"_({'|'.join(UNITS)})$")


def _listed(value: Any) -> Any:
    """One value stands for a list of one; a variable gives several as a JSON list."""
    if isinstance(value, str):
        return json.loads(value) if value.startswith('["') else [value]
    return value


Texts = Annotated[list[str], BeforeValidator(_listed)]
Location = Annotated[str, AfterValidator(absolute)]
Locations = Annotated[list[Location], BeforeValidator(_listed)]


def setting(
    default: Any,
    metavar: str = "",
    *,
    flag: str = "",
    alias: str = "",
    shapes_result: bool = True,
    **limits: Any,
) -> Any:
    """Declare a setting that needs more than a type and a default.

    Args:
        default: Its value where none is given.
        metavar: What `--help` calls its value, if not its unit, its choices, `N` or `TEXT`.
        flag: Its flag, if that is not its name without the unit.
        alias: Another pipeline's setting that serves for this one, where this one is not given.
        shapes_result: If not, it is not recorded, and a run may be resumed with another value.
        limits: Pydantic's, such as `ge=0`.
    """
    traits = {"metavar": metavar, "flag": flag, "alias": alias, "shapes_result": shapes_result}
    return Field(default, json_schema_extra=dict[str, Any](traits), **limits)


@dataclass(frozen=True)
class Setting:
    """One setting as the command, the DAGs and the docs show it."""

    name: str
    kind: type
    """`bool`, `int`, `float`, `str`, `list` or `dict`."""
    flag: str | None
    """None for one that holds tables, which belong in the settings file."""
    metavar: str
    group: str
    description: str
    default: Any
    alias: str
    shapes_result: bool

    @property
    def shown_default(self) -> str:
        return "" if self.default in (None, "", [], {}) else json.dumps(self.default)

    @property
    def help(self) -> str:
        default = self.shown_default.strip('[]"')
        return self.description + (
            f" By default {default}." if default not in ("", "0", "false") else ""
        )


class Options(BaseModel):
    """A group of settings. The docstring under each field is its help."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, defer_build=True)
    TITLE: ClassVar[str] = "Options"
    """The heading of the group in `--help`."""

    @classmethod
    def of(cls, /, **values: Any) -> Self:
        """Raises `InputError` if a value is wrong."""
        try:
            return cls(**{name: _paths_as_text(value) for name, value in values.items()})
        except ValidationError as error:
            raise InputError(" ".join(map(cls._explain, error.errors()))) from None

    @classmethod
    def declared(cls) -> list[Setting]:
        """Group by group, in the order of the base classes."""
        groups = [base for base in cls.__mro__ if issubclass(base, Options)]
        title_of = {name: group.TITLE for group in groups for name in group.model_fields}
        titles = [group.TITLE for group in groups]
        names = sorted(cls.model_fields, key=lambda name: titles.index(title_of[name]))
        return [cls._describe(name, title_of[name]) for name in names]

    @classmethod
    def _describe(cls, name: str, group: str) -> Setting:
        field = cls.model_fields[name]
        traits: Any = field.json_schema_extra or {}
        hint, unit = bare_type(field.annotation), _UNIT.search(name)
        kind, inner = get_origin(hint) or hint, get_args(hint)
        choices = "|".join(inner) if kind is Literal else ""
        holds_tables = kind in (list, dict) and bare_type(inner[-1]) is not str
        usual = UNITS[unit[1]] if unit else choices or ("N" if kind in (int, float) else "TEXT")
        return Setting(
            name=name,
            kind=kind if kind in (bool, int, float, list, dict) else str,
            flag=None if holds_tables else traits.get("flag") or _as_flag(name),
            metavar=traits.get("metavar") or usual,
            group=group,
            description=field.description or "",
            default=None if field.is_required() else field.default,
            alias=traits.get("alias", ""),
            shapes_result=traits.get("shapes_result", True),
        )

    @classmethod
    def _explain(cls, problem: Mapping[str, Any]) -> str:
        """Pydantic's own message repeats the value, which may be a secret."""
        name = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            close = difflib.get_close_matches(str(problem["loc"][-1]), cls.model_fields, n=1)
            hint = f" Did you mean `{close[0]}`?" if close else ""
            return f"There is no setting `{name}`.{hint}"
        message = problem["msg"].removeprefix("Value error, ").rstrip(".")
        return f"The setting `{name}` is wrong: {message}." if name else f"{message}."


def bare_type(hint: Any) -> Any:
    """A type without its annotations, and without `| None`."""
    is_wrapped = get_origin(hint) in (Annotated, Union, UnionType)
    return bare_type(get_args(hint)[0]) if is_wrapped else hint


def _paths_as_text(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_paths_as_text, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _as_flag(name: str) -> str:
    return "--" + _UNIT.sub("", name).replace("_", "-")


def with_variables(text: str) -> str:
    """Put each environment variable in place of its `${NAME}`."""

    def value(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise ValueError(f"the environment variable {match[1]} is not set")
        return os.environ[match[1]]

    return re.sub(r"\$\{(\w+)\}", value, text)
