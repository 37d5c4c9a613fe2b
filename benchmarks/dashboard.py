"""The time of each page of the dashboard, on a simulated study that is built in bulk.

python -m benchmarks.dashboard [READERS CASES]

Requests go through the whole site but for the socket, against an embedded PostgreSQL. Each reader
has read another number of the cases, as in a study that is under way: that is the slower case.
"""

import os
import statistics
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from corax.evaluation.answers import GAZE_SOURCES
from corax_web.commands.stored import opened_site

if TYPE_CHECKING:
    from referrals.models import Case, Study
    from referrals.users import User

REPEATS = 5
SPARE_CASES = 0.02
PAGES = [
    "dashboard/",
    "dashboard/?basis=accepted",
    "dashboard/?reader=R2&finding=Edema",
    *(f"dashboard/groups/?by={by}" for by in ("finding", "reader", "experience", "arm", "miss")),
    "dashboard/impact/",
    "dashboard/thresholds/",
    "dashboard/paper/",
    "dashboard/cases/?show=td&page=100",
    "charts/overlap.svg",
    "charts/overlaps.svg",
    "charts/thresholds.png",
]


def make_cases(study: "Study", count: int) -> list["Case"]:
    """The dashboard opens no image, so these have no files."""
    from referrals.models import Case, Image

    images = Image.objects.bulk_create(
        Image(content_hash=str(number), width=1000, height=1000) for number in range(count)
    )
    return Case.objects.bulk_create(
        Case(study=study, image=image, number=at + 1, slot=at) for at, image in enumerate(images)
    )


def simulated_records(
    study: "Study", present: NDArray[np.bool_], random: np.random.Generator
) -> NDArray[np.void]:
    """Outcomes as scoring would pack them, for readings of cases with these findings."""
    from referrals.services.outcomes import layout

    def chance(if_present: float, if_absent: float) -> NDArray[np.bool_]:
        return random.random(present.shape) < np.where(present, if_present, if_absent)

    records, reported = np.zeros(len(present), layout(study)), chance(0.75, 0.03)
    probability = np.where(present, *(random.beta(*ab, present.shape) for ab in ((4, 2), (1, 5))))
    referred = ~reported & (probability >= 0.5)
    accepted, readings = referred & chance(0.8, 0.2), len(records)
    looked = referred | (present & ~reported)
    columns = {
        "aided": True,
        "analysed": True,
        "gaze": random.integers(len(GAZE_SOURCES), size=readings),
        "submitted_at": random.uniform(0, 1e9, readings),
        "reading_ms": random.uniform(9e3, 9e4, readings),
        "decision_ms": referred.sum(axis=1) * random.uniform(2e3, 9e3, readings),
        "present": present,
        "reported": reported,
        "referred": referred,
        "accepted": np.where(referred, accepted, -1),
        "final": reported | accepted,
        "referable": ~reported,
        "probability": probability,
        "iou": np.where(referred & present, random.beta(2, 3, present.shape), np.nan),
        "dwell_ms": np.where(looked, random.normal(700, 900, present.shape).clip(0), np.nan),
    }
    for name, column in columns.items():
        records[name] = column
    return records


def add_reader(
    study: "Study", cases: list["Case"], present: NDArray[np.bool_], random: np.random.Generator
) -> None:
    from referrals.models import AnalysisRun, Experience, Outcome, Reading, Report
    from referrals.services import people

    number = study.memberships.count()
    user = people.add_stand_in(study, f"S{number}", Experience.values[number % 4]).user
    finished = {"state": Reading.State.FINISHED, "submitted_at": study.created_at}
    readings = Reading.objects.bulk_create(
        Reading(study=study, case=case, reader=user, position=case.number, **finished)
        for case in cases
    )
    blank = dict.fromkeys(["words", "mentions", "labelled", "corrections", "labels"], "")
    reports = Report.objects.bulk_create(
        Report(reading=reading, kind=Report.Kind.INITIAL, **blank) for reading in readings
    )
    done = {"state": "done", "thresholds": dict.fromkeys(study.findings, 0.5)}
    AnalysisRun.objects.bulk_create(
        AnalysisRun(reading=report.reading, report=report, **done) for report in reports
    )
    records = simulated_records(study, present, random)
    records["reader"], records["case"] = user.pk, [case.pk for case in cases]
    records["reading"] = [reading.pk for reading in readings]
    Outcome.objects.bulk_create(
        Outcome(reading=reading, study=study, pairs=record.tobytes())
        for reading, record in zip(readings, records, strict=True)
    )


def make_study(manager: "User", readers: int, cases_each: int) -> "Study":
    from django.db import connection, transaction

    from referrals.services import protocol, studies

    random = np.random.default_rng(0)
    with transaction.atomic():
        fields = studies.ready_to_read("Benchmark") | {"simulated": True}
        study = protocol.create_study(manager, **fields)
        study.references.create(version=1, provenance="Simulated")
        cases = make_cases(study, round(cases_each * (1 + SPARE_CASES)))
        present = random.random((len(cases), len(study.findings))) < 0.2
        for spare in np.linspace(-SPARE_CASES, SPARE_CASES, readers):
            own = np.sort(random.permutation(len(cases))[: round(cases_each * (1 + spare))])
            add_reader(study, [cases[at] for at in own], present[own], random)
    connection.cursor().execute("ANALYZE")
    return study


def measure(manager: "User", study: "Study") -> None:
    from django.test import Client

    client = Client(SERVER_NAME="localhost")
    client.force_login(manager)
    print(f"{study.outcomes.count():,} simulated readings; seconds, of {REPEATS} requests")
    print(f"{'':38} first median   and the site's CPU")
    for page in PAGES:
        walls, cpus = [], []
        for _ in range(REPEATS):
            start, cpu = time.perf_counter(), time.process_time()
            status = client.get(f"/studies/{study.pk}/{page}").status_code
            walls.append(time.perf_counter() - start)
            cpus.append(time.process_time() - cpu)
            if status != 200:
                raise SystemExit(f"{page} gave {status}")
        figures = (walls[0], statistics.median(walls), cpus[0], statistics.median(cpus))
        print(f"{page:37}", *(f"{figure:6.2f}" for figure in figures))


def main(readers: int = 25, cases: int = 4000) -> None:
    os.environ.pop("DATABASE_URL", None)
    with TemporaryDirectory() as folder, opened_site(Path(folder)):
        from referrals.users import User

        manager = User.objects.create_user("manager", is_staff=True)
        measure(manager, make_study(manager, readers, cases))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
