"""The detector of elements against live pages, and the ranking against FiWI's viewers."""

import functools

import cv2
import numpy as np

import gazeline
from benchmarks.measure import best_seconds, figure
from benchmarks.saliency import captured_pages
from gazeline.elements import ranking
from gazeline.elements.detecting import detect_elements
from gazeline.elements.scoring import METHODS, score_elements
from gazeline.pipelines.pages.stimulus import boxes_as_elements
from gazeline.regions.boxes import boxes_of, corners, iou
from gazeline.regions.looks import assign

DISCOUNTS = (0, 0.1, 0.2, 0.35, 0.5, 0.7, 1)


def scored(image, found, method="elements", saliency=None):
    if saliency is None:
        saliency = gazeline.predict_saliency(image, METHODS[method].default_model)
    elements = boxes_as_elements(found, 1, 0, len(image), image.shape[1])
    return score_elements(elements, saliency, method, image)


def against_live_pages(viewport: str) -> None:
    hits, times = [], []
    for image, live in captured_pages(viewport):
        times.append(best_seconds(functools.partial(detect_elements, image), 1))
        ours = scored(image, detect_elements(image)).drop_nulls("rank").sort("rank").head(20)
        theirs = corners(boxes_of(live.head(10), "content_"))
        overlap = iou(theirs[:, None], corners(boxes_of(ours)))
        hits += list(overlap.max(axis=1, initial=0) >= 0.5)
    share, time_ms = np.mean(hits), np.median(times) * 1000
    figure(
        f"{viewport}: a page's top ten in its picture's top twenty",
        f"{share:.1%}",
        "70%",
        share >= 0.7,
    )
    figure("  detecting, on one thread", f"{time_ms:.0f} ms", "under 100 ms", time_ms < 100)


def counts(points, boxes):
    """The fixations on each box. One that lies in several is on the smallest."""
    hits = assign(points["x", "y"].to_numpy(), boxes)
    hits = hits.with_columns(area=boxes[hits["box"], 2:].prod(axis=1)).sort("area")
    return np.bincount(hits.unique("point", keep="first")["box"], minlength=len(boxes))


def against_viewers(stimuli, model="web") -> None:
    """`stimuli` are pairs of a picture and its fixations."""
    rows, shipped = {}, ranking.SIZE_DISCOUNT
    for image, fixations in stimuli:
        found, saliency = detect_elements(image), gazeline.predict_saliency(image, model)
        boxes = boxes_of(found)
        each = np.array([counts(own, boxes) for own in fixations.partition_by("subject")])
        ranks = {"inagaki": scored(image, found, "inagaki")["rank"]}
        for ranking.SIZE_DISCOUNT in DISCOUNTS:
            name = f"size discount {ranking.SIZE_DISCOUNT}" + " (ours)" * (
                shipped == ranking.SIZE_DISCOUNT
            )
            ranks[name] = scored(image, found, saliency=saliency)["rank"]
        ranking.SIZE_DISCOUNT = shipped
        tops = {
            name: [np.flatnonzero(own.fill_null(99) <= 3)] * len(each)
            for name, own in ranks.items()
        }
        tops["the other viewers"] = np.argsort(each - each.sum(axis=0), kind="stable")[:, :3]
        for name, own in tops.items():
            singly = np.mean(
                [viewer.argmax() in top for viewer, top in zip(each, own, strict=True)]
            )
            pooled = np.nan if name == "the other viewers" else each.sum(axis=0).argmax() in own[0]
            rows.setdefault(name, []).append((singly, pooled))
    for name, own in rows.items():
        singly, pooled = np.mean(own, axis=0)
        figure(f"  top three of {name}", f"one viewer's {singly:.0%}, all viewers' {pooled:.0%}")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    for name in ("desktop", "phone"):
        against_live_pages(name)
