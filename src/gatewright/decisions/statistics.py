"""The tests behind a comparison. Each is computed, never sampled, so stored trials always give the same decision.

A case contributes a term: how much worse the candidate did on it, and how that would vary if the agents were the same.
"""

import functools
from collections.abc import Sequence
from math import comb, gcd, sqrt
from statistics import NormalDist
from typing import NamedTuple

SCALE = 840
"""Terms are whole multiples of 1/840, which holds every share of up to eight trials exactly."""
MAX_EXACT = 300
POWER = 0.8
_normal = NormalDist()


class Term(NamedTuple):
    observed: int
    null: tuple[tuple[int, float], ...]
    """Each value that it could take, with its chance."""

    @property
    def variance(self) -> float:
        return sum(chance * value**2 for value, chance in self.null)


@functools.cache
def shuffled(baseline_passes: int, baseline_trials: int, passes: int, trials: int) -> Term:
    """The difference in pass shares, against every way of dealing the case's trials to the two sides."""
    both, ways = baseline_passes + passes, comb(baseline_trials + trials, baseline_passes + passes)

    def difference(dealt: int) -> int:
        return round(SCALE * (dealt / baseline_trials - (both - dealt) / trials))

    deals = range(max(0, both - trials), min(both, baseline_trials) + 1)
    null = ((difference(n), comb(baseline_trials, n) * comb(trials, both - n) / ways) for n in deals)
    return Term(difference(baseline_passes), tuple(null))


@functools.cache
def flipped(worse: int, better: int, rounds: int) -> Term:
    """Worse minus better, weighted by the share of rounds that disagreed. Each disagreement is a fair coin."""
    flips = worse + better
    weight = round(SCALE * flips / rounds)
    null = ((weight * (2 * heads - flips), comb(flips, heads) / 2**flips) for heads in range(flips + 1))
    return Term(weight * (worse - better), tuple(null))


def p_value(terms: Sequence[Term]) -> float:
    """The one-sided chance of a sum at least as large as the one observed."""
    terms = sorted(term for term in terms if len(term.null) > 1)
    if not terms:
        return 1.0
    observed = sum(term.observed for term in terms)
    step = gcd(*(value - term.null[0][0] for term in terms for value, _ in term.null)) or 1
    if len(terms) > MAX_EXACT:
        return _normal.cdf((step / 2 - observed) / sqrt(sum(term.variance for term in terms)))
    return _exact_tail(terms, observed, step)


def _exact_tail(terms: Sequence[Term], observed: int, step: int) -> float:
    import numpy as np

    chances, lowest = np.ones(1), 0
    for term in terms:
        least = term.null[0][0]
        summed = np.zeros(len(chances) + (term.null[-1][0] - least) // step)
        for value, chance in term.null:
            start = (value - least) // step
            summed[start : start + len(chances)] += chance * chances
        chances, lowest = summed, lowest + least
    return min(1.0, float(chances[(observed - lowest) // step :].sum()))


def detectable(terms: Sequence[Term], broken: Term, level: float, cases: int) -> int | None:
    """How many cases would have to break, as `broken` does, for the test to block four times in five.

    The noise is estimated from the cases that did not get worse, since the others may be the regression itself.
    """
    noise = sum(term.variance * (2 if term.observed else 1) for term in terms if term.observed <= 0)
    margin = _normal.inv_cdf(POWER) * sqrt(noise) + 0.9 * SCALE  # The last part allows for the test's coarse steps.
    threshold, each = _normal.inv_cdf(1 - level), broken.variance
    enough = (k for k in range(1, cases + 1) if k * broken.observed >= threshold * sqrt(noise + k * each) + margin)
    return next(enough, None)


def interval(differences: Sequence[float]) -> tuple[float, float]:
    """The 95% interval of a paired difference in rates (Agresti and Min, 2005)."""
    n, summed = len(differences) + 2, sum(differences)
    half = _normal.inv_cdf(0.975) * sqrt(sum(d * d for d in differences) + 1 - summed**2 / n) / n
    return max(-1.0, summed / n - half), min(1.0, summed / n + half)
