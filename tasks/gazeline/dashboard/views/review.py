"""The design review of the runs that `gazeline compare` has set against one baseline."""

import json

from gazeline.dashboard.live import live_view
from gazeline.errors import InputError
from gazeline.pipelines.pages.review import review_html, reviews_of
from gazeline.pipelines.pages.settings import PagesSettings
from gazeline.pipelines.pages.variants import LABELS, only_pages
from gazeline.store.reading import finished_run
from gazeline.store.run import Run
from gazeline.store.store import Store


def show(store: Store) -> str:
    view = live_view(store, "pages")
    settings, reviews = json.loads(view.record["settings"]), []
    if baseline := settings["baseline"]:
        alike = [
            Run(store, record["run_id"])
            for record in reversed(view.others)
            if json.loads(record["settings"])["baseline"] == baseline
        ]
        runs = [finished_run(store, baseline, "pages"), *filter(only_pages, alike)]
        scoring = {name: settings[name] for name in ("model", "method", "regions")}
        if view.run in runs[1 : len(LABELS)]:
            reviews = reviews_of(runs[: len(LABELS)], PagesSettings.model_construct(**scoring))
    if not reviews:
        raise InputError(f"Run {view.run.id} is not one variant of a design, set against another.")
    return review_html(reviews, "Design review")
