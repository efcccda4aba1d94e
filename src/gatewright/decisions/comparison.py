"""Holds the candidate's quality against the baseline's, case by case, and says when to run a case again."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

from gatewright.contracts import Clause, Contract
from gatewright.decisions import statistics
from gatewright.decisions.record import Comparison, ComparisonMethod
from gatewright.decisions.sides import SideTrials, passes_for_the_rate
from gatewright.decisions.statistics import SCALE, Term
from gatewright.runs import Finding, Trial, paired
from gatewright.runs.status import NOT_PASSED

BLOCK_LEVELS = {("shuffle", 1): 0.02, ("rerun", 1): 0.008, ("rerun", 2): 0.015}
"""The p-value at or under which a drop blocks, by method and sweeps. Each method wrongly blocks about 2% at most."""
DOUBT_LEVEL = 0.25
"""The highest p-value at which a second sweep is worth running."""
REVIEW_LEVEL = 0.05
"""The p-value at or under which a drop is likely enough for a REVIEW."""
MAX_RERUNS = 4
AGREEMENTS_TO_SETTLE = 2
"""A case is rerun no more once the sides have agreed on it in this many reruns."""

Round = tuple[Trial, Trial]
"""The baseline's trial of a case, and the candidate's trial that was run beside it."""
Passes = Callable[[Trial], bool | None]
"""A function that says whether a trial passes, or returns None if the trial is unscored."""


class Results(NamedTuple):
    """Whether each first-round trial of one case passed, or None where it is unscored."""

    baseline: list[bool | None]
    candidate: list[bool | None]


def needs_rerun(rounds: Sequence[Round], contract: Contract) -> bool:
    """Say whether to run a case again, given the rounds of its sweep so far.

    The answer depends only on whether the sides disagreed, never on which won. That is what keeps the test exact.
    """
    disagreed = any(_disagree(baseline, candidate, contract) for baseline, candidate in rounds if not candidate.rerun)
    reruns = [(baseline, candidate) for baseline, candidate in rounds if candidate.rerun]
    agreements = sum(not _disagree(baseline, candidate, contract) for baseline, candidate in reruns)
    return disagreed and len(reruns) < MAX_RERUNS and agreements < AGREEMENTS_TO_SETTLE


def in_doubt(comparison: Comparison) -> bool:
    """Say whether a second sweep over all cases could settle what the first did not."""
    return BLOCK_LEVELS["rerun", 1] < comparison.p_value <= DOUBT_LEVEL


class Pairing:
    """The two sides. With `rerun`, they were run in rounds together; else their trials are only grouped by case."""

    def __init__(self, baseline: SideTrials, candidate: SideTrials, *, rerun: bool) -> None:
        self.baseline, self.candidate = baseline, candidate
        self.method: ComparisonMethod = "rerun" if rerun else "shuffle"
        self.rounds = _rounds(baseline, candidate) if rerun else {}
        """The rounds of each case id and sweep."""

    def compare(self) -> Comparison:
        """Test whether the candidate's pass rate is below the baseline's."""
        baseline, candidate = self.baseline, self.candidate
        differences = [baseline.pass_shares[case_id] - share for case_id, share in candidate.pass_shares.items()]
        first_terms = self._first_round_terms()
        if self.method == "rerun":
            terms, drops = self._rerun_terms(lambda trial: passes_for_the_rate(trial, candidate.contract))
        else:
            terms, drops = first_terms, [term.observed / SCALE for term in first_terms]
        sweeps = 1 + max((sweep for _, sweep in self.rounds), default=0)
        return Comparison(
            drop=fmean(differences),
            interval=statistics.interval(differences),
            p_value=statistics.p_value(terms),
            worse=sum(term.observed > 0 for term in first_terms),
            better=sum(term.observed < 0 for term in first_terms),
            paired=len(first_terms),
            paired_drop=round(fmean(drops), 12) if drops else 0.0,
            tolerance=candidate.contract.tolerance,
            detectable_drop=self._detectable_drop(terms, cases=len(first_terms), sweeps=sweeps),
            method=self.method,
            sweeps=sweeps,
        )

    def cases_worse_on(self, clause: Clause) -> set[str]:
        """Return the ids of the cases on which a `review` clause counts against the candidate."""

        def passes(trial: Trial) -> bool | None:
            return _passes_review(self.candidate.finding(trial, clause))

        results = {
            case_id: Results([*map(passes, self.baseline.by_case[case_id])], [*map(passes, trials)])
            for case_id, trials in self.candidate.by_case.items()
        }
        failing = {case_id: result.baseline for case_id, result in results.items() if False in result.candidate}
        if self.method == "rerun":
            # An error of the baseline excuses nothing.
            unexcused = {case_id for case_id, baseline in failing.items() if set(baseline) == {None}}
            return unexcused | self._worse_in_rounds(passes)
        unexcused = {case_id for case_id, baseline in failing.items() if False not in baseline}
        return unexcused | _worse_when_shuffled(results)

    def _first_round_terms(self) -> list[Term]:
        """Return a term for each case that is scored on both sides."""
        terms = (
            _shuffled_term(self.baseline.results[case_id], results)
            for case_id, results in self.candidate.results.items()
        )
        return [term for term in terms if term]

    def _worse_in_rounds(self, passes: Passes) -> set[str]:
        """Return the cases that were worse in every round and, if a drop is likely, those worse on balance."""
        signs_by_case: dict[str, list[int]] = defaultdict(list)
        for (case_id, _), rounds in self.rounds.items():
            signs_by_case[case_id] += [sign for sign in _signs(rounds, passes) if sign is not None]
        terms, _ = self._rerun_terms(passes)
        if statistics.p_value(terms) <= REVIEW_LEVEL:
            return {case_id for case_id, signs in signs_by_case.items() if sum(signs) > 0}
        return {case_id for case_id, signs in signs_by_case.items() if signs and min(signs) > 0}

    def _rerun_terms(self, passes: Passes) -> tuple[list[Term], list[float]]:
        """Return the term and the drop of each case and sweep whose first round is scored on both sides.

        The drop is the mean sign of the case's disagreements, times the share of its first round that disagreed.
        """
        terms, drops = [], []
        for rounds in self.rounds.values():
            signs = _signs(rounds, passes)
            disagreed_at_first = [
                sign != 0
                for sign, (_, candidate) in zip(signs, rounds, strict=True)
                if sign is not None and not candidate.rerun
            ]
            if disagreed_at_first:
                worse, better = signs.count(1), signs.count(-1)
                terms.append(statistics.flipped(worse, better, len(signs) - signs.count(None)))
                drops.append(fmean(disagreed_at_first) * (worse - better) / (worse + better or 1))
        return terms, drops

    def _detectable_drop(self, terms: list[Term], *, cases: int, sweeps: int) -> float | None:
        level = BLOCK_LEVELS[self.method, sweeps]
        to_break = statistics.cases_to_break(terms, broken=self._broken_term(), level=level, cases=cases * sweeps)
        if to_break is None:
            return None
        return max(to_break / sweeps / cases, self.candidate.contract.tolerance)

    def _broken_term(self) -> Term:
        """Return the term of a case that the baseline always passes and the candidate never does."""
        baseline_trials = len(self.baseline.first_round) // len(self.baseline.by_case)
        candidate_trials = len(self.candidate.first_round) // len(self.candidate.by_case)
        if self.method == "rerun":
            rounds = candidate_trials + MAX_RERUNS
            return statistics.flipped(worse=rounds, better=0, rounds=rounds)
        return statistics.shuffled(
            baseline_passes=baseline_trials, baseline_trials=baseline_trials, passes=0, trials=candidate_trials
        )


def _rounds(baseline: SideTrials, candidate: SideTrials) -> dict[tuple[str, int], list[Round]]:
    partners = {(trial.case_id, trial.trial): trial for trial in baseline.trials if not trial.retried}
    rounds = defaultdict(list)
    for trial in candidate.trials:
        partner = partners.get((trial.case_id, trial.trial))
        if partner and not (trial.retried or trial.stray):
            rounds[trial.case_id, trial.sweep].append((partner, trial))
    return rounds


def _passes_review(finding: Finding) -> bool | None:
    """Say whether a `review` clause passed, or return None if it errored. Unknown is as bad as a failure."""
    return None if finding.status == "error" else finding.status not in NOT_PASSED


def _disagree(baseline: Trial, candidate: Trial, contract: Contract) -> bool:
    """Say whether one side passed and the other did not, in the pass rate or on any `review` clause."""
    if _sign(passes_for_the_rate(baseline, contract), passes_for_the_rate(candidate, contract)):
        return True
    findings = zip(paired(contract.clauses, candidate.findings), baseline.findings, strict=True)
    return any(
        _sign(_passes_review(baseline_finding), _passes_review(finding))
        for (clause, finding), baseline_finding in findings
        if finding.effective_treatment(clause) == "review"
    )


def _sign(baseline_passes: bool | None, candidate_passes: bool | None) -> int | None:
    """Return 1 if the candidate did worse, -1 if better, 0 if the same, and None if either side is unscored."""
    if baseline_passes is None or candidate_passes is None:
        return None
    return baseline_passes - candidate_passes


def _signs(rounds: list[Round], passes: Passes) -> list[int | None]:
    return [_sign(passes(baseline), passes(candidate)) for baseline, candidate in rounds]


def _worse_when_shuffled(results: dict[str, Results]) -> set[str]:
    """Return the cases on which the candidate passed less often, but only if a drop is likely over all cases."""
    terms = {case_id: _shuffled_term(*result) for case_id, result in results.items()}
    if statistics.p_value([term for term in terms.values() if term]) > REVIEW_LEVEL:
        return set()
    return {case_id for case_id, term in terms.items() if term and term.observed > 0}


def _shuffled_term(baseline: list[bool | None], candidate: list[bool | None]) -> Term | None:
    """Return the term of one case's results, or None if either side has no scored trial of it."""
    baseline_scored = len(baseline) - baseline.count(None)
    candidate_scored = len(candidate) - candidate.count(None)
    if not (baseline_scored and candidate_scored):
        return None
    return statistics.shuffled(baseline.count(True), baseline_scored, candidate.count(True), candidate_scored)
