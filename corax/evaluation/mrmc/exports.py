"""A study as files for other programs, which get numbers for names, and `key_csv` the names.

A `note` is one line about the data, put where the programs do not read.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from corax.errors import InputError
from corax.evaluation.mrmc.performance import Measure, lesions_for
from corax.evaluation.mrmc.study import UNMARKED, Design, FalseMarks, Lesions, Study
from corax.evaluation.spreadsheets import Cell, csv_bytes
from corax.evaluation.workbooks import xlsx_bytes


def key_csv(study: Study, note: str = "") -> bytes:
    kinds = {"modality": study.modalities, "reader": study.readers, "case": study.cases}
    rows = [(kind, *entry) for kind, names in kinds.items() for entry in enumerate(names, start=1)]
    return noted_csv([("kind", "number", "name"), *rows], note)


def noted_csv(rows: list[Sequence[Cell]], note: str) -> bytes:
    if note:
        rows = [(*rows[0], "note"), *((*row, note) for row in rows[1:])]
    return csv_bytes(rows)


def imrmc_text(study: Study, note: str = "") -> str:
    """Of a free-response study, each case's highest mark; an unmarked case rates below them all."""
    lowest = study.ratings[np.isfinite(study.ratings)].min(initial=0)
    ratings = np.maximum(study.ratings, lowest - 1)[study.read].tolist()
    places = (np.argwhere(study.read) + 1).tolist()
    lines = [
        f"Exported by CoRaX. {note}" if note else "Exported by CoRaX",
        f"N0:{(~study.truth).sum()}",
        f"N1:{study.truth.sum()}",
        f"NR:{len(study.readers)}",
        f"NM:{len(study.modalities)}",
        "BEGIN DATA:",
        *(f"-1,{case},0,{truth:d}" for case, truth in enumerate(study.truth.tolist(), start=1)),
        *(f"{r},{c},{m},{rating}" for (m, r, c), rating in zip(places, ratings, strict=True)),
    ]
    return "\n".join(lines) + "\n"


def rjafroc_xlsx(study: Study, note: str = "") -> bytes:
    """The six-column layout, which `DfReadDataFile` reads with `newExcelFileFormat = TRUE`."""
    lesions, numbers = numbered_lesions(study, "RJafroc")
    return xlsx_bytes(
        {
            "TP": true_marks(lesions, numbers),
            "FP": false_marks(study.false_marks or negatives_as_marks(study)),
            "Truth": truth_rows(study, lesions, numbers),
            **({"Note": [[note]]} if note else {}),
        }
    )


def marks_csv(study: Study, note: str = "") -> bytes:
    """What `corax mrmc` reads of a free-response study, with `lesions_csv` as its truth."""
    _, *hits = true_marks(*numbered_lesions(study, "a file of marks"))
    _, *misses = false_marks(study.false_marks or negatives_as_marks(study))
    rows = [*hits, *([*place, 0, rating] for *place, rating in misses)]
    return noted_csv([("reader", "modality", "case", "lesion", "rating"), *rows], note)


def lesions_csv(study: Study, note: str = "") -> bytes:
    _, *rows = truth_rows(study, *numbered_lesions(study, "a file of marks"))
    return noted_csv([("case", "lesion", "weight"), *(row[:3] for row in rows)], note)


def numbered_lesions(study: Study, needed_by: str) -> tuple[Lesions, list[int]]:
    if study.design != Design.FULLY_CROSSED:
        raise InputError(
            f"{needed_by} needs every reader to have read every case in every modality; "
            "export for iMRMC instead"
        )
    lesions = study.lesions or lesions_for(study, Measure.AUC)
    # Lesions are in case order, and are numbered from 1 within their case.
    numbers = np.arange(len(lesions.case)) - lesions.case.searchsorted(lesions.case) + 1
    return lesions, numbers.tolist()


def true_marks(lesions: Lesions, numbers: list[int]) -> Iterator[list[Cell]]:
    yield ["ReaderID", "ModalityID", "CaseID", "LesionID", "TP_Rating"]
    for m, r, at in np.argwhere(lesions.ratings > UNMARKED).tolist():
        yield [r + 1, m + 1, lesions.case.item(at) + 1, numbers[at], lesions.ratings.item(m, r, at)]


def negatives_as_marks(study: Study) -> FalseMarks:
    modality, reader, case = np.nonzero(study.read & ~study.truth)
    return FalseMarks(modality, reader, case, study.ratings[modality, reader, case])


def false_marks(marks: FalseMarks) -> Iterator[list[Cell]]:
    yield ["ReaderID", "ModalityID", "CaseID", "FP_Rating"]
    places = np.column_stack([marks.reader, marks.modality, marks.case]) + 1
    for place, rating in zip(places.tolist(), marks.rating.tolist(), strict=True):
        yield [*place, rating]


def truth_rows(study: Study, lesions: Lesions, numbers: list[int]) -> Iterator[list[Cell]]:
    yield ["CaseID", "LesionID", "Weight", "ReaderID", "ModalityID", "Paradigm"]
    everyone = [",".join(map(str, range(1, count + 1))) for count in study.ratings.shape[1::-1]]
    paradigm = iter(["FROC" if study.lesions else "ROC", "FCTRL"])
    normal = [(case, 0, 0.0) for case in np.flatnonzero(~study.truth).tolist()]
    diseased = zip(lesions.case.tolist(), numbers, lesions.weight.tolist(), strict=True)
    for case, lesion, weight in [*normal, *diseased]:
        yield [case + 1, lesion, weight, *everyone, next(paradigm, None)]
