"""The store's pictures and clips, and its tables as CSV."""

import itertools
import re
from collections.abc import Iterator

import flask
import polars as pl
from polars import col

from gazeline.dashboard.live import live_view
from gazeline.errors import InputError
from gazeline.layout import CONTENT_FILE, REPORTS, RUN_ID
from gazeline.pipelines import PIPELINES
from gazeline.store.exports import as_csv
from gazeline.store.reading import read_chunks
from gazeline.store.records import read_records
from gazeline.store.run_tables import RUNS
from gazeline.store.store import Store

_CLIP = re.compile(rf"{REPORTS}/{RUN_ID}/drive-\d+\.mp4")
_TYPES = {"png": "image/png", "jpg": "image/jpeg"}
PIECE_BYTES, A_YEAR_S = 4 * 2**20, 365 * 86400


def stored_file(store: Store, name: str) -> flask.Response:
    if _CLIP.fullmatch(name):
        return _clip(store, name)
    if not (CONTENT_FILE.fullmatch(name) and (kind := _TYPES.get(name.rpartition(".")[2]))):
        flask.abort(404)
    lasting = {"Cache-Control": f"private, max-age={A_YEAR_S}"}  # It is named by its content.
    return flask.Response(store.get(name), mimetype=kind, headers=lasting)


def _clip(store: Store, name: str) -> flask.Response:
    """A player asks for ranges, and asks again if it gets less than it wanted."""
    size, wanted = store.entry(name).size, flask.request.range
    if span := wanted and wanted.range_for_length(size):
        start, end = span[0], min(span[1], span[0] + PIECE_BYTES)
        about = {"Content-Range": f"bytes {start}-{end - 1}/{size}", "Accept-Ranges": "bytes"}
        return flask.Response(store.get(name, start, end), 206, about, "video/mp4")
    pieces = (store.get(name, at, at + PIECE_BYTES) for at in range(0, size, PIECE_BYTES))
    return flask.Response(pieces, mimetype="video/mp4")


def download(store: Store, table: str) -> flask.Response:
    """A run's table, with the names that its ids stand for. It is never held whole."""
    if table == RUNS.name:
        return as_download(table, iter([pl.DataFrame(read_records(store)[0], RUNS.empty().schema)]))
    view = live_view(store, None)
    pipeline = PIPELINES[view.record["pipeline"]]
    own, page_id = pipeline.tables.get(table), view.state.get("page")
    if own is None:
        raise InputError(f"A {pipeline.name} run has no table {table!r}.")
    columns = own.arrow_schema.names
    keys = [names for names in pipeline.report.names if set(names.key) <= set(columns)]
    lookups = [(names.key, names.rows(view.run)) for names in keys]

    def named(rows: pl.DataFrame) -> pl.DataFrame:
        if page_id and "page_id" in rows:
            rows = rows.filter(page_id=page_id)
        for key, names in lookups:
            new = [name for name in names.columns if name not in rows]
            rows = rows.join(names[[*key, *new]], key, "left", maintain_order="left")
        return rows.select(pl.exclude(columns), col(columns))

    chunks = read_chunks(view.run, own)
    first = next(chunks, own.empty())  # So that a damaged file is an error, and not a short CSV.
    return as_download(table, map(named, itertools.chain([first], chunks)))


def as_download(name: str, chunks: Iterator[pl.DataFrame]) -> flask.Response:
    pieces = (as_csv(rows, with_heading=not at) for at, rows in enumerate(chunks))
    attached = {"Content-Disposition": f"attachment; filename={name}.csv"}
    return flask.Response(pieces, mimetype="text/csv", headers=attached)
