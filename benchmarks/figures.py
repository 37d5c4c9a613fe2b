"""Timing steps, and printing what was measured."""

import json
import sys
import time
import timeit
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

import numpy as np


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, list[float]] = defaultdict(list)

    @contextmanager
    def timing(self, step: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[step].append(time.perf_counter() - start)

    def figures(self) -> dict[str, float]:
        return {
            f"{step}_{name}_s": float(np.percentile(seconds, percent))
            for step, seconds in self.seconds.items()
            for name, percent in (("median", 50), ("p95", 95))
        }


def best_seconds(job: Callable[[], object], repeat: int = 3) -> float:
    return min(timeit.repeat(job, "gc.enable()", number=1, repeat=repeat))


def cpu_seconds(job: Callable[[], object], repeat: int = 3) -> float:
    """Of this process alone, so other work on the machine matters less."""
    return min(timeit.repeat(job, "gc.enable()", time.process_time, repeat, number=1))


def print_figures(figures: Mapping[str, float]) -> None:
    rounded = {figure: round(value, 3) for figure, value in figures.items()}
    lines = (f"{figure:48}{value}" for figure, value in rounded.items())
    print(json.dumps(rounded) if "--json" in sys.argv else "\n".join(lines))
