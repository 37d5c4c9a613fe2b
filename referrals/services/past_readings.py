"""Readings that were made elsewhere: in a public data set, or by a simulated reader."""

from collections.abc import Sequence
from uuid import uuid4

from django.db import transaction
from django.utils import timezone

from corax.errors import InputError
from corax.gaze.recording import Recording, Source
from corax.reports.words import Word
from referrals.models import Case, Membership, Reading, Report
from referrals.queues import Queue
from referrals.services import analysis, gaze, order, reports
from referrals.services.reports import Draft


@transaction.atomic
def add_submitted(
    case: Case,
    member: Membership,
    draft: Draft,
    recording: Recording | None = None,
    words: Sequence[Word] = (),
    reading_ms: float | None = None,
) -> Reading:
    """Store a reading as just submitted, and queue its analysis."""
    if recording and recording.source is Source.SIMULATED and not case.study.simulated:
        raise InputError("simulated gaze belongs only in a study that is marked as simulated")
    now = timezone.now()
    reading = Reading.objects.create(
        study=case.study,
        case=case,
        reader_id=member.user_id,
        position=order.last_position(case.study_id, member.user_id) + 1,
        state=Reading.State.SUBMITTED,
        started_at=now,
        submitted_at=now,
        reading_ms=reading_ms,
    )
    if recording:
        gaze.store(reading, uuid4(), recording)
    report = reports.store(reading, Report.Kind.INITIAL, draft, words)
    # On the bulk queue, so that no reader waits behind an import.
    analysis.request(reading, report, Queue.BULK)
    return reading
