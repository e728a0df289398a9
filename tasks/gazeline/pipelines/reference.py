"""Write the page of settings: `python -m gazeline.pipelines.reference FILE`."""

import json
import sys
from collections.abc import Container
from pathlib import Path

from pydantic import BaseModel

from gazeline.pipelines import NAMES, pipeline_named
from gazeline.pipelines.settings import Settings
from gazeline.web.sites import Site, SiteOptions
from gazeline.web.watches import Watch

INTRODUCTION = """# Settings

A setting comes from a flag, else from the variable `GAZELINE_NAME`, else from one TOML file:
`--config FILE`, `GAZELINE_CONFIG` or `./gazeline.toml`. In a variable, write a list as JSON. In the
file, a table named after a pipeline is for that pipeline alone:

```toml
workers = 8

[pages]
viewports = ["desktop", "phone"]

[gaze]
models = ["web", "itti"]
```

`make schemas` generates this page.
"""


def settings_page() -> str:
    sections = [_section("Every pipeline", Settings, ())]
    sections += [_section(it, pipeline_named(it).settings, Settings.model_fields) for it in NAMES]
    shared = ", ".join(f"`{name}`" for name in SiteOptions.model_fields)
    sites = _section("One site of pages", Site, SiteOptions.model_fields)
    watches = _section("One watch", Watch, ())
    return "\n".join([INTRODUCTION, *sections, sites, f"A site may also set {shared}.\n", watches])


def _section(title: str, model: type[BaseModel], skipped: Container[str]) -> str:
    rows = []
    for name, field in model.model_fields.items():
        default = None if field.is_required() else field.get_default(call_default_factory=True)
        shown = "" if default in (None, "", [], {}) else f"`{json.dumps(default)}`"
        if name not in skipped:
            rows.append(f"| `{name}` | {shown} | {field.description} |\n")
    return f"## {title}\n\n| Setting | Default | Meaning |\n|---|---|---|\n{''.join(rows)}"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(settings_page(), "utf-8")
