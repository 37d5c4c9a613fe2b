"""Courses: studies that give feedback, and choose each learner's cases one at a time."""

from django.db import transaction

from referrals.errors import ConflictError
from referrals.models import Case, Membership, Reading, Study
from referrals.services.teaching.syllabus import Syllabus
from referrals.users import User

# A learner's feedback comes from the reference, so a course needs no detector.
PROTOCOL = {"design": Study.Design.UNAIDED, "detector": "", "managers_read": True}


def assign_next_case(member: Membership) -> bool:
    case = Syllabus(member).next_case()
    if case is not None:
        assign(member, case)
    return case is not None


def progress(member: Membership) -> tuple[int, int]:
    """How many cases the learner has, and has read. One that is due again counts as unread."""
    syllabus = Syllabus(member)
    own, total = syllabus.readings, syllabus.cases.count()
    finished = syllabus.cases.filter(pk__in=syllabus.counted.values("case")).count()
    has_more = finished == total and (own.filter(finished_at=None) or syllabus.next_case())
    return total, max(finished - bool(has_more), 0)


def assign(member: Membership, case: int, by_expert: bool = False) -> Reading:
    own = member.study.readings.filter(reader=member.user_id)
    return Reading.objects.create(
        study=member.study,
        case_id=case,
        reader_id=member.user_id,
        position=(own.values_list("position", flat=True).last() or 0) + 1,
        round=max(own.filter(case=case).order_by().values_list("round", flat=True), default=0) + 1,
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
