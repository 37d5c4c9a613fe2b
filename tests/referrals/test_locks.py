"""Requests that meet take their locks in one order: the study, then the member."""

from concurrent.futures import ThreadPoolExecutor

from django.db import connection, transaction

from referrals.services import order, people, studies
from tests.referrals.factories import make_case, make_member, make_study, make_user
from tests.server import wait_for


def someone_waits():
    with connection.cursor() as cursor:
        return cursor.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchone()


def test_a_member_can_be_changed_while_they_open_their_first_case(transactional_db):
    manager = make_user(is_staff=True)
    study = make_study(manager)
    make_case(study)
    reader = make_member(study)

    def open_first():
        try:
            return order.open_next(study.memberships.get(user=reader))
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool, transaction.atomic():
        studies.lock(study)
        opening = pool.submit(open_first)
        wait_for(someone_waits)
        people.change_member(study.memberships.get(user=reader), manager, experience="fellow")
    assert opening.result().position == 1
