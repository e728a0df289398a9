"""Write `schemas/` and `docs/settings.md` from the declarations. `make schemas` runs this."""

import json
from collections.abc import Container
from pathlib import Path

from gazeline.browser.journeys import Journey, Step
from gazeline.crawl.sites import Site, SiteOptions
from gazeline.elements.watches import Watch
from gazeline.engine.settings import Settings
from gazeline.inputs.options import Options
from gazeline.pipelines import PIPELINES, all_tables
from gazeline.store.table import FORMAT_VERSION, Table

INTRODUCTION = """# Settings

A setting comes from the first of these that has it:

1. A flag, a DAG's Param, or an argument of [`gazeline.run`](python.md).
2. A variable for one pipeline, such as `GAZELINE_GAZE_DETECTOR`.
3. A general variable, such as `GAZELINE_WORKERS`. In a variable, write a list or a table as JSON.
4. The pipeline's table in one TOML file: `--config FILE`, `GAZELINE_CONFIG` or `./gazeline.toml`.
5. The top of that file, which is general too.

```toml
workers = 8

[pages]
viewports = ["desktop", "phone"]

[gaze]
models = ["web", "itti"]
```

A general setting is for each pipeline that has one of that name. `detector` means one thing to
`gaze` and another to `drives`, so it goes to the pipeline that can use its value.

An unknown setting is an error. A warning names an unknown variable, a general setting that may have
been meant for another pipeline, and a setting that others leave without effect.

`make schemas` generates this page.
"""


def settings_page() -> str:
    sections = [_section("Every pipeline", Settings, ())]
    for name, pipeline in PIPELINES.items():
        sections.append(_section(name, pipeline.settings, Settings.model_fields))
    shared = ", ".join(f"`{name}`" for name in SiteOptions.model_fields)
    sites = _section("One site of pages", Site, SiteOptions.model_fields)
    tables: dict[str, type[Options]] = {
        "One watch": Watch,
        "One journey": Journey,
        "One step": Step,
    }
    rest = (_section(title, options, ()) for title, options in tables.items())
    return "\n".join([INTRODUCTION, *sections, sites, f"A site may also set {shared}.\n", *rest])


def _section(title: str, options: type[Options], skipped: Container[str]) -> str:
    rows, has_flags = "", issubclass(options, Settings)
    for setting in options.declared():
        cells = [setting.name, *[setting.flag] * has_flags, setting.shown_default]
        if setting.name not in skipped:
            rows += "".join(f"| `{cell}` " if cell else "| " for cell in cells)
            rows += f"| {setting.description} |\n"
    head = f"| Setting {'| Flag ' * has_flags}| Default | Meaning |\n{'|---' * (3 + has_flags)}|"
    return f"## {title}\n\n{head}\n{rows}"


def schema_files() -> dict[str, str]:
    tables = all_tables()
    files = {f"{name}.json": _as_json(table) for name, table in tables.items()}
    introduction = (
        f"# Tables\n\nStore format {FORMAT_VERSION}. `make schemas` generates this page and the "
        "JSON files beside it.\nA type with `?` may be null. Queries are in "
        "[the store's page](../docs/store.md).\n"
    )
    return files | {"README.md": "\n".join([introduction, *map(_as_markdown, tables.values())])}


def _as_json(table: Table) -> str:
    contract = {
        "name": table.name,
        "description": table.description,
        "format_version": FORMAT_VERSION,
        "key": table.key,
        "columns": [
            {
                "name": column.name,
                "type": str(column.type),
                "nullable": column.nullable,
                "unit": column.unit or None,
                "description": column.description,
            }
            for column in table.columns
        ],
    }
    return json.dumps(contract, indent=2) + "\n"


def _as_markdown(table: Table) -> str:
    rows = "".join(
        f"| `{column.name}` | `{column.type}{'?' * column.nullable}` | {column.unit} | "
        f"{column.description} |\n"
        for column in table.columns
    )
    return (
        f"## {table.name}\n\n{table.description} Key: `{', '.join(table.key)}`.\n\n"
        f"| Column | Type | Unit | Meaning |\n|---|---|---|---|\n{rows}"
    )


if __name__ == "__main__":
    for file_name, text in schema_files().items():
        Path("schemas", file_name).write_text(text, "utf-8")
    Path("docs/settings.md").write_text(settings_page(), "utf-8")
