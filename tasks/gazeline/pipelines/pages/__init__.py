"""The `pages` pipeline: catalogue, capture, saliency, score, compare, draw."""

from gazeline.pipelines.pages.plan import plan_pages
from gazeline.pipelines.pages.process import failure_rows, prepare
from gazeline.pipelines.pages.report import render_report
from gazeline.pipelines.pages.settings import PagesSettings
from gazeline.pipelines.pages.watching import check_watches, unused_watches
from gazeline.pipelines.pipeline import Pipeline, Round

PIPELINE = Pipeline(
    name="pages",
    settings=PagesSettings,
    rounds=(Round(("page", "pages"), plan_pages, prepare, failure_rows),),
    report=render_report,
    conclude=unused_watches,
    check=check_watches,
)
