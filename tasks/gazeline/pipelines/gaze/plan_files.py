"""The first round's items: the exports."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from gazeline.engine.items import to_frame
from gazeline.engine.round import Plan, Request, in_batches
from gazeline.errors import InputError
from gazeline.gaze.formats.bids import is_other_physio
from gazeline.gaze.participants import folders_as_participants
from gazeline.gaze.source import Source
from gazeline.inputs.files import Files
from gazeline.inputs.images import IMAGE_SUFFIXES
from gazeline.inputs.locations import absolute
from gazeline.pipelines.gaze.areas import study_regions
from gazeline.pipelines.gaze.catalogue import Catalogue
from gazeline.pipelines.gaze.conditions import read_participants
from gazeline.pipelines.gaze.items import FileItem
from gazeline.pipelines.gaze.settings import GazeSettings
from gazeline.saliency.models import check_model
from gazeline.store.content import digest

MAP_SUFFIXES = (*IMAGE_SUFFIXES, ".npy")
_EXPORT = re.compile(
    r"(\.(asc|csv|tsv|txt|xlsx?|parquet|edf|gazedata)|/[^./]+"
    r"|/livedata\.json|/gaze ps1\.raw)(\.gz)?$",
    re.IGNORECASE,
)
_NOT_GAZE = re.compile(
    r"/(readme|license|changes|events|blinks|saccades|world_timestamps|imu|imudata|eventdata|"
    r"pupil_positions|3d_eye_states|export_info|annotations|sections|labels|template|participants|"
    r"md5sums|surface_positions|enrichment_info|aoi_fixations|aoi_metrics|"
    r"sub-[^/]*_(events|channels|scans|sessions|beh|electrodes))(\.\w+)?(\.gz)?$",
    re.IGNORECASE,
)
# A file that adds nothing beside another. Both would count each fixation twice.
_COVERED_BY = (
    (r"/fixations\.csv$", "/gaze.csv"),
    (r"/fixations\.csv$", "/gaze_positions.csv"),
    (r"_fixations\.csv$", "_all_gaze.csv"),
    (r"_physioevents\.tsv$", "_physio.tsv"),
    (r"-eye2_physio(events)?\.tsv$", "-eye1_physio.tsv"),
    (r"-right_physio(events)?\.tsv$", "-left_physio.tsv"),
    (r"\.edf$", ".asc"),
    (r"\.txt$", ".gazedata"),  # E-Prime's log
)


def plan_files(request: Request[GazeSettings]) -> Plan:
    settings, store = request.settings, request.run.store
    if not (request.sources or settings.marks):
        raise InputError("Name the exports to read, or a folder of them.")
    # A wrong option should be named now, and not after all the exports have been read.
    Catalogue.of_stimuli(store, settings)
    for model in settings.models:
        check_model(model, store.files)
    for folder in settings.maps:
        Catalogue.of_folder(store.files, folder, MAP_SUFFIXES)
    if settings.participants:
        read_participants(Source(store.files, settings.participants))
    if settings.regions:
        study_regions(store.files, settings.regions)
    found = exports_in(
        store.files, request.sources, (settings.regions, settings.marks, settings.participants)
    )
    folders = folders_as_participants(list(found))
    items = [
        FileItem(digest(location)[:16], given, location, participant=folders.get(location))
        for location, given in found.items()
    ]
    if settings.marks:
        items.append(FileItem("marks", posixpath.basename(settings.marks), settings.marks, True))
    return Plan(in_batches(to_frame(FileItem, items)), reads_run=settings.pages_run)


def exports_in(
    files: Files, sources: Sequence[str], others: Sequence[str | None]
) -> dict[str, str]:
    """By its location, how the user would call each export that adds something."""
    found = dict(_files(files, sources, others))
    names = {location.removesuffix(".gz") for location in found}
    return {own: found[own] for own in found if not _is_covered(own.removesuffix(".gz"), names)}


def _files(
    files: Files, sources: Sequence[str], others: Sequence[str | None]
) -> Iterator[tuple[str, str]]:
    for given in sources:
        location = absolute(given)
        if not files.is_folder(location):
            yield location, given
            continue
        inside = [
            path
            for path in files.below(location)
            if _EXPORT.search(path)
            and not _NOT_GAZE.search(path)
            and path not in others
            and not _is_other_physio(files, path)
        ]
        if not inside:
            raise InputError(f"The folder {given} holds no exports.")
        yield from ((path, given.rstrip("/") + path.removeprefix(location)) for path in inside)


def _is_other_physio(files: Files, path: str) -> bool:
    """A damaged sidecar is for the file's own failure to name."""
    with suppress(InputError):
        samples = Source(files, path.replace("_physioevents.", "_physio."))
        return samples.stem.endswith("_physio") and is_other_physio(samples)
    return False


def _is_covered(name: str, names: set[str]) -> bool:
    twins = (re.sub(pattern, ending, name) for pattern, ending in _COVERED_BY)
    return any(twin != name and twin in names for twin in twins)
