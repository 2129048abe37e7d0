import Anthropic from "@anthropic-ai/sdk";
import type { Accumulator } from "./main.js";

export const messages: Accumulator<Anthropic.MessageParam> = async (history, tools, deltas) => {
  history.push({ role: "user", content: "Go on." });
  let json = "";
  const { content, stop_reason, usage } = await new Anthropic({ maxRetries: 0 }).messages
    .stream({
      model: "claude-opus-4-8",
      max_tokens: 8192,
      thinking: { type: "adaptive", display: "summarized" },
      tools: tools.map((name) => ({ name, input_schema: { type: "object" } })),
      messages: history,
    })
    .on("thinking", (delta) => {
      deltas.thinking += delta;
    })
    .on("text", (delta) => {
      deltas.text += delta;
    })
    .on("inputJson", (delta) => {
      json += delta;
    })
    .on("contentBlock", (block) => {
      // A call with no arguments may have no JSON at all.
      if (block.type === "tool_use") deltas.arguments.push(json || "{}");
      json = "";
    })
    .finalMessage();

  const calls = content.filter((block) => block.type === "tool_use");
  if (content.length > 0) history.push({ role: "assistant", content });
  if (calls.length > 0) {
    history.push({
      role: "user",
      content: calls.map(({ id }) => ({ type: "tool_result", tool_use_id: id, content: "ok" })),
    });
  }
  return {
    whole: stop_reason === (calls.length > 0 ? "tool_use" : "end_turn") || stop_reason === "refusal",
    refused: stop_reason === "refusal",
    tools: calls.map((call) => call.name),
    final: {
      thinking: content.map((block) => (block.type === "thinking" ? block.thinking : "")).join(""),
      text: content.map((block) => (block.type === "text" ? block.text : "")).join(""),
      refusal: "",
      arguments: calls.map((call) => JSON.stringify(call.input)),
    },
    usage: { input: usage.input_tokens, output: usage.output_tokens },
    history,
  };
};
