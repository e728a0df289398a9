"""The `pages` pipeline: catalogue, capture, saliency, score, draw."""

from gazeline.pipelines.pages.plan import plan_pages
from gazeline.pipelines.pages.process import failure_rows, prepare
from gazeline.pipelines.pages.report import render_report
from gazeline.pipelines.pages.settings import PagesSettings
from gazeline.pipelines.pipeline import Pipeline, Round
from gazeline.store.tables.pages import ELEMENTS, PAGES, SCANPATHS

PIPELINE = Pipeline(
    name="pages",
    settings=PagesSettings,
    tables=(PAGES, ELEMENTS, SCANPATHS),
    rounds=(Round(("page", "pages"), plan_pages, prepare, failure_rows),),
    report=render_report,
)
