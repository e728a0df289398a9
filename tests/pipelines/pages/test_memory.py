"""No page takes a worker past its stated size."""

import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from benchmarks.measure import GAZELINE, watch
from tests.rig.command import statuses, table

GREEDY = {
    "arrays": "for (let n = 0; n < 30; n++) kept.push(new Uint8Array(1e8).fill(1))",
    "canvas": """for (let n = 0; n < 4; n++) {
        const canvas = Object.assign(document.createElement("canvas"), {width: 1e4, height: 1e4});
        document.body.append(canvas); canvas.getContext("2d").fillRect(0, 0, 1e4, 1e4) }""",
}


@pytest.mark.skipif(sys.platform != "linux", reason="It measures as Linux does.")
def test_what_would_outgrow_the_worker_is_too_large_and_its_neighbours_are_not(store):
    for name, script in GREEDY.items():
        Path(f"{name}.html").write_text(f"<h1>Hi</h1><script>kept = []; {script}</script>")
    Path("plain.html").write_text("<h1>Hi</h1>")
    Image.fromarray(np.zeros((9200, 9200), np.uint8)).save("huge.png")
    Image.fromarray(np.zeros((4000, 6000), np.uint8)).save("photo.png")
    expected = dict.fromkeys(["arrays.html", "canvas.html", "huge.png"], "too_large")
    expected |= {"plain.html": "ok", "photo.png": "ok"}
    options = ["--out", str(store), "--workers", "1", "--max-failure-rate", "1"]
    assert max(watch([*GAZELINE, "pages", *expected, *options], 0.1).worker_mb) < 1500
    assert statuses(store) == expected
    assert table(store, "failures")["cause"].str.contains("memory_mb").all()
