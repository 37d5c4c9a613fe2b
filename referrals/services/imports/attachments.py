"""The report and gaze files that a manifest names, each into the rows that wait for it."""

from collections.abc import Callable
from functools import cache
from hashlib import sha256

from django.db import transaction

from corax.errors import InputError
from corax.gaze.files import GazeFile, PlacementUnknownError, parse_gaze
from corax.gaze.formats.containers import MAX_BYTES
from corax.gaze.screen import Screen
from corax.importing.manifest import checked_report, noting
from corax.importing.paths import Keys
from corax.text import decode
from referrals.models import Import, ManifestRow, WantedFile
from referrals.services.imports import batches
from referrals.services.imports.batches import Fate, Receipt
from referrals.services.imports.sources import Source
from referrals.services.reading import tracking

MAX_REPORT_FILE_BYTES = 1_000_000
AMBIGUOUS = "several files have this name; give its folder too"
ADVICE = {
    tracking.TrialUnknownError: "give its number in a column named trial",
    PlacementUnknownError: "give it in a column named placement",
}


def receive_attachment(batch: Import, source: Source) -> Receipt | None:
    """None if no row names the file, which is then not even read."""
    keys = batches.keys_of(batch)
    # The keys are this import's own, so they find no other's rows.
    wanted = WantedFile.objects.filter(key__in=keys.offered(source.path)).order_by("-rank")
    ranks = {
        (row, column): rank for row, column, rank in wanted.values_list("row", "column", "rank")
    }
    if not ranks:
        return None
    data = source.read(MAX_BYTES)
    digest, causes = sha256(data).hexdigest(), []
    parsed = cache(lambda screen: parse_gaze(data, screen=screen))
    for (pk, column), rank in sorted(ranks.items()):
        with transaction.atomic():
            batches.lock(batch)
            for row in ManifestRow.objects.filter(pk=pk):
                if is_best(row.files[column], column, rank, digest):
                    with noting(row.files[column]["problems"], f"its {column} file: "):
                        attach(row, column, data, parsed, keys)
                causes += row.files[column]["problems"]
                row.save()
    if causes:
        return Receipt(source.path, Fate.REFUSED, f"not used: {causes[0].partition(': ')[2]}")
    return Receipt(source.path, Fate.ATTACHED, "is a report or gaze file of the manifest")


def is_best(search: dict[str, object], column: str, rank: int, digest: str) -> bool:
    """Whether this file fits the row's path better than any before it."""
    best = search.get("rank")
    if not isinstance(best, int) or rank < best:
        search.update(rank=rank, digest=digest, problems=[])
        return True
    if rank == best and digest != search["digest"]:
        search["problems"] = [f"its {column} file: {AMBIGUOUS}"]
    return False


def attach(
    row: ManifestRow, column: str, data: bytes, parsed: Callable[[Screen], GazeFile], keys: Keys
) -> None:
    if column == "report":
        if len(data) > MAX_REPORT_FILE_BYTES:
            raise InputError(f"it is over the limit of {MAX_REPORT_FILE_BYTES / 1e6:g} MB")
        row.text = checked_report(decode(data).removeprefix("\ufeff"))
    elif row.image:
        px, mm = (tuple(row.layout.get(name, ())) or None for name in ("screen", "screen mm"))
        upload = laid_out(row, parsed(Screen(px, mm, row.layout.get("distance mm"))), keys)
        try:
            row.gaze, row.gaze_description = upload.recording().to_bytes(), upload.description()
        except (tracking.TrialUnknownError, PlacementUnknownError) as error:
            raise InputError(f"{str(error).partition(';')[0]}; {ADVICE[type(error)]}") from error


def laid_out(row: ManifestRow, file: GazeFile, keys: Keys) -> tracking.Upload:
    """Unless the row gives a trial, it is the one that showed the row's image."""
    shown = [
        number
        for number, trial in enumerate(file.trials, start=1)
        if trial.media and keys.of_name(trial.media) == row.image["name"]
    ]
    trial = int(row.layout.get("trial", shown[0] if len(shown) == 1 else 0)) or None
    placement, fitted = row.layout.get("placement", ()), "fitted" in row.layout
    return tracking.Upload(file, tuple(row.image["size"]), trial, placement, fitted)
