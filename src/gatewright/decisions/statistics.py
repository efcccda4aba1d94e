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
"""The most terms that are summed exactly. More than that get the normal approximation."""
POWER = 0.8
"""The chance of a block at which a drop counts as detectable."""
_normal = NormalDist()


class Term(NamedTuple):
    """One case's part in a test, in units of 1/SCALE."""

    observed: int
    """How much worse the candidate did."""
    null: tuple[tuple[int, float], ...]
    """Each value that the term could take if the agents were the same, with its chance, lowest value first."""

    @property
    def variance(self) -> float:
        return sum(chance * value**2 for value, chance in self.null)


@functools.cache
def shuffled(baseline_passes: int, baseline_trials: int, passes: int, trials: int) -> Term:
    """Return the difference in pass shares, against every way of dealing the case's trials to the two sides."""
    all_passes = baseline_passes + passes
    ways = comb(baseline_trials + trials, all_passes)

    def difference(dealt: int) -> int:
        return round(SCALE * (dealt / baseline_trials - (all_passes - dealt) / trials))

    deals = range(max(0, all_passes - trials), min(all_passes, baseline_trials) + 1)
    null = ((difference(n), comb(baseline_trials, n) * comb(trials, all_passes - n) / ways) for n in deals)
    return Term(difference(baseline_passes), tuple(null))


@functools.cache
def flipped(worse: int, better: int, rounds: int) -> Term:
    """Return worse minus better, weighted by the share of rounds that disagreed. Each disagreement is a fair coin."""
    flips = worse + better
    weight = round(SCALE * flips / rounds)
    null = ((weight * (2 * heads - flips), comb(flips, heads) / 2**flips) for heads in range(flips + 1))
    return Term(weight * (worse - better), tuple(null))


def p_value(terms: Sequence[Term]) -> float:
    """Return the one-sided chance of a sum at least as large as the one observed."""
    terms = sorted(term for term in terms if len(term.null) > 1)
    if not terms:
        return 1.0
    observed = sum(term.observed for term in terms)
    step = gcd(*(value - term.null[0][0] for term in terms for value, _ in term.null)) or 1
    if len(terms) > MAX_EXACT:
        return _normal.cdf((step / 2 - observed) / sqrt(sum(term.variance for term in terms)))
    return _exact_tail(terms, observed, step)


def _exact_tail(terms: Sequence[Term], observed: int, step: int) -> float:
    """Convolve the terms' chances on a grid `step` apart, and add up those from `observed` upwards."""
    import numpy as np

    chances = np.ones(1)
    lowest = 0  # The sum that `chances[0]` stands for.
    for term in terms:
        least = term.null[0][0]
        summed = np.zeros(len(chances) + (term.null[-1][0] - least) // step)
        for value, chance in term.null:
            start = (value - least) // step
            summed[start : start + len(chances)] += chance * chances
        chances = summed
        lowest += least
    return min(1.0, float(chances[(observed - lowest) // step :].sum()))


def cases_to_break(terms: Sequence[Term], *, broken: Term, level: float, cases: int) -> int | None:
    """Return how many cases would have to break, as `broken` does, for the test to block four times in five.

    Return None if breaking all `cases` would not be enough.
    The noise is estimated from the cases that did not get worse, since the others may be the regression itself.
    """
    noise = sum(term.variance * (2 if term.observed else 1) for term in terms if term.observed <= 0)
    margin = _normal.inv_cdf(POWER) * sqrt(noise) + 0.9 * SCALE  # The last part allows for the test's coarse steps.
    threshold = _normal.inv_cdf(1 - level)
    broken_variance = broken.variance
    for k in range(1, cases + 1):
        if k * broken.observed >= threshold * sqrt(noise + k * broken_variance) + margin:
            return k
    return None


def interval(differences: Sequence[float]) -> tuple[float, float]:
    """Return the 95% interval of a paired difference in rates (Agresti and Min, 2005)."""
    n = len(differences) + 2
    summed = sum(differences)
    half_width = _normal.inv_cdf(0.975) * sqrt(sum(d * d for d in differences) + 1 - summed**2 / n) / n
    return max(-1.0, summed / n - half_width), min(1.0, summed / n + half_width)
