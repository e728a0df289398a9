"""A drive as the later rounds need it: its frames' times and its gaze, read once and staged."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gazeline.errors import InputError
from gazeline.inputs.files import Files
from gazeline.inputs.images import Rgb, decode_image
from gazeline.regions.files import stimulus_key
from gazeline.road.camera import Camera
from gazeline.road.video import Timeline, read_frames
from gazeline.store.parts import Part
from gazeline.store.run import Run

WORKING_WIDTH_PX = 1000  # The networks need no more, and colour conversion is not free.


@dataclass(frozen=True)
class Frame:
    number: int
    image: Rgb
    size: tuple[int, int]
    """The frame's own. `image` may be smaller."""


@dataclass(frozen=True)
class Drive:
    name: str
    location: str
    camera: Camera
    frames: pl.DataFrame
    """Those to process: `frame`, `time_s`, `lasts_s`, and for pictures `file` and `path`."""
    timeline: Timeline | None
    gaze: pl.DataFrame
    """`viewer`, `frame`, `time_s`, `x`, `y`, `fixating`, and the frame's `width` and `height`.

    On stills, a row is a fixation.
    """
    notes: list[str]

    @property
    def is_timed(self) -> bool:
        return not self.frames["time_s"].has_nulls()

    def label_key(self, frame: int) -> str:
        """Ultralytics names a video's labels after the video and the frame, from 1."""
        if self.timeline is None:
            return stimulus_key(self.frames["file"][int(self.frames["frame"].search_sorted(frame))])
        return f"{stimulus_key(self.location).rpartition('.')[0]}_{frame + 1}"

    def read(
        self, files: Files, numbers: NDArray[np.int64], problems: list[str], small: bool = True
    ) -> Iterator[Frame]:
        """The frames that can be read. `problems` is told of each picture that cannot."""
        if timeline := self.timeline:
            size, shrink = timeline.size, -(-max(timeline.size) // WORKING_WIDTH_PX) if small else 1
            shrink -= shrink > 1 and max(size) / shrink < 0.85 * WORKING_WIDTH_PX
            working = size[0] // shrink, size[1] // shrink
            for number, image in read_frames(files, self.location, timeline, numbers, working):
                yield Frame(number, image, size)
            return
        for number, name, path in self.frames["frame", "file", "path"][
            self.frames["frame"].search_sorted(numbers)
        ].rows():
            try:
                image = decode_image(files.read(path), name)
            except InputError as error:
                problems.append(str(error))
            else:
                yield Frame(number, image, (image.shape[1], image.shape[0]))

    def stage(self, run: Run, number: int) -> None:
        facts = {"name": self.name, "location": self.location, "notes": self.notes}
        frames = {"_frames": self.frames, "_gaze": self.gaze}
        line = None
        if timeline := self.timeline:
            frames |= {
                f"_{key}": pl.DataFrame({key: getattr(timeline, key)}) for key in ("stamps", "keys")
            }
            line = str(timeline.tick_s), timeline.size, timeline.damage
        frames["_facts"] = pl.DataFrame({"json": [json.dumps([facts, vars(self.camera), line])]})
        run.store.put(run.in_round(0).input_name(number), Part.of(run.id, {}, frames).to_bytes())

    @classmethod
    def staged(cls, run: Run, number: int) -> Drive:
        tables = Part.from_bytes(run.store.get(run.in_round(0).input_name(number))).tables
        rows = {name: pl.DataFrame(own) for name, own in tables.items()}
        facts, lens, line = json.loads(rows["_facts"].item())
        camera, frames, gaze = Camera(**lens), rows["_frames"], rows["_gaze"]
        drive = cls(**facts, camera=camera, frames=frames, timeline=None, gaze=gaze)
        if line is None:
            return drive
        stamps, keys = (rows[f"_{key}"][key].to_numpy() for key in ("stamps", "keys"))
        return replace(
            drive, timeline=Timeline(stamps, keys, Fraction(line[0]), tuple(line[1]), line[2])
        )
