"""Foundry's agent versions and the Responses API."""

import asyncio
import itertools
import json

from aiohttp import web

from standin.access import project_route
from standin.server import Refusal

_ids = itertools.count(1)


class Agents:
    """`versions` maps "NAME:VERSION" to (definition, script).

    A script is given the conversation's items. It returns a text, a list of (tool, args), or fields of the response.
    """

    def __init__(self, versions):
        self.versions, self.conversations, self.sessions = versions, {}, {}
        self.routes = [
            project_route("GET", "/agents/{name}/versions/{version}", self._version),
            project_route("POST", "/openai/v1/responses", self._prompt_agent),
            project_route("POST", "/agents/{name}/endpoint/sessions", self._session),
            project_route("POST", "/agents/{name}/endpoint/protocols/openai/responses", self._hosted_agent),
        ]

    def _known(self, name, version):
        if not isinstance(version, str) or f"{name}:{version}" not in self.versions:
            raise Refusal(404, "not_found", f"Agent {name} has no version {version}.")
        return self.versions[f"{name}:{version}"]

    async def _version(self, request):
        name, version = request.match_info["name"], request.match_info["version"]
        return web.json_response({"name": name, "version": version, "definition": self._known(name, version)[0]})

    async def _session(self, request):
        version = (await request.json())["version_indicator"]["agent_version"]
        self.sessions[session := f"session_{next(_ids)}"] = self._known(request.match_info["name"], version)
        return web.json_response({"agent_session_id": session}, status=201)

    async def _prompt_agent(self, request):
        body = await request.json()
        reference = body.get("agent_reference") or {}
        if (
            body.keys() & {"agent", "model", "instructions", "tools", "temperature"}
            or reference.get("type") != "agent_reference"
        ):
            raise Refusal(400, "invalid_payload", "Not allowed when an agent is specified.")
        definition, script = self._known(reference["name"], reference.get("version"))
        if definition["kind"] == "hosted":
            raise Refusal(400, "bad_request", "Hosted agents are called through their own endpoint.")
        return await self._respond(body, script)

    async def _hosted_agent(self, request):
        body = await request.json()
        if (
            "agent_reference" in body
            or "Foundry-Features" not in request.headers
            or body.get("agent_session_id") not in self.sessions
        ):
            raise Refusal(400, "bad_request", "Unknown session.")
        return await self._respond(body, self.sessions[body["agent_session_id"]][1])

    async def _respond(self, body, script):
        items = [*self.conversations.get(body.get("previous_response_id"), []), *body["input"]]
        asked, answered = (
            {i["call_id"] for i in items if i["type"] == kind} for kind in ("function_call", "function_call_output")
        )
        if asked != answered or not all(isinstance(item.get("output", ""), str) for item in items):
            raise Refusal(400, "invalid_request_error", "Each function call needs one output, as a string.")
        answer = await asyncio.to_thread(script, items)
        response = {"id": f"resp_{next(_ids)}", "status": "completed", "error": None, "output": _output(answer)}
        response |= {"usage": {"input_tokens": 90, "output_tokens": 10}} | (answer if isinstance(answer, dict) else {})
        self.conversations[response["id"]] = items + (response["output"] or [])
        return web.json_response(response)


def _output(answer):
    if isinstance(answer, str):
        return [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": answer}]}]
    calls = answer if isinstance(answer, list) else []
    return [
        {"type": "function_call", "call_id": f"c{next(_ids)}", "name": n, "arguments": json.dumps(a)} for n, a in calls
    ]
