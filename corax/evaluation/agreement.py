"""Agreement beyond chance between readers or adjudicators."""

import numpy as np
from numpy.typing import ArrayLike

from corax.evaluation.errors import TooLittleDataError


def cohens_kappa(table: ArrayLike) -> float:
    """From the counts of items by one rater's answer and the other's.

    >>> cohens_kappa([[2, 1], [0, 1]])
    0.5
    """
    counts = np.asarray(table, float)
    if not (items := counts.sum()):
        raise TooLittleDataError("Cohen's kappa needs items that both raters answered.")
    return beyond_chance(counts.trace() / items, counts.sum(axis=0) @ counts.sum(axis=1) / items**2)


def fleiss_kappa(votes: ArrayLike) -> float:
    """From the counts of raters by item and answer. Items weigh alike, and need two raters."""
    counts = np.asarray(votes, float)
    counts = counts[counts.sum(axis=1) > 1]
    if not len(counts):
        raise TooLittleDataError("Fleiss' kappa needs items with two or more answers.")
    raters = counts.sum(axis=1, keepdims=True)
    agreement = (counts * (counts - 1) / (raters * (raters - 1))).sum(axis=1).mean()
    return beyond_chance(agreement, np.sum((counts / raters).mean(axis=0) ** 2))


def beyond_chance(observed: float, by_chance: float) -> float:
    if by_chance == 1:
        raise TooLittleDataError("Kappa is undefined while every answer is the same.")
    return float((observed - by_chance) / (1 - by_chance))
