"""What referrals did to readers' answers and time. docs/methods.md defines each figure."""

from collections.abc import Iterator
from enum import StrEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from corax.evaluation.answers import Answers
from corax.evaluation.intervals import Bootstrap, Quantity, quantity, quotient, ratio
from corax.evaluation.pairs import UNKNOWN
from corax.evaluation.result_tables import Cell, Row, Style, Table, count, measured
from corax.evaluation.subsets import Mask, Masks

AIDED, UNAIDED = {"arm": "aided"}, {"arm": "unaided"}
Sums = NDArray[np.float64]


class Effect(StrEnum):
    """Each is an attribute of `Effects`."""

    ANSWERED = "answered"
    CHANGED = "changed"
    CHANGED_UNJUDGED = "changed_unjudged"
    HELPED = "helped"
    HARMED = "harmed"
    MISS_CORRECTED = "miss_corrected"
    FALSE_WITHDRAWN = "false_withdrawn"
    FALSE_ADDED = "false_added"
    TRUE_WITHDRAWN = "true_withdrawn"
    TRUE_IGNORED = "true_ignored"
    FALSE_RESISTED = "false_resisted"
    INITIAL_TP = "initial_tp"
    INITIAL_FN = "initial_fn"
    INITIAL_FP = "initial_fp"
    INITIAL_TN = "initial_tn"
    FINAL_TP = "final_tp"
    FINAL_FN = "final_fn"
    FINAL_FP = "final_fp"
    FINAL_TN = "final_tn"
    TIMED = "timed"
    TIMED_REFERRED = "timed_referred"
    TIMED_QUIET = "timed_quiet"


class Effects(Masks):
    """A pair whose final answer is unknown is left out before the referrals as well as after."""

    def __init__(self, answers: Answers) -> None:
        super().__init__(answers)
        self.answers = answers
        self.known = answers.final != UNKNOWN
        present, absent = self.known & (answers.present > 0), self.known & (answers.present == 0)
        before, after = answers.reported, answers.final > 0
        self.initial_tp, self.initial_fn = present & before, present & ~before
        self.initial_fp, self.initial_tn = absent & before, absent & ~before
        self.final_tp, self.final_fn = present & after, present & ~after
        self.final_fp, self.final_tn = absent & after, absent & ~after
        self.changed = self.known & (before != after)
        self.changed_unjudged = self.changed & ~answers.has_reference
        self.miss_corrected = self.initial_fn & after
        self.false_withdrawn = self.initial_fp & ~after
        self.false_added = self.initial_tn & after
        self.true_withdrawn = self.initial_tp & ~after
        self.helped = self.miss_corrected | self.false_withdrawn
        self.harmed = self.false_added | self.true_withdrawn
        self.true_ignored = answers.referred & self.initial_fn & ~after
        self.false_resisted = answers.referred & self.initial_tn & ~after

    @cached_property
    def answered(self) -> Mask:
        return self.first & self.anywhere(self.known & self.answers.has_reference)

    @cached_property
    def timed(self) -> Mask:
        return self.first & ~np.isnan(self.answers.reading_ms + self.answers.decision_ms)

    @cached_property
    def timed_referred(self) -> Mask:
        return self.timed & self.anywhere(self.answers.referred)

    @property
    def timed_quiet(self) -> Mask:
        return self.timed & ~self.timed_referred

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(self.answers.case, self.answers.reader, seed=0)

    def tally(self, effect: Effect) -> Cell:
        return count(int(self[effect].sum()), effect)


CHANGES = {
    Effect.HELPED: "Helped: a wrong answer became right",
    Effect.MISS_CORRECTED: "… a miss was corrected",
    Effect.FALSE_WITHDRAWN: "… a false finding was withdrawn",
    Effect.HARMED: "Harmed: a right answer became wrong",
    Effect.FALSE_ADDED: "… a false finding was added",
    Effect.TRUE_WITHDRAWN: "… a true finding was withdrawn",
    Effect.TRUE_IGNORED: "No change: a true referral was turned down",
    Effect.FALSE_RESISTED: "No change: a false referral was turned down",
}


def changes_table(effects: Effects) -> Table:
    """How often the answer changed, for better and for worse, in the aided arm."""
    judged = effects.answered & effects.answers.aided
    readings, *sums = effects.bootstrap.totals(judged, *(effects[each] for each in CHANGES))
    rows = [
        Row(
            label,
            [effects.tally(effect), per_hundred(own, readings)],
        )
        for (effect, label), own in zip(CHANGES.items(), sums, strict=True)
    ]
    return Table(
        "Help and harm",
        ["From the initial answer to the final one", "Findings", "Per 100 readings"],
        rows,
        f"Of {readings[0]:.0f} aided readings that the reference judges. An accepted referral"
        " counts as reported, unless the amended report newly denies it.",
    )


def per_hundred(findings: Sums, readings: Sums) -> Cell:
    rate = ratio(findings, readings, bounded=False)
    scaled = rate and Quantity(100 * rate.value, 100 * rate.low, 100 * rate.high)
    return measured(scaled, Style.RATE)


def arms_table(effects: Effects) -> Table:
    """Sensitivity and specificity in each arm, pooled over findings, and their differences."""
    aided = effects.answers.aided
    stages = [
        ("Unaided arm", ~aided, "initial", UNAIDED),
        ("Aided arm, before referrals", aided, "initial", AIDED),
        ("Aided arm, after referrals", aided, "final", AIDED),
    ]
    rows, rates = [], {}
    stages = [stage for stage in stages if (stage[1] & effects.answered).any()]
    for label, arm, moment, where in stages:
        kinds = [Effect(f"{moment}_{kind}") for kind in ("tp", "fn", "fp", "tn")]
        tp, fn, fp, tn = sums = effects.bootstrap.totals(*(effects[kind] & arm for kind in kinds))
        counts = [count(int(own[0]), kind) for own, kind in zip(sums, kinds, strict=True)]
        readings = count(int((effects.answered & arm).sum()), Effect.ANSWERED)
        accuracy = [measured(ratio(tp, tp + fn)), measured(ratio(tn, tn + fp))]
        rows.append(Row(label, [readings, *counts, *accuracy], where))
        rates[where["arm"], moment] = np.array([quotient(tp, tp + fn), quotient(tn, tn + fp)])
    for label, arm_name in (("After minus before", "aided"), ("Aided minus unaided", "unaided")):
        if {("aided", "final"), (arm_name, "initial")} <= rates.keys():
            gains = rates["aided", "final"] - rates[arm_name, "initial"]
            cells = [measured(quantity(gain), Style.POINTS) for gain in gains]
            rows.append(Row(label, [*[Cell("")] * 5, *cells], is_total=True))
    return Table(
        "Accuracy by arm",
        ["Arm", "Readings", "TP", "FN", "FP", "TN", "Sensitivity", "Specificity"],
        rows,
        "True and false positives and negatives, pooled over findings and readers. Differences are"
        " in percentage points.",
    )


def time_table(effects: Effects) -> Table:
    """Mean seconds a reading, over the finished readings that were timed."""
    aided = effects.answers.aided
    rows, active = [], {}
    for label, effect, arm, where in (
        ("Unaided arm", Effect.TIMED, ~aided, UNAIDED),
        ("Aided arm", Effect.TIMED, aided, AIDED),
        ("… with referrals", Effect.TIMED_REFERRED, aided, AIDED),
        ("… with none", Effect.TIMED_QUIET, aided, AIDED),
    ):
        if (which := effects[effect] & arm).any():
            reading, deciding, idle = mean_seconds(effects, which)
            means = (reading, deciding, reading + deciding, idle)
            cells = [measured(quantity(mean), Style.SECONDS) for mean in means]
            rows.append(Row(label, [count(int(which.sum()), effect), *cells], where))
            active[label] = reading + deciding
    if {"Aided arm", "Unaided arm"} <= active.keys():
        cost = measured(quantity(active["Aided arm"] - active["Unaided arm"]), Style.MORE_SECONDS)
        rows.append(Row("Aided minus unaided", [*[Cell("")] * 3, cost, Cell("")], is_total=True))
    return Table(
        "Time",
        ["Arm", "Readings", "To submit", "After that", "Both", "Idle"],
        rows,
        "Means of finished readings. The time after submitting goes on referrals and amendments."
        " Idle time is in none of the other columns.",
    )


def mean_seconds(effects: Effects, which: Mask) -> Iterator[Sums]:
    answers = effects.answers
    times = (answers.reading_ms, answers.decision_ms, answers.idle_ms)
    readings, *sums = effects.bootstrap.totals(which, *(np.where(which, ms, 0) for ms in times))
    return (quotient(total / 1000, readings) for total in sums)
