import json
from pathlib import Path

import pytest

from benchmarks.sentences import read_sentences
from corax.errors import InputError
from corax.findings import Finding, Label
from corax.reports.labeler import MAX_REPORT_CHARS, label_report
from corax.reports.mentions import Mention

SENTENCES = list(read_sentences(Path(__file__).with_name("sentences.txt")))


@pytest.mark.parametrize("kind", sorted({sentence.kind for sentence in SENTENCES}))
def test_sentences_of_each_kind(kind):
    of_kind = [sentence for sentence in SENTENCES if sentence.kind == kind]
    assert {each.text: each.mistakes() for each in of_kind if each.mistakes()} == {}


def test_letter_case_does_not_matter_on_one_line():
    for sentence in SENTENCES:
        if sentence.text.isprintable() and sentence.text.isascii():
            assert label_report(sentence.text.upper()) == label_report(sentence.text.lower())


@pytest.mark.parametrize(
    ("text", "finding", "side", "zone"),
    [
        ("RUL consolidation.", "Consolidation", "right", "upper"),
        ("Atelectasis at the left base.", "Atelectasis", "left", "lower"),
        ("Bibasilar atelectasis.", "Atelectasis", "bilateral", "lower"),
        ("Lingular pneumonia.", "Pneumonia", "left", "middle"),
        ("Retrocardiac opacity, likely atelectasis.", "Atelectasis", "left", "lower"),
        ("Right base opacity may be atelectasis or pneumonia.", "Pneumonia", "right", "lower"),
        ("Atelectasis or pneumonia in the right middle lobe.", "Atelectasis", "right", "middle"),
        ("Consolidation in the right upper and lower lobes.", "Consolidation", "right", None),
        ("Consolidation in the right apex and the left base.", "Consolidation", "bilateral", None),
        ("Right upper and left lower lobe pneumonia.", "Pneumonia", "bilateral", None),
        ("Right upper lobe and left lower lobe pneumonia.", "Pneumonia", "bilateral", None),
        ("Right middle and lower lobe collapse.", "Atelectasis", "right", None),
        ("Left and right basal atelectasis.", "Atelectasis", "bilateral", "lower"),
        ("Effusions, right greater than left.", "Pleural Effusion", "bilateral", None),
        ("Diffuse edema, worst at the right base.", "Edema", None, None),
        (
            "Bilateral consolidation, most marked at the left base.",
            "Consolidation",
            "bilateral",
            None,
        ),
        ("Left effusion with adjacent atelectasis.", "Atelectasis", "left", None),
        ("Left effusion and edema.", "Edema", None, None),
        ("Left lung: consolidation.", "Consolidation", "left", None),
        ("The right lower lobe is collapsed.", "Atelectasis", "right", "lower"),
        ("The left lower lobe shows consolidation.", "Consolidation", "left", "lower"),
        ("At the left base, there is atelectasis.", "Atelectasis", "left", "lower"),
        ("atelectasis at the left base small right effusion", "Atelectasis", "left", "lower"),
        ("atelectasis at the left base small right effusion", "Pleural Effusion", "right", None),
        ("Right effusion and atelectasis at the left base.", "Pleural Effusion", "right", None),
        ("Edema and an effusion on the left.", "Edema", None, None),
        ("Atelectasis on the left, the right lung is clear.", "Atelectasis", "left", None),
    ],
)
def test_side_and_zone(text, finding, side, zone):
    (mention,) = [each for each in label_report(text).mentions if each.finding == finding]
    assert (mention.side, mention.zone) == (side, zone)


def test_spans_are_the_words_that_say_it():
    text = "İİ 🙂\r\nThe heart is enlarged. No edema or mass. Left rib fracture cannot be excluded."
    assert [text[each.start : each.end] for each in label_report(text).mentions] == [
        "heart is enlarged",
        "No edema",
        "mass",
        "Left rib fracture cannot be excluded",
    ]


def test_the_strongest_mention_gives_the_label():
    report = label_report("No left effusion. Possible right effusion. Possible edema. Edema.")
    assert report.labels == {
        Finding.PLEURAL_EFFUSION: Label.UNCERTAIN,
        Finding.EDEMA: Label.POSITIVE,
    }


def test_a_sign_gives_way_to_the_finding_by_name():
    sign = "The left costophrenic angle is blunted."
    assert label_report(sign).labels[Finding.PLEURAL_EFFUSION] is Label.UNCERTAIN
    assert label_report(f"{sign} No effusion.").labels[Finding.PLEURAL_EFFUSION] is Label.NEGATIVE


@pytest.mark.parametrize("text", ["", " \n ", "Lorem ipsum.", "Indication: pneumonia"])
def test_a_text_that_says_nothing_is_not_a_normal_report(text):
    assert label_report(text).labels == {}


def test_mentions_survive_json():
    mentions = label_report("Left basal atelectasis. No edema.").mentions
    stored = json.loads(json.dumps([mention.to_json() for mention in mentions]))
    assert tuple(map(Mention.from_json, stored)) == mentions


def test_length_limit():
    assert label_report("edema".rjust(MAX_REPORT_CHARS)).labels == {Finding.EDEMA: Label.POSITIVE}
    with pytest.raises(InputError, match="100,000 characters"):
        label_report("x" * (MAX_REPORT_CHARS + 1))


@pytest.mark.parametrize(
    ("pasted", "typed"),
    [
        ("Pneumo\u00ad\nthorax.", "Pneumothorax."),
        ("No\u200bdule.", "Nodule."),
        ("No edema after drain\u00adage.", "No edema after drainage."),
        ("No\u00adtable effusion.", "Notable effusion."),
        ("No\u200beffusion.", "No effusion."),
    ],
)
def test_an_invisible_character_joins_a_word_or_parts_two(pasted, typed):
    assert label_report(pasted).labels == label_report(typed).labels != {}


def test_published_hard_sentences(shared_data):
    lines = (shared_data / "reports" / "sentences.jsonl").read_text("utf-8").splitlines()
    for row in map(json.loads, lines):
        labels = label_report(row["text"]).labels
        assert row["expect"].items() <= labels.items(), row["text"]
        assert not any(labels[name].is_reported for name in labels.keys() & row["not_reported"])
