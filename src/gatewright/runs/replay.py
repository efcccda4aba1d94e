"""What is needed to put a run's situation to an agent again."""

from msgspec import Struct
from msgspec.structs import replace

from gatewright.runs.case import Case, Fixture, ToolAnswer
from gatewright.runs.failures import failure_in
from gatewright.runs.json_values import Json, JsonObject, digest
from gatewright.runs.messages import to_openai
from gatewright.runs.run import Call, Run


class ObservedCall(Struct):
    """A call that an agent made in production."""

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
    """Fill in what a case lacks from a run: the turns, the tool definitions, and the calls' results as fixtures."""
    case = case or run.case or Case(id=run.case_id or "")
    if not (case.query or case.messages or case.turns):
        turns = [message.text for message in run.messages if message.role == "user"]
        case = replace(case, turns=turns) if len(turns) > 1 else replace(case, query=run.query)
    history = [message for message in run.history if message.role != "system"]
    if history and not case.messages:
        asked = [{"role": "user", "content": case.query}] if case.query else []
        case = replace(case, messages=[*to_openai(history), *asked])
    fixtures = case.fixtures
    if fixtures is None and run.calls is not None:
        fixtures = _fixtures(run.calls)
    return replace(case, fixtures=fixtures, tool_definitions=case.tool_definitions or run.tool_definitions)


def observed(run: Run) -> Observed:
    calls = [ObservedCall(call.name, call.args, call.result, call.error) for call in run.calls or ()]
    return Observed(run.reply, calls, run.route, run.error, run.agent_version)


def _fixtures(calls: list[Call]) -> list[Fixture]:
    """Make one fixture for each distinct call. A call that was repeated gets its answers as a sequence."""
    fixtures: dict[tuple[str, str], tuple[JsonObject, list[ToolAnswer]]] = {}
    for call in calls:
        if call.ok is not None and call.type == "function" and not call.truncated:
            args = _without_free_text(call.args)
            _, answers = fixtures.setdefault((call.name, digest(args)), (args, []))
            answers.append(_answer_of(call))
    return [_fixture(tool, args, answers) for (tool, _), (args, answers) in fixtures.items()]


def _without_free_text(args: Json) -> JsonObject:
    """Return the arguments that must match. Another version of the agent may word free text differently."""
    if not isinstance(args, dict):
        return {}
    return {key: value for key, value in args.items() if not (isinstance(value, str) and value.count(" ") > 1)}


def _answer_of(call: Call) -> ToolAnswer:
    """Return what the agent got. A failure that the tool returned is returned again, and any other is raised."""
    if call.ok or failure_in(call.result, call) is not None:
        return ToolAnswer(result=call.result)
    return ToolAnswer(error=call.error or "The tool failed.")


def _fixture(tool: str, args: JsonObject, answers: list[ToolAnswer]) -> Fixture:
    if len(answers) > 1:
        return Fixture(tool=tool, args=args, sequence=answers)
    return Fixture(tool=tool, args=args, result=answers[0].result, error=answers[0].error)
