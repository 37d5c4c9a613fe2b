"""Copying cases from one study into a new one."""

from collections.abc import Sequence
from dataclasses import replace

from referrals.models import Case, Study
from referrals.services.reference import references


def copy_cases(cases: Sequence[Case], study: Study) -> None:
    """The copies share their images and detections with their source, and take its reference."""
    copies = {
        case.pk: Case(
            study=study,
            image_id=case.image_id,
            detection_id=case.detection_id,
            number=at + 1,
            slot=at,
            cleared=case.cleared,
            notes=case.notes,
        )
        for at, case in enumerate(cases)
    }
    Case.objects.bulk_create(copies.values())
    reference = references.newest(cases[0].study)
    truths = references.truths_of(reference, list(copies)).values()
    if reference and truths:
        moved = [replace(truth, case_id=copies[truth.case_id].pk) for truth in truths]
        references.publish(study, moved, reference.provenance)
