import tempfile
from datetime import UTC, datetime
from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from gazeline.elements.watches import Watch
from gazeline.engine import items
from gazeline.engine.round import in_batches
from gazeline.pipelines.pages.items import Baseline, Failure, PageItem
from gazeline.regions.files import Region
from gazeline.store.run import Manifest, Run
from gazeline.store.store import Store

WATCHES = st.builds(Watch, selector=st.text("#ab", min_size=1), max_rank=st.none() | st.just(3))
PAGES = st.builds(
    PageItem,
    kind=st.just("page"),
    named=st.booleans(),
    hide=st.none() | st.text(),
    regions=st.sampled_from([(), (Region("a", "b", 0, 1.5, 2, 3),)]),
    watches=st.lists(WATCHES, max_size=2).map(tuple),
    captured_at=st.sampled_from([None, datetime(2027, 1, 1, 2, 3, 4, 5, UTC)]),
    failure=st.none() | st.builds(Failure),
    baseline=st.none() | st.builds(Baseline, size_mb=st.just(1.5)),
)


@given(st.lists(PAGES, max_size=7))
def test_items_come_back_from_a_plan_as_they_went_in(pages):
    with tempfile.TemporaryDirectory() as folder, mock.patch.object(items, "ROWS_AT_ONCE", 2):
        run = Run(Store.at(folder), "a")
        plan = in_batches(items.to_frame(PageItem, pages), 3)
        run.freeze(Manifest("pages", [], {}, "", 0, len(pages), 3, False), plan)
        assert [page for _, batch in items.read_batches(PageItem, run) for page in batch] == pages


def test_empty_fields_take_no_memory():
    frame = items.to_frame(PageItem, [PageItem("", "", "", "page")] * 1000)
    assert frame["regions", "watches", "failure", "baseline", "hide"].estimated_size() == 0
