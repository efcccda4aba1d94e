"""Chat completions as OpenAI, Azure OpenAI and a Foundry project serve them, and the project's deployments."""

import asyncio
import itertools
import json
import re

from aiohttp import web

from standin.access import AZURE_KEY, OPENAI_KEY, project_route, require_token
from standin.server import Refusal

PARAMETERS = {
    *("model", "messages", "tools", "tool_choice", "parallel_tool_calls", "response_format", "stream", "user"),
    *("temperature", "top_p", "seed", "stop", "n", "max_tokens", "max_completion_tokens", "reasoning_effort"),
}
_ids = itertools.count(1)


def calls(*asked, text=None):
    """An assistant's message that calls tools, each given as (name, arguments)."""
    tool_calls = [
        {
            "id": f"call_{next(_ids)}",
            "type": "function",
            "function": {"name": name, "arguments": args if isinstance(args, str) else json.dumps(args)},
        }
        for name, args in asked
    ]
    return {"role": "assistant", "content": text, "tool_calls": tool_calls}


def blocked_prompt():
    return Refusal(400, "content_filter", "The prompt was filtered.", param="prompt")


def tokens(value):
    return len(json.dumps(value)) // 4


class Models:
    """A script is given the request's body. It returns a text or a message, or raises a Refusal.

    A message may carry a `finish_reason`. `versions` holds each model's version, and may be changed.
    """

    def __init__(self, scripts, *, delay=0):
        self.scripts = scripts
        self.versions = dict.fromkeys(scripts, "2026-01-01")
        self.delay = delay
        self.routes = [
            web.post("/v1/chat/completions", self._openai),
            web.post("/local/v1/chat/completions", self._complete),
            web.post("/openai/v1/chat/completions", self._azure),
            web.post("/openai/deployments/{deployment}/chat/completions", self._azure),
            project_route("POST", "/openai/v1/chat/completions", self._complete),
            project_route("GET", "/deployments/{name}", self._deployment),
        ]

    async def _openai(self, request):
        if (given := request.headers.get("Authorization", "")) != f"Bearer {OPENAI_KEY}":
            raise Refusal(401, "invalid_api_key", f"Incorrect API key provided: {given[7:-2]}**.")
        return await self._complete(request)

    async def _azure(self, request):
        if request.headers.get("api-key") != AZURE_KEY:
            require_token(request)
        if "deployment" in request.match_info and "api-version" not in request.query:
            raise Refusal(404, "404", "Resource not found")
        return await self._complete(request)

    async def _deployment(self, request):
        name = self._known(request.match_info["name"])
        model = {"modelName": name, "modelVersion": self.versions[name], "modelPublisher": "OpenAI"}
        return web.json_response({"type": "ModelDeployment", "name": name, **model})

    def _known(self, name):
        if name not in self.scripts:
            raise Refusal(404, "DeploymentNotFound", "The API deployment for this resource does not exist.")
        return name

    async def _complete(self, request):
        body = await request.json()
        name = self._known(request.match_info.get("deployment") or body.get("model"))
        _validate(body)
        await asyncio.sleep(self.delay)
        said = self.scripts[name](body)
        message = {"role": "assistant", "content": said} if isinstance(said, str) else {"role": "assistant", **said}
        reason = message.pop("finish_reason", "tool_calls" if message.get("tool_calls") else "stop")
        usage = {"prompt_tokens": tokens(body["messages"]), "completion_tokens": tokens(message)}
        return web.json_response(
            {
                "id": f"chatcmpl-{next(_ids)}",
                "object": "chat.completion",
                "created": 1767225600,
                "model": f"{name}-{self.versions[name]}",
                "choices": [{"index": 0, "message": message, "finish_reason": reason}],
                "usage": {**usage, "total_tokens": sum(usage.values())},
            }
        )


def _validate(body):
    if unknown := body.keys() - PARAMETERS:
        raise Refusal(400, "unknown_parameter", f"Unknown parameter: '{min(unknown)}'.")
    if not body.get("messages") or body.get("tools") == []:
        raise Refusal(400, "empty_array", "Expected an array with minimum length 1.")
    for tool in body.get("tools", []):
        function = tool.get("function", {})
        if tool.get("type") != "function" or not re.fullmatch(r"[\w-]{1,64}", function.get("name", "")):
            raise Refusal(400, "invalid_value", "Invalid 'tools[0].function.name'.")
        if function.get("parameters", {"type": "object"}).get("type") != "object":
            raise Refusal(400, "invalid_function_parameters", f"Invalid schema for function '{function['name']}'.")
    if (schema := body.get("response_format", {}).get("json_schema", {})).get("strict"):
        _validate_strict(schema["schema"])
    _validate_messages(body["messages"])


def _validate_strict(schema):
    properties = schema.get("properties", {})
    closed = schema.get("additionalProperties") is False and set(schema.get("required", [])) == set(properties)
    if schema.get("type") == "object" and not closed:
        raise Refusal(400, None, "Invalid schema for response_format: require every property, and allow no other.")
    for inner in [*properties.values(), *schema.get("anyOf", []), *filter(None, [schema.get("items")])]:
        _validate_strict(inner)


def _validate_messages(messages):
    waiting = set()
    for message in messages:
        if message.get("role") not in ("system", "developer", "user", "assistant", "tool"):
            raise Refusal(400, "invalid_value", "Invalid value for 'role'.")
        if not isinstance(message.get("content"), str | list) and not message.get("tool_calls"):
            raise Refusal(400, "invalid_type", "Invalid type for 'content': expected a string.")
        if message["role"] == "tool":
            if message.get("tool_call_id") not in waiting:
                raise Refusal(400, None, "A message with role 'tool' must answer a message with 'tool_calls'.")
            waiting.remove(message["tool_call_id"])
        elif waiting:
            break
        else:
            waiting = {call["id"] for call in message.get("tool_calls") or []}
    if waiting:
        raise Refusal(400, None, "A message with 'tool_calls' must be followed by an answer to each.")
