"""One side's trials, grouped by case, and how each ended."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from math import comb
from statistics import fmean

from msgspec.structs import asdict

from gatewright.contracts import Contract
from gatewright.decisions.record import AgentInfo, SideSummary
from gatewright.runs import Trial, paired
from gatewright.runs.run import total_usage
from gatewright.runs.status import CASE_STATUSES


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
    def __init__(self, trials: Iterable[Trial], contract: Contract) -> None:
        self.contract = contract
        self.trials = sorted(trials, key=lambda trial: (trial.case_id, trial.trial, not trial.retried))
        self.first = [trial for trial in self.trials if trial.first_round]
        self.by_case: dict[str, list[Trial]] = defaultdict(list)
        """First-round trials."""
        for trial in self.first:
            self.by_case[trial.case_id].append(trial)
        self.results = {
            case: [passes_for_the_rate(trial, contract) for trial in group] for case, group in self.by_case.items()
        }
        self.shares = {case: results.count(True) / len(results) for case, results in self.results.items()}
        self.statuses = {
            case: min((trial.status(contract.clauses) for trial in group), key=CASE_STATUSES.index)
            for case, group in self.by_case.items()
        }

    def summary(self, info: AgentInfo) -> SideSummary:
        counts = Counter(self.statuses.values())
        return SideSummary(
            **asdict(info),
            trials=sum(not (trial.absent or trial.retried) for trial in self.trials),
            retried=sum(trial.retried for trial in self.trials),
            pass_rate=fmean(self.shares.values()),
            pass_k=self._pass_k(),
            cases={name: counts[name] for name in ("passed", "failed", "unknown", "errored")},
            unscored=sum(results.count(None) == len(results) for results in self.results.values()),
            flaky=sum(True in results and False in results for results in self.results.values()),
            usage=total_usage(trial.usage for trial in self.trials),
        )

    def _pass_k(self) -> list[float]:
        """C(passes, k) / C(trials, k), averaged over cases, as far as every case that is present has trials."""
        shapes = Counter((results.count(True), len(results)) for results in self.results.values())
        most = min((len(group) for group in self.by_case.values() if not group[0].absent), default=1)
        return [
            sum(cases * comb(passes, k) / comb(n, k) for (passes, n), cases in shapes.items() if passes)
            / shapes.total()
            for k in range(1, most + 1)
        ]
