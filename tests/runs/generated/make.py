"""Writes the seeded stories with the types of libraries whose requirements conflict with Gatewright's.

Run it from a scratch folder, where it needs `pip install google-genai semantic-kernel inspect-ai` and `npm install ai`.
The files were last made with google-genai 3.12.0, inspect-ai 0.3.299, semantic-kernel 1.45.0, and ai 6.0.357.
"""

import json
import subprocess
import sys
from pathlib import Path

from google.genai import types
from inspect_ai import model, tool
from semantic_kernel import contents

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "support"))

from stories import DECLINED, GENERATED_SEEDS, story  # noqa: E402


def gemini(told):
    def response(call):
        body = call["result"] or {"error": DECLINED}
        return types.Part.from_function_response(name=call["name"], response=body)

    yield types.UserContent(told["query"])
    for step in told["steps"]:
        yield types.ModelContent([types.Part.from_function_call(name=c["name"], args=c["args"]) for c in step])
        yield types.UserContent(list(map(response, step)))
    thought = types.Part(text=told["thought"], thought=True, thought_signature=b"s")
    yield types.ModelContent([thought, types.Part(text=told["reply"])])


def semantic_kernel(told):
    history = contents.ChatHistory()
    history.add_user_message(told["query"])
    for step in told["steps"]:
        calls = [contents.FunctionCallContent(id=c["id"], name=c["name"], arguments=c["args"]) for c in step]
        history.add_message(contents.ChatMessageContent(role="assistant", items=calls))
        for call, asked in zip(step, calls, strict=True):
            result = call["result"] or f"An error occurred while invoking the function {call['name']}: {DECLINED}"
            answer = contents.FunctionResultContent.from_function_call_content_and_result(asked, result)
            history.add_message(answer.to_chat_message_content())
    history.add_assistant_message(told["reply"])
    return json.loads(history.serialize())["messages"]


def inspect(told):
    yield model.ChatMessageUser(id="m", content=told["query"], source="input")
    for step in told["steps"]:
        calls = [tool.ToolCall(c["id"], c["name"], c["args"]) for c in step]
        yield model.ChatMessageAssistant(id="m", content="", tool_calls=calls, model="mock")
        for call in step:
            fields = {"id": "m", "tool_call_id": call["id"], "function": call["name"]}
            if call["result"]:
                yield model.ChatMessageTool(content=json.dumps(call["result"]), **fields)
            else:
                yield model.ChatMessageTool(content="", error=tool.ToolCallError("unknown", DECLINED), **fields)
    content = [model.ContentReasoning(reasoning=told["thought"]), model.ContentText(text=told["reply"])]
    yield model.ChatMessageAssistant(id="m", content=content)


def vercel(stories):
    """Run the AI SDK on each story, and return its model messages and its UI messages."""
    command = ["node", "--input-type=module", "--eval", (HERE / "make.mjs").read_text()]
    given = json.dumps({"stories": stories, "declined": DECLINED})
    return json.loads(subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, check=True).stdout)


def dumps(messages, **options):
    return [message.model_dump(mode="json", **options) for message in messages]


def main():
    stories = [story(seed) for seed in GENERATED_SEEDS]
    forms = {
        "gemini-sdk": [dumps(gemini(told)) for told in stories],
        "gemini-rest": [dumps(gemini(told), by_alias=True, exclude_none=True) for told in stories],
        "semantic-kernel": [semantic_kernel(told) for told in stories],
        "inspect": [dumps(inspect(told)) for told in stories],
        **vercel(stories),
    }
    for form, runs in forms.items():
        (HERE / f"{form}.jsonl").write_text("".join(json.dumps(run, separators=(",", ":")) + "\n" for run in runs))


if __name__ == "__main__":
    main()
