"""The metrics of Awasthi et al. (2025), with intervals. docs/methods.md defines each."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corax.evaluation.coding import Codes, combine
from corax.evaluation.intervals import Bootstrap, Estimate, ratio
from corax.evaluation.pairs import UNKNOWN, Basis, Outcome, Pair, Pairs

__all__ = [
    "UNKNOWN",
    "Basis",
    "Metrics",
    "Outcome",
    "Pair",
    "Pairs",
    "ReferralMetrics",
    "referral_metrics",
]

HISTOGRAM_EDGES = np.arange(11) / 10
Numbers = NDArray[np.float64]


@dataclass(frozen=True)
class Metrics:
    """For one finding or all. None is undefined: FD and PECR are, without a reference."""

    tr: int
    fr: int
    fd: int | None
    td: int
    indeterminate: int
    undecided: int
    tr_without_iou: int
    pecr: Estimate | None
    oder: Estimate | None
    oder_unreported: Estimate | None
    fr_per_reading: Estimate | None
    precision: Estimate | None
    ira: Estimate | None
    ira_all_referrals: Estimate | None
    ira_histogram: list[int]


@dataclass(frozen=True)
class ReferralMetrics:
    """Histograms count tenths of the range from 0 to 1; the last includes 1."""

    basis: Basis
    readings: int
    overall: Metrics
    findings: dict[str, Metrics]
    interaction_score: Estimate | None
    never_referring_score: Estimate | None
    interaction_histogram: list[int]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


class PairSums(NamedTuple):
    """What the ratios over pairs are made of: by pair at first, then summed."""

    tr: NDArray[Any]
    fr: NDArray[Any]
    fd: NDArray[Any]
    td: NDArray[Any]
    td_unreported: NDArray[Any]
    tr_with_reference: NDArray[Any]
    tr_with_iou: NDArray[Any]
    iou: NDArray[Any]


class ReadingSums(NamedTuple):
    """What the ratios over readings are made of: by reading at first, then summed."""

    scored: NDArray[Any]
    with_reference: NDArray[Any]
    faultless: NDArray[Any]
    interactions: NDArray[Any]
    interaction_score: NDArray[Any]


def referral_metrics(
    pairs: Pairs, basis: Basis = Basis.REFERENCE, seed: int = 0
) -> ReferralMetrics:
    """Every metric, overall and by finding. The order of the pairs does not matter."""
    outcome = pairs.outcomes(basis)
    reading = combine(pairs.reading)
    one_pair = np.empty(reading.max(initial=-1) + 1, np.intp)
    one_pair[reading] = np.arange(len(reading))
    bootstrap = Bootstrap(pairs.case[one_pair], pairs.reader[one_pair], seed)

    by_pair = pair_values(pairs, outcome)
    by_reading, interactions = reading_values(pairs, outcome, by_pair, reading)
    sums, totals = resampled_sums(bootstrap, pairs, reading, by_pair, by_reading)

    def metrics(which: NDArray[np.bool_], sums: PairSums, readings: Numbers) -> Metrics:
        has_reference = bool((pairs.has_reference & which).any())
        ious = pairs.iou[which & by_pair.tr_with_iou]
        return summarise(sums, readings, outcome[which], ious, has_reference)

    findings = {}
    for code, name in enumerate(pairs.findings):
        own = PairSums(*sums[:, code])
        findings[str(name)] = metrics(pairs.finding == code, own, own.tr + own.fr + own.fd + own.td)
    return ReferralMetrics(
        basis=basis,
        readings=int(totals.scored[0]),
        overall=metrics(np.ones_like(pairs.referred), PairSums(*sums.sum(axis=1)), totals.scored),
        findings=findings,
        interaction_score=ratio(totals.interaction_score, totals.interactions),
        never_referring_score=ratio(totals.faultless, totals.with_reference),
        interaction_histogram=histogram(interactions),
    )


def pair_values(pairs: Pairs, outcome: NDArray[np.int8]) -> PairSums:
    tr, td = outcome == Outcome.TR, outcome == Outcome.TD
    tr_with_iou = tr & ~np.isnan(pairs.iou)
    return PairSums(
        tr=tr,
        fr=outcome == Outcome.FR,
        fd=outcome == Outcome.FD,
        td=td,
        td_unreported=td & ~pairs.reported,
        # An accepted referral enters PECR only where its deferral could have been an FD.
        tr_with_reference=tr & pairs.has_reference,
        tr_with_iou=tr_with_iou,
        iou=np.where(tr_with_iou, pairs.iou, 0.0),
    )


def reading_values(
    pairs: Pairs, outcome: NDArray[np.int8], by_pair: PairSums, reading: Codes
) -> tuple[ReadingSums, Numbers]:
    """The values by reading, and the score of every interaction."""

    def total(values: NDArray[Any]) -> NDArray[Any]:
        return np.bincount(reading, values)

    scored = outcome <= Outcome.TD
    with_reference = total(scored & pairs.has_reference) > 0
    faultless = with_reference & (total(by_pair.tr_with_reference | by_pair.fd) == 0)
    deferred = with_reference & (total(pairs.referred) == 0)
    referrals = (by_pair.tr_with_iou | by_pair.fr) & pairs.has_reference
    values = ReadingSums(
        scored=total(scored) > 0,
        with_reference=with_reference,
        faultless=faultless,
        interactions=total(referrals) + deferred,
        interaction_score=total(by_pair.iou * referrals) + (deferred & faultless),
    )
    return values, np.concatenate([by_pair.iou[referrals], faultless[deferred]])


def resampled_sums(
    bootstrap: Bootstrap, pairs: Pairs, reading: Codes, by_pair: PairSums, by_reading: ReadingSums
) -> tuple[Numbers, ReadingSums]:
    """The sums over pairs, indexed by `PairSums` field and finding, and those over readings."""
    findings, cells = len(pairs.findings), bootstrap.cell_count
    slot = pairs.finding.astype(np.intp) * cells + bootstrap.cell[reading]
    rows = [np.bincount(slot, v, findings * cells).reshape(findings, cells) for v in by_pair]
    rows.append(np.array([np.bincount(bootstrap.cell, values) for values in by_reading]))
    sums = bootstrap.sums(np.concatenate(rows, dtype=float))
    over_pairs, over_readings = np.split(sums, [len(by_pair) * findings])
    return over_pairs.reshape(len(by_pair), findings, sums.shape[1]), ReadingSums(*over_readings)


def summarise(
    sums: PairSums, readings: Numbers, outcome: NDArray[np.int8], ious: Numbers, has_reference: bool
) -> Metrics:
    tr, fr, fd, td, indeterminate, undecided = np.bincount(outcome, minlength=len(Outcome)).tolist()
    return Metrics(
        tr=tr,
        fr=fr,
        fd=fd if has_reference else None,
        td=td,
        indeterminate=indeterminate,
        undecided=undecided,
        tr_without_iou=tr - len(ious),
        pecr=ratio(sums.tr_with_reference, sums.tr_with_reference + sums.fd),
        oder=ratio(sums.fr, sums.fr + sums.td),
        oder_unreported=ratio(sums.fr, sums.fr + sums.td_unreported),
        fr_per_reading=ratio(sums.fr, readings, bounded=False),
        precision=ratio(sums.tr, sums.tr + sums.fr),
        ira=ratio(sums.iou, sums.tr_with_iou),
        ira_all_referrals=ratio(sums.iou, sums.tr_with_iou + sums.fr),
        ira_histogram=histogram(ious),
    )


def histogram(scores: Numbers) -> list[int]:
    counts: list[int] = np.histogram(scores, HISTOGRAM_EDGES)[0].tolist()
    return counts
