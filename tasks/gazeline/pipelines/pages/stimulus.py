"""A captured page or a picture, ready to be scored, and its form in the store."""

import gzip
import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

import cv2
import numpy as np
import polars as pl

from gazeline.browser.scrubbing import scrubbed_elements
from gazeline.browser.viewports import Viewport, parse_viewport
from gazeline.browser.visit import ELEMENT_SCHEMA, Capture, SelectorMatches
from gazeline.drawing.marks import encode_png, encode_small_jpeg
from gazeline.elements.visibility import MEASURED, with_visibility
from gazeline.inputs.images import Rgb, image_size
from gazeline.inputs.screens import is_for_phone
from gazeline.redaction import Redactor
from gazeline.regions.boxes import BOX
from gazeline.store.content import ContentFiles

CAPTURE_VERSION = 2
"""Version 1 had no mouse, left some consent banners in, and recorded less of each element."""
_TOLD = ["final_url", "http_status", "title", "language", "text", "cookie_banner", "notes"]
_TOLD += ["failed_requests", "script_errors", "template", "is_lively", "pinned"]

LIGHT_BYTES, WORTHWHILE = 100_000, 0.75
"""A screenful stays PNG if it is so light, or if JPEG would keep over this share of its size."""
_STORED_SCHEMA = dict(ELEMENT_SCHEMA) | MEASURED

Save = Callable[[bytes, str], str]
"""Keeps a file with this content and ending, and returns its name."""


@dataclass(frozen=True)
class Stimulus:
    image: Rgb
    facts: dict[str, Any]
    """Columns of `pages`."""
    elements: pl.DataFrame | None
    """None for a picture without boxes."""
    selector_matches: dict[str, SelectorMatches]
    unseen: dict[str, str] = field(default_factory=dict)
    version: int = CAPTURE_VERSION

    def screens(self) -> list[tuple[int, int, int]]:
        """For each screenful: where its window starts, where its new rows start, and its end.

        The last window reaches back into the screenful before, as the browser's does.
        """
        height, step = self.image.shape[0], self.facts["screen_height"]
        return [
            (min(top, height - step), top, min(top + step, height))
            for top in range(0, height, step)
        ]


@dataclass(frozen=True)
class LazyStimulus:
    """A stimulus whose pixels take no room yet."""

    size: tuple[int, int, int]
    """Its width, its height and that of a screenful."""
    unpack: Callable[[], Stimulus]


def from_capture(capture: Capture, browser: str, save: Save) -> LazyStimulus:
    width, step = image_size(capture.screens[0].png, "The screenshot")
    height = sum(step - screen.repeated_px for screen in capture.screens)

    def unpack() -> Stimulus:
        png = capture.screens[0].png
        if len(capture.screens) == 1:
            image = decode_screenshot(png)
        else:
            image, top = np.empty((height, width, 3), np.uint8), 0
            for screen in capture.screens:
                rows = decode_screenshot(screen.png)[screen.repeated_px :]
                image[top : top + len(rows)] = rows
                top += len(rows)
            png = encode_png(image)
        facts = {name: getattr(capture, name) for name in _TOLD}
        facts |= {"browser": browser, "screen_height": step}
        stimulus = Stimulus(
            image, facts, capture.elements, capture.selector_matches, capture.unseen
        )
        stimulus, data, ending = _compact(stimulus, png)
        paths = {
            "screenshot_path": save(data, ending),
            "html_path": save(_zipped(capture.html), ".html.gz"),
        }
        return _stored(replace(stimulus, facts=facts | paths), save)

    return LazyStimulus((width, height, step), unpack)


def _compact(stimulus: Stimulus, png: bytes) -> tuple[Stimulus, bytes, str]:
    """A heavy screenshot becomes JPEG, once its elements' contrast has been measured.

    It is then scored as it is stored, so that scoring it again gives the same.
    """
    screens, image, elements = stimulus.screens(), stimulus.image, stimulus.elements
    assert elements is not None
    if len(png) <= LIGHT_BYTES * len(screens):
        return stimulus, png, ".png"
    if len(jpeg := encode_small_jpeg(image)) > WORTHWHILE * len(png):
        return stimulus, png, ".png"
    measured = pl.concat(
        with_visibility(shifted(elements.filter(screen=number), -top), image[top:bottom]).select(
            measured_contrast="contrast", measured_faint="is_faint"
        )
        for number, (top, _, bottom) in enumerate(screens, 1)
    )
    return (
        replace(stimulus, image=decode_screenshot(jpeg), elements=elements.hstack(measured)),
        jpeg,
        ".jpg",
    )


def shifted(elements: pl.DataFrame, down_px: int) -> pl.DataFrame:
    return elements.with_columns(pl.col("y", "content_y") + down_px) if down_px else elements


def from_picture(
    size: tuple[int, int], decode: Callable[[], Rgb], screen: Viewport | None, save: Save
) -> LazyStimulus:
    """With a `screen`, a tall picture is cut into screenfuls of its shape, or else a phone's."""
    width, height = size
    if screen and screen.width_px > screen.height_px and is_for_phone(width, height):
        screen = parse_viewport("phone")
    step = max(200, round(width * screen.height_px / screen.width_px)) if screen else height

    def unpack() -> Stimulus:
        image = decode()
        # Encoding it anew leaves the file's metadata behind, and its pixels as they were scored.
        facts = {
            "screen_height": min(step, len(image)),
            "screenshot_path": save(encode_png(image), ".png"),
        }
        return _stored(Stimulus(image, facts, None, {}), save)

    return LazyStimulus((width, height, min(step, height)), unpack)


def from_store(
    files: ContentFiles, capture_path: str, captured_at: datetime | None = None
) -> LazyStimulus:
    """Raises `BadFileError` if one of the capture's files is missing or damaged."""
    record = json.loads(gzip.decompress(files.read(capture_path)))
    # An earlier release knew fewer kinds of secret, and its captures must not hand them on.
    redactor, facts, elements = Redactor(), record["facts"], record["elements"]
    facts |= {key: redactor(facts[key]) for key in ("final_url", "title", "text") if key in facts}
    if elements is not None:
        facts["notes"] = list(map(redactor, facts["notes"]))
        elements = scrubbed_elements(
            _as_elements(pl.DataFrame(elements, {name: _STORED_SCHEMA[name] for name in elements})),
            redactor,
        )
    facts |= {"capture_path": capture_path, "captured_at": captured_at}
    data = files.read(facts["screenshot_path"])
    return LazyStimulus(
        (*image_size(data, facts["screenshot_path"]), facts["screen_height"]),
        lambda: Stimulus(
            decode_screenshot(data),
            facts,
            elements,
            record["sightings"],
            record.get("unseen", {}),
            record.get("version", 1),
        ),
    )


def decode_screenshot(data: bytes) -> Rgb:
    """One of our own needs none of the care, and half the memory, that a user's picture does."""
    return np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB), np.uint8)


def boxes_as_elements(
    boxes: pl.DataFrame, screen: int, top: int, bottom: int, width: int
) -> pl.DataFrame:
    """Rows for boxes that have a `name` and a `tag`, as they lie on one screenful.

    Those with a `role` were detected. Their words are unknown, and so is whether those are large.
    """
    if "role" in boxes:
        least_contrast = pl.when(pl.col("role").is_in(["heading", "text", "button"])).then(3)
        boxes = boxes.with_columns(text=pl.lit(""), least_contrast=least_contrast)
    else:
        boxes = boxes.with_columns(text="name", role=pl.lit("region"), least_contrast=None)
    x, y = pl.col("x"), pl.col("y")
    left, upper = x.clip(0, width), y.clip(top, bottom)
    rows = boxes.select(
        *(pl.col(name).cast(pl.Float64) for name in BOX),
        *("tag", "text", "role", "least_contrast"),
        screen=screen,
        selector="name",
        condition=pl.lit(""),
        content_x=left,
        content_y=upper,
        content_width=(x + pl.col("width")).clip(0, width) - left,
        content_height=(y + pl.col("height")).clip(top, bottom) - upper,
        has_id_or_class=True,
        inline=False,
        start=pl.int_range(pl.len()),
        end=pl.int_range(pl.len()) + 1,
    )
    return _as_elements(rows)


def _as_elements(rows: pl.DataFrame) -> pl.DataFrame:
    """Columns that the rows lack are null."""
    rows = rows.with_columns(
        pl.lit(None).alias(name) for name in ELEMENT_SCHEMA if name not in rows
    )
    return rows.select(
        pl.col(name).cast(kind) for name, kind in _STORED_SCHEMA.items() if name in rows
    )


def _stored(stimulus: Stimulus, save: Save) -> Stimulus:
    record = {
        "facts": stimulus.facts,
        "elements": None
        if stimulus.elements is None
        else stimulus.elements.to_dict(as_series=False),
        "sightings": stimulus.selector_matches,
        "unseen": stimulus.unseen,
        "version": stimulus.version,
    }
    stored = {
        "capture_path": save(_zipped(json.dumps(record)), ".json.gz"),
        "captured_at": datetime.now(UTC),
    }
    return replace(stimulus, facts=stimulus.facts | stored)


def _zipped(text: str) -> bytes:
    return gzip.compress(text.encode(), compresslevel=2, mtime=0)
