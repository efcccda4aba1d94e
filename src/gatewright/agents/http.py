"""An agent behind any HTTP endpoint that takes and gives JSON."""

import re

from gatewright.agents.answers import read_answer
from gatewright.agents.base import Turn
from gatewright.agents.remote import RemoteAgent
from gatewright.agents.settings import AgentSettings, HttpSettings
from gatewright.endpoints.http import RequestFailed, check_listening, origin
from gatewright.endpoints.secrets import expand
from gatewright.endpoints.service import Service, address
from gatewright.endpoints.templates import fill_json, placeholders
from gatewright.errors import InputError, suggest
from gatewright.runs import Json, Run
from gatewright.runs.json_values import as_text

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
        answer = response.text if is_text else self._in_recorded_form(response.json())
        run = read_answer(answer, turn.case_id, turn.messages)
        run.usage = self.priced(run.usage)
        return run

    def _in_recorded_form(self, answer: Json) -> Json:
        """Pick the reply, messages and route out of an answer, unless `read_answer` can take it as it is."""
        http = self._http
        if not (http.reply or http.messages) and (not isinstance(answer, dict) or "messages" in answer):
            return answer
        reply = self._reply_in(answer)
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

    def _reply_in(self, answer: Json) -> Json:
        if self._http.reply:
            return _value_at(answer, self._http.reply)
        if self._http.messages:
            return None
        replies = (_value_at(answer, path) for path in USUAL_REPLY_PATHS)
        return next((reply for reply in replies if reply is not None), None)


def _value_at(value: Json, path: str) -> Json:
    """Follow a path such as `choices.0.text` or `$.choices[0].text`. Return None if it leads nowhere."""
    try:
        for step in re.findall(r"[^.\[\]$]+", path):
            value = value[int(step)] if isinstance(value, list) else value[step]
    except (KeyError, IndexError, TypeError, ValueError):
        return None
    return value
