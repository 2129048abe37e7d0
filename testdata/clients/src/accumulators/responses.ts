import OpenAI from "openai";
import { toResponseInputItems } from "openai/lib/responses/ResponseInputItems";
import type { Accumulator } from "./main.js";

export const responses: Accumulator<OpenAI.Responses.ResponseInputItem> = async (history, tools, deltas) => {
  history.push({ role: "user", content: "Go on." });
  const json = new Map<string | undefined, string>();
  const { output, output_text, status, usage } = await new OpenAI({ maxRetries: 0 }).responses
    .stream({
      model: "gpt-5.6-sol",
      store: false,
      reasoning: { summary: "auto" },
      tools: tools.map((name) => ({
        type: "function",
        name,
        parameters: { type: "object", properties: {} },
        strict: false,
      })),
      input: history,
    })
    .on("response.reasoning_summary_text.delta", ({ delta }) => {
      deltas.thinking += delta;
    })
    .on("response.output_text.delta", ({ delta }) => {
      deltas.text += delta;
    })
    .on("response.refusal.delta", ({ delta }) => {
      deltas.refusal += delta;
    })
    .on("response.function_call_arguments.delta", ({ item_id, delta }) => {
      json.set(item_id, (json.get(item_id) ?? "") + delta);
    })
    .finalResponse();

  const calls = output.filter((item) => item.type === "function_call");
  deltas.arguments = calls.map((call) => json.get(call.id) ?? "");
  const parts = output.flatMap((item) => (item.type === "message" ? item.content : []));
  const refusals = parts.filter((part) => part.type === "refusal");
  const summaries = output.flatMap((item) => (item.type === "reasoning" ? item.summary : []));
  history.push(...toResponseInputItems(output));
  for (const { call_id } of calls) history.push({ type: "function_call_output", call_id, output: "ok" });
  return {
    whole: status === "completed",
    refused: refusals.length > 0,
    tools: calls.map((call) => call.name),
    final: {
      thinking: summaries.map((summary) => summary.text).join(""),
      text: output_text,
      refusal: refusals.map((part) => part.refusal).join(""),
      arguments: calls.map((call) => call.arguments),
    },
    usage: { input: usage?.input_tokens, output: usage?.output_tokens },
    history,
  };
};
