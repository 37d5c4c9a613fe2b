"""Courses: studies that give feedback, and choose each learner's cases one at a time."""

import random

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, QuerySet
from django.utils import timezone

from corax.regions import Box
from corax.teaching import schedule
from corax.teaching.feedback import zone_of
from referrals.errors import ConflictError
from referrals.models import Case, Membership, Reading, ReferenceFinding, Study
from referrals.services import attempts, exposure, references
from referrals.users import User

# A learner's feedback comes from the reference, so a course needs no detector.
PROTOCOL = {"design": Study.Design.UNAIDED, "detector": "", "managers_read": True}
# A new case is drawn from this many, by the weak spots of this many attempts.
CANDIDATES, RECENT_ATTEMPTS = 100, 100


def assign_next_case(member: Membership) -> bool:
    case = next_case(member)
    if case is not None:
        assign(member, case)
    return case is not None


def next_case(member: Membership) -> int | None:
    """An exam gives each case once, in a random order. Practice follows the learner's record."""
    study, own = member.study, readings_of(member)
    seed = f"{study.seed} {member.number} {last_position(own)}"
    # An exam's are judged as it goes too, or its grades would wait for all of them.
    judged, cases = attempts.judged(study, own), answerable(member)
    if study.feedback == Study.Feedback.EXAM:
        left = some_of(cases.exclude(Exists(own.filter(case=OuterRef("pk")))), study, seed)
        return random.Random(seed).choice(left) if left else None
    history = attempts.by_reader(judged)[member.user_id]
    due = first_of(cases, schedule.due_again(history, timezone.now()))
    if due is not None and schedule.may_repeat(history):
        return due
    unmet = cases.exclude(Exists(attempts.counted(own).filter(case=OuterRef("pk"))))
    if not (new := some_of(unmet, study, seed)):
        return due
    latest = judged.filter(round=1).reverse()[:RECENT_ATTEMPTS]
    recent = attempts.by_reader(latest, coverage=True)[member.user_id]
    return schedule.draw(lesions_on(new, study), recent, seed)


def readings_of(member: Membership) -> QuerySet[Reading]:
    return member.study.readings.filter(reader=member.user_id)


def last_position(own: QuerySet[Reading]) -> int:
    return own.values_list("position", flat=True).last() or 0


def answers(study: Study) -> QuerySet[ReferenceFinding]:
    reference = references.newest(study)
    return ReferenceFinding.objects.filter(reference=reference, finding__in=study.findings)


def answerable(member: Membership) -> QuerySet[Case]:
    """The cases that the learner may be given: those of which the reference says anything."""
    has_answer = Exists(answers(member.study).filter(case=OuterRef("pk")))
    return exposure.readable_cases(member).filter(has_answer)


def first_of(cases: QuerySet[Case], ids: list[int]) -> int | None:
    for start in range(0, len(ids), CANDIDATES):
        batch = ids[start : start + CANDIDATES]
        if found := set(cases.filter(pk__in=batch).values_list("pk", flat=True)):
            return min(found, key=batch.index)
    return None


def some_of(cases: QuerySet[Case], study: Study, seed: str) -> list[int]:
    """All of them in a small course. In a large one, those among a random few of its cases."""
    highest = study.cases.values_list("number", flat=True).last() or 0
    numbers = random.Random(seed).sample(range(1, highest + 1), min(highest, CANDIDATES))
    ids = cases.values_list("pk", flat=True)
    return list(ids.filter(number__in=numbers) or ids[:CANDIDATES])


def lesions_on(cases: list[int], study: Study) -> dict[int, schedule.Lesions]:
    present = answers(study).filter(case__in=cases, present=True)
    columns = ("case", "finding", "boxes", "case__image__width", "case__image__height")
    lesions: dict[int, list[tuple[str, str | None]]] = {case: [] for case in cases}
    for case, finding, boxes, width, height in present.values_list(*columns):
        zone = zone_of([Box(*box) for box in boxes], (width, height)) if boxes else None
        lesions[case].append((finding, zone))
    return dict(lesions)


def progress(member: Membership) -> tuple[int, int]:
    """How many cases the learner has, and has read. One that is due again counts as unread."""
    own, cases = readings_of(member), answerable(member)
    total = cases.count()
    finished = cases.filter(pk__in=attempts.counted(own).values("case")).count()
    has_more = finished == total and (own.filter(finished_at=None) or next_case(member))
    return total, max(finished - bool(has_more), 0)


def answerable_cases(member: Membership) -> dict[int, None]:
    return dict.fromkeys(answerable(member).values_list("pk", flat=True))


def assign(member: Membership, case: int, by_expert: bool = False) -> Reading:
    own = readings_of(member)
    return Reading.objects.create(
        study=member.study,
        case_id=case,
        reader_id=member.user_id,
        position=last_position(own) + 1,
        round=own.filter(case=case).aggregate(last=Max("round", default=0))["last"] + 1,
        arm=Reading.Arm.UNAIDED,
        by_expert=by_expert,
    )


@transaction.atomic
def begin_expert_reading(case: Case, teacher: User) -> Reading:
    """Make this case the teacher's next, and its scan path the one that learners compare with."""
    study = case.study
    member = study.memberships.select_for_update(no_key=True).get(user=teacher)
    if not (study.feedback and study.launched_at and study.managers_read):
        raise ConflictError("An expert's reading needs a launched course whose managers may read.")
    unfinished = study.readings.filter(reader=teacher).exclude(state=Reading.State.FINISHED).first()
    if unfinished and not (unfinished.by_expert and unfinished.case_id == case.pk):
        raise ConflictError(f"Finish your reading of {unfinished.case} first.")
    return unfinished or assign(member, case.pk, by_expert=True)


def set_notes(case: Case, notes: str) -> None:
    case.notes = notes
    case.save(update_fields=["notes"])
