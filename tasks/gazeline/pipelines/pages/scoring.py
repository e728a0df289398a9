"""The one round of `pages`. On a worker: capture, saliency, score and compare."""

import functools
import io
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl
from distributed import get_worker

from gazeline.browser.browser import Browser
from gazeline.browser.memory import DEFAULT_MEMORY_MB
from gazeline.browser.visit import Capture, Evidence
from gazeline.elements.watch_checks import check_watch
from gazeline.elements.watches import Watch
from gazeline.engine.processor import Processor, StageTimer, merged_rows
from gazeline.engine.round import Request, Round, failure_row
from gazeline.errors import ItemError
from gazeline.metrics.page_scores import attention_grid
from gazeline.pipelines.pages.capture_files import CaptureFiles
from gazeline.pipelines.pages.cause_rows import cause_rows, fault_row, watch_faults
from gazeline.pipelines.pages.comparing import Scored
from gazeline.pipelines.pages.credentials import Credentials
from gazeline.pipelines.pages.findings import aggregate, with_finding_ids
from gazeline.pipelines.pages.following import learn_link_secrets, link_rows, lost_link_rows
from gazeline.pipelines.pages.items import PageItem
from gazeline.pipelines.pages.memory_budget import MemoryBudget, needed_mb
from gazeline.pipelines.pages.outcomes import compare_with_baseline
from gazeline.pipelines.pages.pictures import Pictures
from gazeline.pipelines.pages.plan import credentials_of, plan_pages
from gazeline.pipelines.pages.report_pictures import with_pictures
from gazeline.pipelines.pages.retrying import AFTER_SUBMITTING
from gazeline.pipelines.pages.screenfuls import (
    first_screen,
    first_screen_scores,
    predict_maps,
    read_maps,
    score_stimulus,
)
from gazeline.pipelines.pages.settings import PagesSettings
from gazeline.pipelines.pages.stimulus import LazyStimulus, Stimulus, from_capture, from_store
from gazeline.pipelines.pages.tables import ELEMENTS, PAGES, SCANPATHS, WATCHES
from gazeline.pipelines.pages.visits import Visitor, host_of_item
from gazeline.pipelines.pages.watching import watch_rows
from gazeline.saliency.maps import Map
from gazeline.saliency.models import load_model
from gazeline.store.content import ContentFiles, content_name, digest
from gazeline.store.parts import Part, Rows
from gazeline.store.run import Run
from gazeline.store.store import BadFileError

MEMORY_PER_TAB_MB = 500
_PAGE_SCHEMA = PAGES.empty().drop("run_id").schema


def prepare(request: Request[PagesSettings]) -> tuple[Credentials]:
    credentials = credentials_of(request)
    if request.run.round:
        learn_link_secrets(request, credentials)
    return (credentials.for_workers(),)


def failure_rows(item: PageItem, stage: str, failure: ItemError) -> Rows:
    known = failure.evidence if isinstance(failure.evidence, dict) else {}
    known |= {"status": failure.status, "http_status": getattr(failure, "code", None)}
    pieces = [lost_link_rows(item, failure)]
    for page in item.pages():
        name = f"{page.url} ({page.journey}: {page.state})" if page.state else page.url
        failed = failure_row(page.page_id, name, stage, failure, page.viewport)
        pieces.append({PAGES.name: _page_row(page, known)} | failed)
        watches = watch_rows(page, lambda watch: {"status": "page_failed"}, None)
        faults = watch_faults(watches.get(WATCHES.name))
        faults += [fault_row("page_failed", failure.status, failure.status)] * bool(page.baseline)
        pieces.append(watches | cause_rows(faults, known | page.key_columns))
    return merged_rows(pieces)


def _page_row(page: PageItem, columns: dict[str, Any]) -> pl.DataFrame:
    return pl.DataFrame([page.key_columns | {"journey": page.journey} | columns], _PAGE_SCHEMA)


class PageProcessor(Processor[PageItem]):
    def __init__(self, run: Run, settings: PagesSettings, credentials: Credentials) -> None:
        self._store, self._settings, self._files = run.store, settings, ContentFiles(run.store)
        self._run = run
        self._model = load_model(settings.model, run.store.files)
        tabs = get_worker().state.nthreads
        memory_mb = settings.memory_mb or max(DEFAULT_MEMORY_MB, MEMORY_PER_TAB_MB * tabs)
        browser = Browser(settings.browser, settings.sandbox, memory_mb)
        self._visitor = Visitor(credentials, run.store.files, browser)
        self._budget = MemoryBudget(memory_mb, browser)

    def process(self, item: PageItem, timer: StageTimer) -> Rows:
        if item.failure:
            timer.current = item.failure.stage
            raise ItemError(item.failure.status, item.failure.cause)
        if item.kind == "page":
            return merged_rows(self._visit(item, timer))
        with timer.stage("capture"):
            packed = self._read(item, files := CaptureFiles(self._store, item))
        return self._score(item, packed, files, timer)

    def _visit(self, item: PageItem, timer: StageTimer) -> Iterator[Rows]:
        stage, browser = "capture", self._visitor.browser

        def before_submitting() -> None:
            nonlocal stage
            stage = AFTER_SUBMITTING
            self._claim_journey(item)

        try:
            with timer.stage("capture"):
                outcomes = self._visitor.capture(item, before_submitting)
        except ItemError as failure:
            self._keep_evidence(failure)
            raise
        if item.depth_left and isinstance(outcomes[0], Capture):
            yield link_rows(item, outcomes[0], functools.partial(self._visitor.allows, item))
        for page, outcome in zip(item.pages(), outcomes, strict=not item.links_only):
            if isinstance(outcome, ItemError):
                yield failure_rows(page, stage, self._keep_evidence(outcome))
            else:
                files = CaptureFiles(self._store, page)
                packed = from_capture(outcome, browser.version(), files.add)
                yield self._score(page, packed, files, timer)

    def _claim_journey(self, item: PageItem) -> None:
        """A worker that has died, or an earlier attempt at the run, may have taken these steps."""
        journey, token = self._settings.journey_named(item.journey), uuid.uuid4().bytes
        if journey and not journey.repeatable:
            self._store.put_new(name := self._run.input_name(int(item.page_id, 16)), token)
            if self._store.get(name) != token:
                cause = "An earlier try may have submitted something, and it is not `repeatable`."
                raise ItemError("not_repeated", cause)

    def _keep_evidence(self, failure: ItemError) -> ItemError:
        """Store the screenshot, and leave columns of `pages` for `failure_rows`."""
        if isinstance(evidence := failure.evidence, Evidence):
            names = ("final_url", "failed_requests", "script_errors")
            failure.evidence = {name: getattr(evidence, name) for name in names}
            if evidence.png:
                failure.evidence["screenshot_path"] = path = self._files.add(evidence.png, ".png")
                failure.cause += f" Screenshot: {path}"
        return failure

    def _score(
        self, item: PageItem, packed: LazyStimulus, files: CaptureFiles, timer: StageTimer
    ) -> Rows:
        before_mb = item.baseline.size_mb if item.baseline else 0
        size_mb = max(needed_mb(*packed.size), before_mb if self._budget.fits(before_mb) else 0)
        with self._budget.take(size_mb):
            with timer.stage("capture"):
                stimulus = packed.unpack()
                files.write()
            return self._analyse(item, stimulus, files.may_be_known, timer)

    def close(self) -> None:
        self._visitor.browser.close()

    def _read(self, item: PageItem, files: CaptureFiles) -> LazyStimulus:
        if not item.capture_path:
            return self._visitor.read_picture(item, files.add)
        try:
            return from_store(self._files, item.capture_path, item.captured_at)
        except BadFileError as error:
            raise ItemError("bad_input", str(error)) from None

    def _analyse(
        self, item: PageItem, stimulus: Stimulus, may_be_known: bool, timer: StageTimer
    ) -> Rows:
        settings = self._settings
        with timer.stage("saliency"):
            saliency_path, maps = self._saliency(stimulus, may_be_known)
        with timer.stage("score"):
            scored, scanpaths = score_stimulus(
                stimulus, maps, item.boxes, settings.method, settings.fixations
            )
            scores = first_screen_scores(stimulus, maps, self._model)
        with timer.stage("compare"):
            outcome = compare_with_baseline(
                item,
                Scored(stimulus, maps, scored),
                self._earlier(item, stimulus),
                settings,
                self._files,
            )

        def watched(watch: Watch) -> dict[str, Any]:
            row = check_watch(watch, scored, stimulus.selector_matches.get(watch.selector))
            return row | ({"status": "replaced"} if watch.selector in outcome.replaced else {})

        watches = watch_rows(item, watched, stimulus.facts.get("final_url"))
        page = {
            **stimulus.facts,
            **outcome.columns,
            **scores,
            "status": "ok",
            "attention_grid": attention_grid(first_screen(stimulus, maps)[1]),
            "width": stimulus.image.shape[1],
            "height": stimulus.image.shape[0],
            "screens": len(maps),
            "model": self._model.version,
            "method": settings.method,
            "saliency_path": saliency_path,
        }
        if settings.pictures == "all":
            with timer.stage("draw"):
                pictures = Pictures(stimulus, maps, scored, item.url, settings.method)
                page |= pictures.save(self._files, page | item.key_columns)
        page_id = pl.lit(item.page_id).alias("page_id")
        tables = {
            ELEMENTS.name: ELEMENTS.select(scored),
            SCANPATHS.name: scanpaths,
            **outcome.changes,
        }
        rows = {name: own.with_columns(page_id) for name, own in tables.items()}
        causes = [*watch_faults(watches.get(WATCHES.name)), *outcome.causes]
        return (
            rows
            | watches
            | cause_rows(causes, page | item.key_columns)
            | {PAGES.name: _page_row(item, page)}
        )

    def _earlier(self, item: PageItem, stimulus: Stimulus) -> Scored | str | None:
        """The baseline, scored as tonight's is; or why it cannot be had; None if none is needed."""
        if not item.baseline:
            return None
        path, method = item.baseline.capture_path, self._settings.method
        if path == stimulus.facts["capture_path"] and not self._settings.baseline:
            return None
        try:
            packed = from_store(self._files, path)
        except BadFileError as error:
            return str(error)
        if not self._budget.fits(needed_mb(*packed.size)):
            return "It is too large for `memory_mb`."
        earlier = packed.unpack()
        maps = self._saliency(earlier)[1]
        return Scored(earlier, maps, score_stimulus(earlier, maps, item.boxes_before, method)[0])

    def _saliency(self, stimulus: Stimulus, may_be_known: bool = True) -> tuple[str, Map]:
        """The model's map of each screenful. An unchanged screenshot reuses the stored ones."""
        facts = stimulus.facts
        key = digest(facts["screenshot_path"], str(facts["screen_height"]), self._model.version)
        name = content_name(key, ".npy")
        if may_be_known:
            with suppress(BadFileError):  # A damaged one is made again.
                return name, read_maps(self._store, name)
        stored, buffer = predict_maps(self._model, stimulus), io.BytesIO()
        np.save(buffer, stored)
        self._files.put(name, buffer.getvalue())
        return name, stored.astype(np.float32)


def amend(request: Request[PagesSettings]) -> Callable[[Part], Part]:
    name_findings, draw = with_finding_ids(request), with_pictures(request)
    return lambda part: draw(name_findings(part))


NOUNS = "page", "pages"
ROUND = Round(
    NOUNS,
    PageItem,
    plan_pages,
    PageProcessor,
    failure_rows,
    prepare,
    aggregate,
    amend,
    host_of_item,
)
