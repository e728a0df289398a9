"""Write each table's contract from its declaration: `python -m gazeline.store.schemas FOLDER`."""

import json
import sys
from pathlib import Path

from gazeline.store.tables import TABLES
from gazeline.store.tables.declaration import FORMAT_VERSION, Table


def schema_files() -> dict[str, str]:
    files = {f"{name}.json": _as_json(table) for name, table in TABLES.items()}
    introduction = (
        f"# Tables\n\nStore format {FORMAT_VERSION}. `make schemas` generates this page and the "
        "JSON files beside it.\nA type with `?` may be null. Queries are in "
        "[the store's page](../docs/store.md).\n"
    )
    return files | {"README.md": "\n".join([introduction, *map(_as_markdown, TABLES.values())])}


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
        f"| `{it.name}` | `{it.type}{'?' * it.nullable}` | {it.unit} | {it.description} |\n"
        for it in table.columns
    )
    return (
        f"## {table.name}\n\n{table.description} Key: `{', '.join(table.key)}`.\n\n"
        f"| Column | Type | Unit | Meaning |\n|---|---|---|---|\n{rows}"
    )


if __name__ == "__main__":
    for file_name, text in schema_files().items():
        Path(sys.argv[1], file_name).write_text(text, "utf-8")
