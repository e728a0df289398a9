"""`gazeline figures`."""

import itertools
import json
import re
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Annotated, Literal

from gazeline.cli.options import StoreArgument, option
from gazeline.cli.outputs import PDF_MARK, printed, write_output
from gazeline.errors import GazelineError, InputError
from gazeline.terminal import counted, say


def figures(
    store: StoreArgument,
    out: Annotated[str, option("The folder to write them to.", None, "FOLDER")],
    run_id: Annotated[str | None, option("A gaze run; by default the latest.", None, "ID")] = None,
    kind: Annotated[
        Literal["svg", "pdf"], option("By default svg.", None, None, "--format")
    ] = "svg",
) -> None:
    """Draw a gaze study's heat maps, time courses and dwell times for a paper, by group."""
    from gazeline.browser.browser import Browser
    from gazeline.drawing.svg import MARK, on_its_own_page
    from gazeline.pipelines import PIPELINES
    from gazeline.pipelines.config import load_settings
    from gazeline.pipelines.gaze.figures import heat_figures, region_figures
    from gazeline.store.reading import existing_store, finished_run, latest_run

    opened, pages = existing_store(store), load_settings(PIPELINES["pages"], {})
    run = finished_run(opened, run_id, "gaze") if run_id else latest_run(opened, "gaze")
    used, names = json.loads((run.record() or {})["settings"]), Counter[str]()
    drawn = itertools.chain(
        region_figures(run), heat_figures(run, used.get("by"), used["sigma_px"])
    )
    with closing(Browser(pages.browser, pages.sandbox)) as browser:
        for title, svg in drawn:
            try:
                Path(out).mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise GazelineError(f"Cannot write to {out}: {error.strerror}.") from None
            name = re.sub(r"\W+", "-", title.lower()).strip("-")[:60]
            names[name] += 1
            path = Path(out, f"{name}{f'.{names[name]}' * (names[name] > 1)}.{kind}")
            data = printed(on_its_own_page(svg), browser) if kind == "pdf" else svg.encode()
            write_output(
                path, data, lambda old: MARK.encode() in old[:2000] or old.endswith(PDF_MARK)
            )
    if not names:
        raise InputError(f"Run {run.id} has nothing to draw. Give gaze --stimuli, --by or --bin.")
    say(f"{counted(names.total(), 'figure')} in {Path(out).resolve()}")
