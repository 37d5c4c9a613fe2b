"""Seconds for each step of adjudication, over HTTP.

python -m benchmarks.adjudication [READERS CASES] [--json]
"""

import json

from benchmarks.large_study import Member, served_study

PAGES = {
    "reference_tab": "/{study}/reference/",
    "questions": "/{study}/reference/questions/",
    "agreement": "/{study}/reference/agreement/",
}
BALLOTS = 10


def vote(adjudicator: Member) -> None:
    ballot = json.loads(adjudicator.time("next_ballot", "POST", "/api/{study}/ballot/"))
    answers = [{"finding": name, "answer": "present"} for name in ballot["findings"]]
    with adjudicator.timing("vote"):
        adjudicator.call("POST", f"ballots/{ballot['case']}/votes", answers=answers)


def change_every_case(manager: Member) -> None:
    path = "/api/{study}/references/table/"
    table = manager.time("reference_table", "GET", path).replace(b"Edema,no", b"Edema,yes")
    manager.time_upload("import_changing_every_case", path, table.replace(b",16", b",17"))
    manager.time("metrics_after_it", "GET", "/api/{study}/metrics/")


if __name__ == "__main__":
    with served_study(readers=3, cases=10_000) as (manager, adjudicator):
        manager.time_pages(PAGES)
        for _ in range(BALLOTS):
            vote(adjudicator)
        manager.time("publish", "POST", "/api/{study}/references/")
        change_every_case(manager)
