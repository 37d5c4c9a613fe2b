"""Bringing images into a study."""

from typing import IO

from django.db import transaction
from django.db.models import Prefetch, QuerySet
from django.db.models.deletion import Collector, ProtectedError

from corax.imaging.limits import MAX_IMAGE_BYTES
from corax.imaging.radiograph import Radiograph
from corax.imaging.tags import ImageWarning, warnings_from
from referrals.errors import ConflictError
from referrals.models import Case, Detection, HeldImage, Image, Study
from referrals.services import jobs
from referrals.services.intake import detections, import_steps
from referrals.services.intake.images import delete_if_unused, store_image
from referrals.services.records import audit
from referrals.services.setup import progress, studies
from referrals.users import User

HELD = "its header says that it has burned-in text, so it waits on the Cases page to be checked"


class ImageHeldError(ConflictError):
    def __init__(self, held: HeldImage) -> None:
        super().__init__(f"{held}: {HELD}")
        self.held = held


def listed(study: Study) -> QuerySet[Case]:
    """For paging. A join would also be made for every row before the page."""
    detections = Prefetch("detection", Detection.objects.only("not_analysed"))
    images = Prefetch("image", Image.objects.only("width", "height", "tags"))
    return study.cases.prefetch_related(detections, images)


def add_upload(study: Study, upload: IO[bytes]) -> tuple[Case, bool]:
    # The decoders are slow to import, and most runs of the site never need them.
    from corax.imaging.files import decode_radiograph

    data = upload.read(MAX_IMAGE_BYTES + 1)
    return add_case(study, decode_radiograph(data, upload.name))


def add_case(study: Study, radiograph: Radiograph) -> tuple[Case, bool]:
    """The study's case for this image, and whether it is new. A flagged one is held instead."""
    with transaction.atomic():
        image = store_image(radiograph)
        studies.lock(study)
        case = case_showing(study, radiograph)
        if case and not must_withdraw(case, radiograph):
            return case, False
        if not case and not must_wait(radiograph, image):
            return new_case(study, image, radiograph.name_key), True
        name = {"name_key": case.name_key if case else radiograph.name_key}
        held, _ = study.held_images.get_or_create(image=image, defaults=name)
        if case:
            for waiting in (case.imported_images, case.manifest_rows):
                waiting.update(case=None, held=held)
            case.delete()
            delete_if_unused(case.image)
    raise ImageHeldError(held)


def case_showing(study: Study, radiograph: Radiograph) -> Case | None:
    copies = Image.objects.filter(picture_hash=radiograph.content_hash).values_list("pk", flat=True)
    return next(iter(study.cases.filter(image__in=list(copies)).order_by()), None)


def must_wait(radiograph: Radiograph, stored: Image | None) -> bool:
    """The text is in the pixels, so a flag on any copy of them counts."""
    warnings = (*radiograph.warnings, *warnings_from(stored.tags if stored else {}))
    is_held = stored is not None and stored.holds.exists()
    return is_held or ImageWarning.BURNED_IN_ANNOTATION in warnings


def must_withdraw(case: Case, radiograph: Radiograph) -> bool:
    """A flagged copy has come after a plain one. A case that is in use stays, with a warning."""
    if case.cleared or ImageWarning.BURNED_IN_ANNOTATION not in radiograph.warnings:
        return False
    try:
        Collector("default").collect([case])
    except ProtectedError:
        return False
    return True


def new_case(study: Study, image: Image, name_key: str, cleared: bool = False) -> Case:
    """Lock the study first."""
    number = study.cases.order_by("number").values_list("number", flat=True).last() or 0
    slot = study.cases.order_by("slot").values_list("slot", flat=True).last()
    case = study.cases.create(
        image=image,
        number=max(number, study.highest_erased_case) + 1,
        slot=0 if slot is None else slot + 1,
        name_key=name_key,
        cleared=cleared,
    )
    detections.request_scoring(study)
    return case


@transaction.atomic
def clear(held: HeldImage, manager: User) -> Case:
    """A person has looked, and found nothing that identifies the patient."""
    lock_held(held)
    study = held.study
    case = new_case(study, held.image, held.name_key, cleared=True)
    audit.record(audit.Action.IMAGE_CHECK, manager.pk, study.pk, cleared=True, case=case.pk)
    for waiting in (held.imported_images, held.manifest_rows):
        waiting.update(case=case, held=None)
    held.delete()
    import_steps.request(study)
    return case


@transaction.atomic
def discard(held: HeldImage, manager: User) -> None:
    lock_held(held)
    audit.record(audit.Action.IMAGE_CHECK, manager.pk, held.study_id, cleared=False, held=held.pk)
    held.delete()
    delete_if_unused(held.image)


def lock_held(held: HeldImage) -> None:
    studies.lock(held.study)
    if not HeldImage.objects.filter(pk=held.pk).exists():
        raise ConflictError("This image has just been cleared or discarded.")


@transaction.atomic
def set_practice(case: Case, practice: bool) -> None:
    studies.lock_draft(case.study)
    case.practice = practice
    case.save(update_fields=["practice"])


@transaction.atomic
def remove_case(case: Case) -> None:
    studies.lock_draft(case.study)
    case.reference_findings.all().delete()
    case.delete()
    delete_if_unused(case.image)


def retry_intake(study: Study) -> None:
    for job in progress.failed_intake_jobs(study):
        jobs.retry(job)
