"""What is needed to put a run's situation to an agent again."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from gatewright.runs.case import Case, Fixture, ToolAnswer
from gatewright.runs.json_values import Json, digest
from gatewright.runs.messages import to_openai
from gatewright.runs.run import Call, Run


class ObservedCall(Struct):
    name: str
    args: Json = None
    result: Json = None
    error: Json = None


class Observed(Struct):
    """What an agent did in production, for the curator to read."""

    reply: Json = None
    calls: list[ObservedCall] = []
    route: Json = None
    error: Json = None
    version: str | None = None


def runnable_case(run: Run, case: Case | None = None) -> Case:
    """The case, with what it lacks taken from the run: the turns, the tool definitions, and results as fixtures."""
    case = case or run.case or Case(id=run.case_id or "")
    if not (case.query or case.messages or case.turns):
        turns = [message.text for message in run.messages if message.role == "user"]
        case = replace(case, turns=turns) if len(turns) > 1 else replace(case, query=run.query)
    if not case.messages and (history := [message for message in run.history if message.role != "system"]):
        asked = [{"role": "user", "content": case.query}] if case.query else []
        case = replace(case, messages=[*to_openai(history), *asked])
    fixtures = case.fixtures if case.fixtures is not None or run.calls is None else _fixtures(run.calls)
    return replace(case, fixtures=fixtures, tool_definitions=case.tool_definitions or run.tool_definitions)


def observed(run: Run) -> Observed:
    calls = [ObservedCall(call.name, call.args, call.result, call.error) for call in run.calls or ()]
    return Observed(run.reply, calls, run.route, run.error, run.agent_version)


def _fixtures(calls: list[Call]) -> list[Fixture]:
    """One for each distinct call. Another version may word a call differently, so free text need not match."""
    answers: dict[tuple[str, str], tuple[dict[str, Any], list[ToolAnswer]]] = {}
    for call in calls:
        if call.ok is not None and call.type == "function" and not call.truncated:
            given = call.args if isinstance(call.args, dict) else {}
            args = {key: value for key, value in given.items() if not (isinstance(value, str) and value.count(" ") > 1)}
            answer = ToolAnswer(result=call.result) if call.ok else ToolAnswer(error=call.error or "The tool failed.")
            answers.setdefault((call.name, digest(args)), (args, []))[1].append(answer)
    return [
        Fixture(tool=tool, args=args, sequence=found)
        if len(found) > 1
        else Fixture(tool=tool, args=args, result=found[0].result, error=found[0].error)
        for (tool, _), (args, found) in answers.items()
    ]
