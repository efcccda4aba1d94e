"""A decision as JUnit XML. Only what decides the verdict is a failure, so the two always agree."""

from collections import defaultdict
from xml.etree import ElementTree as xml

from gatewright.decisions.record import ClauseSummary, Decision, Reason
from gatewright.reports import wording
from gatewright.reports.escaping import printable

TOTALS = {"tests": "testcase", "failures": "*/failure", "skipped": "*/skipped", "errors": "*/error"}
"""Each total that a suite states, and the path of the elements that it counts."""


def render(decision: Decision) -> bytes:
    """Write one test for the decision, one for each clause that gave no reason, and a failed one for each reason."""
    reasons_by_clause: dict[str | None, list[Reason]] = defaultdict(list)
    if decision.exit_code:  # The reasons of an approved REVIEW fail nothing.
        for reason in decision.reasons:
            reasons_by_clause[reason.clause].append(reason)
    root = xml.Element("testsuites")
    suite = xml.SubElement(root, "testsuite", name=printable(decision.contract.id), timestamp=f"{decision.time:%FT%T}")
    _add_verdict(suite, decision)
    for clause in decision.clauses:
        if clause.id not in reasons_by_clause:
            _add_clause(suite, clause, never_applied=clause.id in decision.never_applied)
    for reasons in reasons_by_clause.values():
        for reason in reasons:
            _add_reason(suite, reason)
    for total, path in TOTALS.items():
        suite.set(total, str(len(suite.findall(path))))
    xml.indent(root)
    return bytes(xml.tostring(root, encoding="utf-8", xml_declaration=True))


def _add_verdict(suite: xml.Element, decision: Decision) -> None:
    test = _add_test(suite, "gatewright", "decision")
    if decision.exit_code:
        message = f"{decision.decision}: {wording.headline(decision)}"
        xml.SubElement(test, "failure", type=decision.decision, message=printable(message))
    lines = [f"{name}: {wording.case_counts(side)}" for name, side in wording.sides(decision).items()]
    xml.SubElement(test, "system-out").text = "\n".join(map(printable, [*lines, *wording.notes(decision)]))


def _add_clause(suite: xml.Element, clause: ClauseSummary, *, never_applied: bool) -> None:
    test = _add_test(suite, clause.id, clause.says or clause.id)
    if never_applied:
        xml.SubElement(test, "skipped", message="It never applied.")
    xml.SubElement(test, "system-out").text = wording.status_counts(clause.candidate)


def _add_reason(suite: xml.Element, reason: Reason) -> None:
    name = f"{reason.case_id}, trial {reason.trial or 0}" if reason.case_id else reason.kind
    test = _add_test(suite, reason.clause or "gatewright", name)
    message = wording.detail(reason) if reason.status else reason.message
    xml.SubElement(test, "failure", type=reason.treatment, message=printable(message))


def _add_test(suite: xml.Element, group: str, name: str) -> xml.Element:
    return xml.SubElement(suite, "testcase", classname=printable(group), name=printable(name))
