"""All that a learner is shown after a case."""

from typing import Any

from django.db.models import prefetch_related_objects

from corax.gaze.coverage import lung_zones
from corax.regions import Box, Region
from corax.teaching.record import Judged
from referrals.models import Case, Reading
from referrals.services.reading import gaze
from referrals.services.reference import references
from referrals.services.teaching import attempts


def lesson(reading: Reading) -> dict[str, Any]:
    prefetch_related_objects([reading], "reports")
    case, report, answer = reading.case, attempts.first_report(reading), attempts.answer_of(reading)
    reference, trace = references.newest(reading.study), gaze.trace_of(reading)
    truths = references.truths_of(reference, [case.pk])
    judgement, expert = attempts.assess(reading, truths, trace), expert_reading(case, reading)
    if reference:
        # So that the next case need not wait for it.
        attempts.store(reference, {reading.pk: judgement})

    def described(judged: Judged) -> dict[str, Any]:
        truth = truths.get((case.pk, judged.finding))
        outlines = [Box(*box) for box in truth.boxes] if truth else []
        return judged._asdict() | {
            "reported": answer.names(judged.finding),
            "region": Region.around(outlines).to_json() if outlines else None,
            "zone_box": lung_zones(case.image.size)[judged.zone] if judged.zone else None,
        }

    return {
        "findings": [described(judged) for judged in judgement.findings],
        "member": reading.study.memberships.get(user=reading.reader_id).pk,
        "text": report.text,
        "corrections": report.corrections,
        "marks": report.marks,
        "notes": case.notes,
        "scan_path": scan_path(trace),
        "expert_scan_path": expert and scan_path(gaze.trace_of(expert)),
    }


def expert_reading(case: Case, besides: Reading | None = None) -> Reading | None:
    """The newest."""
    finished = case.readings.filter(by_expert=True, state=Reading.State.FINISHED)
    return finished.exclude(pk=besides.pk if besides else 0).order_by("finished_at").last()


def scan_path(trace: gaze.Trace | None) -> dict[str, Any] | None:
    if trace is None or not trace.recording.source.shows_attention:
        return None
    return {"source": trace.recording.source, "fixations": trace.fixations.to_json()}
