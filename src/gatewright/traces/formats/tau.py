"""Results of tau-bench and tau2-bench. The task id is the case id, and the reward is `scores.reward`."""

from collections.abc import Iterator

from gatewright.runs import Json, JsonObject, Run
from gatewright.traces.formats.plain import read_plain

CRASHES = {"infrastructure_error", "unexpected_error"}
"""The reasons for which tau2-bench ends a simulation that are errors."""
NO_MESSAGES = "The run has no messages."


def is_tau(document: JsonObject) -> bool:
    return "traj" in document and "task_id" in document


def is_tau2(document: JsonObject) -> bool:
    return isinstance(document.get("simulations"), list)


def read_tau(result: JsonObject) -> Run:
    crash = None if result["traj"] else (_at(result, "info", "error") or NO_MESSAGES)
    actions = _at(result, "info", "task", "actions")
    return read_plain(
        {
            "case_id": result["task_id"],
            "trial": result.get("trial"),
            "messages": result["traj"] or [],
            "scores": _reward(result.get("reward")),
            "error": crash,
            "expected_actions": _expected_actions(actions, "kwargs"),
        }
    )


def read_tau2(results: JsonObject) -> Iterator[Run]:
    actions = {_at(task, "id"): _at(task, "evaluation_criteria", "actions") for task in results.get("tasks") or []}
    for simulation in results["simulations"]:
        messages = _at(simulation, "messages") or []
        crash = _crash(simulation, messages)
        yield read_plain(
            {
                "case_id": _at(simulation, "task_id"),
                "trial": _at(simulation, "trial"),
                # In some domains the simulated user has tools too. Those calls are not the agent's.
                "messages": [message for message in messages if not _is_users_tool(message)],
                "scores": _reward(_at(simulation, "reward_info", "reward")),
                "usage": _usage(simulation, messages),
                "time": _at(simulation, "start_time"),
                "agent_version": _at(results, "info", "agent_info", "llm"),
                "error": crash,
                "expected_actions": _expected_actions(actions.get(_at(simulation, "task_id")), "arguments"),
            }
        )


def _crash(simulation: Json, messages: list[Json]) -> str | None:
    ending = _at(simulation, "termination_reason")
    if ending in CRASHES:
        return str(ending)
    return None if messages else NO_MESSAGES


def _at(value: Json, *keys: str) -> Json:
    """Follow the keys into nested objects. Return None if one is missing."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _reward(reward: Json) -> JsonObject:
    return {} if reward is None else {"reward": reward}


def _is_users_tool(message: Json) -> bool:
    return _at(message, "requestor") == "user" or (_at(message, "role") == "user" and bool(message.get("tool_calls")))


def _expected_actions(actions: Json, arguments_key: str) -> list[JsonObject] | None:
    if not isinstance(actions, list):
        return None
    expected = []
    for action in actions:
        if _at(action, "requestor") != "user":
            compared = _at(action, "compare_args")
            args = {k: v for k, v in (_at(action, arguments_key) or {}).items() if compared is None or k in compared}
            expected.append({"name": _at(action, "name"), "args": args})
    return expected


def _usage(simulation: Json, messages: list[Json]) -> JsonObject:
    usages = [_at(m, "usage") for m in messages if _at(m, "role") == "assistant" and _at(m, "usage")]
    tokens = {}
    if usages:
        tokens = {key: sum(_at(u, key) or 0 for u in usages) for key in ("prompt_tokens", "completion_tokens")}
    return tokens | {"cost": _at(simulation, "agent_cost"), "latency": _at(simulation, "duration")}
