"""Join the causes of all pages into findings. Only their hashes are ever held all at once."""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np
import polars as pl
from polars import col

from gazeline.engine.round import Request
from gazeline.pipelines.pages.cause_rows import (
    CAUSE_SCHEMA,
    CAUSES,
    fault_row,
    finding_id,
    watch_faults,
)
from gazeline.pipelines.pages.missing import missing_pages
from gazeline.pipelines.pages.sentences import summary_of
from gazeline.pipelines.pages.settings import PagesSettings
from gazeline.pipelines.pages.tables import ELEMENT_CHANGES, FINDINGS, MISSING_PAGES, WATCHES
from gazeline.pipelines.pages.watching import watches_without_pages
from gazeline.store.parts import Part, Rows
from gazeline.store.publish import staged_rows
from gazeline.store.table import TEXT

FINDINGS_AT_ONCE = 20_000
UNSCORED = ["page_failed", "page_missing", "unchecked"]
"""Kinds of finding whose pages have no capture."""


class Causes:
    def __init__(self, chunks: Iterable[pl.DataFrame] = ()) -> None:
        self._packed: list[bytes] = []
        for chunk in chunks:
            self.add(chunk)

    def add(self, rows: pl.DataFrame) -> None:
        if len(rows):
            rows.write_parquet(packed := io.BytesIO(), statistics=False)
            self._packed.append(packed.getvalue())

    def __bool__(self) -> bool:
        return bool(self._packed)

    def grouped(self) -> pl.DataFrame:
        """For each cause: hashes of its texts, its first `key`, and the key of its `finding`."""
        hashes = (
            pl.when(col(name).is_not_null())
            .then(col(name).hash().cast(pl.UInt32, wrap_numerical=True))
            .alias(name)
            for name in ("kind", "template", "affected")
        )
        columns = [
            *hashes,
            "keys",
            "is_high",
            "weight",
            col("page_id").hash(),
            pl.coalesce("subject", "detail").hash(),
            (col("kind") != "broken_text").alias("may_merge"),
        ]
        causes = pl.concat(chunk.select(columns) for chunk in self._chunks())
        causes = causes.with_columns(
            key=col("keys").list.first(), finding=_linked(causes["keys"])
        ).drop("keys")
        # What happened in one way on just the same pages has one cause, too.
        sets = (
            causes["finding", "kind", "may_merge", "page_id"]
            .unique()
            .group_by("finding", "kind", "may_merge")
            .agg(pages=pl.len(), page_set=col("page_id").bitwise_xor())
        )
        sets = sets.filter("may_merge", col("pages") > 1).select(
            "finding", merged=col("finding").min().over("kind", "page_set")
        )
        causes = causes.join(sets, "finding", "left", maintain_order="left")
        return (
            causes.with_columns(finding=pl.coalesce("merged", "finding"))
            .drop("merged", "kind", "may_merge")
            .with_row_index("row")
        )

    def findings(self) -> Iterator[pl.DataFrame]:
        """Rows of `findings`: high before low, and then by their pages."""
        if not self:
            return
        causes = self.grouped()
        counts = causes.group_by("finding").agg(
            col("is_high").any(),
            col("weight").max(),
            pages=col("page_id").n_unique(),
            subjects=col("subject").n_unique(),
            templates=col("template").drop_nulls().n_unique(),
        )
        effects = _most_usual(causes.drop_nulls("affected"), "affected").rename(
            {"row": "effect_row", "usual": "affected_pages"}
        )
        counts = counts.join(_most_usual(causes, "subject").drop("usual"), "finding").join(
            effects, "finding", "left"
        )
        counts = counts.sort("is_high", "pages", "weight", "finding", descending=True)
        del causes
        for some in counts.iter_slices(10 * FINDINGS_AT_ONCE):
            told = self._rows(
                some["row"], ["kind", "noun", "subject", "detail", "page_id", "url", "picture_path"]
            )
            caused = self._rows(some["effect_row"], ["effect", "affected"]).rename(
                {"row": "effect_row"}
            )
            some = some.join(told, "row", maintain_order="left").join(
                caused, "effect_row", "left", maintain_order="left"
            )
            yield from map(_as_findings, some.iter_slices(FINDINGS_AT_ONCE))

    def first_page_ids(self, most: int) -> list[str]:
        """Of scored pages: each finding's example, the most urgent first, and then the others."""
        examples = next(self.findings(), FINDINGS.empty()).filter(~col("kind").is_in(UNSCORED))
        found = dict.fromkeys(
            examples["page_id"].drop_nulls().unique(maintain_order=True).head(most)
        )
        for is_high in (True, False):
            for chunk in self._chunks():
                if len(found) >= most:
                    break
                own = chunk.filter(~col("kind").is_in(UNSCORED), is_high=is_high)
                found |= dict.fromkeys(
                    own["page_id"].drop_nulls().unique(maintain_order=True).head(most)
                )
        return list(found)[:most]

    def _chunks(self) -> Iterator[pl.DataFrame]:
        return map(pl.read_parquet, self._packed)

    def _rows(self, numbers: pl.Series, columns: list[str]) -> pl.DataFrame:
        wanted, start, found = numbers.drop_nulls().sort(), 0, []
        for chunk in self._chunks():
            own = wanted[wanted.search_sorted(start) : wanted.search_sorted(start + len(chunk))]
            found.append(chunk[own - start, columns].with_columns(row=own))
            start += len(chunk)
        return pl.concat(found)


def _linked(keys: pl.Series) -> pl.Series:
    """For each cause, the least key among all that it is linked to by shared keys."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    flat, lengths = keys.explode(empty_as_null=False), keys.list.len().to_numpy()
    nodes, names = (flat.rank("dense") - 1).cast(pl.Int32).to_numpy(), flat.unique().sort()
    firsts = nodes[lengths.cumsum() - lengths]
    graph = coo_array(
        (np.ones(len(nodes), bool), (firsts.repeat(lengths), nodes)), (len(names),) * 2
    )
    labels = connected_components(graph, directed=False)[1]
    return names.gather(np.unique(labels, return_index=True)[1][labels[firsts]])


def _most_usual(causes: pl.DataFrame, column: str) -> pl.DataFrame:
    """Each finding's best example: an urgent one, whose value is on the most pages."""
    values = causes.group_by("finding", column).agg(usual=col("page_id").n_unique())
    rated = causes["finding", column, "is_high", "weight", "row"].join(values, ["finding", column])
    rated = rated.sort("is_high", "usual", "weight", "row", descending=[True, True, True, False])
    return rated.filter(col("finding").is_first_distinct())["finding", "row", "usual"]


def _as_findings(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.select(
        "kind",
        "templates",
        "page_id",
        "url",
        "picture_path",
        pages=pl.when(col("kind") == "unchecked").then(0).otherwise("pages"),
        finding_id=_ids(rows["finding"]),
        severity=pl.when("is_high").then(pl.lit("high")).otherwise(pl.lit("low")),
        summary=pl.Series(list(map(summary_of, rows.iter_rows(named=True)))),
    )


def _ids(keys: pl.Series) -> pl.Series:
    return pl.Series(keys.name, list(map(finding_id, keys)), pl.String)


def staged_causes(request: Request[PagesSettings]) -> Causes:
    if "causes" not in request.memo:
        waves = request.run.waves()
        request.memo["causes"] = Causes(
            rows for wave in waves for rows in staged_rows(wave, CAUSES)
        )
    causes: Causes = request.memo["causes"]
    return causes


def with_finding_ids(request: Request[PagesSettings]) -> Callable[[Part], Part]:
    """A worker knows a change only by the first key of its cause."""
    if not (causes := staged_causes(request)):
        return lambda part: part
    keys, findings = causes.grouped()["key", "finding"].unique().sort("key")

    def amend(part: Part) -> Part:
        if not (rows := part.tables.get(ELEMENT_CHANGES.name)):
            return part
        own = pl.Series([int(name, 16) for name in rows["finding_id"].to_pylist()], dtype=pl.UInt64)
        ids = _ids(findings.gather(keys.search_sorted(own))).to_arrow().cast(TEXT)
        rows = rows.set_column(rows.schema.get_field_index("finding_id"), "finding_id", ids)
        return replace(part, tables=part.tables | {ELEMENT_CHANGES.name: rows})

    return amend


def aggregate(request: Request[PagesSettings]) -> Iterator[Rows]:
    """The missing pages, the watches that have no page, and all findings."""
    earlier, missing = missing_pages(request.run, request.settings)
    watches, causes = watches_without_pages(request, earlier, missing), staged_causes(request)
    del request.memo["causes"]
    yield {MISSING_PAGES.name: missing, WATCHES.name: watches}
    for some in watches.iter_slices(FINDINGS_AT_ONCE):
        causes.add(pl.DataFrame(watch_faults(some), CAUSE_SCHEMA))
    for some in missing.iter_slices(FINDINGS_AT_ONCE):
        rows = (
            fault_row("page_missing", "", url) | {"page_id": own, "url": url}
            for own, url in some["page_id", "url"].rows()
        )
        causes.add(pl.DataFrame(rows, CAUSE_SCHEMA))
    yield from ({FINDINGS.name: rows} for rows in causes.findings())
