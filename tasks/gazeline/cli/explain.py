"""`gazeline terms --explain`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from gazeline.cli.outputs import write_output
from gazeline.drawing.svg import MARK
from gazeline.errors import InputError
from gazeline.pipelines import PIPELINES
from gazeline.pipelines.config import load_settings
from gazeline.pipelines.terms.explaining import explain, find_page, open_session
from gazeline.pipelines.terms.report import word_chart
from gazeline.pipelines.terms.tables import RELATED_TERMS, TERM_BACKGROUND, TERM_VECTORS
from gazeline.store.content import digest
from gazeline.store.parts import Rows
from gazeline.store.reading import existing_store, finished_run, latest_run
from gazeline.store.run import Run
from gazeline.terminal import say
from gazeline.terms.background import KINDS, MOST_WANTED, choose_background
from gazeline.terms.related import AXES


def wanted_vector(text: str) -> list[float]:
    with suppress(ValueError):
        values = [float(part) for part in re.split(r"[,;\s]+", text.strip())]
        if len(values) == len(KINDS) and all(0 <= value <= MOST_WANTED for value in values):
            return values
    raise InputError(f"--want takes three numbers from 0 to {MOST_WANTED:g}, such as 0.5,2,1.")


def has_terms(store: str) -> bool:
    with suppress(InputError):
        return bool(latest_run(existing_store(store), "terms"))
    return False


def explain_word(
    word: str,
    page: str,
    wanted: Sequence[float],
    plot: str | None,
    out: str,
    run_id: str | None,
    settings: dict[str, Any],
    config: str | None,
) -> None:
    store = existing_store(out)
    run = finished_run(store, run_id, "terms") if run_id else latest_run(store, "terms")
    row = find_page(run, page)
    with open_session(run, load_settings(PIPELINES["terms"], settings, config)) as session:
        rows = explain(session, row, word)
    say(f"{word}, in {row['title'] or row['url']} (about {row['principal_term']})", "bold")
    _show_vector(rows)
    for (kind,), items in choose_background(rows[TERM_BACKGROUND.name], wanted).group_by(
        "kind", maintain_order=True
    ):
        say()
        say(f"Background {kind}", "bold")
        for item in items.to_dicts():
            say(f"- {item['text']}")
            say(
                f"  {item['media_url'] or item['title']} in {item['url']}".replace("   in", " "),
                "dim",
            )
    if chart := word_chart(rows[TERM_VECTORS.name], rows[RELATED_TERMS.name]):
        say()
        say(f"Plot: {_write(chart, plot, run)}")


def _show_vector(rows: Rows) -> None:
    vector = rows[TERM_VECTORS.name].row(0, named=True)
    say(f"Searched for {' and '.join(vector['query'])}: {vector['results']} results", "dim")
    for number, axis in enumerate(AXES, 1):
        value, terms = vector[f"v{number}"], rows[RELATED_TERMS.name].filter(kind=axis)
        shown = "null" if value is None else f"{value:.2f}"
        say(f"v{number} {axis:<10} {shown:>5}  {', '.join(terms['related_term'])}".rstrip())
    if vector["reason"]:
        say(vector["reason"], "yellow")


def _write(chart: str, file: str | None, run: Run) -> str:
    if file is None:
        name = f"{run.report_folder}/word-{digest(chart)[:12]}.svg"
        run.store.put_new(name, chart.encode())
        return run.store.path(name)
    write_output(Path(file), chart.encode(), lambda old: MARK.encode() in old)
    return file
