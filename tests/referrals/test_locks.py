"""Requests that meet take their locks in one order: the study, then the member."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from django.db import connection, transaction

from corax.adjudication import Answer
from referrals.errors import ConflictError
from referrals.models import Role, Vote
from referrals.services import erasure, order, people, questions, studies, voting
from tests.referrals.factories import make_case, make_member
from tests.server import wait_for

pytestmark = pytest.mark.django_db(transaction=True)


def someone_waits():
    with connection.cursor() as cursor:
        return cursor.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchone()


@contextmanager
def ahead_of(study, request, *arguments):
    """Hold the study while the request waits for it. Yields the request's future."""

    def run():
        try:
            return request(*arguments)
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool, transaction.atomic():
        studies.lock(study)
        future = pool.submit(run)
        wait_for(someone_waits)
        yield future


def test_a_member_can_be_changed_while_they_open_their_first_case(study, manager, reader):
    make_case(study)
    with ahead_of(study, order.open_next, reader.user.memberships.get()) as opening:
        people.change_member(reader.user.memberships.get(), manager.user, experience="fellow")
    assert opening.result().position == 1


def test_a_reader_who_is_being_erased_is_given_no_case(study, manager, reader):
    make_case(study)
    with ahead_of(study, order.open_next, reader.user.memberships.get()) as opening:
        erasure.erase_member(reader.user.memberships.get(), manager.user)
    assert isinstance(opening.exception(), ConflictError)
    assert not study.readings.exists()


def test_an_adjudicator_who_is_being_erased_leaves_no_vote(study, manager):
    case, voter = make_case(study), make_member(study, Role.ADJUDICATOR)
    questions.ask_indeterminate(study)
    choices = [voting.Choice("Edema", Answer.ABSENT)]
    with ahead_of(study, voting.cast, case, voter, choices) as casting:
        erasure.erase_member(voter.memberships.get(), manager.user)
    assert isinstance(casting.exception(), ConflictError)
    assert not Vote.objects.exists()
