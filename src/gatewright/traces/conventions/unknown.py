"""Names what no convention understood: spans that look like an agent's work, and content under other keys."""

import re

from gatewright.runs import Json
from gatewright.traces.conventions import events, genai
from gatewright.traces.spans import Activity, is_scrubbed

HARMLESS_KINDS = {
    "gen_ai.operation.name": {
        *("embeddings", "embedding", "embed", "retrieval", "retrieve", "rerank", "vector_db_retrieve"),
        *("create_agent", "create_conversation", "create_thread", "create_message", "get_thread_run"),
        *("list_messages", "list_run_steps", "list_conversation_items", "list_tools", "mcp_list_tools"),
        *("execute_event_loop_cycle", "execute_task", "agent_step", "chain", "guardrail", "guardrail_check"),
        *("invoke_graph", "invoke_swarm"),
    },
    "openinference.span.kind": {
        *("chain", "retriever", "reranker", "embedding", "guardrail", "evaluator", "prompt", "unknown")
    },
    "traceloop.span.kind": {"task", "session", "unknown"},
    "llm.request.type": {"embedding"},
    "ai.operationId": {"ai.embed", "ai.embed.doembed", "ai.embedmany", "ai.embedmany.doembed", "ai.rerank"},
    "export.type": {
        *("span", "event", "chain", "task", "workflow", "prompt", "parser", "memory", "unknown"),
        *("retriever", "reranker", "embedding", "evaluator", "guardrail"),
    },
}
"""The attributes that state a span's kind, each with the kinds that call no tool themselves, in lower case."""
TOOL_NAMES = ("gen_ai.tool.name", "tool.name", "tool_name", "tool_call.function.name", "mcp.tool.name")
CALL_KEYS = frozenset(
    {*TOOL_NAMES, "gen_ai.tool.call.id", "gen_ai.tool.call.arguments", "tool.arguments", "tool.args", "tool.input"}
    | {"tool_call.function.arguments", "tool_arguments", "tool_input", "tool_calls", "ai.toolCall.name"}
)
"""The attributes that tell of a tool's call."""
MODEL_KEYS = frozenset(
    {"gen_ai.output.messages", "gen_ai.completion", "gen_ai.completion.0.role", "gen_ai.response.tool_calls"}
    | {"llm.output_messages.0.message.role", "ai.response.toolCalls"}
)
"""The attributes that hold a model's answer."""
MODEL_NAMES = frozenset({"gen_ai.request.model", "gen_ai.system", "gen_ai.provider.name", "llm.model_name"})
MARKS = frozenset(HARMLESS_KINDS) | CALL_KEYS | MODEL_KEYS | MODEL_NAMES
AI_PREFIXES = ("gen_ai.", "llm.", "tool.", "ai.")
CONTENT_KEY = re.compile(
    r"(?:^|[._])(?:inputs?|outputs?|prompts?|completions?|messages?|content|text|arguments|args|result|response"
    r"|request|query|answer|reply|tool_calls)(?:\.value|\.body)?$",
    re.IGNORECASE,
)
READ_KEYS = frozenset(
    {"gen_ai.input.messages", "input.value", "output.value", "export.input", "export.output", "ai.prompt.messages"}
    | {"traceloop.entity.input", "traceloop.entity.output", *genai.OTHER_INPUTS, *genai.RESULTS}
)
READ_PREFIXES = ("llm.input_messages.", "gen_ai.prompt.", "gcp.vertex.agent.", "ai.toolCall.")
"""The keys that a convention reads, on a span that it recognises. They are no news when other content is absent."""
MAX_NAMES = 8
MCP_REQUEST = "an MCP call whose tool is not known"


def unknown_work(activity: Activity) -> list[str]:
    """Name the signs that a span of no known kind is an agent's, a model's or a tool's."""
    attributes = activity.span.attributes
    if MARKS.isdisjoint(attributes):
        if activity.span.dropped and any(key.startswith(AI_PREFIXES) for key in attributes):
            return ["a span whose kind was dropped"]
        if activity.span.name.startswith("execute_tool"):
            return ["a tool's span with no attributes"]
        is_mcp_call = attributes.get(genai.MCP_METHOD) == genai.MCP_CALL or genai.MCP_CALL in activity.span.name.split()
        return [MCP_REQUEST] if is_mcp_call else []
    stated = {key: str(attributes[key]) for key in HARMLESS_KINDS if attributes.get(key)}
    names = [f"{key}={kind[:60]}" for key, kind in stated.items() if kind.lower() not in HARMLESS_KINDS[key]]
    if not stated:  # A harmless step may repeat the answer of a model call inside it.
        names += sorted(MODEL_KEYS.intersection(attributes))
        if not names and not MODEL_NAMES.isdisjoint(attributes):
            names = content_keys(activity)
    return names or sorted(CALL_KEYS.intersection(attributes))


def tool_named_by(activity: Activity) -> Json:
    """Return the name of the tool that a span's attributes mention, if they mention one."""
    return next(filter(None, map(activity.span.attributes.get, TOOL_NAMES)), None)


def content_keys(activity: Activity) -> list[str]:
    """Return the keys of a span's attributes, and the names of its events, that seem to hold messages or arguments."""
    span = activity.span
    keys = [key for key, value in span.attributes.items() if _is_content(key, value)]
    for event in span.events:
        is_read = event.name in events.ROLES or event.name in ("exception", "gen_ai.choice")
        if not is_read and any(_is_content(key, value) for key, value in event.attributes.items()):
            keys.append(event.name)
    return keys[:MAX_NAMES]


def _is_content(key: str, value: Json) -> bool:
    if not isinstance(value, str | list | dict) or not value or value in ("{}", "[]") or is_scrubbed(value):
        return False
    if key in READ_KEYS or key.startswith((*READ_PREFIXES, "error.", "exception.")):
        return False
    return CONTENT_KEY.search(key) is not None
