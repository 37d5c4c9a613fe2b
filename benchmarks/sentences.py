"""Reading and judging files of sentences with their expected labels."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from corax.findings import Finding, Label
from corax.reports.labeler import label_report

UNSEEN = Path(__file__).with_name("unseen_sentences.txt")
NAMES = (
    *("normal", "mediastinum", "heart", "opacity", "lesion", "edema", "consolidation"),
    *("pneumonia", "atelectasis", "ptx", "effusion", "pleural", "fracture", "device"),
)
FINDINGS = dict(zip(NAMES, Finding, strict=True))
LABELS = {"+": Label.POSITIVE, "-": Label.NEGATIVE, "?": Label.UNCERTAIN, "0": None}


class Sentence(NamedTuple):
    """`expected` is None for a finding that may be negative or unmentioned."""

    kind: str
    text: str
    expected: dict[Finding, Label | None]

    def mistakes(self) -> dict[Finding, Label | None]:
        """The labeler's answers that differ from those expected."""
        labels = label_report(self.text).labels
        return {
            finding: labels.get(finding)
            for finding, label in self.expected.items()
            if labels.get(finding) not in ((label,) if label else (None, Label.NEGATIVE))
        }


def read_sentences(path: Path) -> Iterator[Sentence]:
    kind = ""
    for line in path.read_text("utf-8").splitlines():
        text, _, answers = line.partition(" => ")
        if answers:
            expected: dict[Finding, Label | None] = dict.fromkeys(list(Finding)[1:])
            expected |= {FINDINGS[answer[:-1]]: LABELS[answer[-1]] for answer in answers.split()}
            text = text.replace(r"\n", "\n").replace(r"\r", "\r").replace(r"\t", "\t")
            yield Sentence(kind, text, expected)
        elif line.startswith("["):
            kind = line.strip("[]")
