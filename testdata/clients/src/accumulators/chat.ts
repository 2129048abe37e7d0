import OpenAI from "openai";
import type { Accumulator } from "./main.js";

export const chat: Accumulator<OpenAI.ChatCompletionMessageParam> = async (history, tools, deltas) => {
  history.push({ role: "user", content: "Go on." });
  const { choices, usage } = await new OpenAI({ maxRetries: 0 }).chat.completions
    .stream({
      model: "gpt-5.6-sol",
      stream_options: { include_usage: true },
      tools: tools.map((name) => ({ type: "function", function: { name } })),
      messages: history,
    })
    .on("content.delta", ({ delta }) => {
      deltas.text += delta;
    })
    .on("refusal.delta", ({ delta }) => {
      deltas.refusal += delta;
    })
    .on("tool_calls.function.arguments.delta", ({ index, arguments_delta }) => {
      deltas.arguments[index] = (deltas.arguments[index] ?? "") + arguments_delta;
    })
    .finalChatCompletion();
  if (!choices[0]) throw new Error("the completion has no choice");
  const { message, finish_reason } = choices[0];

  const calls = message.tool_calls?.filter((call) => call.type === "function") ?? [];
  if (message.content || calls.length > 0) history.push(message);
  for (const { id } of calls) history.push({ role: "tool", tool_call_id: id, content: "ok" });
  return {
    whole: finish_reason === (calls.length > 0 ? "tool_calls" : "stop"),
    refused: Boolean(message.refusal),
    tools: calls.map((call) => call.function.name),
    final: {
      thinking: "",
      text: message.content ?? "",
      refusal: message.refusal ?? "",
      arguments: calls.map((call) => call.function.arguments),
    },
    usage: { input: usage?.prompt_tokens, output: usage?.completion_tokens },
    history,
  };
};
