"""How far a study has come, and what is stuck."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from referrals.models import Case, Job, ManifestRow, Membership, Reading, Role, Study
from referrals.services.intake import import_steps
from referrals.services.reading import order
from referrals.services.setup import allocation
from referrals.services.teaching import courses

STUCK_AFTER = timedelta(days=1)
MAX_PROBLEMS = 20


@dataclass(frozen=True)
class ReaderProgress:
    member: Membership
    total: int
    finished: int
    washout_end: datetime | None

    @property
    def left(self) -> int:
        return self.total - self.finished

    @property
    def can_go_on(self) -> bool:
        return self.left > 0 and not self.washout_end and not self.member.study.closed_at


@dataclass(frozen=True)
class Intake:
    """What is on its way into a study, and what went wrong, if anything."""

    cases: int
    unscored: int
    importing: bool
    held_images: int
    readings_to_add: int
    readings_waiting: int
    problems: list[str]
    error: str

    @property
    def busy(self) -> bool:
        return self.importing or (self.unscored + self.readings_to_add > 0 and not self.error)


def of_reader(member: Membership) -> ReaderProgress:
    study = member.study
    if study.feedback:
        return ReaderProgress(member, *courses.progress(member), None)
    counts = study.readings.filter(reader=member.user_id).aggregate(
        given=Count("pk"),
        finished=Count("pk", filter=Q(state=Reading.State.FINISHED)),
        imported=Count("pk", filter=Q(imported=True)),
    )
    if counts["imported"]:
        return ReaderProgress(member, counts["given"], counts["finished"], None)
    new = order.unassigned(member).values_list("slot", "practice")
    to_give = sum(len(allocation.turns(study, member.slot or 0, *case)) for case in new)
    upcoming = order.unfinished(study.pk, member.user_id).first()
    washout_end = order.washout_end(upcoming, study) if upcoming else None
    return ReaderProgress(member, counts["given"] + to_give, counts["finished"], washout_end)


def readers(study: Study) -> list[ReaderProgress]:
    """Everyone who is there to read, or who has."""
    has_read = Exists(study.readings.filter(reader=OuterRef("user")))
    members = study.memberships.filter(Q(role=Role.READER, active=True) | has_read)
    return [of_reader(member) for member in members.select_related("user")]


def grid(
    cases: Sequence[Case], members: Iterable[Membership]
) -> list[tuple[Case, list[list[Reading]]]]:
    """For each case and member, their readings of it."""
    cells = defaultdict(list)
    for reading in Reading.objects.filter(case__in=cases).defer("draft"):
        cells[reading.case_id, reading.reader_id].append(reading)
    users = [member.user_id for member in members]
    return [(case, [cells[case.pk, user] for user in users]) for case in cases]


def stuck(study: Study) -> QuerySet[Reading]:
    """Unfinished or imported readings whose analysis failed, or that were opened long ago."""
    unfinished = Q(state__in=[Reading.State.OPEN, Reading.State.SUBMITTED])
    begun = study.readings.filter(unfinished | Q(imported=True))
    stale = Q(started_at__lt=timezone.now() - STUCK_AFTER, reader__is_active=True)
    return begun.filter(stale | Q(run__state=Job.State.FAILED)).order_by("started_at")


def intake(study: Study) -> Intake:
    counts = study.cases.aggregate(
        cases=Count("pk"), unscored=Count("pk", filter=Q(detection=None))
    )
    errors = [job.error for job in failed_intake_jobs(study)]
    due = import_steps.due_rows(study).exclude(reader="").count()
    late = ManifestRow.objects.filter(batch__study=study, batch__summary__isnull=False)
    problems = late.exclude(problems=[]).values_list("number", "problems")[:MAX_PROBLEMS]
    return Intake(
        cases=counts["cases"],
        unscored=counts["unscored"] if study.detector else 0,
        importing=awaits_samples(study),
        held_images=study.held_images.count(),
        readings_to_add=due,
        readings_waiting=import_steps.waiting_rows(study).exclude(reader="").count() - due,
        problems=[f"Row {number}: {causes[0]}" for number, causes in problems],
        error=" ".join(errors),
    )


def awaits_samples(study: Study) -> bool:
    return study.sample_imports.filter(state__in=Job.UNFINISHED).exists()


def failed_intake_jobs(study: Study) -> list[Job]:
    kinds = (study.sample_imports, study.scorings, study.import_steps)
    latest = [jobs.order_by("pk").last() for jobs in kinds]
    return [job for job in latest if job and job.state == Job.State.FAILED]
