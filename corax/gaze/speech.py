"""When each finding was spoken."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from corax.findings import Finding
from corax.gaze.fixations import Interval
from corax.reports.mentions import Mention
from corax.reports.words import Word, spoken_interval, time_text

SENTENCE_END = re.compile(r"[.!?;](?!\d)|\n")
# Dictation may have no full stops, and a mention's sentence would then be the whole report.
MAX_REACH_CHARS = 60


def spoken_times(
    mentions: Iterable[Mention], words: Sequence[Word], text: str, *, denials: bool = False
) -> dict[Finding, list[Interval]]:
    """The times of the dictated sentences that report each finding, in reading order.

    With `denials`, also of those that deny it: a referral goes back to where it was dismissed.
    """
    spans = time_text(words, text)
    times: dict[Finding, list[Interval]] = defaultdict(list)
    for mention in mentions:
        counts = denials or mention.label.is_reported
        if not (counts and spoken_interval(spans, mention.start, mention.end)):
            continue
        before = text[max(0, mention.start - MAX_REACH_CHARS) : mention.start]
        after = text[mention.end : mention.end + MAX_REACH_CHARS]
        start = mention.start - len(SENTENCE_END.split(before)[-1])
        end = mention.end + len(SENTENCE_END.split(after)[0])
        interval = spoken_interval(spans, start, end)
        if interval and interval not in times[mention.finding]:
            times[mention.finding].append(interval)
    return dict(times)
