"""An agent behind any HTTP endpoint that takes and gives JSON."""

import copy
import re
from contextlib import suppress

from gatewright.agents.answers import read_answer
from gatewright.agents.base import Turn
from gatewright.agents.remote import RemoteAgent
from gatewright.agents.settings import AgentSettings, HttpSettings
from gatewright.endpoints.http import RequestFailed, Response, check_listening, origin
from gatewright.endpoints.secrets import expand
from gatewright.endpoints.service import Service, address
from gatewright.endpoints.templates import fill_json, placeholders
from gatewright.errors import InputError, suggest
from gatewright.runs import Json, Run
from gatewright.runs.json_values import as_text, decode_json
from gatewright.runs.messages import is_message, keys_with_calls

TURN_FIELDS = ("query", "messages", "context", "case_id", "trial", "conversation_id")
"""The fields of a turn that a request's template may use."""
DEFAULT_TEMPLATE = {name: "{{" + name + "}}" for name in TURN_FIELDS}
USUAL_REPLY_PATHS = ("response", "reply", "answer", "output", "choices.0.message.content")


class HttpAgent(RemoteAgent):
    """Posts each turn to a URL, and reads the reply and any calls from the answer."""

    def __init__(self, name: str, settings: AgentSettings, http: HttpSettings) -> None:
        super().__init__(name, settings)
        self._http = http
        self.url = address(http.url, "The agent's `url`")
        self._headers = {header: expand(value) for header, value in http.headers.items()}
        self._template = DEFAULT_TEMPLATE if http.request is None else http.request
        self.writes_unseen = not settings.sandboxed
        if unknown_fields := placeholders(self._template).difference(TURN_FIELDS):
            field = min(unknown_fields)
            raise InputError(f"The request of `{name}` uses `{field}`. {suggest(field, TURN_FIELDS)}")
        self.service = Service(
            f"The agent at {origin(self.url)}", fix_access="Check its `headers`.", fix_address="Check its `url`."
        )

    async def check(self) -> str:
        return check_listening(self.url)

    def identity(self) -> Json:
        return self.settings if self.version else None

    async def answer(self, turn: Turn) -> Run:
        body = fill_json(self._template, {name: getattr(turn, name) for name in TURN_FIELDS})
        response = await self.service.send("POST", self.url, self._headers, body)
        is_text = response.headers.get("content-type", "").startswith("text/plain") and not self._http.reply
        answer = response.text if is_text else _json_of(response)
        if is_text or self._is_in_recorded_form(answer):
            run = read_answer(answer, turn.case_id, turn.messages)
        else:
            run = read_answer(self._in_recorded_form(answer), turn.case_id, turn.messages)
            run.mark_unread(self._keys_left_with_calls(answer))
        run.usage = self.priced(run.usage)
        return run

    def _is_in_recorded_form(self, answer: Json) -> bool:
        """Say whether `read_answer` can take the answer as it is."""
        if self._http.reply or self._http.messages:
            return False
        if not isinstance(answer, dict) or "messages" in answer:
            return True
        return self._reply_path(answer) is None and is_message(answer)

    def _keys_left_with_calls(self, answer: Json) -> list[str]:
        """Name the keys of an answer that seem to hold calls outside the paths that are read."""
        for path in (self._http.messages, self._reply_path(answer), "tool_calls"):
            if path:
                answer = _without(answer, _steps(path))
        return keys_with_calls(answer if isinstance(answer, dict) else {"answer": answer})

    def _in_recorded_form(self, answer: Json) -> Json:
        """Pick the reply, messages and route out of an answer."""
        http = self._http
        reply_path = self._reply_path(answer)
        reply = _value_at(answer, reply_path) if reply_path else None
        messages = _value_at(answer, http.messages) if http.messages else None
        if reply is None and messages is None:
            path = http.messages or http.reply or USUAL_REPLY_PATHS[0]
            raise RequestFailed(f"The answer lacks `{path}`. Set `reply` to its path.")
        if isinstance(messages, list) and reply is not None:
            messages = [*messages, {"role": "assistant", "content": as_text(reply)}]
        return {
            "usage": _value_at(answer, "usage"),
            "tool_calls": _value_at(answer, "tool_calls"),
            "response": messages if isinstance(messages, list) else reply,
            "route": _value_at(answer, http.route or "route"),
        }

    def _reply_path(self, answer: Json) -> str | None:
        if self._http.reply or self._http.messages:
            return self._http.reply
        return next((path for path in USUAL_REPLY_PATHS if _value_at(answer, path) is not None), None)


def _json_of(response: Response) -> Json:
    try:
        return decode_json(response.body)
    except ValueError:
        return response.json()  # This raises the error that says what came instead.


def _steps(path: str) -> list[str]:
    return re.findall(r"[^.\[\]$]+", path)


def _without(value: Json, steps: list[str]) -> Json:
    """Copy a value, with null at the end of a path."""
    if not steps:
        return None
    remainder = copy.copy(value)
    with suppress(KeyError, IndexError, TypeError, ValueError):
        key = int(steps[0]) if isinstance(value, list) else steps[0]
        remainder[key] = _without(value[key], steps[1:])
    return remainder


def _value_at(value: Json, path: str) -> Json:
    """Follow a path such as `choices.0.text` or `$.choices[0].text`. Return None if it leads nowhere."""
    try:
        for step in _steps(path):
            value = value[int(step)] if isinstance(value, list) else value[step]
    except (KeyError, IndexError, TypeError, ValueError):
        return None
    return value
