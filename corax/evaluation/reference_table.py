"""A reference standard as a table: a row for each finding and box, or a column for each finding."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, product
from typing import NamedTuple

from corax.adjudication import check_outline
from corax.errors import InputError, naming
from corax.findings import Finding
from corax.imaging.radiograph import name_key
from corax.regions import Box
from corax.tables import NO, YES, Row, Value, find_header, plain, read_rows

MAX_REFERENCE_BYTES = 20_000_000
MAX_PROBLEMS = 10
HEAD_CHARS = 100_000
MAX_DIGITS = 12

PSEUDONYM_COLUMNS = ("pseudonym", "case number")
FILE_COLUMNS = ("file", "file name")
CASE_COLUMNS = (*PSEUDONYM_COLUMNS, *FILE_COLUMNS, "case", "case id", "image", "image id")
SIZED_BOXES = tuple(
    (*corner, *size)
    for corner in (("x", "y"), ("left", "top"), ("x min", "y min"))
    for size in (("width", "height"), ("w", "h"))
)
CORNERED_BOXES = (("x min", "y min", "x max", "y max"), ("x1", "y1", "x2", "y2"))
BOX_COLUMNS = tuple(dict.fromkeys(chain(*SIZED_BOXES, *CORNERED_BOXES)))
HEADER = ("pseudonym", "finding", "present", *SIZED_BOXES[0])

PRESENCE: dict[str, bool | None] = {
    **dict.fromkeys([*YES, "present", "positive"], True),
    **dict.fromkeys([*NO, "absent", "negative"], False),
    **dict.fromkeys(["indeterminate", "cannot tell", "uncertain", "?", "-1", "-1.0", "-1,0"]),
}
PSEUDONYM = re.compile(rf"(?:case[\s_#-]*)?(\d{{1,{MAX_DIGITS}}})(?:[.,]0)?")


class KnownCase(NamedTuple):
    id: int
    number: int
    name_key: str
    width: int
    height: int


@dataclass
class Entry:
    """What a table says of a finding on a case, first on `line`."""

    line: int
    present: bool | None
    boxes: list[Box] = field(default_factory=list)


@dataclass
class ReferenceTable:
    """Entries by case id and finding. `left_out` are findings that the study does not have."""

    has_boxes: bool
    entries: dict[tuple[int, str], Entry] = field(default_factory=dict)
    left_out: set[str] = field(default_factory=set)

    def add(self, case: KnownCase, finding: str, new: Entry) -> None:
        entry = self.entries.setdefault((case.id, finding), new)
        with naming(f"line {new.line}"):
            if entry.present != new.present:
                raise InputError(f"line {entry.line} says otherwise of {finding} on this case")
            boxes = list(dict.fromkeys(entry.boxes + new.boxes))
            check_outline(boxes, entry.present, (case.width, case.height))
        entry.boxes = boxes


def named(by_name_key: Mapping[str, list[Value]], name: str) -> list[Value]:
    """Those whose file had this name. Spreadsheets drop the zeros from one such as 007."""
    if name_key(name) in by_name_key or not name.isdecimal():
        return by_name_key.get(name_key(name), [])
    keys = {name_key(name.zfill(digits)) for digits in range(MAX_DIGITS + 1)}
    return [each for key in keys for each in by_name_key.get(key, ())]


class CaseFinder:
    """Finds the case that a row names, as far as its column's name says how."""

    def __init__(self, cases: Sequence[KnownCase], column: str) -> None:
        self.column = column
        self.by_number = {case.number: case for case in cases if column not in FILE_COLUMNS}
        self.by_name: dict[str, list[KnownCase]] = defaultdict(list)
        for case in cases if column not in PSEUDONYM_COLUMNS else ():
            self.by_name[case.name_key].append(case)
        self.found: dict[str, KnownCase] = {}

    def find(self, row: Row) -> KnownCase:
        name = row.text(self.column)
        if name not in self.found:
            self.found[name] = self.only_match(row)
        return self.found[name]

    def only_match(self, row: Row) -> KnownCase:
        name = row[self.column]
        matches = set(named(self.by_name, name))
        if len(matches) > 1:
            raise row.refusal(self.column, "the file name of just one case; give its pseudonym")
        number = PSEUDONYM.fullmatch(row.key(self.column))
        if number and int(number[1]) in self.by_number:
            matches.add(self.by_number[int(number[1])])
        if len(matches) > 1:
            raise row.refusal(
                self.column, "clearly a number or a file name; head the column pseudonym or file"
            )
        if not matches:
            raise row.refusal(self.column, "a case of this study")
        return matches.pop()


def read_reference(
    text: str, cases: Sequence[KnownCase], findings: Sequence[str]
) -> ReferenceTable:
    """The whole table, or an `InputError` that names its first problems by line."""
    case_column, header = find_case_column(text[:HEAD_CHARS], findings)
    finder = CaseFinder(cases, case_column)
    by_rows = "finding" in header
    box_columns = find_box_columns(header)
    if box_columns and not by_rows:
        raise InputError("boxes need a row each, and a column headed finding")
    if by_rows and not box_columns and "present" not in header:
        raise InputError("no column is headed present")
    columns = ["finding", "present", *box_columns] if by_rows else findings
    spellings = {plain(name): str(name) for name in (*Finding, *findings)}
    table = ReferenceTable(has_boxes=bool(box_columns))
    problems: list[str] = []
    required = [case_column, *(column for column in columns if plain(column) in header)]
    for row in read_rows(text, required):
        try:
            case = finder.find(row)
            said = in_row(row, box_columns, spellings) if by_rows else in_columns(row, findings)
            for finding, entry in said:
                if finding in findings:
                    table.add(case, finding, entry)
                else:
                    table.left_out.add(finding)
        except InputError as error:
            problems.append(str(error))
            if len(problems) == MAX_PROBLEMS:
                problems.append("The rest was not read")
                break
    if problems:
        raise InputError(". ".join(problems))
    if not table.entries:
        raise InputError("no row says whether one of the study's findings is present")
    return table


def find_case_column(head: str, findings: Sequence[str]) -> tuple[str, set[str]]:
    """The column that names the cases, and the plain names of all columns."""
    for other, column in product(("finding", *findings), CASE_COLUMNS):
        with suppress(InputError):
            return column, set(map(plain, find_header(head, [column, other])[2]))
    raise InputError(
        "no header has a column named case, pseudonym or file, and one named finding "
        "or after one of the study's findings"
    )


def find_box_columns(header: set[str]) -> tuple[str, ...]:
    # Corners come first, because a width and a height beside them are the image's.
    for columns in (*CORNERED_BOXES, *SIZED_BOXES):
        if set(map(plain, columns)) <= header:
            return columns
    if header & set(map(plain, BOX_COLUMNS)) - {"width", "height"}:
        raise InputError("a box needs the columns x, y, width and height")
    return ()


def in_row(
    row: Row, box_columns: tuple[str, ...], spellings: dict[str, str]
) -> Iterator[tuple[str, Entry]]:
    finding = spellings.get(plain(row.text("finding")))
    if finding is None:
        raise row.refusal("finding", "one of the study's findings")
    boxes = [] if all(map(row.lacks, box_columns)) else [box_in(row, box_columns)]
    if not row.lacks("present"):
        yield finding, Entry(row.line, presence(row, "present"), boxes)
    elif boxes:
        yield finding, Entry(row.line, True, boxes)
    elif "present" not in row.cells:
        raise InputError(f"line {row.line}: a row without a box needs a column headed present")


def in_columns(row: Row, findings: Sequence[str]) -> Iterator[tuple[str, Entry]]:
    for finding in findings:
        if not row.lacks(finding):
            yield finding, Entry(row.line, presence(row, finding))


def presence(row: Row, column: str) -> bool | None:
    if row.key(column) not in PRESENCE:
        raise row.refusal(column, "yes, no or indeterminate")
    return PRESENCE[row.key(column)]


def box_in(row: Row, columns: tuple[str, ...]) -> Box:
    x, y, across, down = map(row.number, columns)
    return Box(x, y, across - x, down - y) if columns in CORNERED_BOXES else Box(x, y, across, down)
