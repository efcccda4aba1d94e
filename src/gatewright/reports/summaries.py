"""How each flow's run ended, in the sentence that its command prints and in the summary that Prefect shows."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from gatewright.errors import without_quotations
from gatewright.orchestration.reporting import RunSummary
from gatewright.reports import markdown, wording
from gatewright.reports.escaping import count, printable

if TYPE_CHECKING:
    from gatewright.curation.results import CurateResult, HarvestResult
    from gatewright.decisions.record import Decision, Reason
    from gatewright.monitoring.results import ClauseRate, WatchResult

GATE_STATES = {"PASS": "Passed", "REVIEW": "Review", "BLOCK": "Blocked"}
NOTHING_NEW = "NothingNew"


def harvest_sentence(result: "HarvestResult") -> str:
    sentence = f"Read {count(result.read, 'run')}, and kept {result.kept:,}."
    dropped = ", ".join(f"{number:,} {reason.replace('_', ' ')}" for reason, number in result.dropped.items())
    return f"{sentence} Dropped: {dropped}." if dropped else sentence


def curate_sentence(result: "CurateResult") -> str:
    return f"Queued {count(result.queued, 'case')}, and dropped {count(result.duplicates, 'duplicate')}."


def watch_sentence(result: "WatchResult") -> str:
    violations = count(result.violations, "violation")
    return f"Scored {count(result.scored, 'run')}: {violations}, {result.incomplete} incomplete."


def summarize_decision(decision: "Decision") -> RunSummary:
    decision = _without_text_of_runs(decision)
    message = f"{wording.headline(decision)}."
    if decision.reasons:
        message += f" {wording.title(decision.reasons[0], decision)}"
    return RunSummary(GATE_STATES[decision.decision], printable(message, 400), markdown.render(decision))


def summarize_harvest(result: "HarvestResult") -> RunSummary:
    counts = {"kept": result.kept, **result.dropped, "unreadable": result.unreadable}
    table = markdown.table(
        ["Runs", "Number"], ([name.replace("_", " "), f"{number:,}"] for name, number in counts.items())
    )
    return _summary("Harvested" if result.kept else NOTHING_NEW, harvest_sentence(result), table, result.problems)


def summarize_curate(result: "CurateResult") -> RunSummary:
    repeated = Counter(duplicate.where for duplicate in result.dropped)
    rows = [
        ["queued", f"{result.queued:,}"],
        *([f"duplicates ({where})", f"{number:,}"] for where, number in repeated.items()),
    ]
    return _summary(
        "Queued" if result.queued else NOTHING_NEW, curate_sentence(result), markdown.table(["Cases", "Number"], rows)
    )


def summarize_watch(result: "WatchResult") -> RunSummary:
    """A pass whose alerts reached nobody has failed, whatever it found."""
    table = markdown.table(["Clause", "Pass", "Fail", "Unknown"], _counts_by_clause(result.rates))
    message = " ".join([watch_sentence(result), *result.undelivered])
    return _summary(_watch_state(result), message, table, [*(alert.text for alert in result.alerts), *result.problems])


def _without_text_of_runs(decision: "Decision") -> "Decision":
    """Leave out all that a record takes from runs: errors, values, and ids and intents that were never curated."""
    is_curated = bool(decision.dataset and decision.dataset.version) and decision.candidate.live
    case_ids = dict.fromkeys(reason.case_id for reason in decision.reasons if reason.case_id)
    names = {case_id: case_id if is_curated else f"Case {number}" for number, case_id in enumerate(case_ids, 1)}
    reasons = [
        replace(reason, case_id=names.get(reason.case_id or ""), message=_own_words(reason), evidence=None)
        for reason in decision.reasons
    ]
    return replace(decision, reasons=reasons, samples=[], intents=decision.intents if is_curated else [])


def _own_words(reason: "Reason") -> str:
    if reason.status:
        return f"Its status is {reason.status}."
    return reason.message if reason.kind in ("pass_rate", "unscored", "judge", "weakened") else _in_general(reason)


def _in_general(reason: "Reason") -> str:
    """Word a reason whose own message may name an intent or a tool from a run."""
    return "The pass rate dropped." if reason.kind == "drop" else "The contract may not see what the agent does."


def _watch_state(result: "WatchResult") -> str:
    if result.undelivered:
        return "Failed"
    if result.violations:
        return "Violations"
    if any(alert.state == "open" for alert in result.alerts):
        return "Alerted"
    return "Scored" if result.scored else NOTHING_NEW


def _counts_by_clause(rates: Sequence["ClauseRate"]) -> list[list[str]]:
    """Add up over intents and versions, which come from production and so stay out of Prefect."""
    rows = []
    for clause in dict.fromkeys(rate.clause for rate in rates):
        counts = [(rate.passed, rate.failed, rate.unknown) for rate in rates if rate.clause == clause]
        rows.append([clause, *(f"{sum(column):,}" for column in zip(*counts, strict=True))])
    return rows


def _summary(state: str, message: str, table: str, remarks: Iterable[str] = ()) -> RunSummary:
    message = without_quotations(message)
    listed = "\n".join(f"- {markdown.text(without_quotations(remark))}" for remark in remarks)
    return RunSummary(
        state, message, "\n\n".join(filter(None, (f"## {state}", markdown.text(message), table, listed))) + "\n"
    )
