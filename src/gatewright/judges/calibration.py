"""How well a judge agrees with reviewed labels."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from math import sqrt
from statistics import StatisticsError, correlation
from urllib.parse import quote

import msgspec
from msgspec import Struct

from gatewright.errors import InputError, StoreError
from gatewright.runs.json_values import json_file
from gatewright.runs.result import Result
from gatewright.store import Store

MIN_LABELS, MIN_KAPPA, MAX_FALSE_PASSES = 20, 0.6, 0.2
Z = 1.96


class Pair(Struct):
    id: str
    judge: float
    """A verdict as 0 or 1, or a score."""
    label: float


class Rate(Struct):
    value: float | None
    interval: tuple[float, float] | None
    count: int
    of: int


class Calibration(Result, kw_only=True):
    format: int = 1
    clause: str | None = None
    judge: str | None = None
    """The digest of all that decides the judge's verdicts."""
    model: str | None = None
    time: datetime
    agreement: Rate
    kappa: float | None
    kappa_interval: tuple[float, float] | None
    false_passes: Rate
    """Of the runs that reviewers failed."""
    false_fails: Rate
    pearson: float | None
    disagreements: list[str]
    unanswered: int = 0
    fault: str | None
    """Why the judge is not to be trusted, if it is not."""


def calibrate(pairs: Sequence[Pair], threshold: float) -> Calibration:
    """A score passes from `threshold` up."""
    if not pairs:
        raise InputError("There are no labels with a verdict to compare, so nothing was calibrated.")
    cells = Counter((pair.judge >= threshold, pair.label >= threshold) for pair in pairs)
    n, agreed = len(pairs), cells[True, True] + cells[False, False]
    passed, good = cells[True, True] + cells[True, False], cells[True, True] + cells[False, True]
    chance = (passed * good + (n - passed) * (n - good)) / n**2
    kappa = (agreed / n - chance) / (1 - chance) if chance < 1 else None
    half = Z * sqrt(agreed * (n - agreed) / n**3) / (1 - chance) if chance < 1 else 0
    false_passes = _rate(cells[True, False], n - good)
    return Calibration(
        time=datetime.now(UTC),
        agreement=_rate(agreed, n),
        kappa=kappa,
        kappa_interval=None if kappa is None else (max(-1, kappa - half), min(1, kappa + half)),
        false_passes=false_passes,
        false_fails=_rate(cells[False, True], good),
        pearson=_pearson(pairs),
        disagreements=[pair.id for pair in pairs if (pair.judge >= threshold) != (pair.label >= threshold)],
        fault=_fault(n, kappa, false_passes),
    )


def save(store: Store, calibration: Calibration) -> str:
    key = _key(str(calibration.clause))
    store.replace(key, json_file(calibration))
    return store.locate(key)


def load(store: Store, clause: str) -> Calibration | None:
    try:
        return msgspec.json.decode(data, type=Calibration) if (data := store.get(_key(clause))) else None
    except ValueError as error:
        raise StoreError(f"{store.locate(_key(clause))} is not a calibration: {error}.") from None


def _key(clause: str) -> str:
    return f"{quote(clause, safe='').replace('%', '_')}.json"


def wilson(count: float, of: int) -> tuple[float, float]:
    """The 95% interval of a share."""
    middle = (count + Z**2 / 2) / (of + Z**2)
    half = Z * sqrt(max(0, count * (of - count)) / of + Z**2 / 4) / (of + Z**2)
    return max(0, middle - half), min(1, middle + half)


def _rate(count: int, of: int) -> Rate:
    return Rate(count / of, wilson(count, of), count, of) if of else Rate(None, None, 0, 0)


def _pearson(pairs: Sequence[Pair]) -> float | None:
    try:
        return correlation([pair.judge for pair in pairs], [pair.label for pair in pairs])
    except StatisticsError:
        return None


def _fault(labels: int, kappa: float | None, false_passes: Rate) -> str | None:
    if labels < MIN_LABELS or kappa is None or false_passes.value is None:
        return f"It was compared with too little: it takes {MIN_LABELS} labels, with both passes and failures."
    if kappa < MIN_KAPPA:
        return f"It disagrees with the reviewed labels: kappa is {kappa:.2f}, under {MIN_KAPPA}."
    if false_passes.value > MAX_FALSE_PASSES:
        return f"It passes {false_passes.value:.0%} of the runs that reviewers failed."
    return None
