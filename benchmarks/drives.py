"""`gazeline drives` on 1080p video: frames a second against a plain loop, and memory over time."""

import argparse
import itertools
import os
import subprocess
import tempfile
from pathlib import Path

import av
import cv2
import numpy as np

import gazeline
from benchmarks.measure import GAZELINE, SHARED, figure, quietly, watch
from gazeline.inputs.images import given_image
from gazeline.road.video import Clip

FPS = 25


def write_drive(path: Path, size: tuple[int, int], seconds: int, fps: int = FPS) -> None:
    """The highway clip with an advert in every frame, so that no frame can skip its map."""
    advert = given_image(min(SHARED.glob("road/hoardings/images/val/*")))
    x, y, width, height = map(int, gazeline.detect_billboards(advert).row(0)[:4])
    board = cv2.resize(
        advert[y : y + height, x : x + width], (170, 90), interpolation=cv2.INTER_AREA
    )
    once = path.with_suffix(".once")
    with av.open(str(SHARED / "road/dashcam/highway.mp4")) as source, once.open("wb") as file:
        clip = Clip(file, size)
        frames = itertools.islice(source.decode(video=0), 0, 8 * FPS, FPS // fps)
        for number, frame in enumerate(frames):
            image, left = frame.to_ndarray(format="rgb24"), 560 + number * FPS // fps
            image[150:240, left : left + 170] = board
            clip.add(np.asarray(cv2.resize(image, size), np.uint8), number / fps)
        clip.close()
    with av.open(str(path), "w") as target:
        for start_s in range(0, seconds, 8):
            with av.open(str(once)) as source:
                own = source.streams.video[0]
                stream = (
                    target.streams.video[0] if start_s else target.add_stream_from_template(own)
                )
                for packet in (it for it in source.demux(own) if it.size):
                    shift = round(start_s / own.time_base)
                    packet.pts, packet.dts, packet.stream = (
                        packet.pts + shift,
                        packet.dts + shift,
                        stream,
                    )
                    target.mux(packet)


def speed(folder: Path, python: Path, unisal: Path) -> None:
    write_drive(video := folder / "1080p.mp4", (1920, 1080), 48)
    ours = 48 * FPS / quietly([*GAZELINE, "drives", video, "--out", folder / "store"])
    quiet = {"YOLO_OFFLINE": "true", "YOLO_CONFIG_DIR": str(folder)}
    command = [python, "-W", "ignore", Path(__file__).with_name("drives_peer.py"), video, unisal]
    peer = subprocess.run(command, env=os.environ | quiet, stdout=subprocess.PIPE, check=True)
    theirs = float(peer.stdout.split()[-1])
    value = f"{ours / theirs:.1f}x ({ours:.1f}, {theirs:.1f} frames/s)"
    figure("Drives against YOLOv5s and UNISAL in PyTorch", value, "at least 3x", ours >= 3 * theirs)


def memory(folder: Path, fps: int) -> None:
    for minutes in (6, 60):
        write_drive(video := folder / f"{minutes}.mp4", (1920, 1080), 60 * minutes, fps)
        run = watch([*GAZELINE, "drives", str(video), "--out", str(folder / f"store-{minutes}")])
        value = f"{max(run.worker_mb):.0f} MB, driver {run.driver_mb:.0f} MB"
        figure(f"A worker's peak on {minutes} minutes at {fps} frames/s", value)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--speed",
        nargs=2,
        type=Path,
        metavar=("PYTHON", "UNISAL"),
        help="Ultralytics' Python, and a copy of UNISAL",
    )
    parser.add_argument("--memory", type=int, choices=(1, 5, 25), metavar="FPS")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.speed:
            speed(Path(scratch), *arguments.speed)
        if arguments.memory:
            memory(Path(scratch), arguments.memory)
