"""Writes a story in each form of message, with the library's own types."""

import json
from functools import cache
from pathlib import Path

import agent_framework as af
import anthropic.types as claude
import botocore.session
import langchain_core.messages as lc
from botocore.validate import validate_parameters
from langchain_core.load import dumpd
from openai.types import chat, responses

from stories import DECLINED, GENERATED_SEEDS, story

GENERATED = Path(__file__).parents[1] / "runs" / "generated"


def output(call):
    """The result as text, for a form that has no flag for a failure."""
    return json.dumps(call["result"]) if call["result"] else f"Error: {DECLINED}"


def flagged_output(call):
    return json.dumps(call["result"]) if call["result"] else DECLINED


def chat_call(call):
    function = {"name": call["name"], "arguments": json.dumps(call["args"])}
    return {"id": call["id"], "type": "function", "function": function}


def openai_chat(told):
    yield {"role": "user", "content": told["query"]}
    for step in told["steps"]:
        yield chat.ChatCompletionMessage(role="assistant", tool_calls=list(map(chat_call, step))).model_dump()
        for call in step:
            yield chat.ChatCompletionToolMessageParam(role="tool", tool_call_id=call["id"], content=output(call))
    yield chat.ChatCompletionMessage(role="assistant", content=told["reply"]).model_dump()


def openai_responses(told):
    yield responses.EasyInputMessage(role="user", content=told["query"]).model_dump()
    for step in told["steps"]:
        summary = [{"type": "summary_text", "text": told["thought"]}]
        yield responses.ResponseReasoningItem(id="rs", type="reasoning", summary=summary).model_dump()
        for call in step:
            fields = {"id": "fc", "call_id": call["id"], "status": "completed", **chat_call(call)["function"]}
            yield responses.ResponseFunctionToolCall(type="function_call", **fields).model_dump()
        for call in step:
            fields = {"id": "fo", "call_id": call["id"], "status": "completed", "output": output(call)}
            yield responses.ResponseFunctionToolCallOutputItem(type="function_call_output", **fields).model_dump()
    text = responses.ResponseOutputText(type="output_text", text=told["reply"], annotations=[])
    fields = {"id": "m", "role": "assistant", "status": "completed", "content": [text]}
    yield responses.ResponseOutputMessage(type="message", **fields).model_dump()


def anthropic(told):
    def said(*blocks):
        thought = claude.ThinkingBlock(type="thinking", thinking=told["thought"], signature="s")
        usage = claude.Usage(input_tokens=1, output_tokens=1)
        fields = {"id": "m", "model": "claude", "role": "assistant", "stop_reason": "end_turn", "usage": usage}
        return claude.Message(type="message", content=[thought, *blocks], **fields).model_dump()

    yield {"role": "user", "content": told["query"]}
    for step in told["steps"]:
        yield said(*(claude.ToolUseBlock(type="tool_use", id=c["id"], name=c["name"], input=c["args"]) for c in step))
        results = [
            claude.ToolResultBlockParam(
                type="tool_result", tool_use_id=c["id"], content=flagged_output(c), is_error=not c["result"]
            )
            for c in step
        ]
        yield {"role": "user", "content": results}
    yield said(claude.TextBlock(type="text", text=told["reply"]))


@cache
def bedrock_shape(name):
    return botocore.session.Session().get_service_model("bedrock-runtime").shape_for(name)


def bedrock(told):
    def message(role, content):
        validate_parameters({"role": role, "content": content}, bedrock_shape("Message"))
        return {"role": role, "content": content}

    def result(call):
        content = [{"json": call["result"]} if call["result"] else {"text": DECLINED}]
        return {"toolUseId": call["id"], "content": content, "status": "success" if call["result"] else "error"}

    yield message("user", [{"text": told["query"]}, {"cachePoint": {"type": "default"}}])
    for step in told["steps"]:
        uses = [{"toolUse": {"toolUseId": c["id"], "name": c["name"], "input": c["args"]}} for c in step]
        yield message("assistant", uses)
        yield message("user", [{"toolResult": result(call)} for call in step])
    thought = {"reasoningContent": {"reasoningText": {"text": told["thought"]}}}
    yield message("assistant", [thought, {"text": told["reply"]}])


def langchain_messages(told):
    """Messages as ChatOpenAI leaves them, with each call in `additional_kwargs` as well."""
    yield lc.HumanMessage(told["query"])
    for step in told["steps"]:
        yield lc.AIMessage("", additional_kwargs={"tool_calls": list(map(chat_call, step)), "refusal": None})
        for call in step:
            status = "success" if call["result"] else "error"
            yield lc.ToolMessage(flagged_output(call), tool_call_id=call["id"], status=status)
    yield lc.AIMessage([{"type": "reasoning", "reasoning": told["thought"]}, {"type": "text", "text": told["reply"]}])


def langchain_blocks(told):
    for message in langchain_messages(told):
        is_ai = isinstance(message, lc.AIMessage)
        yield (lc.AIMessage(content_blocks=message.content_blocks) if is_ai else message).model_dump()


def agent_framework(told):
    def result(call):
        if call["result"]:
            return af.Content.from_function_result(call["id"], result=call["result"])
        return af.Content.from_function_result(call["id"], exception=DECLINED)

    yield af.Message("user", [told["query"]]).to_dict()
    for step in told["steps"]:
        calls = [af.Content.from_function_call(c["id"], c["name"], arguments=c["args"]) for c in step]
        yield af.Message("assistant", calls, author_name="desk").to_dict()
        yield af.Message("tool", list(map(result, step))).to_dict()
    yield af.Message("assistant", [af.Content.from_text_reasoning(text=told["thought"]), told["reply"]]).to_dict()


def foundry(told):
    """The form of Foundry's evaluation data, for which azure-ai-projects has no types."""
    yield {"role": "user", "createdAt": 1, "content": [{"type": "text", "text": told["query"]}]}
    for step in told["steps"]:
        calls = [{"type": "tool_call", "tool_call": chat_call(call)} for call in step]
        yield {"role": "assistant", "run_id": "r", "content": calls}
        for call in step:
            result = {"type": "tool_result", "tool_result": output(call)}
            yield {"role": "tool", "run_id": "r", "tool_call_id": call["id"], "content": [result]}
    yield {"role": "assistant", "content": [{"type": "text", "text": told["reply"]}]}


WRITERS = {
    "openai-chat": openai_chat,
    "openai-responses": openai_responses,
    "anthropic": anthropic,
    "bedrock": bedrock,
    "langchain-dump": lambda told: [message.model_dump() for message in langchain_messages(told)],
    "langchain-dumpd": lambda told: map(dumpd, langchain_messages(told)),
    "langchain-dict": lambda told: lc.messages_to_dict(list(langchain_messages(told))),
    "langchain-blocks": langchain_blocks,
    "agent-framework": agent_framework,
    "foundry": foundry,
}
FORMS = [*WRITERS, *sorted(path.stem for path in GENERATED.glob("*.jsonl"))]


def written(form):
    """The messages of each story that there is in a form, by seed."""
    if form in WRITERS:
        return {seed: list(WRITERS[form](story(seed))) for seed in range(30)}
    lines = (GENERATED / f"{form}.jsonl").read_text(encoding="utf-8").splitlines()
    return dict(zip(GENERATED_SEEDS, map(json.loads, lines), strict=True))
