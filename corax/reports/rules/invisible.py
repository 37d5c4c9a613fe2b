"""Soft hyphens and zero-width characters, which come along with text that is pasted."""

import re
from collections.abc import Container

# A soft hyphen takes along the line break that it allowed.
INVISIBLE = re.compile(
    r"\u00ad\r?\n|[\u00ad\u034f\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe0e\ufe0f\ufeff]"
)
ZERO_WIDTH_SPACED = re.compile(r"\b\w++(?:\u200b\w++)+")


def visible(text: str, known_words: Container[str]) -> tuple[str, list[int]]:
    r"""The text without them, and where each of its characters stood.

    A zero-width space still parts words that are known apart and not together.

    >>> visible("e\u200bde\u00adma", {"edema"})
    ('edema', [0, 2, 3, 5, 6])
    """

    def parted_if_words(run: re.Match[str]) -> str:
        parts = run[0].casefold().split("\u200b")
        are_words = all(len(part) > 1 and part in known_words for part in parts)
        is_parted = are_words and "".join(parts) not in known_words
        return run[0].replace("\u200b", " ") if is_parted else run[0]

    text = ZERO_WIDTH_SPACED.sub(parted_if_words, text)
    hidden = {at for gap in INVISIBLE.finditer(text) for at in range(*gap.span())}
    return INVISIBLE.sub("", text), [at for at in range(len(text)) if at not in hidden]
