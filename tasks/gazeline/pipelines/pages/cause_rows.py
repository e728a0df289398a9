"""Each page stages a row for each of its causes. `findings` joins like ones across pages."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from gazeline.elements.causes import Cause
from gazeline.inputs.locations import is_http
from gazeline.network.urls import origin_of
from gazeline.store.content import digest
from gazeline.store.parts import Rows
from gazeline.terminal import shortened

CAUSES = "_causes"
CAUSE_SCHEMA = pl.Schema(
    dict.fromkeys(("kind", "noun", "subject", "detail", "effect", "affected"), pl.String)
)
CAUSE_SCHEMA.update(dict.fromkeys(("page_id", "url", "template", "picture_path"), pl.String()))
CAUSE_SCHEMA.update(keys=pl.List(pl.UInt64), is_high=pl.Boolean(), weight=pl.Float32())


def key_of(*parts: str) -> int:
    return int(digest(*parts)[:16], 16)


def finding_id(key: int) -> str:
    return f"{key:016x}"


def cause_row(cause: Cause, url: str) -> dict[str, Any]:
    """Words link causes on any site, and a place in a template only on its own."""
    first, site = cause.changes[0], origin_of(url) if is_http(url) else ""
    keys = [
        key_of(cause.kind, site * (likeness[:1] == ("slot",)), *likeness)
        for likeness in cause.likenesses()
    ]
    subject, detail = first.element["text"], None
    if first.change == "text_changed":
        subject, detail = first.before and first.before["text"], subject
    elif first.reason == "broken" and cause.kind == "broken_text":
        subject, detail = None, subject
    elif others := [
        own.element["text"] for own in cause.changes[1:] if cause.kind in ("vanished", "invisible")
    ]:
        detail = others[0]
    effect, affected = cause.effect or (None, None)
    texts = {"subject": subject, "detail": detail, "affected": affected}
    row = {"kind": cause.kind, "noun": cause.noun, "effect": effect, "keys": keys}
    row |= {name: text and shortened(text, 70) for name, text in texts.items()}
    return row | {"is_high": cause.is_high, "weight": cause.weight}


def fault_row(
    kind: str, likeness: str, subject: str | None = None, detail: str | None = None
) -> dict[str, Any]:
    """For what is wrong with a page or a watch, and is no change of an element."""
    return {
        "kind": kind,
        "keys": [key_of(kind, likeness)],
        "subject": subject,
        "detail": detail,
        "is_high": True,
        "weight": 1,
    }


def watch_faults(watches: pl.DataFrame | None) -> list[dict[str, Any]]:
    rows = () if watches is None else watches.filter("broken").to_dicts()
    return [
        fault_row(
            "watch" if row["page_id"] else "unchecked",
            f"{row['name']} {row['status']}",
            row["name"],
            row["reason"],
        )
        | {"page_id": row["page_id"], "url": row["url"]}
        for row in rows
    ]


def cause_rows(rows: Iterable[dict[str, Any]], page: dict[str, Any]) -> Rows:
    """`page` has columns of `pages`."""
    pictures = (
        page.get(name) for name in ("change_map_path", "region_map_path", "screenshot_path")
    )
    about = {name: page.get(name) for name in ("page_id", "url", "template")}
    about["picture_path"] = next(filter(None, pictures), None)
    frame = pl.DataFrame([about | row for row in rows], CAUSE_SCHEMA)
    return {CAUSES: frame} if len(frame) else {}
