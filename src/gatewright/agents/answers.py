"""Reads what a Python or HTTP agent returns for one turn."""

from gatewright.agents.toolbox import unreported
from gatewright.errors import InputError
from gatewright.runs import Json, JsonObject, Message, Run, Usage
from gatewright.runs.json_values import as_json
from gatewright.runs.messages import read_messages
from gatewright.traces.formats.plain import is_message, read_plain


def read_answer(answer: object, case_id: str, conversation: list[JsonObject]) -> Run:
    """Make a run of a reply, a message, a list of messages or a dict in the recorded form.

    The answer may repeat the conversation that the agent was given. That part is left out.
    """
    if isinstance(answer, str):
        return Run(messages=[Message("assistant", as_json(answer))], missing=["calls"])
    document = as_json({"messages": answer} if isinstance(answer, list) else answer)
    if not isinstance(document, dict):
        raise InputError(f"The agent returned {type(answer).__name__}. Return a reply, a list of messages or a dict.")
    if is_message(document) and "reply" not in document:
        document = {"response": document}
    if "reply" in document and "response" not in document:
        document["response"] = document.pop("reply")
    run = read_plain(document | {"case_id": case_id})
    start = _first_new_index(run.messages, conversation)
    new_messages = [message for message in run.messages[start:] if message.role != "system"]
    run.messages = _calls_not_given([*run.history, *run.messages[:start]], conversation) + new_messages
    if "history" in run.missing:
        run.mark_unread(["history"])
    return run


def read_step(items: Json, usage: Usage | None) -> Run:
    """Make a run of the messages with which a model's service answers one request."""
    reader = read_messages(items)
    run = Run(messages=reader.messages, usage=usage)
    run.mark_unread(reader.unread)
    if reader.lacks_reply:
        run.missing.append("reply")
    return run


def _calls_not_given(repeated: list[Message], conversation: list[JsonObject]) -> list[Message]:
    """Return the calls that stand where the conversation is repeated, but that it never held. They are new."""
    with_calls = [message for message in repeated if message.calls]
    return unreported(with_calls, read_messages(conversation).messages) if with_calls else []


def _first_new_index(messages: list[Message], conversation: list[JsonObject]) -> int:
    """Find where the repeated user turns end. Any later user turn is the agent's own, and hides nothing."""
    user_indexes = [index for index, message in enumerate(messages) if message.role == "user"]
    if not user_indexes:
        return 0
    earlier_queries = [message["content"] for message in conversation if message["role"] == "user"][:-1]
    count = len(earlier_queries)
    if len(user_indexes) > count and [messages[index].text for index in user_indexes[:count]] == earlier_queries:
        return user_indexes[count] + 1
    return user_indexes[0] + 1
