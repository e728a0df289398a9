"""One page on a worker: capture, saliency, score, draw."""

import functools
import io
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl
from distributed import get_worker

from gazeline.drawing.marks import encode_jpeg
from gazeline.engine.job import Processor, Stopwatch
from gazeline.errors import ItemError
from gazeline.pipelines.pages import stimulus as stimuli
from gazeline.pipelines.pages.comparing import Scored, compare, draw_changes
from gazeline.pipelines.pages.credentials import Credentials
from gazeline.pipelines.pages.pictures import draw_pictures
from gazeline.pipelines.pages.plan import recover_credentials
from gazeline.pipelines.pages.room import Room, needed_mb
from gazeline.pipelines.pages.scores import predict_fixations, score_screen, screenfuls
from gazeline.pipelines.pages.settings import PagesSettings
from gazeline.pipelines.pages.stimulus import Stimulus
from gazeline.pipelines.pages.summaries import NOT_COMPARED
from gazeline.pipelines.pages.visits import Visitor
from gazeline.pipelines.pages.watching import watch_rows, watches_of
from gazeline.pipelines.pipeline import Request, failure_row
from gazeline.saliency.maps import Map
from gazeline.saliency.models import load_model
from gazeline.store.content import ContentFiles, content_name, digest
from gazeline.store.parts import Rows
from gazeline.store.run import Item, Manifest, Run
from gazeline.store.store import BadFileError
from gazeline.store.tables.pages import ELEMENT_CHANGES, ELEMENTS, PAGES, SCANPATHS
from gazeline.web.memory import DEFAULT_MEMORY_MB
from gazeline.web.viewports import parse_viewport

MEMORY_PER_TAB_MB = 500


def prepare(request: Request[PagesSettings], manifest: Manifest) -> Callable[[], Processor]:
    credentials = request.memo.get("credentials") or recover_credentials(request, manifest)
    return functools.partial(PageProcessor, request.run, credentials.for_workers())


def failure_rows(item: Item, stage: str, failure: ItemError) -> Rows:
    page = {name: item[name] for name in ("page_id", "url", "viewport")}
    return {
        PAGES.name: pl.DataFrame(
            [page | {"status": failure.status, "http_status": getattr(failure, "code", None)}]
        ),
        **failure_row(item["page_id"], item["url"], stage, failure),
        **watch_rows(item, [{"status": "page_failed"} for _ in watches_of(item)]),
    }


class PageProcessor:
    def __init__(self, run: Run, credentials: Credentials) -> None:
        self._store, self._settings = run.store, credentials.settings
        self._files = ContentFiles(run.store)
        self._model = load_model(self._settings.model, run.store.files)
        tabs = get_worker().state.nthreads
        memory_mb = self._settings.memory_mb or max(DEFAULT_MEMORY_MB, MEMORY_PER_TAB_MB * tabs)
        self._visitor = Visitor(credentials, run.store.files, memory_mb)
        self._room = Room(memory_mb, self._visitor.browser)

    def process(self, item: Item, watch: Stopwatch) -> Rows:
        if item["kind"] == "failure":
            watch.current = item["stage"]
            raise ItemError(item["status"], item["cause"])
        with watch.stage("capture"):
            packed = self._fetch(item)
        before_mb = item.get("before_mb") or 0
        size_mb = max(needed_mb(*packed.size), before_mb if self._room.fits(before_mb) else 0)
        with self._room.take(size_mb):
            with watch.stage("capture"):
                stimulus = packed.unpack()
            return self._analyse(item, stimulus, watch)

    def close(self) -> None:
        self._visitor.browser.close()

    def _fetch(self, item: Item) -> stimuli.Packed:
        if item["kind"] == "page":
            capture = self._visitor.capture(item)
            return stimuli.from_capture(capture, self._visitor.browser.version(), self._files)
        if item["kind"] == "image":
            screen = (
                parse_viewport(self._settings.viewports[0]) if self._settings.full_page else None
            )
            return stimuli.from_picture(
                self._store.files.read(item["address"]), item["url"], screen, self._files
            )
        try:
            return stimuli.from_store(self._files, item["capture_path"], item["captured_at"])
        except BadFileError as error:
            raise ItemError("bad_input", str(error)) from None

    def _analyse(self, item: Item, stimulus: Stimulus, watch: Stopwatch) -> Rows:
        settings = self._settings
        with watch.stage("saliency"):
            saliency_path, maps = self._saliency(stimulus)
        with watch.stage("score"):
            regions = pl.DataFrame(json.loads(item["regions"])) if item["regions"] else None
            elements, fixations = [], []
            for screen in screenfuls(stimulus, maps):
                elements.append(score_screen(stimulus, screen, regions, settings.method))
                fixations.append(predict_fixations(screen, elements[-1], settings.fixations))
            scored = pl.concat(elements)
            del screen  # Its map is as large as the picture.
            outcomes = [
                it.judge(scored, stimulus.sightings.get(it.selector)) for it in watches_of(item)
            ]
        with watch.stage("compare"):
            compared, changes = self._compare(item, Scored(stimulus, maps, scored), regions)
        with watch.stage("draw"):
            pictures = draw_pictures(
                stimulus, maps, scored, item["url"], settings.method, self._files
            )
        page = {
            **{name: item[name] for name in ("page_id", "url", "viewport")},
            **stimulus.facts,
            **pictures,
            **compared,
            "status": "ok",
            "width": stimulus.image.shape[1],
            "height": stimulus.image.shape[0],
            "screens": len(maps),
            "model": self._model.version,
            "method": settings.method,
            "saliency_path": saliency_path,
        }
        page_id = pl.lit(item["page_id"]).alias("page_id")
        return {
            PAGES.name: pl.DataFrame(
                [page], schema_overrides={"notes": pl.List(pl.String)} if "notes" in page else None
            ),
            ELEMENTS.name: ELEMENTS.select(scored).with_columns(page_id),
            SCANPATHS.name: pl.concat(fixations).with_columns(page_id),
            **{name: rows.with_columns(page_id) for name, rows in changes.items()},
            **watch_rows(item, outcomes),
        }

    def _compare(
        self, item: Item, after: Scored, regions: pl.DataFrame | None
    ) -> tuple[dict[str, Any], Rows]:
        """More columns of `pages`, and the changes."""
        settings, path = self._settings, item["before_capture"]
        columns = {"compared_run_id": item["before_run"]}
        if path is None or (path == after.stimulus.facts["capture_path"] and not settings.baseline):
            return columns, {}
        try:
            packed = stimuli.from_store(self._files, path)
        except BadFileError as error:
            return _not_compared(after.stimulus, str(error))
        if not self._room.fits(needed_mb(*packed.size)):
            return _not_compared(after.stimulus, "It is too large for `memory_mb`.")
        earlier = packed.unpack()

        def score(stimulus: Stimulus, maps: Map, boxes: pl.DataFrame | None) -> pl.DataFrame:
            return pl.concat(
                score_screen(stimulus, it, boxes, settings.method)
                for it in screenfuls(stimulus, maps)
            )

        maps = self._saliency(earlier)[1]
        before = Scored(earlier, maps, score(earlier, maps, regions))
        changes = compare(before, after, score, settings.min_change)
        if len(changes) or (settings.baseline and item["before_url"] != item["url"]):
            titles = [f"Before: {item['before_url']}", f"After: {item['url']}"]
            picture = draw_changes(before, after, titles, changes)
            columns["change_map_path"] = self._files.add(encode_jpeg(picture), ".jpg")
        return columns, {ELEMENT_CHANGES.name: ELEMENT_CHANGES.select(changes)}

    def _saliency(self, stimulus: Stimulus) -> tuple[str, Map]:
        """The model's map of each screenful. An unchanged screenshot reuses the stored ones."""
        facts = stimulus.facts
        key = digest(facts["screenshot_path"], str(facts["screen_height"]), self._model.version)
        name = content_name(key, ".npy")
        with suppress(BadFileError, EOFError, ValueError):  # A damaged one is made again.
            return name, np.load(io.BytesIO(self._store.get(name))).astype(np.float32)
        maps = np.stack(
            [
                self._model.predict(stimulus.image[top:bottom])
                for top, _, bottom in stimulus.screens()
            ]
        )
        # Scores come from the stored precision, so that reuse changes nothing.
        peaks = np.maximum(maps.max(axis=(1, 2), keepdims=True), np.finfo(np.float32).tiny)
        stored, buffer = (maps / peaks).astype(np.float16), io.BytesIO()
        np.save(buffer, stored)
        self._files.put(name, buffer.getvalue())
        return name, stored.astype(np.float32)


def _not_compared(stimulus: Stimulus, why: str) -> tuple[dict[str, Any], Rows]:
    return {"notes": [*stimulus.facts.get("notes", []), f"{NOT_COMPARED} {why}"]}, {}
