"""Keeping each reading's score against the reference, for the dashboard."""

from collections.abc import Iterable, Mapping
from enum import StrEnum

import numpy as np
import psycopg
from django.db import connection, transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from numpy.typing import NDArray

from corax.evaluation.answers import GAZE_SOURCES, Answers
from referrals.models import Job, Outcome, Reading, Referral, Study
from referrals.services.evaluation.scoring import Batch, Scorer, Verdict
from referrals.services.setup import studies

BATCH_SIZE = 500
BRIEF_BATCHES = 10
OF_READING = {
    "case": "<i8",
    "reader": "<i8",
    "reading": "<i8",
    "aided": "?",
    "gaze": "i1",
    "submitted_at": "<f8",
    "reading_ms": "<f4",
    "decision_ms": "<f4",
    "idle_ms": "<f4",
}
OF_FINDING = dict(
    zip(Verdict._fields, ["i1", "?", "?", "i1", "?", "i1", "?", "<f8", "<f8", "<f4"], strict=True)
)
# A run that failed, or held its image back, has neither referred nor deferred.
ANALYSED = Q(run__state=Job.State.DONE, run__not_analysed="")
LOAD = "SELECT string_agg(pairs, '') FROM referrals_outcome WHERE study_id = %s"
STORE = """
    INSERT INTO referrals_outcome (study_id, reading_id, pairs)
    SELECT %s, * FROM unnest(%s::bigint[], %s::bytea[])
    ON CONFLICT (reading_id) DO UPDATE SET pairs = excluded.pairs
"""


class Gap(StrEnum):
    """Why a submitted reading of the aided arm does not count."""

    UNDECIDED = "awaiting_decision"
    RUNNING = "running"
    FAILED = "failed"
    HELD_BACK = "held_back"


GAPS = {
    Gap.UNDECIDED: ANALYSED,
    Gap.RUNNING: Q(run__state__in=Job.UNFINISHED),
    Gap.FAILED: Q(run__state=Job.State.FAILED),
    Gap.HELD_BACK: Q(run__not_analysed__gt=""),
}


def layout(study: Study) -> np.dtype[np.void]:
    """An outcome's record: the columns of `Answers`, with a place for each finding.

    For the statistics, it ends with whether the reading was made and finished here, and with the
    ratings of its two reports. A change needs a migration that sets every `pairs` to null.
    """
    places = (len(study.findings),)
    of_findings = [(*column, places) for column in OF_FINDING.items()]
    for_statistics = [("finished_here", "?"), ("ratings", "<f4", (2, *places))]
    return np.dtype([*OF_READING.items(), *of_findings, *for_statistics])


def invalidate(study_id: int, readings: Iterable[int]) -> None:
    """Call it in the transaction that changes them. Scoring in batches costs a tenth as much."""
    store(study_id, dict.fromkeys(readings))


def catch_up_everywhere() -> None:
    for study in Study.objects.filter(pk__in=Outcome.objects.filter(pairs=None).values("study")):
        catch_up(study)


def catch_up(study: Study) -> None:
    """Score what has changed. A worker keeps that little, and whatever reads outcomes ends it."""
    while score_stale(study) >= BATCH_SIZE:
        pass


def catch_up_briefly(study: Study) -> int:
    """Score for a second or two at most. How many readings are left then."""
    most = BRIEF_BATCHES * BATCH_SIZE
    return study.outcomes.filter(pairs=None).count() if score_stale(study, most) == most else 0


def score_stale(study: Study, most: int | None = None) -> int:
    """Case by case, since readings of one case share most of the work. How many there were."""
    stale = study.outcomes.filter(pairs=None).order_by("reading__case_id")
    readings = list(stale.values_list("pk", flat=True)[:most])
    for start in range(0, len(readings), BATCH_SIZE):
        score_batch(study, readings[start : start + BATCH_SIZE])
    return len(readings)


@transaction.atomic
def score_batch(study: Study, readings: list[int]) -> None:
    # No reference is published meanwhile, and a change to a reading waits for its row.
    studies.lock(study)
    held = Outcome.objects.filter(pk__in=readings).select_for_update().values_list("pk", "pairs")
    if stale := {reading for reading, pairs in held if pairs is None}:
        batch = Batch(study, countable(Reading.objects.filter(pk__in=stale)))
        records = np.array([record(scorer) for scorer in batch], layout(study))
        scored = {int(each["reading"]): each.tobytes() for each in records}
        store(study.pk, scored)
        Outcome.objects.filter(pk__in=stale - scored.keys()).delete()


def store(study_id: int, pairs: Mapping[int, bytes | None]) -> None:
    with connection.cursor() as cursor:
        cursor.execute(STORE, [study_id, list(pairs), list(pairs.values())])


def countable(readings: QuerySet[Reading]) -> QuerySet[Reading]:
    """A reader who can still decide must not learn the truth first; an imported one never will."""
    undecided = Referral.objects.filter(run__reading=OuterRef("pk"), decisions=None)
    settled = ANALYSED & (~Exists(undecided) | Q(reader__stand_in=True))
    unaided = Q(arm=Reading.Arm.UNAIDED, state=Reading.State.FINISHED)
    return in_earnest(readings).filter(settled | unaided)


def in_earnest(readings: QuerySet[Reading]) -> QuerySet[Reading]:
    launched = readings.filter(study__launched_at__isnull=False, study__feedback="")
    return launched.filter(case__practice=False).order_by()


def record(scorer: Scorer) -> tuple[object, ...]:
    """In the order of `layout`."""
    row, findings = scorer.row, scorer.batch.study.findings
    return (
        *(row.case, row.reader, row.pk, scorer.aided, GAZE_SOURCES.index(scorer.source)),
        *(row.at.timestamp(), row.reading_ms, row.decision_ms, row.idle_ms),
        *zip(*map(scorer.verdict, findings), strict=True),
        row.state == Reading.State.FINISHED and not row.imported,
        [[each.ratings.get(name) for name in findings] for each in (scorer.initial, scorer.final)],
    )


def load_records(study: Study) -> NDArray[np.void]:
    catch_up(study)
    # Django's own cursors would bring the bytes as hexadecimal text.
    with connection.wrap_database_errors, psycopg.Cursor(connection.connection) as cursor:
        [(data,)] = cursor.execute(LOAD, [study.pk], binary=True)
    return np.frombuffer(data or b"", layout(study))


def load_answers(study: Study) -> Answers:
    """Every finding of every reading that counts, in both arms."""
    records, findings = load_records(study), len(study.findings)
    return Answers(
        findings=tuple(study.findings),
        finding=np.tile(np.arange(findings), len(records)),
        **{name: records[name].repeat(findings) for name in OF_READING},
        **{name: records[name].ravel() for name in OF_FINDING},
    )


def left_out(study: Study, gap: Gap) -> QuerySet[Reading]:
    return unscored(study).filter(GAPS[gap])


def uncounted(study: Study) -> dict[str, int]:
    counts = {gap.name.lower(): Count("pk", filter=why) for gap, why in GAPS.items()}
    return unscored(study).aggregate(**counts)


def unscored(study: Study) -> QuerySet[Reading]:
    catch_up(study)
    return in_earnest(study.readings.filter(outcome=None))
