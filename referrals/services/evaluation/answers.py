"""What readers answered before and after referrals, in a fixed number of queries."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Exists, OuterRef, QuerySet

from corax.evaluation.mrmc.answers import Answers, Column, Truth, Truths
from corax.evaluation.spreadsheets import batches
from corax.regions import Box
from referrals.models import (
    AnalysisRun,
    Reading,
    ReferenceFinding,
    ReferenceStandard,
    Referral,
    Report,
    Study,
)
from referrals.services.evaluation import outcomes
from referrals.services.evaluation.scoring import with_reports

# Each design's modality without referrals, and then the one with them.
MODALITIES = {
    Study.Design.SEQUENTIAL: ("before", "after"),
    Study.Design.CROSSOVER: ("unaided", "aided"),
    Study.Design.UNAIDED: ("unaided",),
}
# In a study that is reported by marks, the rating of a finding that has none: below every mark.
UNMARKED = -1


class Given(NamedTuple):
    """What one report says of the study's findings. `reported` is None if it does not count."""

    reported: set[str] | None
    ratings: Mapping[str, float]
    marks: list[dict[str, Any]]


class Record(NamedTuple):
    """A submitted reading, under pseudonyms. `after` is None until it is finished."""

    reader: str
    case: str
    round: int
    arm: str
    practice: bool
    before: Given
    after: Given | None


@dataclass(frozen=True)
class Names:
    """A study's pseudonyms, by the id of the user and of the case."""

    readers: dict[int, str]
    cases: dict[int, str]


def names(study: Study) -> Names:
    return Names(
        {member.user_id: member.pseudonym for member in study.memberships.all()},
        {case.pk: case.pseudonym for case in study.cases.only("number", "study")},
    )


def real_readings(study: Study) -> QuerySet[Reading]:
    """A draft's readings are previews."""
    return study.readings.all() if study.launched_at else study.readings.none()


def referred_runs(study: Study) -> QuerySet[AnalysisRun]:
    referrals = Referral.objects.filter(run=OuterRef("pk"))
    return AnalysisRun.objects.filter(Exists(referrals), reading__in=real_readings(study))


def truths(reference: ReferenceStandard | None, known: Names) -> dict[str, Truths]:
    by_case: dict[str, dict[str, Truth]] = defaultdict(dict)
    rows = ReferenceFinding.objects.filter(reference=reference)
    columns = ("case", "finding", "present", "boxes")
    for case, finding, present, boxes in rows.values_list(*columns).iterator():
        by_case[known.cases[case]][finding] = Truth(present, [Box(*box) for box in boxes])
    return dict(by_case)


def compared(study: Study, known: Names) -> Answers:
    """The reports that the design compares. A failed run is no aid, and has no outcome."""
    records = outcomes.load_records(study)
    records = records[records["finished_here"]]
    if study.design == Study.Design.SEQUENTIAL:
        records = records[records["aided"]].repeat(2)
        modality = is_final = np.arange(len(records)) % 2
    else:
        modality, is_final = records["aided"].astype(np.intp), np.ones(len(records), np.intp)
    ratings, marks = records["ratings"][np.arange(len(records)), is_final], []
    if study.report_style == Study.ReportStyle.MARKS:
        marks = marks_of(study, zip(records["reading"].tolist(), is_final.tolist(), strict=True))
        ratings = np.array([list(highest(own, study).values()) for own in marks])
    return Answers(
        findings=study.findings,
        reader=Column.of(records["reader"], known.readers),
        modality=Column.of(modality, dict(enumerate(MODALITIES[Study.Design(study.design)]))),
        case=Column.of(records["case"], known.cases),
        reported=np.where(is_final[:, None], records["final"] == 1, records["reported"]),
        ratings=ratings,
        marks=marks,
    )


def marks_of(study: Study, reports: Iterable[tuple[int, int]]) -> list[list[dict[str, Any]]]:
    """Each report is given by its reading, and whether it is the final one."""
    marked = Report.objects.filter(reading__study=study).exclude(marks=[]).order_by()
    rows = marked.values_list("reading", "kind", "marks")
    stored = {(reading, int(kind == Report.Kind.FINAL)): marks for reading, kind, marks in rows}
    return [stored.get(report, []) for report in reports]


def load(study: Study, readings: QuerySet[Reading], known: Names) -> Iterator[Record]:
    """Those of the readings that are submitted, a batch in memory at a time."""
    outcomes.catch_up(study)
    columns = (
        *("reader", "case", "round", "arm", "case__practice"),
        *("initial__ratings", "initial__marks", "final__ratings", "final__marks"),
    )
    submitted = with_reports(readings.exclude(submitted_at=None)).order_by("reader", "position")
    by_marks = study.report_style == Study.ReportStyle.MARKS

    def given(reported: set[str] | None, ratings: dict[str, float], marks: list[Any]) -> Given:
        return Given(reported, highest(marks, study) if by_marks else ratings, marks)

    for batch in batches(submitted.values_list("outcome__pairs", *columns).iterator()):
        reported = reported_in(study, [row[0] for row in batch if row[0]])
        for packed, reader, case, turn, arm, practice, *reports in batch:
            before, after = next(reported) if packed else (None, None)
            yield Record(
                known.readers[reader],
                known.cases[case],
                turn,
                arm,
                practice,
                given(before, *reports[:2]),
                None if reports[2] is None else given(after, *reports[2:]),
            )


def reported_in(study: Study, packed: list[bytes]) -> Iterator[tuple[set[str], set[str]]]:
    """As the dashboard has it: with the hierarchy and, in the end, with accepted referrals."""
    records = np.frombuffer(b"".join(packed), outcomes.layout(study))
    flags = zip(records["reported"].tolist(), (records["final"] == 1).tolist(), strict=True)
    for before, after in flags:
        yield set(compress(study.findings, before)), set(compress(study.findings, after))


def highest(marks: list[dict[str, Any]], study: Study) -> dict[str, float]:
    rising = sorted((mark["rating"], mark["finding"]) for mark in marks)
    tops = {name: top for top, name in rising}
    return {name: tops.get(name, UNMARKED) for name in study.findings}
