"""An agent behind any HTTP endpoint that takes and gives JSON."""

import re
from typing import Any

from gatewright.agents.base import Turn
from gatewright.agents.python import to_run
from gatewright.agents.remote import RemoteAgent
from gatewright.agents.settings import AgentSettings, HttpSettings
from gatewright.endpoints.http import RequestFailed, check_listening, origin
from gatewright.endpoints.secrets import expand
from gatewright.endpoints.service import Service, address
from gatewright.endpoints.templates import fill_json, placeholders
from gatewright.errors import InputError, suggest
from gatewright.runs import Run
from gatewright.runs.json_values import as_text

FIELDS = ("query", "messages", "context", "case_id", "trial", "conversation_id")
USUAL_REPLIES = ("response", "reply", "answer", "output", "choices.0.message.content")


class HttpAgent(RemoteAgent):
    def __init__(self, name: str, settings: AgentSettings, http: HttpSettings) -> None:
        super().__init__(name, settings)
        self._http, self.url = http, address(http.url, "The agent's `url`")
        self._headers = {header: expand(value) for header, value in http.headers.items()}
        self._template = {name: f"{{{{{name}}}}}" for name in FIELDS} if http.request is None else http.request
        self.writes_unseen = not settings.sandboxed
        for field in placeholders(self._template).difference(FIELDS):
            raise InputError(f"The request of `{name}` uses `{field}`. {suggest(field, FIELDS)}")
        self.service = Service(
            f"The agent at {origin(self.url)}", fix_access="Check its `headers`.", fix_address="Check its `url`."
        )

    async def check(self) -> str:
        return check_listening(self.url)

    def identity(self) -> Any:
        return self.settings if self.version else None

    async def answer(self, turn: Turn) -> Run:
        body = fill_json(self._template, {name: getattr(turn, name) for name in FIELDS})
        response = await self.service.send("POST", self.url, self._headers, body)
        is_text = response.headers.get("content-type", "").startswith("text/plain") and not self._http.reply
        run = to_run(response.text if is_text else self._recorded(response.json()), turn, len(turn.messages))
        run.usage = self.priced(run.usage)
        return run

    def _recorded(self, answer: Any) -> Any:
        http = self._http
        if not (http.reply or http.messages) and (not isinstance(answer, dict) or "messages" in answer):
            return answer
        paths = (http.reply,) if http.reply else () if http.messages else USUAL_REPLIES
        reply = next((found for path in paths if (found := _at(answer, path)) is not None), None)
        messages = _at(answer, http.messages) if http.messages else None
        if reply is None and messages is None:
            raise RequestFailed(
                f"The answer lacks `{http.messages or http.reply or USUAL_REPLIES[0]}`. Set `reply` to its path."
            )
        if isinstance(messages, list):
            reply = messages + ([] if reply is None else [{"role": "assistant", "content": as_text(reply)}])
        known = {name: _at(answer, name) for name in ("usage", "tool_calls")}
        return known | {"response": reply, "route": _at(answer, http.route or "route")}


def _at(value: Any, path: str) -> Any:
    try:
        for step in re.findall(r"[^.\[\]$]+", path):
            value = value[int(step)] if isinstance(value, list) else value[step]
    except (KeyError, IndexError, TypeError, ValueError):
        return None
    return value
