"""Holds the candidate's quality against the baseline's, case by case, and says when to run a case again."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean

from gatewright.contracts import Contract
from gatewright.decisions import statistics
from gatewright.decisions.record import Comparison
from gatewright.decisions.sides import SideTrials, passes_for_the_rate
from gatewright.decisions.statistics import SCALE, Term
from gatewright.runs import Trial, paired

BLOCK_LEVELS = {("shuffle", 1): 0.02, ("rerun", 1): 0.008, ("rerun", 2): 0.015}
"""The p-value at or under which a drop blocks, by method and sweeps. Each method wrongly blocks about 2% at most."""
DOUBT = 0.25
REVIEW_LEVEL = 0.05
MAX_RERUNS, AGREEMENTS = 4, 2

Round = tuple[Trial, Trial]
"""The baseline's trial and the candidate's."""
Passes = Callable[[Trial], bool | None]


def needs_rerun(rounds: Sequence[Round], contract: Contract) -> bool:
    """It depends only on whether the sides disagreed, never on which won. That is what keeps the test exact."""
    first = [_disagree(pair, contract) for pair in rounds if not pair[1].rerun]
    reruns = [pair for pair in rounds if pair[1].rerun]
    agreed = sum(not _disagree(pair, contract) for pair in reruns)
    return any(first) and len(reruns) < MAX_RERUNS and agreed < AGREEMENTS


def in_doubt(comparison: Comparison) -> bool:
    """Whether a second sweep over all cases could settle what the first did not."""
    return BLOCK_LEVELS["rerun", 1] < comparison.p_value <= DOUBT


def clause_passes(index: int) -> Passes:
    """For a `review` clause, unknown is as bad as a failure."""

    def passes(trial: Trial) -> bool | None:
        status = trial.findings[index].status
        return None if status == "error" else status not in ("fail", "unknown")

    return passes


def _disagree(pair: Round, contract: Contract) -> bool:
    reviewed = (
        clause_passes(index)
        for index, (clause, finding) in enumerate(paired(contract.clauses, pair[1].findings))
        if finding.effective_treatment(clause) == "review"
    )
    in_the_rate = _sign(pair, lambda trial: passes_for_the_rate(trial, contract))
    return bool(in_the_rate) or any(_sign(pair, passes) for passes in reviewed)


def _sign(pair: Round, passes: Passes) -> int | None:
    """1 if the candidate did worse, -1 if better, None if either side is unscored."""
    baseline, candidate = passes(pair[0]), passes(pair[1])
    return None if baseline is None or candidate is None else baseline - candidate


class Pairing:
    """The two sides. With `rerun`, they were run in rounds together; else their trials are only grouped by case."""

    def __init__(self, baseline: SideTrials, candidate: SideTrials, *, rerun: bool) -> None:
        self.baseline, self.candidate, self.rerun = baseline, candidate, rerun
        self.rounds: dict[tuple[str, int], list[Round]] = defaultdict(list)
        """By case and sweep."""
        kept = {(trial.case_id, trial.trial): trial for trial in baseline.trials if rerun and not trial.retried}
        for trial in candidate.trials:
            if not (trial.retried or trial.stray) and (other := kept.get((trial.case_id, trial.trial))):
                self.rounds[trial.case_id, trial.sweep].append((other, trial))

    def compare(self) -> Comparison:
        contract, baseline, candidate = self.candidate.contract, self.baseline, self.candidate
        first = {case: _shuffled(baseline.results[case], results) for case, results in candidate.results.items()}
        on_both_sides = [term for term in first.values() if term]
        differences = [baseline.shares[case] - share for case, share in candidate.shares.items()]
        terms, drops = (
            (self._flipped(lambda t: passes_for_the_rate(t, contract))) if self.rerun else _as_drops(on_both_sides)
        )
        method, sweeps = "rerun" if self.rerun else "shuffle", 1 + max((sweep for _, sweep in self.rounds), default=0)
        broken = statistics.detectable(terms, self._broken(), BLOCK_LEVELS[method, sweeps], len(on_both_sides) * sweeps)
        return Comparison(
            drop=fmean(differences),
            interval=statistics.interval(differences),
            p_value=statistics.p_value(terms),
            worse=sum(term.observed > 0 for term in on_both_sides),
            better=sum(term.observed < 0 for term in on_both_sides),
            paired=len(on_both_sides),
            paired_drop=round(fmean(drops), 12) if drops else 0.0,
            tolerance=contract.tolerance,
            detectable_drop=broken and max(broken / sweeps / len(on_both_sides), contract.tolerance),
            method="rerun" if self.rerun else "shuffle",
            sweeps=sweeps,
        )

    def worse_on(self, passes: Passes) -> set[str]:
        """The cases on which a `review` clause counts against the candidate."""
        if self.rerun:
            signs: dict[str, list[int]] = defaultdict(list)
            for (case, _), rounds in self.rounds.items():
                signs[case] += [sign for pair in rounds if (sign := _sign(pair, passes)) is not None]
            likely = statistics.p_value(self._flipped(passes)[0]) <= REVIEW_LEVEL
            worse = {case for case, got in signs.items() if got and (min(got) > 0 or (likely and sum(got) > 0))}
        else:
            worse = set()
        results = {
            case: ([*map(passes, self.baseline.by_case[case])], [*map(passes, trials)])
            for case, trials in self.candidate.by_case.items()
        }
        if self.rerun:  # An error of the baseline excuses nothing.
            return worse | {case for case, (old, new) in results.items() if False in new and set(old) == {None}}
        terms = {case: term for case, sides in results.items() if (term := _shuffled(*sides))}
        if statistics.p_value(list(terms.values())) <= REVIEW_LEVEL:
            worse = {case for case, term in terms.items() if term.observed > 0}
        return worse | {case for case, (old, new) in results.items() if False in new and False not in old}

    def _flipped(self, passes: Passes) -> tuple[list[Term], list[float]]:
        """Each case's term, and its drop: the mean sign of its disagreements, as often as its first round had one."""
        terms, drops = [], []
        for rounds in self.rounds.values():
            signs = [_sign(pair, passes) for pair in rounds]
            first = [abs(s) for s, pair in zip(signs, rounds, strict=True) if s is not None and not pair[1].rerun]
            worse, better = signs.count(1), signs.count(-1)
            if first:
                terms.append(statistics.flipped(worse, better, len(signs) - signs.count(None)))
                drops.append(fmean(first) * (worse - better) / (worse + better or 1))
        return terms, drops

    def _broken(self) -> Term:
        """The term of a case that the baseline always passes and the candidate never does."""
        old, new = (len(side.first) // len(side.by_case) for side in (self.baseline, self.candidate))
        rounds = new + MAX_RERUNS
        return statistics.flipped(rounds, 0, rounds) if self.rerun else statistics.shuffled(old, old, 0, new)


def _shuffled(baseline: list[bool | None], candidate: list[bool | None]) -> Term | None:
    old, new = len(baseline) - baseline.count(None), len(candidate) - candidate.count(None)
    return statistics.shuffled(baseline.count(True), old, candidate.count(True), new) if old and new else None


def _as_drops(terms: list[Term]) -> tuple[list[Term], list[float]]:
    return terms, [term.observed / SCALE for term in terms]
