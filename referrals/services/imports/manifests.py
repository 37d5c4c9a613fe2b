"""A manifest's rows, each matched to its image and stored without its paths."""

from collections import defaultdict
from collections.abc import Sequence
from hashlib import sha256
from io import BytesIO
from typing import NamedTuple
from zipfile import ZipFile

from django.db import transaction

from corax.errors import InputError
from corax.evaluation.reference_table import KnownCase, ReferenceTable, named
from corax.importing.manifest import (
    MAX_MANIFEST_BYTES,
    Item,
    NoManifestError,
    noting,
    read_manifest,
)
from corax.importing.paths import Asker, parts_of
from referrals.models import Import, ManifestRow, WantedFile
from referrals.services.archives.container import Bounded, check_limits
from referrals.services.imports import batches
from referrals.services.imports.batches import Fate, Receipt
from referrals.services.imports.sources import Source, reading

CHUNK = 500


class Found(NamedTuple):
    content_hash: str
    width: int
    height: int
    case: int | None
    held: int | None
    refusal: str = ""


class ImageFinder:
    """Among the import's files, or else by name among the study's earlier images."""

    def __init__(self, batch: Import, asker: Asker) -> None:
        self.asker = asker
        self.by_key: dict[str, list[Found]] = defaultdict(list)
        self.by_name: dict[str, list[Found]] = defaultdict(list)
        for keys, *facts in batch.images.values_list("keys", *Found._fields[:5], "detail"):
            found = Found(*facts)
            for key in keys:
                self.by_key[key].append(found)
        columns = ("name_key", "pk", "image__picture_hash", "image__width", "image__height")
        for name, pk, picture, width, height in batch.study.cases.values_list(*columns):
            self.by_name[name].append(Found(picture, width, height, pk, None))
        for name, pk, picture, width, height in batch.study.held_images.values_list(*columns):
            self.by_name[name].append(Found(picture, width, height, None, pk))

    def find(self, path: str) -> Found:
        best = next((key for key in self.asker.asked(path) if key in self.by_key), None)
        matches = self.by_key[best] if best else self.earlier(path)
        if not matches:
            raise InputError("its image is not among the files")
        if any(each.content_hash != matches[0].content_hash for each in matches):
            raise InputError("several images have this name; give its folder too, and send both")
        if matches[0].refusal:
            raise InputError(f"its image was refused: {matches[0].refusal}")
        return matches[0]

    def earlier(self, path: str) -> list[Found]:
        """Their folders are not known, so a missing file must not be taken for one of them."""
        if len(parts_of(path)) > 1 and (self.by_key or self.asker.shares_name(path)):
            return []
        return named(self.by_name, path)


def receive_manifest(batch: Import, source: Source) -> Receipt:
    data = bounded_content(source)
    manifest = read_manifest(data, batch.study.findings)
    with transaction.atomic():
        batches.lock(batch)
        batch.refresh_from_db(fields=["manifest_digest"])
        digest = sha256(data).hexdigest()
        if not batch.manifest_digest:
            store(batch, source.path, manifest.items)
            batch.manifest_digest = digest
            batch.save(update_fields=["manifest_digest"])
    if batch.manifest_digest != digest:
        raise InputError("an import takes one manifest; import this one after it")
    count, unread = len(manifest.items), ", ".join(manifest.unread_columns[:20])
    warnings = (f"columns not read: {unread[:500]}",) if unread else ()
    detail = f"is the manifest, with {count:,} row{'s' * (count != 1)}"
    return Receipt(source.path, Fate.MANIFEST, detail, warnings=warnings)


def bounded_content(source: Source) -> bytes:
    """A larger table may still be a gaze file."""
    try:
        data = source.read(MAX_MANIFEST_BYTES)
        if data.startswith(b"PK\x03\x04"):
            with reading(), ZipFile(Bounded(BytesIO(data))) as workbook:
                check_limits(workbook, MAX_MANIFEST_BYTES)
    except InputError as error:
        raise NoManifestError(str(error)) from error
    return data


def store(batch: Import, path: str, items: Sequence[Item]) -> None:
    keys = batches.keys_of(batch)
    images = ImageFinder(batch, Asker(keys, path, (item.image for item in items)))
    files = Asker(keys, path, (file for item in items for file in item.files.values()))
    labels: dict[str, ReferenceTable] = defaultdict(lambda: ReferenceTable(has_boxes=True))
    for start in range(0, len(items), CHUNK):
        chunk = items[start : start + CHUNK]
        rows = ManifestRow.objects.bulk_create(row_of(batch, it, images, labels) for it in chunk)
        WantedFile.objects.bulk_create(
            WantedFile(row=row, column=column, key=key, rank=rank)
            for item, row in zip(chunk, rows, strict=True)
            for column, file in item.files.items()
            for rank, key in enumerate(files.asked(file))
        )


def row_of(
    batch: Import, item: Item, images: ImageFinder, labels: dict[str, ReferenceTable]
) -> ManifestRow:
    """`labels` has what earlier rows said of each image."""
    said = [
        [name, each.present, each.boxes] for name, each in item.labels if each.present is not None
    ]
    row = ManifestRow(
        batch=batch,
        number=item.number,
        labels=said or None,
        reader=item.reader,
        text=item.text,
        layout=item.layout,
        files={column: {} for column in item.files},
        problems=item.problems,
    )
    if not item.image:
        return row
    with noting(row.problems):
        found = images.find(item.image)
        row.case_id, row.held_id = found.case, found.held
        name, size = images.asker.keys.of_name(item.image), [found.width, found.height]
        row.image = {"hash": found.content_hash, "size": size, "name": name}
        for finding, entry in item.labels:
            labels[found.content_hash].add(KnownCase(0, 0, "", *size), finding, entry)
    return row
