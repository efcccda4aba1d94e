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

MIN_LABELS = 20
MIN_KAPPA = 0.6
MAX_FALSE_PASSES = 0.2
Z = 1.96
"""The half-width of a 95% interval, in standard errors."""


class Pair(Struct):
    """A judge's answer and a reviewer's label for the same run."""

    id: str
    judge: float
    """A verdict as 0 or 1, or a score."""
    label: float


class Rate(Struct):
    """A share with its 95% interval and its counts. The first two are None if there was nothing to count."""

    value: float | None
    interval: tuple[float, float] | None
    count: int
    of: int


class Calibration(Result, kw_only=True):
    """The stored measure of one judge against reviewed labels."""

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
    """The share that the judge passed, of the runs that reviewers failed."""
    false_fails: Rate
    """The share that the judge failed, of the runs that reviewers passed."""
    pearson: float | None
    disagreements: list[str]
    unanswered: int = 0
    fault: str | None
    """Why the judge is not to be trusted, if it is not."""


def calibrate(pairs: Sequence[Pair], threshold: float) -> Calibration:
    """Measure how well the judge agrees with the labels. A score passes from `threshold` up."""
    if not pairs:
        raise InputError("There are no labels with a verdict to compare, so nothing was calibrated.")
    total = len(pairs)
    cells = Counter((pair.judge >= threshold, pair.label >= threshold) for pair in pairs)
    both_pass, both_fail = cells[True, True], cells[False, False]
    only_judge_passes, only_label_passes = cells[True, False], cells[False, True]
    agreed = both_pass + both_fail
    label_passes = both_pass + only_label_passes
    kappa, kappa_interval = _kappa(total, agreed, judge_passes=both_pass + only_judge_passes, label_passes=label_passes)
    false_passes = _rate(only_judge_passes, total - label_passes)
    return Calibration(
        time=datetime.now(UTC),
        agreement=_rate(agreed, total),
        kappa=kappa,
        kappa_interval=kappa_interval,
        false_passes=false_passes,
        false_fails=_rate(only_label_passes, label_passes),
        pearson=_pearson(pairs),
        disagreements=[pair.id for pair in pairs if (pair.judge >= threshold) != (pair.label >= threshold)],
        fault=_why_distrust(total, kappa, false_passes),
    )


def _kappa(
    total: int, agreed: int, *, judge_passes: int, label_passes: int
) -> tuple[float, tuple[float, float]] | tuple[None, None]:
    """Return Cohen's kappa and its 95% interval. There is none if judge and labels give one answer throughout."""
    by_chance = (judge_passes * label_passes + (total - judge_passes) * (total - label_passes)) / total**2
    if by_chance >= 1:
        return None, None
    kappa = (agreed / total - by_chance) / (1 - by_chance)
    half_width = Z * sqrt(agreed * (total - agreed) / total**3) / (1 - by_chance)
    return kappa, (max(-1, kappa - half_width), min(1, kappa + half_width))


def save(store: Store, calibration: Calibration) -> str:
    """Store a calibration in place of its clause's last one, and return where it is."""
    key = _key(str(calibration.clause))
    store.replace(key, json_file(calibration))
    return store.locate(key)


def load(store: Store, clause: str) -> Calibration | None:
    try:
        data = store.get(_key(clause))
        return msgspec.json.decode(data, type=Calibration) if data else None
    except ValueError as error:
        raise StoreError(f"{store.locate(_key(clause))} is not a calibration: {error}.") from None


def _key(clause: str) -> str:
    return f"{quote(clause, safe='').replace('%', '_')}.json"


def wilson(count: float, of: int) -> tuple[float, float]:
    """Return Wilson's 95% interval of a share."""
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


def _why_distrust(labels: int, kappa: float | None, false_passes: Rate) -> str | None:
    if labels < MIN_LABELS or kappa is None or false_passes.value is None:
        return f"It was compared with too little: it takes {MIN_LABELS} labels, with both passes and failures."
    if kappa < MIN_KAPPA:
        return f"It disagrees with the reviewed labels: kappa is {kappa:.2f}, under {MIN_KAPPA}."
    if false_passes.value > MAX_FALSE_PASSES:
        return f"It passes {false_passes.value:.0%} of the runs that reviewers failed."
    return None
