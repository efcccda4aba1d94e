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


class Diagnosis(Struct):
    check: str
    ok: bool
    message: str


def diagnose(folder: str) -> Iterator[Diagnosis]:
    yield (settings := _run("settings", lambda: f"The project {Project(folder).name}."))
    if settings.ok:
        yield from (_run(name, check) for name, check in _checks(Project(folder)))


def _run(name: str, check: Check) -> Diagnosis:
    try:
        return Diagnosis(name, True, check())
    except (GatewrightError, OSError) as error:
        return Diagnosis(name, False, str(error))


def _checks(project: Project) -> Iterator[tuple[str, Check]]:
    settings = project.settings
    yield "store", partial(_store, project)
    yield "contract", partial(_contract, project)
    if settings.dataset:
        yield "dataset", lambda: f"{len(load_dataset(project, str(settings.dataset)).cases)} cases."
    for name in dict.fromkeys(filter(None, (settings.candidate, settings.baseline, *settings.agents))):
        yield f"agent {name}", partial(_agent, project, name)
    for spec in filter(None, (*settings.tools.values(), settings.hooks.setup, settings.hooks.teardown)):
        yield spec, partial(_function, project, spec)
    if settings.judge:
        yield "judge", partial(_judge, project)
    if settings.traces.paths or settings.traces.app_insights:
        yield "traces", lambda: trace_source(project, []).check()
    if settings.watch.webhook:
        yield "webhook", lambda: check_listening(expand(str(settings.watch.webhook)))
    if settings.watch.write_back:
        yield "write-back", lambda: variable(CONNECTION) and f"{CONNECTION} is set."
    if url := configured_server():
        yield "Prefect", partial(check_listening, url)
    yield "redaction", partial(_redaction, project)


def _store(project: Project) -> str:
    project.work.create(key := f"doctor-{os.urandom(4).hex()}", b"test")
    project.work.delete(key)
    return f"{project.work.locate('')} can be written."


def _contract(project: Project) -> str:
    contract = project_contract(project, None)
    Scorer(project, contract).require_judge()
    return f"{contract.id}, with {len(contract.clauses)} clauses."


def _function(project: Project, spec: str) -> str:
    return f"{project.code.load_function(spec, project.root).__name__} loads."


def _agent(project: Project, name: str) -> str:
    spec = project.settings.agents.get(name, name)
    if str(spec).startswith("decision:"):
        return f"{len(replay(project, str(spec), 'baseline').trials)} stored trials."
    if not is_live(spec):
        is_file = spec != "none" and not str(spec).startswith("git:")
        return f"{len(expand_paths([project.find(str(spec))]))} files." if is_file else "It is read when the gate runs."
    return event_loop.run(AgentFactory(project.root, project.code, project.settings.foundry).make(name, spec).check())


def _judge(project: Project) -> str:
    return event_loop.run(judge_panel(project).model().check())


def _redaction(project: Project) -> str:
    project.redactor.redact("Ada Lovelace wrote it.")
    where = KEY_VARIABLE if os.environ.get(KEY_VARIABLE) else f"the work store; in CI, set {KEY_VARIABLE} to the same"
    return f"The name model runs. The key is in {where}."
