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
import polars as pl
from PIL import Image

import gazeline
from benchmarks.drives import write_drive
from benchmarks.measure import GAZELINE, SHARED, best_seconds, figure, quietly
from benchmarks.synthetic import SCREEN, synthetic_gaze, write_asc
from benchmarks.terms import load
from gazeline.example import SITE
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
    Image.fromarray(image).save(picture := folder / "page.png")
    yield "score_page, a picture of 1280x900", lambda: gazeline.score_page(picture)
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
    yield "  page_picture", lambda: gazeline.page_picture(store, str(pictures[0]), run_id="a")
    yield "  gazeline.run", lambda: gazeline.run("pages", pictures, out=folder / "api")
    yield "  approve", command("approve", "a", "--out", store)
    variants = [pictures[0], *pictures[: scaled(2, scale)]]
    review = "--out", folder / "compare", "--report", folder / "review.html"
    yield "compare, 2 variants against a first", command("compare", *variants, *review)
    steps = ", ".join(f'{{scroll = 10}}, {{capture = "{n}"}}' for n in range(scaled(3, scale)))
    journey = f'[[journeys]]\nname = "a"\nurl = "{SITE / "shop.html"}"\nsteps = [{steps}]'
    (config := folder / "journey.toml").write_text(journey)
    yield "a journey of 3 captures", command("pages", "--config", config, "--out", store)
    yield "report", command("report", store, "--run-id", "a")
    (folder / "gaze").mkdir()
    for number in range(scaled(20, scale)):
        write_asc(folder / f"gaze/{number}.asc", synthetic_gaze(300, seed=number))
    yield "gaze, 20 such recordings", command("gaze", folder / "gaze", "--out", store)
    regions, people = folder / "regions.csv", folder / "people.csv"
    regions.write_text("name,x,y,width,height\nleft,0,0,960,1080\nright,960,0,960,1080")
    viewers = range(scaled(20, scale) + 3)
    people.write_text("participant,group\n" + "".join(f"{n},{n % 2}\n" for n in viewers))
    looks = [synthetic_gaze(300, seed=n).fixations.with_columns(participant=n) for n in viewers]
    pl.concat(looks).with_columns(stimulus=pl.lit("a")).write_csv(study := folder / "study.csv")
    design = "--regions", regions, "--participants", people, "--by", "group", "--bin", 1000
    yield "gaze, 20 viewers in two groups", command("gaze", study, *design, "--out", store)
    yield "  figures", command("figures", store, "--out", folder / "figures")
    yield "  trial_table", lambda: gazeline.trial_table(store)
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
        figure(name, value, "under 13x for 10x", large < 13 * usual)
