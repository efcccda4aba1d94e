"""One side's trials, grouped by case, and how each ended."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from math import comb
from statistics import fmean

from msgspec.structs import asdict

from gatewright.contracts import Clause, Contract
from gatewright.decisions.record import AgentInfo, SideSummary
from gatewright.runs import Finding, Trial, paired
from gatewright.runs.run import total_usage
from gatewright.runs.status import APPLIED, CASE_STATUSES


def passes_for_the_rate(trial: Trial, contract: Contract) -> bool | None:
    """Say whether every `compare` clause that applies passes, or return None if the trial is unscored.

    A `compare` clause stays in the pass rate when a case raises its treatment.
    """
    statuses = {
        finding.status
        for clause, finding in paired(contract.clauses, trial.findings)
        if "compare" in (clause.treatment, finding.effective_treatment(clause))
    }
    if "fail" in statuses:
        return False
    return None if trial.error or statuses & {"unknown", "error"} else True


class SideTrials:
    """The trials of the candidate, or of the baseline, arranged as the rules read them."""

    def __init__(self, trials: Iterable[Trial], contract: Contract) -> None:
        self.contract = contract
        self._positions = {clause.id: position for position, clause in enumerate(contract.clauses)}
        self.trials = sorted(trials, key=lambda trial: (trial.case_id, trial.trial, not trial.retried))
        """Every trial, with reruns and retried attempts."""
        self.first_round = [trial for trial in self.trials if trial.first_round]
        self.by_case: dict[str, list[Trial]] = defaultdict(list)
        """Each case's first-round trials."""
        for trial in self.first_round:
            self.by_case[trial.case_id].append(trial)
        self.results = {
            case_id: [passes_for_the_rate(trial, contract) for trial in group]
            for case_id, group in self.by_case.items()
        }
        """Whether each of a case's first-round trials passes for the pass rate, or None where it is unscored."""
        self.pass_shares = {case_id: results.count(True) / len(results) for case_id, results in self.results.items()}
        """The share of each case's first-round trials that pass."""
        self.statuses = {
            case_id: min((trial.status(contract.clauses) for trial in group), key=CASE_STATUSES.index)
            for case_id, group in self.by_case.items()
        }
        """The status of each case's worst first-round trial."""

    def finding(self, trial: Trial, clause: Clause) -> Finding:
        """Return how a clause of the contract ended on a trial."""
        return trial.findings[self._positions[clause.id]]

    def has_applied(self, clause: Clause) -> bool:
        """Say whether the clause applied to any first-round trial."""
        return any(self.finding(trial, clause).status in APPLIED for trial in self.first_round)

    def summary(self, agent: AgentInfo) -> SideSummary:
        counts = Counter(self.statuses.values())
        return SideSummary(
            **asdict(agent),
            trials=sum(not (trial.absent or trial.retried) for trial in self.trials),
            retried=sum(trial.retried for trial in self.trials),
            pass_rate=fmean(self.pass_shares.values()),
            pass_k=self._pass_k(),
            cases={status: counts[status] for status in ("passed", "failed", "unknown", "errored")},
            unscored=sum(results.count(None) == len(results) for results in self.results.values()),
            flaky=sum(True in results and False in results for results in self.results.values()),
            usage=total_usage(trial.usage for trial in self.trials),
        )

    def _pass_k(self) -> list[float]:
        """Average C(passes, k) / C(trials, k) over the cases, for k up to the fewest trials that a present case has."""
        tallies = Counter((results.count(True), len(results)) for results in self.results.values())
        max_k = min((len(group) for group in self.by_case.values() if not group[0].absent), default=1)
        return [
            sum(cases * comb(passes, k) / comb(trials, k) for (passes, trials), cases in tallies.items() if passes)
            / tallies.total()
            for k in range(1, max_k + 1)
        ]
