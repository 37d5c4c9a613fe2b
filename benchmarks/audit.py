"""The time of the audit trail's pages and of erasures, in a simulated study built in bulk.

python -m benchmarks.audit [READERS CASES ENTRIES]

Requests go through the whole site but for the socket, against an embedded PostgreSQL.
"""

import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from benchmarks.dashboard import make_study
from corax_web.commands.stored import opened_site

if TYPE_CHECKING:
    from referrals.models import Study
    from referrals.users import User

VIEWS = """
    INSERT INTO referrals_auditentry (action, user_id, study_id, details)
    SELECT 'view', %(user)s, %(study)s, jsonb_build_object('case', %(case)s + at %% %(cases)s)
    FROM generate_series(1, %(entries)s) AS at
"""


def add_entries(manager: "User", study: "Study", entries: int) -> None:
    from django.db import connection

    cases = {"case": study.cases.earliest("pk").pk, "cases": study.cases.count()}
    with connection.cursor() as cursor:
        cursor.execute(VIEWS, {"user": manager.pk, "study": study.pk, "entries": entries, **cases})
        cursor.execute("VACUUM ANALYZE referrals_auditentry")


def measure(manager: "User", study: "Study") -> None:
    from django.test import Client

    client, trail = Client(SERVER_NAME="localhost"), f"/studies/{study.pk}/audit/"
    client.force_login(manager)
    client.get(trail)
    print(f"{study.readings.count():,} readings, {study.audit_entries.count():,} entries")
    print(f"{'':16} seconds    CPU of the site")
    for name, method, path in [
        ("first page", "GET", trail),
        ("last page", "GET", f"{trail}?page=0"),
        ("by action", "GET", f"{trail}?action=role-change"),
        ("API", "GET", f"/api{trail}"),
        ("CSV", "GET", f"/api{trail}table/"),
        ("erase a case", "POST", f"/api/cases/{study.cases.latest('pk').pk}/erase/"),
        ("erase a reader", "POST", f"/api/members/{study.memberships.latest('pk').pk}/erase/"),
    ]:
        start, cpu = time.perf_counter(), time.process_time()
        response = client.generic(method, path)
        response.getvalue()
        if response.status_code >= 300:
            raise SystemExit(f"{path} gave {response.status_code}")
        print(f"{name:16} {time.perf_counter() - start:7.2f} {time.process_time() - cpu:7.2f}")


def main(readers: int = 25, cases: int = 4000, entries: int = 500_000) -> None:
    os.environ.pop("DATABASE_URL", None)
    with TemporaryDirectory() as folder, opened_site(Path(folder)):
        from referrals.users import User

        manager = User.objects.create_user("manager", is_staff=True)
        study = make_study(manager, readers, cases)
        add_entries(manager, study, entries)
        measure(manager, study)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
