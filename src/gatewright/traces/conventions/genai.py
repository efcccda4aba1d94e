"""OpenTelemetry's GenAI attributes, with the older names that Pydantic AI and azure-ai-projects gave them."""

from msgspec import UNSET

from gatewright.runs import parse_result
from gatewright.traces.spans import Activity

MARKS = frozenset(
    {"gen_ai.operation.name", "gen_ai.tool.name", "gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.system"}
    | {"gen_ai.conversation.id", "gen_ai.request.model", "pydantic_ai.all_messages", "final_result"}
)
MODEL_OPERATIONS = ("chat", "generate_content", "text_completion", "responses")
AGENT_OPERATIONS = ("invoke_agent", "invoke_workflow")


def read(activity: Activity) -> None:
    get = activity.span.attributes.get
    operation = get("gen_ai.operation.name")
    activity.conversation = get("gen_ai.conversation.id") or get("gen_ai.thread.id") or get("session.id")
    if operation == "execute_tool" or (operation is None and get("gen_ai.tool.name")):
        _read_tool(activity)
        return
    activity.inputs = get("gen_ai.input.messages")
    activity.outputs = get("gen_ai.output.messages")
    activity.instructions = get("gen_ai.system_instructions")
    activity.definitions = get("gen_ai.tool.definitions")
    activity.input_tokens = get("gen_ai.usage.input_tokens") or get("gen_ai.usage.prompt_tokens")
    activity.output_tokens = get("gen_ai.usage.output_tokens") or get("gen_ai.usage.completion_tokens")
    if operation in MODEL_OPERATIONS or (operation is None and (activity.inputs or activity.outputs)):
        activity.kind = "model"
    elif operation in AGENT_OPERATIONS or get("pydantic_ai.all_messages") or get("final_result"):
        activity.kind = "agent"
        activity.outputs = activity.outputs or get("pydantic_ai.all_messages")
        activity.reply = get("final_result")
    elif operation == "agent_handoff":
        activity.kind = "handoff"
        activity.name = get("gen_ai.handoff.to_agent")
    activity.agent = get("gen_ai.agent.name") or get("agent_name") or get("gen_ai.request.assistant_name")
    activity.version = get("gen_ai.agent.version") or str(get("gen_ai.agent.id") or "").partition(":")[2] or None
    if not activity.definitions:
        parameters = parse_result(get("model_request_parameters"))
        if isinstance(parameters, dict):
            activity.definitions = parameters.get("function_tools")


def _read_tool(activity: Activity) -> None:
    get = activity.span.attributes.get
    name = get("gen_ai.tool.name") or activity.span.name.removeprefix("execute_tool").strip()
    if name == "(merged tools)":  # Google ADK's summary of parallel calls.
        return
    activity.kind = "tool"
    activity.name = name
    activity.call_id = get("gen_ai.tool.call.id")
    activity.tool_type = get("gen_ai.tool.type")
    activity.args = get("gen_ai.tool.call.arguments", get("tool_arguments"))
    activity.result = get("gen_ai.tool.call.result", get("tool_response", UNSET))
    if get("error.type") or get("gen_ai.tool.status") == "error":
        activity.span.error = activity.span.error or get("error.type") or "error"
