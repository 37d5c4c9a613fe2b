"""Keeping each reading's score against the reference, for the dashboard."""

from collections import defaultdict
from collections.abc import Iterable
from enum import StrEnum

import numpy as np
from django.db import transaction
from django.db.models import Aggregate, BinaryField, Count, Exists, OuterRef, Q, QuerySet

from corax.evaluation.answers import GAZE_SOURCES, Answers
from corax.gaze.recording import Source
from referrals.models import (
    GazeRecording,
    Job,
    Outcome,
    Reading,
    ReferenceFinding,
    Referral,
    Study,
)
from referrals.services import gaze, studies
from referrals.services.scoring import Scorer, Verdict

BATCH_SIZE = 500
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


class Concatenation(Aggregate):
    template = "STRING_AGG(%(expressions)s, '')"
    output_field = BinaryField()


def layout(study: Study) -> np.dtype[np.void]:
    """An outcome's record: the columns of `Answers`, with a place for each finding."""
    places = (len(study.findings),)
    return np.dtype([*OF_READING.items(), *((*column, places) for column in OF_FINDING.items())])


def invalidate(study_id: int, readings: Iterable[int]) -> None:
    """Call it in the transaction that changes them. Scoring in batches costs a tenth as much."""
    store([Outcome(reading_id=pk, study_id=study_id) for pk in readings])


def catch_up_everywhere() -> None:
    for study in Study.objects.filter(pk__in=Outcome.objects.filter(pairs=None).values("study")):
        catch_up(study)


def catch_up(study: Study) -> None:
    """Score what has changed. A worker keeps that little, and whatever reads outcomes ends it."""
    while study.outcomes.filter(pairs=None).exists() and score_batch(study) == BATCH_SIZE:
        pass


@transaction.atomic
def score_batch(study: Study) -> int:
    # No reference is published meanwhile, and a change to a reading waits for its row.
    studies.lock(study)
    stale = study.outcomes.filter(pairs=None).select_for_update()
    batch = list(stale.values_list("pk", flat=True)[:BATCH_SIZE])
    counted = list(
        countable(study.readings.filter(pk__in=batch))
        .select_related("case__image", "run__detection")
        .defer("run__detection__evidence")
        .prefetch_related("reports", "run__referrals__decisions")
    )
    truths, sources = newest_truths(study, counted), gaze_sources(counted)
    scorers = (Scorer(each, truths[each.case_id], sources.get(each.pk)) for each in counted)
    store([Outcome(reading=each.reading, study=study, pairs=packed(each)) for each in scorers])
    study.outcomes.filter(pk__in=batch, pairs=None).delete()
    return len(batch)


def store(rows: list[Outcome]) -> None:
    Outcome.objects.bulk_create(
        rows, BATCH_SIZE, update_conflicts=True, unique_fields=["reading"], update_fields=["pairs"]
    )


def countable(readings: QuerySet[Reading]) -> QuerySet[Reading]:
    """A reader who can still decide must not learn the truth first; an imported one never will."""
    undecided = Referral.objects.filter(run__reading=OuterRef("pk"), decisions=None)
    settled = ANALYSED & (~Exists(undecided) | Q(reader__stand_in=True))
    unaided = Q(arm=Reading.Arm.UNAIDED, state=Reading.State.FINISHED)
    return in_earnest(readings).filter(settled | unaided)


def in_earnest(readings: QuerySet[Reading]) -> QuerySet[Reading]:
    launched = readings.filter(study__launched_at__isnull=False, study__feedback="")
    return launched.filter(case__practice=False).order_by()


def newest_truths(study: Study, readings: list[Reading]) -> dict[int, dict[str, ReferenceFinding]]:
    cases = {reading.case_id for reading in readings}
    truths: dict[int, dict[str, ReferenceFinding]] = defaultdict(dict)
    for truth in ReferenceFinding.objects.filter(case__in=cases, reference=study.references.last()):
        truths[truth.case_id][truth.finding] = truth
    return truths


def gaze_sources(readings: list[Reading]) -> dict[int, Source | None]:
    recorded: dict[int, set[str]] = defaultdict(set)
    chunks = GazeRecording.objects.filter(reading__in=readings)
    for reading, source in chunks.values_list("reading", "source"):
        recorded[reading].add(source)
    return {reading: gaze.telling_source(sources) for reading, sources in recorded.items()}


def packed(scorer: Scorer) -> bytes:
    reading = scorer.reading
    of_reading = (
        reading.case_id,
        reading.reader_id,
        reading.pk,
        reading.arm == Reading.Arm.AIDED,
        GAZE_SOURCES.index(scorer.source),
        (reading.submitted_at or scorer.initial.created_at).timestamp(),
        reading.reading_ms,
        reading.decision_ms,
        reading.idle_ms,
    )
    of_findings = zip(*map(scorer.verdict, reading.study.findings), strict=True)
    return np.array((*of_reading, *of_findings), layout(reading.study)).tobytes()


def load_answers(study: Study) -> Answers:
    """Every finding of every reading that counts, in both arms."""
    catch_up(study)
    data = study.outcomes.aggregate(data=Concatenation("pairs"))["data"]
    records, findings = np.frombuffer(data or b"", layout(study)), len(study.findings)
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
