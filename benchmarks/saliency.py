"""The shipped saliency models: CPU time against UNISAL's, and steadiness on real pages."""

import functools
import sys

import cv2
import numpy as np

import gazeline
from benchmarks.measure import SHARED, best_seconds, figure
from benchmarks.serving import serving
from gazeline.regions.boxes import boxes_of, pixel_corners, score_boxes

SIZES = {"web": (1280, 900), "road": (1920, 1080)}
MOVES_PX = ((0, 1), (0, 3), (0, 5), (0, 8), (2, 0), (8, 0), (-4, -4), (5, 6))
TOP = 10


def speed(model: str) -> None:
    width, height = SIZES[model]
    image = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    calls = [functools.partial(gazeline.predict_saliency, image, it) for it in (model, "unisal")]
    ours, unisal = np.min([[best_seconds(call, 5) for call in calls] for _ in range(10)], axis=0)
    value = f"{ours / unisal:.2f} ({ours * 1000:.1f} ms, {unisal * 1000:.1f} ms)"
    figure(f"{model} against UNISAL, time at {width}x{height}", value, "at most 1", ours <= unisal)


def captured_pages(viewport="desktop"):
    """Each screenshot with its ranked elements. No model has learnt from these pages."""
    with serving(SHARED / "pages") as origin:
        for path in (SHARED / "pages" / "pages.txt").read_text().split():
            page = gazeline.score_page(f"{origin}/{path}", viewport=viewport, offline=True)
            ranked = page.elements.drop_nulls("rank").sort("rank")
            yield np.asarray(page.picture("screenshot")), ranked


def shares(image, boxes, model):
    return score_boxes(gazeline.predict_saliency(image, model), boxes).total


def steadiness(pages, model: str) -> None:
    changes = []
    for image, ranked in pages:
        boxes = boxes_of(ranked.head(TOP))
        before = shares(image, boxes, model)
        for x, y in MOVES_PX:
            move = np.array([[1.0, 0, x], [0, 1, y]])
            moved = cv2.warpAffine(image, move, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
            changes += list(abs(shares(moved, boxes + np.array([x, y, 0, 0]), model) / before - 1))
    most = np.quantile(changes, 0.9)
    figure(
        "A move of up to 8 px changes 9 in 10 shares by", f"{most:.1%}", "at most 8%", most <= 0.08
    )


def fading(pages, model: str) -> None:
    """Each page's best button, faded into the ground around it."""
    kept = {opacity: [] for opacity in (0.5, 0.2, 0.05, 0)}
    for image, ranked in pages:
        box = boxes_of(ranked.filter(role="button").head(1))
        for left, top, right, bottom in pixel_corners(
            box + np.array([-2, -2, 4, 4]), *image.shape[1::-1]
        ):
            button = image[top:bottom, left:right]
            ground = np.median(np.vstack([button[0], button[-1]]), axis=0)
            for opacity, own in kept.items():
                faded = image.copy()
                faded[top:bottom, left:right] = ground + (button - ground) * opacity + 0.5
                own += list(shares(faded, box, model) / shares(image, box, model))
    for opacity, own in kept.items():
        figure(
            f"A button at {opacity:.0%} opacity keeps (median of {len(own)})",
            f"{np.median(own):.0%}",
        )


if __name__ == "__main__":
    cv2.setNumThreads(1)
    for name in SIZES:
        speed(name)
    captured = list(captured_pages())
    for name in sys.argv[1:] or ["web"]:
        steadiness(captured, name)
        fading(captured, name)
