"""Checks a project's settings, endpoints, credentials and roles. It runs no case, and calls no tool."""

import os
import socket
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from urllib.parse import urlsplit

from msgspec import Struct

from gatewright.agents.factory import is_live, make_agent
from gatewright.agents.http import HttpAgent
from gatewright.agents.model import ModelAgent
from gatewright.contracts import Checker
from gatewright.endpoints.chat import ChatClient
from gatewright.endpoints.secrets import expand, variable
from gatewright.errors import GatewrightError, SetupError
from gatewright.monitoring.delivery import CONNECTION
from gatewright.project import KEY_VARIABLE, Project
from gatewright.tasks.inputs import load_dataset, project_contract, trace_paths
from gatewright.tasks.judging import judges_for
from gatewright.tasks.recordings import replay
from gatewright.traces.sources.app_insights_client import AppInsightsClient
from gatewright.traces.sources.files import expand as expand_paths
from gatewright.user_code import event_loop
from gatewright.user_code.loader import load_function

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
        yield "traces", partial(_traces, project)
    if settings.watch.webhook:
        yield "webhook", lambda: _listening(expand(str(settings.watch.webhook)))
    if settings.watch.write_back:
        yield "write-back", lambda: variable(CONNECTION) and f"{CONNECTION} is set."
    if url := os.environ.get("PREFECT_API_URL"):
        yield "Prefect", partial(_listening, url)
    yield "redaction", partial(_redaction, project)


def _store(project: Project) -> str:
    project.work.create(key := f"doctor-{os.urandom(4).hex()}", b"test")
    project.work.delete(key)
    return f"{project.work.locate('')} can be written."


def _contract(project: Project) -> str:
    contract = project_contract(project, None)
    judges_for(project, Checker(contract, lambda: project.redactor), 1)
    return f"{contract.id}, with {len(contract.clauses)} clauses."


def _function(project: Project, spec: str) -> str:
    return f"{load_function(spec, project.root).__name__} loads."


def _agent(project: Project, name: str) -> str:
    spec = project.settings.agents.get(name, name)
    if str(spec).startswith("decision:"):
        return f"{len(replay(project, str(spec), 'baseline').trials)} stored trials."
    if not is_live(spec):
        is_file = spec != "none" and not str(spec).startswith("git:")
        return f"{len(expand_paths([project.find(str(spec))]))} files." if is_file else "It is read when the gate runs."
    agent = make_agent(name, spec, project.root, project.settings.foundry)
    if isinstance(agent, ModelAgent):
        return event_loop.run(_greet(agent.service))
    try:
        event_loop.run(agent.open())
    finally:
        event_loop.run(agent.close())
    return _listening(agent.url) if isinstance(agent, HttpAgent) else "It loads."


def _judge(project: Project) -> str:
    from gatewright.judges.panel import Panel

    return event_loop.run(_greet(Panel(project.settings.judge, project.settings.foundry, project.work, 1).model()))


async def _greet(model: ChatClient) -> str:
    async with model:
        return f"{await model.version()} answers."


def _listening(url: str) -> str:
    """Only a connection is made: a request might start work."""
    address = urlsplit(url)
    try:
        socket.create_connection(
            (address.hostname, address.port or (443 if address.scheme == "https" else 80)), 10
        ).close()
    except (OSError, ValueError):
        raise SetupError(f"Nothing answers at {address.hostname}. Check the address, and that it is running.") from None
    return f"{address.hostname} takes connections."


def _traces(project: Project) -> str:
    settings = project.settings.traces.app_insights
    if (paths := trace_paths(project, [])) or settings is None:
        return f"{len(expand_paths(paths))} files."
    monitor, now = AppInsightsClient(settings), datetime.now(UTC)
    ids = monitor.trace_ids(start := now - timedelta(hours=1), now)
    list(monitor.traces(ids[:20], start, now))
    return f"{len(ids)} traces in the last hour."


def _redaction(project: Project) -> str:
    project.redactor.redact("Ada Lovelace wrote it.")
    where = KEY_VARIABLE if os.environ.get(KEY_VARIABLE) else f"the work store; in CI, set {KEY_VARIABLE} to the same"
    return f"The name model runs. The key is in {where}."
