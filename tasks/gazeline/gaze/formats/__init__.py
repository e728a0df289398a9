"""Every format that Gazeline reads, each recognised by its content."""

from collections.abc import Iterator

import polars as pl

from gazeline.gaze.checks import Counts, check_export
from gazeline.gaze.export import CORNER, SAMPLE, Export, with_pupil
from gazeline.gaze.formats import (
    bids,
    dataviewer,
    eyelink_asc,
    eyelink_edf,
    gazepoint,
    jspsych,
    neon,
    pupil,
    pygaze,
    smi,
    tobii,
    tobii_glasses,
    tobii_sdk,
)
from gazeline.gaze.formats.plain import PLAIN, ROLES
from gazeline.gaze.formats.sheet import Sheet, headers
from gazeline.gaze.participants import name_participant

WITHOUT_HEADER = {
    "pupil_neon": (neon.is_recording, neon.read_recording),
    "pupil_core_recording": (pupil.is_core_recording, pupil.read_core_recording),
    "eyelink_edf": (eyelink_edf.is_edf, eyelink_edf.read_edf),
    "eyelink_asc": (eyelink_asc.is_asc, eyelink_asc.read_asc),
    "tobii_glasses3": (tobii_glasses.is_gazedata, tobii_glasses.read_gazedata),
    "tobii_glasses2": (tobii_glasses.is_livedata, tobii_glasses.read_livedata),
    "jspsych": (jspsych.is_webgazer, jspsych.read_webgazer),
    "smi_events": (smi.is_event_file, smi.read_events),
    "bids": (bids.is_physio, bids.read_physio),
    "bids_events": (bids.is_physioevents, bids.read_physioevents),
}
LAYOUTS = (
    tobii.DATA_EXPORT,
    tobii.FIXATION_LIST,
    tobii_sdk.PRO_SDK,
    tobii_sdk.ANALYTICS_SDK,
    tobii_sdk.EPRIME,
    tobii_sdk.IMOTIONS,
    pygaze.EYETRIBE,
    dataviewer.FIXATION_REPORT,
    dataviewer.SAMPLE_REPORT,
    gazepoint.GAZEPOINT,
    gazepoint.FEW_COLUMNS,
    pupil.CORE_GAZE,
    pupil.CORE_FIXATIONS,
    pupil.CLOUD_GAZE,
    pupil.CLOUD_FIXATIONS,
    smi.SAMPLES,
    PLAIN,
)


def read_export(export: Export) -> Iterator[pl.DataFrame]:
    """Yield the file's samples, a block at a time, and fill in the export."""
    counts = Counts()
    for rows in _reader(export):
        timed = rows.filter(pl.col("time_ms").is_finite())
        counts.add(export, timed, len(rows))
        if len(timed):
            corner = (name for name in CORNER if name in rows)
            yield with_pupil(timed).select("viewing", *SAMPLE, *corner)
    check_export(export, counts)
    name_participant(export)


def _reader(export: Export) -> Iterator[pl.DataFrame]:
    source, mapping = export.source, export.options.columns
    if unknown := set(mapping) - set(ROLES):
        raise export.error(
            f"`columns` has no role {unknown.pop()!r}. Choose from {', '.join(ROLES)}."
        )
    for export.format, (recognises, read) in WITHOUT_HEADER.items():
        if recognises(source):
            return read(export)
    # With a mapping of its gaze or times, even a vendor's export is read as a plain table.
    labels_only = set(mapping) <= {"recording", "participant", "trial", "stimulus"}
    for header in headers(source):
        for layout in LAYOUTS if labels_only else (PLAIN,):
            if places := layout.place(header, mapping):
                export.format = layout.name
                return layout.read(export, Sheet(source, layout, header, places).with_variables())
    raise export.error(_why_unknown(source.head, list(mapping.values())))


def _why_unknown(head: bytes, mapped: list[str]) -> str:
    if b"\0" in head:
        return "it is not text, xlsx or Parquet. If it is text, save it as UTF-8."
    if not head.strip():
        return "it is empty."
    if mapped:
        return f"no line has gaze and all the columns {', '.join(mapped)}."
    return (
        "it is no tracker's export that Gazeline knows, and no line names the columns x and y. "
        "Name them with --column x=NAME --column y=NAME."
    )
