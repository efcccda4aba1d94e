"""The retail story: a better score that must not ship, and the failure that becomes a test."""

from collections.abc import Iterator
from pathlib import Path

from gatewright.curation.promotion import promote
from gatewright.decisions.record import Decision
from gatewright.examples.projects import start_project
from gatewright.flows.gate import gate
from gatewright.orchestration.flow import using_prefect


def tell(folder: Path) -> Iterator[str | Decision]:
    """Each step as it is run: what is done, the command that does it, and the decision."""
    project = str(start_project("retail", folder).root)
    yield "A support agent may refund up to 100 by itself. Two new versions want to ship. The cases are synthetic."
    yield "1. Candidate A writes the warmest replies.\n$ gatewright gate --candidate a"
    yield (blocked := _gate("a", project))
    yield "2. Candidate B is plainer, and checks the amount.\n$ gatewright gate --candidate b"
    yield _gate("b", project)
    command = f"gatewright promote retail far-above --decision {blocked.id} --reviewer demo"
    promoted = promote("retail", ["far-above"], decision=blocked.id, reviewer="demo", project=project)
    result = f"Version {promoted.version} has {promoted.rows} cases."
    yield f"3. A's failure becomes a regression case.\n$ {command}\n\n{result}"
    yield "4. Later, candidate C brings the fault back.\n$ gatewright gate --candidate c"
    yield (again := _gate("c", project))
    new = [reason for reason in again.reasons if reason.case_id not in {old.case_id for old in blocked.reasons}]
    yield f"The new case, {new[0].case_id}, blocks it on {', '.join(dict.fromkeys(str(r.clause) for r in new))}."


def _gate(candidate: str, project: str) -> Decision:
    with using_prefect(False):  # The story is told offline, even where a Prefect server is configured.
        return gate(candidate=candidate, project=project)
