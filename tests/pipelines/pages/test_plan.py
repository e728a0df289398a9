from collections import Counter

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from gazeline.engine.round import batch_size
from gazeline.pipelines.pages.plan import FEWEST_BATCHES, _batched


@given(st.lists(st.integers(1, 40), min_size=1, max_size=30))
def test_a_host_is_spread_over_as_few_batches_as_can_hold_it(counts):
    ids = [(str(host), f"{host}/{n}") for host, count in enumerate(counts) for n in range(count)]
    planned = _batched(pl.DataFrame(ids + ids[:3], ["host", "page_id"], orient="row"))
    size, batches = batch_size(len(ids), FEWEST_BATCHES), planned["batch"].to_list()
    assert sorted(planned["page_id"]) == sorted(page for _, page in ids)
    assert batches == sorted(batches)
    assert set(batches) == set(range(batches[-1] + 1))
    assert max(Counter(batches).values()) <= size
    turns = {(page.split("/")[0], batch) for page, batch in planned.rows()}
    assert len(turns) == sum(-(-count // size) for count in counts)
