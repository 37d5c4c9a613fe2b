"""A learner's record and a class's. Grades count only the first attempt at each case."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from corax.evaluation.spreadsheets import Cell
from corax.gaze.coverage import lung_zones
from corax.teaching import record, schedule
from corax.teaching.record import Attempt, Grade, Share, Stretch, Zone
from referrals.models import Membership, Role, Study
from referrals.services import courses, lessons

HARDEST_SHOWN = 10
LATEST_SHOWN = 100


@dataclass(frozen=True)
class PastCase:
    reading: int
    case: str
    right: bool | None


@dataclass(frozen=True)
class Learning:
    grade: Grade
    to_repeat: int
    curve: list[Stretch]
    sensitivity: dict[str, Share]
    zones: dict[str, Zone]
    latest: list[PastCase]


@dataclass(frozen=True)
class Learner:
    member: int
    name: str
    attempts: int
    grade: Grade


@dataclass(frozen=True)
class HardCase:
    case: int
    name: str
    right: Share
    errors: list[str]


@dataclass(frozen=True)
class ClassRecord:
    learners: list[Learner]
    sensitivity: dict[str, Share]
    hardest: list[HardCase]


def of_learner(member: Membership) -> Learning:
    study = member.study
    pairs = lessons.attempts(study, study.readings.filter(reader=member.user_id))[member.user_id]
    attempts, names = [attempt for _, attempt in pairs], case_names(study)
    first = record.first_attempts(attempts)
    practises = study.feedback == Study.Feedback.PRACTICE
    return Learning(
        grade=grade_of(member, first),
        to_repeat=len(schedule.being_relearnt(attempts)) if practises else 0,
        curve=record.stretches(first),
        sensitivity=record.sensitivities(first),
        zones=record.zones(first, lung_zones((1, 1))),
        latest=[
            PastCase(reading, names[attempt.case], attempt.is_right if attempt.is_scored else None)
            for reading, attempt in reversed(pairs[-LATEST_SHOWN:])
        ],
    )


def of_class(study: Study) -> ClassRecord:
    """Of the learners, without the teachers' own practice."""
    by_reader = lessons.attempts(study, study.readings.all())
    learners, first = [], []
    for member in study.memberships.filter(role=Role.READER, erased=False).select_related("user"):
        attempts = [attempt for _, attempt in by_reader[member.user_id]]
        own = record.first_attempts(attempts)
        learners.append(
            Learner(member.pk, member.user.username, len(attempts), grade_of(member, own))
        )
        first += own
    return ClassRecord(learners, record.sensitivities(first), hardest(first, case_names(study)))


def grade_of(member: Membership, first: list[Attempt]) -> Grade:
    """In a closed exam, a case that was never answered is not right, and nothing on it found."""
    grade, study = record.grade(first), member.study
    if study.feedback != Study.Feedback.EXAM or not study.closed_at:
        return grade
    answered = {attempt.case for attempt in first}
    left = [on for case, on in courses.answerable_cases(member).items() if case not in answered]
    return Grade(
        Share(grade.right.count, grade.right.total + len(left)),
        Share(grade.found.count, grade.found.total + sum(map(len, left))),
        grade.overcalls,
    )


def hardest(attempts: list[Attempt], names: dict[int, str]) -> list[HardCase]:
    by_case = defaultdict(list)
    for attempt in attempts:
        by_case[attempt.case].append(attempt)
    cases = [
        HardCase(case, names[case], record.grade(own).right, errors_in(own))
        for case, own in by_case.items()
    ]
    cases.sort(key=lambda case: -schedule.failing(case.right))
    return [case for case in cases if case.errors][:HARDEST_SHOWN]


def errors_in(attempts: list[Attempt]) -> list[str]:
    judged = (each for attempt in attempts for each in attempt.findings)
    return sorted({f"{each.finding} {each.result}" for each in judged if each.result.is_error})


def case_names(study: Study) -> dict[int, str]:
    return {case.pk: case.pseudonym for case in study.cases.only("study", "number")}


def table(study: Study) -> Iterator[list[Cell]]:
    yield ["learner", "cases", "right", "share_right", "findings", "found", "overcalls", "attempts"]
    for learner in of_class(study).learners:
        right, found = learner.grade.right, learner.grade.found
        cases: list[Cell] = [right.total, right.count, right.value]
        yield [
            learner.name,
            *cases,
            found.total,
            found.count,
            learner.grade.overcalls,
            learner.attempts,
        ]
