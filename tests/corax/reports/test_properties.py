"""What holds for any report."""

from dataclasses import replace
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.sentences import read_sentences
from corax.findings import Finding
from corax.reports.labeler import label_report
from tests.properties import seeded

TEXTS = [each.text for each in read_sentences(Path(__file__).with_name("sentences.txt"))]
WORDS = sorted({word for text in TEXTS for word in text.split(" ")})
SMALL_WORDS = [*"no not or and is , : ? - ( ) heart edema resolved findings history".split(), "\n"]  # noqa: SIM905
NAMES = {
    "edema": Finding.EDEMA,
    "atelectasis": Finding.ATELECTASIS,
    "pneumothorax": Finding.PNEUMOTHORAX,
    "pleural effusion": Finding.PLEURAL_EFFUSION,
}
STANCES = {"No {}.": "negative", "Possible {}.": "uncertain", "There is {}.": "positive"}

reports = st.sampled_from(TEXTS)
jumbles = st.lists(
    st.sampled_from(WORDS) | st.sampled_from(SMALL_WORDS) | st.text(max_size=3), max_size=30
).map(" ".join)


def said(text):
    return [replace(mention, start=0, end=0) for mention in label_report(text).mentions]


@settings(seeded, max_examples=300)
@given(jumbles)
def test_any_text_gets_labels_with_spans_inside_it(text):
    report = label_report(text)
    assert all(0 <= mention.start < mention.end <= len(text) for mention in report.mentions)
    assert {mention.finding for mention in report.mentions} == set(report.labels)


@seeded
@given(reports | jumbles)
def test_a_normal_report_has_nothing_but_devices(text):
    reported = {name for name, label in label_report(text).labels.items() if label.is_reported}
    assert Finding.NO_FINDING not in reported or reported <= {"No Finding", "Support Devices"}


@seeded
@given(reports, st.sampled_from(["\n", "\r\n"]))
def test_margins_and_windows_line_ends_change_nothing(text, line_end):
    assert said(f"\n  {text} \n".replace("\n", line_end)) == said(text)


@seeded
@given(reports, st.integers(1, 9), st.sampled_from("\u00ad\u200c\u200d\u2060\ufeff"))
def test_invisible_characters_change_neither_labels_nor_the_words_marked(text, step, invisible):
    text = " ".join(text.split())
    pasted = invisible.join(text[at : at + step] for at in range(0, len(text), step))
    assert said(pasted) == said(text)
    marked = [pasted[each.start : each.end] for each in label_report(pasted).mentions]
    expected = [text[each.start : each.end] for each in label_report(text).mentions]
    assert [words.replace(invisible, "") for words in marked] == expected


@seeded
@given(st.lists(st.tuples(st.sampled_from(list(NAMES)), st.sampled_from(list(STANCES)))))
def test_no_cue_leaves_its_sentence_and_the_strongest_wins(statements):
    labels = label_report(" ".join(form.format(name) for name, form in statements)).labels
    weakest_first = sorted(statements, key=lambda each: list(STANCES).index(each[1]))
    labels.pop(Finding.NO_FINDING, None)
    assert labels == {NAMES[name]: STANCES[form] for name, form in weakest_first}
