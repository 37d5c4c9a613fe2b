"""Each reader's stored, seeded order of cases."""

import random
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import Max, Q, QuerySet
from django.utils import timezone

from referrals.errors import ConflictError
from referrals.models import Case, Membership, Reading, Study
from referrals.services import bulk
from referrals.services.records import audit
from referrals.services.setup import allocation, exposure, studies
from referrals.services.teaching import courses

FINISHED = Q(state=Reading.State.FINISHED)


class Planned(NamedTuple):
    counts: bool
    round: int
    case: int
    arm: str


@transaction.atomic
def open_next(member: Membership) -> Reading | None:
    """The reading that the reader left unfinished, or else their next. None when all are read."""
    study = member.study
    if not study.launched_at:
        # A launch must not overlook a preview that is just being opened.
        studies.lock(study)
    if study.closed_at and study.feedback == Study.Feedback.EXAM:
        raise ConflictError("The exam is closed.")
    if study.consent and not member.consented_at:
        raise ConflictError("Agree to the study's consent text first.")
    take_slot(member)
    # One reader's requests take turns, and do not hold up anyone else's.
    turn = Membership.objects.select_for_update(no_key=True)
    member.refresh_from_db(fields=["slot", "active"], from_queryset=turn)
    if not member.active:
        raise ConflictError("You no longer have access to this study.")
    if reading := next_readable(member):
        if reading.state == Reading.State.WAITING:
            start(reading, study)
        audit.viewed(member.user_id, reading.case, "reading", reading=reading.pk)
    return reading


def next_readable(member: Membership) -> Reading | None:
    left = member.study.readings.filter(~FINISHED, reader=member.user_id)
    left = left.select_related("case__image")
    assign = courses.assign_next_case if member.study.feedback else assign_new_cases
    while reading := left.first() or (left.first() if assign(member) else None):
        is_new = reading.state == Reading.State.WAITING and not reading.by_expert
        if not (is_new and exposure.is_withheld(reading.case, member)):
            break
        # Its answer has been taught since it was assigned.
        reading.delete()
    return reading


def start(reading: Reading, study: Study) -> None:
    if study.closed_at:
        raise ConflictError("The study is closed.")
    if until := washout_end(reading, study):
        raise ConflictError(f"Your washout lasts until {until:%d %B %Y, %H:%M} UTC.")
    reading.state, reading.started_at = Reading.State.OPEN, timezone.now()
    reading.save(update_fields=["state", "started_at"])


def washout_end(reading: Reading, study: Study) -> datetime | None:
    """When a second-round reading may begin, if that is still to come."""
    if reading.round == 1 or study.feedback or not study.launched_at:
        return None
    earlier = study.readings.filter(reader=reading.reader_id, position__lt=reading.position)
    last: datetime | None = earlier.filter(round=1).aggregate(last=Max("finished_at"))["last"]
    end = last and last + timedelta(days=study.washout_days)
    return end if end and end > timezone.now() else None


def image_is_due(reading: Reading) -> bool:
    """A reader gets one image ahead, so that it is ready, and cannot browse what is to come."""
    if reading.state != Reading.State.WAITING:
        return True
    waiting = unfinished(reading.study_id, reading.reader_id).filter(state=Reading.State.WAITING)
    return waiting.first() == reading and not washout_end(reading, reading.study)


def following(reading: Reading) -> int | None:
    """The next reading of this round, whose image the browser can fetch ahead."""
    later = unfinished(reading.study_id, reading.reader_id).filter(position__gt=reading.position)
    pk, its_round = later.values_list("pk", "round").first() or (None, None)
    return pk if its_round == reading.round else None


def last_position(study_id: int, reader_id: int) -> int:
    readings = Reading.objects.filter(study=study_id, reader=reader_id)
    return readings.values_list("position", flat=True).last() or 0


def unfinished(study_id: int, reader_id: int) -> QuerySet[Reading]:
    return Reading.objects.filter(~FINISHED, study=study_id, reader=reader_id)


def assign_new_cases(member: Membership) -> bool:
    """Shuffle the cases that the reader has not been given yet onto the end of their order."""
    study, last = member.study, last_position(member.study_id, member.user_id)
    planned = [
        Planned(not practice, turn.round, case, turn.arm.value)
        for case, slot, practice in unassigned(member).values_list("pk", "slot", "practice")
        for turn in allocation.turns(study, member.slot or 0, slot, practice)
    ]
    random.Random(f"{study.seed} {member.number} {last}").shuffle(planned)
    planned.sort(key=lambda each: (each.counts, each.round))
    bulk.insert(
        Reading(study=study, reader_id=member.user_id),
        case=[each.case for each in planned],
        round=[each.round for each in planned],
        arm=[each.arm for each in planned],
        position=range(last + 1, last + 1 + len(planned)),
    )
    return bool(planned)


def unassigned(member: Membership) -> QuerySet[Case]:
    return exposure.readable_cases(member).exclude(readings__reader=member.user_id)


def take_slot(member: Membership) -> None:
    """Call it before locking the member: managers lock the study first, and then its members."""
    study = member.study
    if member.slot is None and study.launched_at and not study.feedback:
        studies.lock(study)
        taken = study.memberships.exclude(slot=None).count()
        study.memberships.filter(pk=member.pk, slot=None).update(slot=taken)
