"""Checks a project's settings, endpoints, credentials and roles. It runs no case, and calls no tool."""

import os
from collections.abc import Callable, Iterator
from functools import partial

from msgspec import Struct

from gatewright.agents.factory import AgentFactory, is_live
from gatewright.endpoints.http import check_listening
from gatewright.endpoints.secrets import expand, variable
from gatewright.errors import GatewrightError
from gatewright.monitoring.delivery import CONNECTION
from gatewright.orchestration.configuration import configured_server
from gatewright.project import KEY_VARIABLE, Project
from gatewright.project.inputs import load_dataset, project_contract, trace_source
from gatewright.scoring.judges import judge_panel
from gatewright.scoring.recordings import replay
from gatewright.scoring.scorer import Scorer
from gatewright.traces.sources.files import expand as expand_paths
from gatewright.user_code import event_loop

Check = Callable[[], str]
"""A function that says what it found in order, or raises an error that says how to mend it."""


class Diagnosis(Struct):
    """The result of one check."""

    check: str
    ok: bool
    message: str


def diagnose(folder: str) -> Iterator[Diagnosis]:
    """Make each check that applies to the project in a folder. If its settings are wrong, no other is made."""
    settings = _run_check("settings", lambda: f"The project {Project(folder).name}.")
    yield settings
    if settings.ok:
        for name, check in _checks(Project(folder)):
            yield _run_check(name, check)


def _run_check(name: str, check: Check) -> Diagnosis:
    try:
        return Diagnosis(name, ok=True, message=check())
    except (GatewrightError, OSError) as error:
        return Diagnosis(name, ok=False, message=str(error))


def _checks(project: Project) -> Iterator[tuple[str, Check]]:
    settings = project.settings
    yield "store", partial(_check_store, project)
    yield "contract", partial(_check_contract, project)
    if settings.dataset:
        yield "dataset", lambda: f"{len(load_dataset(project, str(settings.dataset)).cases)} cases."
    for name in dict.fromkeys(filter(None, (settings.candidate, settings.baseline, *settings.agents))):
        yield f"agent {name}", partial(_check_agent, project, name)
    for spec in filter(None, (*settings.tools.values(), settings.hooks.setup, settings.hooks.teardown)):
        yield spec, partial(_check_function, project, spec)
    if settings.judge:
        yield "judge", partial(_check_judge, project)
    if settings.traces.paths or settings.traces.app_insights:
        yield "traces", lambda: trace_source(project, []).check()
    if settings.watch.webhook:
        yield "webhook", lambda: check_listening(expand(str(settings.watch.webhook)))
    if settings.watch.write_back:
        yield "write-back", _check_write_back
    if url := configured_server():
        yield "Prefect", partial(check_listening, url)
    yield "redaction", partial(_check_redaction, project)


def _check_store(project: Project) -> str:
    key = f"doctor-{os.urandom(4).hex()}"
    project.work.create(key, b"test")
    project.work.delete(key)
    return f"{project.work.locate('')} can be written."


def _check_contract(project: Project) -> str:
    contract = project_contract(project, None)
    Scorer(project, contract).require_judge()
    return f"{contract.id}, with {len(contract.clauses)} clauses."


def _check_function(project: Project, spec: str) -> str:
    function = project.code.load_function(spec, project.root)
    return f"{getattr(function, '__name__', type(function).__name__)} loads."


def _check_agent(project: Project, name: str) -> str:
    spec = project.settings.agents.get(name, name)
    if is_live(spec, project.root):
        agent = AgentFactory(project.root, project.code, project.settings.foundry).make(name, spec)
        return event_loop.run(agent.check())
    reference = str(spec)
    if reference.startswith("decision:"):
        return f"{len(replay(project, reference, 'baseline').trials)} stored trials."
    if reference == "none" or reference.startswith("git:"):
        return "It is read when the gate runs."
    return f"{len(expand_paths([project.find(reference)]))} files."


def _check_judge(project: Project) -> str:
    return event_loop.run(judge_panel(project).model().check())


def _check_write_back() -> str:
    variable(CONNECTION)
    return f"{CONNECTION} is set."


def _check_redaction(project: Project) -> str:
    project.redactor.redact("Ada Lovelace wrote it.")
    where = KEY_VARIABLE if os.environ.get(KEY_VARIABLE) else f"the work store; in CI, set {KEY_VARIABLE} to the same"
    return f"The name model runs. The key is in {where}."
