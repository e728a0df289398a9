from concurrent.futures import ThreadPoolExecutor

import pytest

from gazeline.errors import InputError
from gazeline.store.run import Run
from gazeline.store.store import Store


@pytest.fixture(params=["store", "bucket"])
def either(request):
    return Store.at(request.getfixturevalue(request.param))


def test_of_many_writers_one_wins_whole(either):
    either.put_new("first", b"early")
    either.put_new("first", b"late")
    assert either.get("first") == b"early"
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: either.put_new("raced", bytes([n]) * 99_999), range(8)))
    assert len(set(either.get("raced"))) == 1


def test_half_a_file_never_shows(either):
    with pytest.raises(KeyboardInterrupt), either.create("pages/a.parquet") as file:
        file.write(b"half")
        file.flush()
        assert either.entries("pages") == {}
        raise KeyboardInterrupt
    assert either.entries("pages") == {}


@pytest.mark.parametrize("run_id", ["../away", "a/b", "", ".hidden", "a" * 201])
def test_a_run_id_cannot_leave_its_folder(store, run_id):
    with pytest.raises(InputError, match="is not a run id"):
        Run(Store.at(store), run_id)


def test_a_newer_format_is_refused(store):
    Store.at(store).put("_staging/a/manifest.json", b'{"format_version": 99}')
    with pytest.raises(InputError, match=r"store format 99.*Upgrade Gazeline"):
        Run(Store.at(store), "a").manifest()


def test_a_conflict_between_conditional_writes_is_tried_again(s3, bucket):
    conflicts = [("409 Conflict", b"<Error><Code>ConditionalRequestConflict</Code></Error>")] * 2
    s3.intercept = lambda request: "HTTP_IF_NONE_MATCH" in request and conflicts and conflicts.pop()
    Store.at(bucket).put_new("a", b"data")
    assert (Store.at(bucket).get("a"), conflicts) == (b"data", [])
