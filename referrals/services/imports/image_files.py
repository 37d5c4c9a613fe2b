"""An import's images, each into the study as it arrives."""

from hashlib import sha256

from django.db import transaction

from corax.errors import InputError
from corax.imaging.files import MAX_IMAGE_BYTES, decode_radiograph
from corax.imaging.radiograph import Radiograph
from referrals.models import Case, Image, Import, ImportedImage
from referrals.services import cases
from referrals.services.imports import batches
from referrals.services.imports.batches import Fate, Receipt
from referrals.services.imports.sources import Source


def receive_image(batch: Import, source: Source) -> Receipt:
    note = ImportedImage(batch=batch, keys=batches.keys_of(batch).offered(source.path))
    radiograph = None
    try:
        data = source.read(MAX_IMAGE_BYTES)
        note.digest = sha256(data).hexdigest()
        seen = ImportedImage.objects.filter(digest=note.digest)
        if again := [each for each in seen if (each.batch_id, each.keys) == (batch.pk, note.keys)]:
            return receipt(source, again[0])
        if not resume(note, [each for each in seen if each.case_id]):
            radiograph = decode_radiograph(data, source.path)
    except InputError as error:
        note.fate, note.detail = Fate.REFUSED, str(error)
    with transaction.atomic():
        batches.lock(batch)
        if radiograph:
            admit(note, radiograph)
        note.save()
    return receipt(source, note)


def resume(note: ImportedImage, stored: list[ImportedImage]) -> bool:
    """An interrupted import's files need not be decoded again."""
    for earlier in stored:
        if earlier.case and earlier.case.study_id == note.batch.study_id:
            note.fate, note.case, note.warnings = Fate.KNOWN, earlier.case, earlier.warnings
            note.content_hash = earlier.content_hash
            note.width, note.height = earlier.width, earlier.height
            return True
    return False


def admit(note: ImportedImage, radiograph: Radiograph) -> None:
    note.content_hash, note.warnings = radiograph.content_hash, list(radiograph.warnings)
    note.width, note.height = radiograph.width, radiograph.height
    if note.batch.dry_run:
        note.fate, note.case = foreseen(note.batch, radiograph)
        return
    try:
        note.case, created = cases.add_case(note.batch.study, radiograph)
        note.fate = Fate.ADDED if created else Fate.KNOWN
    except cases.ImageHeldError as error:
        note.fate, note.held = Fate.HELD, error.held


def foreseen(batch: Import, radiograph: Radiograph) -> tuple[Fate, Case | None]:
    """What `cases.add_case` would do, had it been given the dry run's earlier files."""
    copies = ImportedImage.objects.filter(content_hash=radiograph.content_hash)
    fates = {fate for owner, fate in copies.values_list("batch", "fate") if owner == batch.pk}
    case = cases.case_showing(batch.study, radiograph)
    stored = Image.objects.filter(content_hash=radiograph.content_hash).first()
    waits = cases.must_withdraw(case, radiograph) if case else cases.must_wait(radiograph, stored)
    if waits or Fate.HELD in fates:
        return Fate.HELD, None
    return Fate.KNOWN if case or fates else Fate.ADDED, case


def receipt(source: Source, note: ImportedImage) -> Receipt:
    fate, case = Fate(note.fate), note.case
    if fate is Fate.REFUSED:
        return batches.refusal(source.path, note.detail)
    if fate is Fate.HELD or note.held_id:
        verb = "would wait" if note.batch.dry_run else "waits"
        detail = f"{verb} until a manager has checked its text"
    elif fate is Fate.ADDED:
        detail = f"added as {case}" if case else "would be added"
    else:
        detail = f"already here as {case}" if case else "repeats another file's image"
    return Receipt(source.path, fate, detail, note.case_id, tuple(note.warnings))
