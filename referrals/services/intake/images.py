"""Radiographs into and out of private file storage."""

from dataclasses import replace

from django.core.files.base import ContentFile
from django.db import transaction

from corax.imaging.radiograph import Radiograph
from corax.imaging.storage import pack, unpack
from referrals.models import Case, Image


def store_image(radiograph: Radiograph, content_hash: str = "") -> Image:
    """Under its own hash, unless another is given to keep it apart."""
    content_hash = content_hash or radiograph.content_hash
    if stored := Image.objects.filter(content_hash=content_hash).first():
        return stored
    image = Image(
        content_hash=content_hash,
        picture_hash=radiograph.content_hash,
        width=radiograph.width,
        height=radiograph.height,
        spacing_mm=radiograph.spacing_mm,
        tags=dict(radiograph.tags),
    )
    # The file goes to readers' browsers as it is, and a short name can be guessed from its hash.
    content = ContentFile(pack(replace(radiograph, name="", name_key="")))
    image.file.save(f"{image.content_hash}.gz", content, save=False)
    Image.objects.bulk_create([image], ignore_conflicts=True)
    stored = Image.objects.get(content_hash=image.content_hash)
    if stored.file.name != image.file.name:
        image.file.delete(save=False)
    return stored


def load_image(image: Image) -> Radiograph:
    with image.file.open("rb") as file:
        return unpack(file.read())


def delete_if_unused(image: Image) -> None:
    if not (image.cases.exists() or image.holds.exists()):
        delete_image(image)


def delete_image(image: Image) -> None:
    image.detections.all().delete()
    image.delete()
    transaction.on_commit(lambda: image.file.delete(save=False))


def load_case(case: Case) -> Radiograph:
    """Its image, under the name by which another system's table of scores would know it."""
    return replace(load_image(case.image), name_key=case.name_key)
