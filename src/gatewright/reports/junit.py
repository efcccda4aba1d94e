"""A decision as JUnit XML. Only what decides the verdict is a failure, so the two always agree."""

from collections import defaultdict
from xml.etree import ElementTree as xml

from gatewright.decisions.record import Decision, Reason
from gatewright.reports import wording
from gatewright.reports.escaping import printable


def render(decision: Decision) -> bytes:
    """One test for the decision, and one for each clause; or for each of its cases that is a reason."""
    by_clause: dict[str | None, list[Reason]] = defaultdict(list)
    for reason in decision.reasons if decision.exit_code else ():
        by_clause[reason.clause].append(reason)
    suite = xml.Element("testsuite", name=printable(decision.contract.id), timestamp=f"{decision.time:%FT%T}")
    verdict = _test(suite, "gatewright", "decision")
    if decision.exit_code:
        failure = xml.SubElement(verdict, "failure", type=decision.decision)
        failure.set("message", printable(f"{decision.decision}: {wording.headline(decision)}"))
    lines = [f"{name}: {wording.cases(side)}" for name, side in wording.sides(decision).items()]
    xml.SubElement(verdict, "system-out").text = "\n".join(map(printable, [*lines, *wording.notes(decision)]))
    for clause in decision.clauses:
        if clause.id not in by_clause:
            test = _test(suite, clause.id, clause.says or clause.id)
            if clause.id in decision.never_applied:
                xml.SubElement(test, "skipped", message="It never applied.")
            xml.SubElement(test, "system-out").text = wording.tally(clause.candidate)
    for reason in (reason for reasons in by_clause.values() for reason in reasons):
        name = f"{reason.case_id}, trial {reason.trial or 0}" if reason.case_id else reason.kind
        failure = xml.SubElement(_test(suite, reason.clause or "gatewright", name), "failure", type=reason.treatment)
        failure.set("message", printable(wording.detail(reason) if reason.status else reason.message))
    for name, tag in (
        ("tests", "testcase"),
        ("failures", "*/failure"),
        ("skipped", "*/skipped"),
        ("errors", "*/error"),
    ):
        suite.set(name, str(len(suite.findall(tag))))
    root = xml.Element("testsuites")
    root.append(suite)
    xml.indent(root)
    return bytes(xml.tostring(root, encoding="utf-8", xml_declaration=True))


def _test(suite: xml.Element, group: str, name: str) -> xml.Element:
    return xml.SubElement(suite, "testcase", classname=printable(group), name=printable(name))
