"""Turns the records of a Claude session into its runs: one for each user turn, with its sub-agents' calls."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from gatewright.runs import JsonObject, Message, Run, Usage
from gatewright.runs.run import Gap
from gatewright.traces.assembly.calls import number_steps
from gatewright.traces.assembly.messages import SpanMessages
from gatewright.traces.assembly.prompts import NAMELESS_RESULT
from gatewright.traces.assembly.stitcher import MAX_MESSAGES
from gatewright.traces.formats.claude import BOOKKEEPING, RECORD
from gatewright.traces.spans import Span, token_count

SUB_AGENT_TOOLS = ("Agent", "Task")
INPUT_TOKENS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
NOT_THE_USER = re.compile(r"\s*(?:<local-command-|<task-notification>|<system-reminder>|\[Request interrupted by user)")
"""The openings of messages that the program writes in the user's role."""


class _Record(NamedTuple):
    """One line of a session's log."""

    time: int
    fields: JsonObject

    @property
    def kind(self) -> str:
        return str(self.fields["type"])

    @property
    def is_sub_agents(self) -> bool:
        return bool(self.fields.get("isSidechain") or self.fields.get("parent_tool_use_id"))

    @property
    def message(self) -> JsonObject:
        return self.fields["message"] if self.kind in ("user", "assistant") else {}

    @property
    def parts(self) -> list[JsonObject]:
        content = self.message.get("content") or []
        return [{"type": "text", "text": content}] if isinstance(content, str) else content

    @property
    def is_query(self) -> bool:
        """Whether the record is the user's own message, which opens a turn."""
        if (
            self.kind != "user"
            or self.is_sub_agents
            or self.fields.get("isMeta")
            or self.fields.get("isCompactSummary")
        ):
            return False
        if any(part.get("type") == "tool_result" for part in self.parts):
            return False
        return not all(NOT_THE_USER.match(part.get("text", "")) for part in self.parts)


def session_runs(spans: list[Span]) -> list[Run]:
    """Return a session's runs. A turn that the agent never took up, such as a local command, is only history."""
    records = _records(spans)
    uuids = {record.fields.get("uuid") for record in records}
    turns = list(_turns(records))
    runs = []
    history: list[Message] = []
    is_history_whole = True
    for turn in turns:
        run = _read_turn(turn, uuids, is_last=turn is turns[-1])
        run.trace_id = run.conversation_id = spans[0].trace_id
        run.history = history[-MAX_MESSAGES:]
        if not is_history_whole or len(history) > MAX_MESSAGES:
            run.missing.append("history")
        if run.unread or run.error or any(record.kind == "assistant" for record in turn):
            runs.append(run)
            is_history_whole = is_history_whole and not {"query", "calls"} & set(run.missing)
        history += run.messages
    return runs


def is_at_rest(spans: list[Span]) -> bool:
    """Say whether a session's log states that its last turn has ended."""
    last = _last_spoken(_records(spans))
    return last is not None and (last.kind == "result" or last.message.get("stop_reason") == "end_turn")


def _records(spans: list[Span]) -> list[_Record]:
    """Return each record once, in order of time. One with no time stays after the record before it."""
    records: dict[object, _Record] = {}
    time = 0
    for span in spans:
        time = span.start or time
        records.setdefault(span.id or len(records), _Record(time, span.attributes[RECORD]))
    return sorted(records.values(), key=lambda record: record.time)


def _turns(records: list[_Record]) -> Iterator[list[_Record]]:
    """Divide the records at each query. A stream may leave queries out, but it ends each turn with a result."""
    turn: list[_Record] = []
    has_ended = False
    for record in records:
        if record.is_query or (has_ended and record.kind == "assistant" and not record.is_sub_agents):
            if turn:
                yield turn
            turn = []
            has_ended = False
        turn.append(record)
        has_ended = has_ended or record.kind == "result"
    yield turn


def _read_turn(turn: list[_Record], uuids: set[str | None], *, is_last: bool) -> Run:
    said = SpanMessages(_chat_messages(turn), "assistant")
    run = Run(messages=said.messages, usage=_usage(turn), error=_error(turn))
    number_steps(run.messages)
    if turn[-1].time:
        run.time = datetime.fromtimestamp(next(record.time for record in turn if record.time) / 1e9, UTC)
    known_kinds = {"user", "assistant", "result", *BOOKKEEPING}
    unread = [*said.unread, *(f"type={record.kind[:60]}" for record in turn if record.kind not in known_kinds)]
    if said.orphans:
        unread.append(NAMELESS_RESULT)
    run.unread = list(dict.fromkeys(unread))
    last = _last_spoken(turn)
    has_reply = last is not None and _is_final(last)
    has_lost_records = any(record.fields.get("parentUuid") not in {None} | uuids for record in turn[1:])
    gaps: dict[Gap, bool] = {
        "query": run.query is None,
        "reply": not has_reply,
        "calls": bool(unread) or said.is_cut or has_lost_records or _lacks_a_sub_agent(run, turn),
        "end": is_last and not has_reply,
    }
    run.missing = [gap for gap, is_absent in gaps.items() if is_absent]
    return run


def _chat_messages(turn: list[_Record]) -> list[JsonObject]:
    """Return the turn's messages in Anthropic's form. The log has a record for each part of a model's answer."""
    messages: list[JsonObject] = []
    answers: dict[str, JsonObject] = {}
    for record in turn:
        parts = record.parts
        if record.kind == "user" and not record.is_query:
            parts = [part for part in parts if part.get("type") not in ("text", "image", "document")]
        elif record.is_sub_agents:  # A sub-agent's words are not said to the user.
            parts = [part for part in parts if part.get("type") != "text"]
        if not parts:
            continue
        answer_id = record.message.get("id")
        if answer_id in answers:
            answers[answer_id]["content"] += parts
            continue
        messages.append({"role": record.kind, "content": list(parts)})
        if answer_id:
            answers[answer_id] = messages[-1]
    return messages


def _last_spoken(records: list[_Record]) -> _Record | None:
    """Return the last query, answer or result, leaving sub-agents aside."""
    own = (record for record in reversed(records) if not record.is_sub_agents)
    return next((record for record in own if record.kind in ("assistant", "result") or record.is_query), None)


def _is_final(record: _Record) -> bool:
    if record.kind != "assistant":
        return record.kind == "result"
    return record.message.get("stop_reason") != "tool_use" and any(part.get("type") == "text" for part in record.parts)


def _lacks_a_sub_agent(run: Run, turn: list[_Record]) -> bool:
    """Say whether the turn started more sub-agents than have records here. Their logs are files of their own."""
    calls = (call for message in run.messages for call in message.calls)
    started = sum(call.name in SUB_AGENT_TOOLS and call.ok is not False for call in calls)
    inner = [record.fields for record in turn if record.is_sub_agents and record.message]
    named = {fields.get("agentId") or fields.get("parent_tool_use_id") for fields in inner} - {None}
    return started > (len(named) or sum(not fields.get("parentUuid") for fields in inner))


def _error(turn: list[_Record]) -> str | None:
    last = _last_spoken(turn)
    if last is None:
        return None
    if last.kind == "result" and last.fields.get("is_error"):
        return str(last.fields.get("result") or last.fields.get("subtype") or "error")
    if last.fields.get("isApiErrorMessage"):
        return "".join(part.get("text", "") for part in last.parts) or "error"
    return None


def _usage(turn: list[_Record]) -> Usage:
    """Sum the tokens of each answer once, though each of its records repeats them."""
    answers = [record for record in turn if record.message.get("usage")]
    counts = {r.message.get("id") or index: r.message["usage"] for index, r in enumerate(answers)}.values()
    times = [record.time for record in turn if record.message and record.time]
    usage = Usage(latency=(times[-1] - times[0]) / 1e9 if times else None)
    if counts:
        usage.input_tokens = sum(token_count(count.get(key)) for count in counts for key in INPUT_TOKENS)
        usage.output_tokens = sum(token_count(count.get("output_tokens")) for count in counts)
    return usage
