"""Seconds for the audit trail's pages and for erasures, over HTTP.

python -m benchmarks.audit [READERS CASES] [--json]
"""

from typing import TYPE_CHECKING

from benchmarks.large_study import served_study

if TYPE_CHECKING:
    from referrals.models import Study

FIVE_VIEWS_A_READING = """
    INSERT INTO referrals_auditentry (action, user_id, study_id, details)
    SELECT 'view', reader_id, study_id, jsonb_build_object('case', case_id, 'reading', id)
    FROM referrals_reading, generate_series(1, 5) WHERE study_id = %s
"""
PAGES = {
    "first_page": "/{study}/audit/",
    "last_page": "/{study}/audit/?page=0",
    "by_action": "/{study}/audit/?action=role-change",
    "api": "/api/{study}/audit/",
    "csv": "/api/{study}/audit/table/",
}


def add_entries(study: "Study") -> None:
    from django.db import connection

    with connection.cursor() as cursor:
        cursor.execute(FIVE_VIEWS_A_READING, [study.pk])
        cursor.execute("VACUUM ANALYZE referrals_auditentry")


if __name__ == "__main__":
    with served_study(readers=10, cases=2000, prepare=add_entries) as (manager, _):
        manager.time_pages(PAGES)
        for kind in ("cases", "members"):
            last = manager.call("GET", f"{manager.study}/{kind}")["results"][-1]["id"]
            manager.time(f"erase_one_of_the_{kind}", "POST", f"/api/{kind}/{last}/erase/")
