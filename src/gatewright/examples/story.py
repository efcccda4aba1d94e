"""The retail story: a better score that must not ship, and the failure that becomes a test."""

from collections.abc import Iterator
from pathlib import Path

from gatewright.curation.promotion import promote
from gatewright.decisions.record import Decision
from gatewright.examples.projects import start_project
from gatewright.flows.gate import gate
from gatewright.orchestration.flow import using_prefect


def tell_story(folder: Path) -> Iterator[str | Decision]:
    """Run the story in a new project. Yield each step's text, with the command that does it, and then its decision."""
    root = str(start_project("retail", folder).root)
    yield "A support agent may refund up to 100 by itself. Two new versions want to ship. The cases are synthetic."

    yield "1. Candidate A writes the warmest replies.\n$ gatewright gate --candidate a"
    decision_a = _gate("a", root)
    yield decision_a

    yield "2. Candidate B is plainer, and checks the amount.\n$ gatewright gate --candidate b"
    yield _gate("b", root)

    command = f"gatewright promote retail far-above --decision {decision_a.id} --reviewer demo"
    promoted = promote("retail", ["far-above"], decision=decision_a.id, reviewer="demo", project=root)
    result = f"Version {promoted.version} has {promoted.rows} cases."
    yield f"3. A's failure becomes a regression case.\n$ {command}\n\n{result}"

    yield "4. Later, candidate C brings the fault back.\n$ gatewright gate --candidate c"
    decision_c = _gate("c", root)
    yield decision_c

    old_cases = {reason.case_id for reason in decision_a.reasons}
    new_reasons = [reason for reason in decision_c.reasons if reason.case_id not in old_cases]
    clauses = dict.fromkeys(str(reason.clause) for reason in new_reasons)
    yield f"The new case, {new_reasons[0].case_id}, blocks it on {', '.join(clauses)}."


def _gate(candidate: str, root: str) -> Decision:
    with using_prefect(False):  # The story is told offline, even where a Prefect server is configured.
        return gate(candidate=candidate, project=root)
