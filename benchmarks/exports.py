"""The time of each export, of the statistics and of an archive's round trip, on a simulated study.

python -m benchmarks.exports [READERS CASES REPEATS]

Requests go through the whole site but for the socket, against an embedded PostgreSQL. "first" is
the wait for the first kilobyte. "peak" is what Python allocates for the workbook of all tables.
"""

import io
import random
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from corax_web.commands.stored import opened_site

if TYPE_CHECKING:
    from referrals.models import Case, Study
    from referrals.users import User

BOX = [8.0, 8.0, 16.0, 16.0]
REGION = {"peak": [16.0, 16.0], "box": BOX}
FILES = [
    *(f"{name}.csv" for name in ("readings", "referrals", "ratings", "reference", "score")),
    *("readings.xlsx", "ratings.xlsx", "study.xlsx", "mrmc.imrmc", "rjafroc.xlsx", "curves.svg"),
    "archive.zip",
]
TRACED = ("study.xlsx",)
FIRST_BYTES = 1000


def make_cases(study: "Study", count: int, chance: random.Random) -> dict["Case", set[str]]:
    """Tiny images, each with the findings that it has."""
    import numpy as np

    from corax.imaging.radiograph import Radiograph, Window
    from referrals.services.images import store_image

    reference, cases = study.references.create(version=1, provenance="Simulated"), {}
    for number in range(1, count + 1):
        image = store_image(Radiograph(np.full((32, 32), number, np.uint16), Window(0, count)))
        case = study.cases.create(image=image, number=number, slot=number)
        cases[case] = {finding for finding in study.findings if chance.random() < 0.2}
        for finding in study.findings:
            present = finding in cases[case]
            boxes = [BOX] if present else []
            reference.findings.create(case=case, finding=finding, present=present, boxes=boxes)
    return cases


def add_reader(study: "Study", cases: dict["Case", set[str]], chance: random.Random) -> None:
    """One who rates every case, and is referred to half of what they miss."""
    from referrals.models import AnalysisRun, Decision, Reading, Referral, Report
    from referrals.services import outcomes, people

    user, now = people.add_stand_in(study, f"S{study.memberships.count()}").user, study.created_at
    times = dict.fromkeys(["started_at", "submitted_at", "finished_at"], now)
    readings, reports, runs, referrals = [], [], [], []
    for case, present in cases.items():
        reading = Reading(study=study, case=case, reader=user, position=case.number, **times)
        reading.state, reading.reading_ms = Reading.State.FINISHED, chance.uniform(9e3, 9e4)
        before = {
            name: round(100 * chance.betavariate(*((3, 2) if name in present else (1.5, 4))))
            for name in study.findings
        }
        referred = [name for name in sorted(present) if before[name] < 50 and chance.random() < 0.5]
        for kind, ratings in (("initial", before), ("final", before | dict.fromkeys(referred, 70))):
            labels = {
                name: "positive" if own >= 50 else "negative" for name, own in ratings.items()
            }
            text = " ".join(f"The image is {own} for {name}." for name, own in labels.items())
            report = Report(reading=reading, kind=kind, text=text, labels=labels, ratings=ratings)
            report.words, report.mentions, report.labelled, report.corrections = [], [], labels, {}
            reports.append(report)
        run = AnalysisRun(reading=reading, report=reports[-2], state="done", queue="referrals")
        referrals += [
            Referral(run=run, finding=name, probability=0.8, region=REGION, grounded_by="image")
            for name in referred
        ]
        readings.append(reading)
        runs.append(run)
    Reading.objects.bulk_create(readings)
    Report.objects.bulk_create(reports)
    AnalysisRun.objects.bulk_create(runs)
    Referral.objects.bulk_create(referrals)
    Decision.objects.bulk_create(Decision(referral=each, accepted=True) for each in referrals)
    outcomes.invalidate(study.pk, [reading.pk for reading in readings])
    outcomes.catch_up(study)


def make_study(manager: "User", readers: int, cases: int) -> "Study":
    from django.db import connection, transaction

    from referrals.services import protocol, studies

    with transaction.atomic():
        fields = studies.ready_to_read("Benchmark") | {"simulated": True, "ratings": True}
        study, chance = protocol.create_study(manager, **fields), random.Random(1)
        truths = make_cases(study, cases, chance)
        for _ in range(readers):
            add_reader(study, truths, chance)
    connection.cursor().execute("ANALYZE")
    return study


def report(name: str, chunks: Callable[[], Iterable[bytes]], repeats: int) -> None:
    def once() -> tuple[float, float, float, float]:
        start, cpu, first, size = time.perf_counter(), time.process_time(), 0.0, 0
        for chunk in chunks():
            size += len(chunk)
            first = first or (size > FIRST_BYTES) * (time.perf_counter() - start)
        wall = time.perf_counter() - start
        return wall, time.process_time() - cpu, first or wall, size / 1e6

    figures = min(once() for _ in range(repeats))
    print(f"{name:16}", *(f"{figure:9.2f}" for figure in figures), end=" ", flush=True)
    if name in TRACED:
        tracemalloc.start()
        once()
        print(f"{tracemalloc.get_traced_memory()[1] / 1e6:9.1f}", end="")
        tracemalloc.stop()
    print()


def main(readers: int = 10, cases: int = 1000, repeats: int = 3) -> None:
    from django.test import Client

    from referrals.services.archives.importing import import_archive
    from referrals.users import User

    manager, client = User.objects.create_user("manager", is_staff=True), Client()
    study = make_study(manager, readers, cases)
    client.force_login(manager)

    def fetch(path: str) -> Iterable[bytes]:
        response = client.get(path, headers={"Host": "localhost"})
        if response.status_code != 200:
            raise RuntimeError(f"{path}: {response.getvalue()[:200]!r}")
        return response

    print(f"{readers} simulated readers x {cases:,} cases, five findings; best of {repeats}")
    print(" " * 16, *(f"{name:>9}" for name in ("s", "CPU s", "first s", "MB", "peak MB")))
    api = f"/api/studies/{study.pk}"
    for name in FILES:
        report(name, partial(fetch, f"{api}/exports/{name}/"), repeats)
    report("statistics page", partial(fetch, f"/studies/{study.pk}/statistics/"), repeats)
    report("statistics API", partial(fetch, f"{api}/statistics/"), repeats)
    report("dicom.zip", partial(fetch, f"{api}/exports/dicom.zip/"), repeats=1)
    archive = b"".join(fetch(f"{api}/archive/"))

    def import_once() -> list[bytes]:
        import_archive(io.BytesIO(archive), manager)
        return [archive]

    report("import", import_once, repeats=1)


if __name__ == "__main__":
    with TemporaryDirectory() as folder, opened_site(Path(folder)):
        main(*map(int, sys.argv[1:]))
