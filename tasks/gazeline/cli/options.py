"""The commands' options. Those for settings follow from the settings' declarations."""

import functools
import inspect
from collections.abc import Callable, Iterable
from inspect import Parameter
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from gazeline.inputs.options import Setting

Command = Callable[..., None]


def option(text: str, panel: str | None = None, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(
        *names, help=text, rich_help_panel=panel, metavar=metavar, show_default=False
    )


def sources(text: str, metavar: str = "SOURCE") -> Any:
    return typer.Argument(metavar=metavar or None, help=text, show_default=False)


Out = Annotated[str, option("The store: a folder or an s3:// URL.", None, "STORE")]
StoreArgument = Annotated[str, typer.Argument(help="A folder or an s3:// URL.", show_default=False)]
RunId = Annotated[
    str | None, option("Name the run. The same command with it resumes.", "Running", "ID")
]
Config = Annotated[
    str | None, option("Settings file; by default ./gazeline.toml.", "Running", "FILE")
]


def with_flags(command: Command, settings: Iterable[Setting]) -> Command:
    """Give a command a flag for each setting. It gets their values as `**settings`."""
    *own, _ = inspect.signature(command).parameters.values()
    keywords = (parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in own)
    flags = (
        Parameter(setting.name, Parameter.KEYWORD_ONLY, default=None, annotation=_flag(setting))
        for setting in settings
        if setting.flag
    )
    flagged = functools.wraps(command)(functools.partial(command))
    vars(flagged)["__signature__"] = inspect.Signature([*flags, *keywords])
    return flagged


def _flag(setting: Setting) -> Any:
    flag, text, metavar = setting.flag or "", setting.help.replace("`", ""), setting.metavar
    if setting.kind is bool:
        return Annotated[bool | None, option(text, setting.group, None, f"{flag}/--no-{flag[2:]}")]
    if setting.kind in (list, dict):
        return Annotated[
            list[str] | None, option(f"{text} Repeatable.", setting.group, metavar, flag)
        ]
    return Annotated[setting.kind | None, option(text, setting.group, metavar, flag)]
