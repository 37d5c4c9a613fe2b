"""The end of an import: each row checked against the study, and the sound ones sent on."""

from collections import Counter
from collections.abc import Iterator
from hashlib import sha256
from typing import NamedTuple, TypedDict, cast

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q

from referrals.models import GazeRecording, Import, ManifestRow, Report, Study, WantedFile
from referrals.services.imports import adding, batches
from referrals.services.imports.batches import Fate
from referrals.services.intake import import_steps, past_readings
from referrals.services.reference import references
from referrals.services.setup import studies

CHUNK = 500


class Problem(TypedDict):
    row: int
    cause: str


class Summary(TypedDict):
    """Image files by fate, and the manifest's rows. A row with a problem brings nothing."""

    added: int
    known: int
    held: int
    refused: int
    rows: int
    readings: int
    known_readings: int
    labels: int
    problems: list[Problem]


class Said(NamedTuple):
    """A reading, as far as is needed to tell a repeat from a contradiction."""

    text_hash: bytes
    has_gaze: bool
    place: str = "the study"

    @classmethod
    def of(cls, text: str, has_gaze: bool, place: str = "the study") -> "Said":
        return cls(sha256(" ".join(text.split()).encode()).digest(), has_gaze, place)


class Judge:
    """Knows what the study holds or awaits, and what the rows so far add to it."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.truths = references.truths_of(references.newest(study))
        self.readings = dict(readings_of(study))
        self.new_labels: set[tuple[str, str]] = set()
        self.counts: Counter[str] = Counter()

    def problems(self, row: ManifestRow, has_gaze: bool) -> Iterator[str]:
        yield from row.problems
        for column, search in row.files.items():
            yield from search.get("problems", [f"its {column} file is not among the files"])
        for finding, present, _ in row.labels or ():
            truth = self.truths.get((row.case_id or 0, finding))
            if truth and truth.present != present:
                yield f"the reference says otherwise of {finding}; change it under Reference"
        if row.reader and (refusal := past_readings.why_never(self.study, "gaze" in row.files)):
            yield refusal
        earlier = self.readings.get(key_of(row)) if row.text and row.image else None
        said = Said.of(row.text, has_gaze)
        if earlier and (earlier.text_hash != said.text_hash or has_gaze > earlier.has_gaze):
            yield f"{earlier.place} has another reading of this image by this reader"

    def accept(self, row: ManifestRow, has_gaze: bool) -> bool:
        """Whether the sound row's reading, if it has one, is new."""
        for finding, _, _ in row.labels or ():
            if (row.case_id or 0, finding) not in self.truths:
                self.new_labels.add((row.image["hash"], finding))
        if not row.reader:
            return False
        is_new = key_of(row) not in self.readings
        self.readings.setdefault(key_of(row), Said.of(row.text, has_gaze, f"row {row.number}"))
        self.counts["readings" if is_new else "known_readings"] += 1
        return is_new


def key_of(row: ManifestRow) -> tuple[str, str]:
    return row.image["hash"], adding.reader_key(row.reader)


def readings_of(study: Study) -> Iterator[tuple[tuple[str, str], Said]]:
    names = {member.user_id: name for name, member in adding.stand_ins(study).items()}
    reports = Report.objects.filter(
        reading__study=study, reading__reader__in=names, kind=Report.Kind.INITIAL
    ).annotate(has_gaze=Exists(GazeRecording.objects.filter(reading=OuterRef("reading"))))
    columns = ("reading__case__image__picture_hash", "reading__reader", "text", "has_gaze")
    for image, reader, text, has_gaze in reports.values_list(*columns).iterator(CHUNK):
        yield (image, names[reader]), Said.of(text, has_gaze)
    for row in import_steps.waiting_rows(study).exclude(reader="").defer("gaze").iterator(CHUNK):
        yield key_of(row), Said.of(row.text, bool(row.gaze_description), "an earlier import")


@transaction.atomic
def finish(batch: Import) -> Summary:
    """A dry run is gone afterwards. Finishing another import again gives the same summary."""
    held = Import.objects.filter(pk=batch.pk).select_for_update(no_key=True)
    if earlier := held.values_list("summary", flat=True).first():
        return cast("Summary", earlier)
    batches.lock(batch)
    WantedFile.objects.filter(row__batch=batch).delete()
    # A flagged copy also holds back the plain ones that came before it.
    flagged = batch.images.filter(fate=Fate.HELD).values("content_hash")
    batch.images.filter(content_hash__in=flagged).update(fate=Fate.HELD)
    fates = batch.images.aggregate(
        **{
            fate.value: Count("pk", filter=Q(fate=fate))
            for fate in (Fate.ADDED, Fate.KNOWN, Fate.HELD, Fate.REFUSED)
        }
    )
    summary = cast("Summary", fates | settle_rows(batch))
    if batch.dry_run:
        batch.delete()
        return summary
    batch.images.all().delete()
    ManifestRow.objects.filter(batch__study=batch.study, batch__summary__isnull=False).exclude(
        problems=[]
    ).delete()
    batch.summary = summary
    batch.save(update_fields=["summary"])
    studies.lock(batch.study)
    adding.add_labels(batch.study)
    import_steps.request(batch.study)
    return summary


def settle_rows(batch: Import) -> dict[str, object]:
    """Keep only what is sound and new."""
    rows, problems, faulty, repeats = batch.rows.count(), [], [], []
    if not rows:
        return {"rows": 0, "readings": 0, "known_readings": 0, "labels": 0, "problems": []}
    judge = Judge(batch.study)
    for row in batch.rows.defer("gaze").iterator(CHUNK):
        has_gaze = bool(row.gaze_description)
        if causes := list(judge.problems(row, has_gaze)):
            problems += [Problem(row=row.number, cause=cause) for cause in causes]
            faulty.append(row.pk)
        elif not judge.accept(row, has_gaze):
            repeats.append(row.pk)
    batch.rows.filter(pk__in=repeats).update(reader="", text="", gaze=None)
    batch.rows.filter(Q(pk__in=faulty) | Q(reader="", labels__isnull=True)).only("pk").delete()
    counts = {name: judge.counts[name] for name in ("readings", "known_readings")}
    return {"rows": rows, **counts, "labels": len(judge.new_labels), "problems": problems}
