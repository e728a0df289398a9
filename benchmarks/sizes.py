"""Each function and command on a tiny input, a usual one and ten times that.

`benchmarks.crawl` does the same for capture, and `benchmarks.terms` for a large corpus.
"""

import functools
import json
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np

import gazeline
from benchmarks.drives import write_drive
from benchmarks.measure import GAZELINE, SHARED, best_seconds, figure, quietly
from benchmarks.synthetic import SCREEN, synthetic_gaze, write_asc
from benchmarks.terms import load
from gazeline.inputs.images import given_image

SCALES = (0.01, 1, 10)
Works = Iterator[tuple[str, Callable[[], object]]]


def scaled(usual: int, scale: float) -> int:
    return max(1, round(usual * scale))


def page(scale: float) -> np.ndarray:
    image = given_image(SHARED / "web_gaze/fiwi/stimuli/htc.png")
    return cv2.resize(image, (scaled(1280, scale**0.5), scaled(900, scale**0.5)))


def texts(count: int) -> list[str]:
    return [row["text"] for row in load("keyphrases/inspec")][:count]


def functions(folder: Path, scale: float) -> Works:
    image, gaze = page(scale), synthetic_gaze(scaled(300, scale))
    write_asc(folder / "gaze.asc", gaze)
    for model in ("web", "itti"):
        predict = functools.partial(gazeline.predict_saliency, image, model)
        yield f"predict_saliency, {model}, 1280x900", predict
    yield "detect_billboards, 1280x900", lambda: gazeline.detect_billboards(image)
    saliency = gazeline.predict_saliency(image)
    points = np.random.default_rng(0).random((scaled(200, scale), 2)) * image.shape[1::-1]
    yield "evaluate, 1280x900", lambda: gazeline.evaluate(saliency, points)
    yield "read_gaze, 100,000 samples", lambda: gazeline.read_gaze(folder / "gaze.asc")
    yield "detect_fixations, the same", lambda: gazeline.detect_fixations(gaze.samples, SCREEN)
    yield "key_terms, 200 texts", functools.partial(gazeline.key_terms, texts(scaled(200, scale)))


def commands(folder: Path, scale: float) -> Works:
    def command(*words: object) -> Callable[[], object]:
        return lambda: quietly([*GAZELINE, *words])

    store, image = folder / "store", page(1)
    pictures = [folder / f"{number}.jpg" for number in range(scaled(20, scale))]
    for number, path in enumerate(pictures):
        cv2.imwrite(str(path), np.roll(image, number, axis=1))
    yield "pages, 20 screenshots", command("pages", *pictures, "--out", store, "--run-id", "a")
    yield "  again, by --from-run", command("pages", "--from-run", "a", "--out", store)
    yield "  scan", lambda: gazeline.scan(store, "elements").collect()
    yield "  report", command("report", store, "--run-id", "a")
    (folder / "gaze").mkdir()
    for number in range(scaled(20, scale)):
        write_asc(folder / f"gaze/{number}.asc", synthetic_gaze(300, seed=number))
    yield "gaze, 20 such recordings", command("gaze", folder / "gaze", "--out", store)
    write_drive(folder / "drive.mp4", (1280, 720), 8 * scaled(1, scale), 5)
    yield "drives, 8 s at 5 frames/s", command("drives", folder / "drive.mp4", "--out", store)
    lines = (json.dumps({"text": it}) for it in texts(scaled(200, scale)))
    (folder / "texts.jsonl").write_text("\n".join(lines))
    yield "terms, 200 texts", command("terms", folder / "texts.jsonl", "--out", store)
    yield "prune, all of that", command("prune", store, "--before", "0d", "--yes")


if __name__ == "__main__":
    seconds: dict[str, list[float]] = {}
    for scale in SCALES:
        with tempfile.TemporaryDirectory() as scratch:
            for works, repeats in ((functions, 3), (commands, 1)):
                for name, work in works(Path(scratch), scale):
                    seconds.setdefault(name, []).append(best_seconds(work, repeats))
    for name, (tiny, usual, large) in seconds.items():
        value = f"{tiny:.2g} s, {usual:.2g} s, {large:.2g} s"
        figure(name, value, "under 20x for 10x", large < 20 * usual)
