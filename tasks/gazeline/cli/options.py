"""The options that every pipeline's command takes."""

from typing import Annotated, Any

import typer


def option(text: str, panel: str | None = None, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(
        *names, help=text, rich_help_panel=panel, metavar=metavar, show_default=False
    )


def sources(metavar: str, text: str) -> Any:
    return typer.Argument(metavar=metavar, help=text, show_default=False)


Out = Annotated[str, option("The store: a folder or an s3:// URL.", None, "STORE")]
StoreArgument = Annotated[str, typer.Argument(help="A folder or an s3:// URL.", show_default=False)]
RunId = Annotated[
    str | None, option("Name the run. The same command with it resumes.", "Running", "ID")
]
Scheduler = Annotated[str | None, option("Run on this Dask cluster.", "Running", "ADDRESS")]
Workers = Annotated[
    int | None, option("Local worker processes; by default one per core.", "Running", "N")
]
Config = Annotated[
    str | None, option("Settings file; by default ./gazeline.toml.", "Running", "FILE")
]
MaxFailureRate = Annotated[
    float | None,
    option("Exit with 1 if a greater share fails; by default 0.1.", "Running", "SHARE"),
]
