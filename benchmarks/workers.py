"""Two workers against one, on saliency, scoring and drawing, which only need the CPU."""

import argparse
import os
import tempfile
from pathlib import Path

import cv2
import numpy as np

from benchmarks.measure import GAZELINE, SHARED, figure, quietly


def main(count: int) -> None:
    pages = [cv2.imread(str(it)) for it in sorted(SHARED.glob("web_gaze/fiwi/stimuli/*"))]
    os.environ["GAZELINE_TABS"] = "1"  # With more threads, one worker already fills both cores.
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(count):  # Each is shifted, so that none reuses another's map.
            shifted = np.roll(np.asarray(pages[number % len(pages)]), number, axis=1)
            cv2.imwrite(f"{scratch}/{number}.jpg", shifted)
        pictures = list(Path(scratch).iterdir())
        one, two = (
            quietly([*GAZELINE, "pages", *pictures, "--out", f"{scratch}/{n}", "--workers", n])
            for n in ("1", "2")
        )
    ratio = one / two
    value = f"{ratio:.2f}x ({one:.0f} s, {two:.0f} s)"
    figure(f"Two workers against one, {count} screenshots", value, "at least 1.7x", ratio >= 1.7)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", type=int, default=600)
    main(parser.parse_args().pictures)
