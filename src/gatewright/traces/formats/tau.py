"""Results of tau-bench and tau2-bench. The task id is the case id, and the reward is `scores.reward`."""

from collections.abc import Iterator
from typing import Any

from gatewright.runs import Run
from gatewright.traces.formats.plain import read_plain

CRASHES = {"infrastructure_error", "unexpected_error"}


def is_tau(document: dict[str, Any]) -> bool:
    return "traj" in document and "task_id" in document


def is_tau2(document: dict[str, Any]) -> bool:
    return isinstance(document.get("simulations"), list)


def read_tau(result: dict[str, Any]) -> Run:
    crash = None if result["traj"] else _at(result, "info", "error") or "The run has no messages."
    actions = _at(result, "info", "task", "actions")
    return read_plain(
        {
            "case_id": result["task_id"],
            "trial": result.get("trial"),
            "messages": result["traj"] or [],
            "scores": _reward(result.get("reward")),
            "error": crash,
            "expected_actions": _expected(actions, "kwargs"),
        }
    )


def read_tau2(results: dict[str, Any]) -> Iterator[Run]:
    actions = {_at(task, "id"): _at(task, "evaluation_criteria", "actions") for task in results.get("tasks") or []}
    for simulation in results["simulations"]:
        messages = _at(simulation, "messages") or []
        ending = _at(simulation, "termination_reason")
        crash = ending if ending in CRASHES else None if messages else "The run has no messages."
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
                "expected_actions": _expected(actions.get(_at(simulation, "task_id")), "arguments"),
            }
        )


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _reward(reward: Any) -> dict[str, Any]:
    return {} if reward is None else {"reward": reward}


def _is_users_tool(message: Any) -> bool:
    return _at(message, "requestor") == "user" or (_at(message, "role") == "user" and bool(message.get("tool_calls")))


def _expected(actions: Any, arguments_key: str) -> list[dict[str, Any]] | None:
    if not isinstance(actions, list):
        return None
    expected = []
    for action in actions:
        if _at(action, "requestor") != "user":
            compared = _at(action, "compare_args")
            args = {k: v for k, v in (_at(action, arguments_key) or {}).items() if compared is None or k in compared}
            expected.append({"name": _at(action, "name"), "args": args})
    return expected


def _usage(simulation: Any, messages: list[Any]) -> dict[str, Any]:
    usages = [usage for m in messages if _at(m, "role") == "assistant" and (usage := _at(m, "usage"))]
    tokens = {key: sum(_at(u, key) or 0 for u in usages) for key in ("prompt_tokens", "completion_tokens") if usages}
    return tokens | {"cost": _at(simulation, "agent_cost"), "latency": _at(simulation, "duration")}
