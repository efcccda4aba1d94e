"""OpenTelemetry's GenAI attributes, with the older and shorter names that frameworks give them."""

from msgspec import UNSET

from gatewright.runs import Json, parse_result
from gatewright.runs.json_values import as_text
from gatewright.traces.spans import Activity, Attributes, Span, is_scrubbed, token_count, with_cached

MCP_METHOD = "mcp.method.name"
MCP_CALL = "tools/call"
MARKS = frozenset(
    {"gen_ai.operation.name", "gen_ai.tool.name", "gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.system"}
    | {"gen_ai.conversation.id", "gen_ai.request.model", "pydantic_ai.all_messages", "final_result", MCP_METHOD}
)
OPERATIONS = {
    **dict.fromkeys(("chat", "generate_content", "text_completion", "responses", "response", "completion"), "model"),
    **dict.fromkeys(("chat_completion", "chat.completions", "chat.streaming_completions", "text.completions"), "model"),
    **dict.fromkeys(("acompletion", "call_llm", "llm", "llm_request", "generate", "generate_text"), "model"),
    **dict.fromkeys(("stream_text", "inference", "converse", "invoke_model"), "model"),
    **dict.fromkeys(("invoke_agent", "invoke_workflow", "agent", "run_agent", "agent_run", "execute_agent"), "agent"),
    **dict.fromkeys(("execute_tool", "tool", "tool_call", "call_tool", "run_tool", "invoke_tool"), "tool"),
    **dict.fromkeys(("tool_execution", "tools/call"), "tool"),
    **dict.fromkeys(("agent_handoff", "handoff"), "handoff"),
}
"""The kind of activity that each operation's name stands for."""
OTHER_INPUTS = ("gen_ai.request.messages", "gen_ai.input", "gen_ai.prompt")
OTHER_OUTPUTS = ("gen_ai.output", "gen_ai.completion", "gen_ai.response.text")
ARGUMENTS = (
    *("gen_ai.tool.call.arguments", "tool_arguments", "gen_ai.tool.arguments", "gen_ai.tool.args"),
    *("gen_ai.tool.call.args", "gen_ai.tool.input", "gen_ai.tool.call.input", "gen_ai.input"),
)
RESULTS = (
    *("gen_ai.tool.call.result", "tool_response", "gen_ai.tool.result", "gen_ai.tool.output"),
    *("gen_ai.tool.call.output", "gen_ai.tool.response", "gen_ai.output"),
)
CACHE_READS = ("gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_input_tokens")
CACHE_WRITES = (
    *("gen_ai.usage.cache_creation.input_tokens", "gen_ai.usage.cache_creation_input_tokens"),
    "gen_ai.usage.cache_write_input_tokens",
)
_CACHE_KEYS = frozenset(CACHE_READS + CACHE_WRITES)
_OTHER_CONTENT = frozenset({*OTHER_INPUTS, *OTHER_OUTPUTS, "gen_ai.response.tool_calls"})


def read(activity: Activity) -> None:
    attributes = activity.span.attributes
    get = attributes.get
    operation = get("gen_ai.operation.name")
    kind = OPERATIONS.get(operation.lower()) if isinstance(operation, str) else None
    activity.conversation = get("gen_ai.conversation.id") or get("gen_ai.thread.id") or get("session.id")
    if kind == "tool" or (operation is None and (get("gen_ai.tool.name") or _mcp_tool(activity.span))):
        _read_tool(activity)
        return
    activity.inputs = get("gen_ai.input.messages")
    activity.outputs = get("gen_ai.output.messages")
    activity.instructions = get("gen_ai.system_instructions")
    activity.definitions = get("gen_ai.tool.definitions")
    activity.input_tokens = get("gen_ai.usage.input_tokens") or get("gen_ai.usage.prompt_tokens")
    activity.output_tokens = get("gen_ai.usage.output_tokens") or get("gen_ai.usage.completion_tokens")
    if not attributes.keys().isdisjoint(_CACHE_KEYS):
        cached = token_count(_first(attributes, CACHE_READS)) + token_count(_first(attributes, CACHE_WRITES))
        total = get("gen_ai.usage.total_tokens")
        activity.input_tokens = with_cached(activity.input_tokens, cached, activity.output_tokens, total)
    if not (activity.inputs and activity.outputs) and not attributes.keys().isdisjoint(_OTHER_CONTENT):
        activity.inputs = activity.inputs or _first(attributes, OTHER_INPUTS)
        activity.outputs = activity.outputs or _other_output(attributes)
    if kind == "model" or (operation is None and (activity.inputs or activity.outputs)):
        activity.kind = "model"
    elif kind == "agent" or get("pydantic_ai.all_messages") or get("final_result"):
        activity.kind = "agent"
        activity.outputs = activity.outputs or get("pydantic_ai.all_messages")
        activity.reply = get("final_result")
    elif kind == "handoff":
        activity.kind = "handoff"
        activity.name = get("gen_ai.handoff.to_agent") or activity.span.name.partition(" to ")[2]
        if not activity.name:
            activity.unread = ["a handoff that names no agent"]
    activity.agent = get("gen_ai.agent.name") or get("agent_name") or get("gen_ai.request.assistant_name")
    activity.version = get("gen_ai.agent.version") or str(get("gen_ai.agent.id") or "").partition(":")[2] or None
    if not activity.definitions:
        parameters = parse_result(get("model_request_parameters"))
        if isinstance(parameters, dict):
            activity.definitions = parameters.get("function_tools")


def is_summary(span: Span) -> bool:
    """Say whether a span is Google ADK's summary of parallel calls, each of which also has its own."""
    return span.attributes.get("gen_ai.tool.name") == "(merged tools)" or span.name == "execute_tool (merged)"


def _mcp_tool(span: Span) -> Json:
    """Return the name of the tool, if a span is MCP's request to call one and names it."""
    if span.attributes.get(MCP_METHOD) != MCP_CALL:
        return None
    return span.attributes.get("mcp.tool.name") or span.name.partition(f"{MCP_CALL} ")[2].strip()


def _first(attributes: Attributes, keys: tuple[str, ...], default: Json = None) -> Json:
    for key in keys:
        if key in attributes:
            return attributes[key]
    return default


def _other_output(attributes: Attributes) -> Json:
    """Return an answer that is under a shorter key, or whose text and calls are under a key each."""
    answer = _first(attributes, OTHER_OUTPUTS)
    parsed = parse_result(answer)
    if calls := attributes.get("gen_ai.response.tool_calls"):
        calls = parse_result(calls)
        if isinstance(calls, str):
            return calls if calls.startswith("[{") else None
        return [{"role": "assistant", "content": as_text(answer or ""), "tool_calls": calls}]
    if isinstance(parsed, list) and parsed and all(isinstance(item, dict) and "tool.name" in item for item in parsed):
        calls = [{"name": item["tool.name"], "arguments": item.get("tool.args")} for item in parsed]
        return [{"role": "assistant", "tool_calls": calls}]
    return answer


def _read_tool(activity: Activity) -> None:
    span = activity.span
    get = span.attributes.get
    if is_summary(span):
        return
    name = get("gen_ai.tool.name") or get("tool.name") or _mcp_tool(span)
    name = name or span.name.removeprefix(str(get("gen_ai.operation.name"))).strip()
    if not name or is_scrubbed(name):
        activity.unread = ["a tool's span that names no tool"]
    activity.kind = "tool"
    activity.name = name
    activity.call_id = get("gen_ai.tool.call.id") or get("gen_ai.tool.call_id")
    activity.tool_type = get("gen_ai.tool.type")
    activity.args = _first(span.attributes, ARGUMENTS)
    activity.result = _first(span.attributes, RESULTS, UNSET)
    if get("error.type") or get("gen_ai.tool.status") == "error":
        activity.span.error = activity.span.error or get("error.type") or "error"
