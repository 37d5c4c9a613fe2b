"""The queue of questions for a study's panel."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain

from django.db import transaction
from django.db.models import Count, OuterRef, Prefetch, Q, QuerySet, Subquery

from corax.adjudication import is_drawn
from corax.errors import InputError
from referrals.errors import ConflictError
from referrals.models import Adjudication, Reading, Referral, Role, Study, Vote
from referrals.services.reference import opinions, voting
from referrals.services.setup import studies

Reason = Adjudication.Reason
# A case's id and a finding.
Topic = tuple[int, str]

BATCH = 2000
STATES = {
    "open": Q(verdict=""),
    "settled": ~Q(verdict="") & Q(published_in=None),
    "published": Q(published_in__isnull=False),
}


@dataclass(frozen=True)
class Tally:
    reason: str
    open: int
    settled: int
    published: int


@dataclass(frozen=True)
class Queue:
    """`stuck` counts the open questions that too few adjudicators are eligible to settle."""

    tallies: list[Tally]
    open: int
    settled: int
    published: int
    adjudicators: int
    stuck: int


def of_study(study: Study, state: str = "") -> QuerySet[Adjudication]:
    return Adjudication.objects.filter(STATES.get(state, Q()), case__study=study)


def with_votes(study: Study, state: str = "") -> QuerySet[Adjudication]:
    """The questions as managers see them. Each vote has its adjudicator's `member` number."""
    if state and state not in STATES:
        raise InputError(f"A question's state is one of {', '.join(STATES)}.")
    number = study.memberships.filter(user=OuterRef("adjudicator")).values("number")
    votes = Prefetch("votes", Vote.objects.annotate(member=Subquery(number)))
    listed = of_study(study, state).select_related("case", "published_in")
    return listed.prefetch_related(votes).order_by("case__number", "finding")


@transaction.atomic
def refresh(study: Study) -> None:
    """Add what the readings so far call for, and apply the protocol's rule as it now stands."""
    studies.lock(study)
    ask(study, called_for(study))
    voted = Vote.objects.filter(adjudication__in=of_study(study, "open")).values("adjudication")
    due = voted.annotate(cast=Count("pk")).filter(cast__gte=study.votes).values("adjudication")
    voting.settle(study, Adjudication.objects.filter(pk__in=due))


def called_for(study: Study) -> dict[Topic, str]:
    read = {
        (case, said) for case, _, said in opinions.of_readers(study, opinions.first_reports(study))
    }
    sides: tuple[set[Topic], set[Topic]] = set(), set()
    for case, said in read:
        for finding, present in zip(study.findings, said, strict=True):
            sides[present].add((case, finding))
    topics = sides[False] | sides[True]
    for case, finding, present in chain(opinions.of_detector(study), opinions.of_reference(study)):
        sides[present].add((case, finding))
    disputed = topics & sides[False] & sides[True]
    referrals = Referral.objects.filter(run__reading__study=study).order_by()
    referred = topics & set(referrals.values_list("run__reading__case", "finding"))
    numbers = dict(study.cases.values_list("pk", "number"))
    drawn = [
        (case, finding)
        for case, finding in topics - disputed
        if is_drawn(study.seed, numbers[case], finding, study.agreement_percent)
    ]
    return {
        **dict.fromkeys(drawn, Reason.AGREEMENT),
        **dict.fromkeys(disputed, Reason.DISAGREEMENT),
        **dict.fromkeys(referred, Reason.REFERRAL),
    }


@transaction.atomic
def ask_indeterminate(study: Study) -> int:
    """Ask about every finding that the reference leaves open. How many questions are new."""
    studies.lock(study)
    if not study.launched_at:
        raise ConflictError("Launch the study first.")
    cases = study.cases.filter(practice=False).values_list("pk", flat=True)
    topics = {(case, finding) for case in cases for finding in study.findings}
    known = {(case, finding) for case, finding, _ in opinions.of_reference(study)}
    return ask(study, dict.fromkeys(topics - known, Reason.INDETERMINATE))


def ask(study: Study, reasons: Mapping[Topic, str]) -> int:
    rank = {reason: at for at, reason in enumerate(Reason.values)}
    new = dict(reasons)
    stronger: dict[str, list[int]] = defaultdict(list)
    for pk, case, finding, held in of_study(study).values_list("pk", "case", "finding", "reason"):
        reason = new.pop((case, finding), held)
        if rank[reason] < rank[held]:
            stronger[reason].append(pk)
    for reason, questions in stronger.items():
        Adjudication.objects.filter(pk__in=questions).update(reason=reason)
    rows = [Adjudication(case_id=case, finding=name, reason=new[case, name]) for case, name in new]
    return len(Adjudication.objects.bulk_create(rows, BATCH))


def queue(study: Study) -> Queue:
    refresh(study)
    counts = {state: Count("pk", filter=test) for state, test in STATES.items()}
    rows = {row.pop("reason"): row for row in of_study(study).values("reason").annotate(**counts)}
    members = study.memberships.filter(role=Role.ADJUDICATOR, active=True, user__is_active=True)
    panel = set(members.values_list("user", flat=True))
    return Queue(
        tallies=[Tally(reason.label, **rows[reason]) for reason in Reason if reason in rows],
        adjudicators=len(panel),
        stuck=count_stuck(study, panel),
        **{state: sum(row[state] for row in rows.values()) for state in STATES},
    )


def count_stuck(study: Study, panel: set[int]) -> int:
    waiting = of_study(study, "open")
    readers: dict[int, set[int]] = defaultdict(set)
    opened = study.readings.filter(reader__in=panel).exclude(state=Reading.State.WAITING)
    for case, reader in opened.values_list("case", "reader"):
        readers[case].add(reader)
    voters: dict[int, set[int]] = defaultdict(set)
    votes = Vote.objects.filter(adjudication__in=waiting)
    for question, voter in votes.values_list("adjudication", "adjudicator"):
        voters[question].add(voter)
    # A question that is open with all its votes in waits for a tie-breaker.
    return sum(
        len(panel - readers[case] - voters[question]) < max(1, study.votes - len(voters[question]))
        for question, case in waiting.values_list("pk", "case")
    )
