// Plays each story on standard input through the Vercel AI SDK with its mock model. make.py runs this.
import { readFileSync } from "node:fs";
import { jsonSchema, readUIMessageStream, simulateReadableStream, stepCountIs, streamText, tool } from "ai";
import { MockLanguageModelV3 } from "ai/test";

const { stories, declined } = JSON.parse(readFileSync(0, "utf8"));
const finish = (reason) => ({ type: "finish", finishReason: { unified: reason }, usage: { inputTokens: {}, outputTokens: {} } });
const streamed = (kind, delta) => ["start", "delta", "end"].map((stage) => ({ type: `${kind}-${stage}`, id: kind, delta }));
const asked = (call) => ({ type: "tool-call", toolCallId: call.id, toolName: call.name, input: JSON.stringify(call.args) });

function play(story) {
  const calls = story.steps.flat();
  const answers = story.steps.map((step) => [...step.map(asked), finish("tool-calls")]);
  answers.push([...streamed("reasoning", story.thought), ...streamed("text", story.reply), finish("stop")]);
  const execute = async (_, { toolCallId }) => {
    const { result } = calls.find((call) => call.id === toolCallId);
    if (!result) throw new Error(declined);
    return result;
  };
  return streamText({
    model: new MockLanguageModelV3({ doStream: async () => ({ stream: simulateReadableStream({ chunks: answers.shift() }) }) }),
    tools: Object.fromEntries(calls.map((call) => [call.name, tool({ inputSchema: jsonSchema({ type: "object" }), execute })])),
    prompt: story.query,
    stopWhen: stepCountIs(10),
  });
}

const forms = { "vercel-model": [], "vercel-ui": [] };
for (const story of stories) {
  const result = play(story);
  let shown;
  for await (shown of readUIMessageStream({ stream: result.toUIMessageStream({ onError: () => declined }) }));
  forms["vercel-ui"].push([{ id: "u", role: "user", parts: [{ type: "text", text: story.query }] }, shown]);
  forms["vercel-model"].push([{ role: "user", content: story.query }, ...(await result.response).messages]);
}
console.log(JSON.stringify(forms));
