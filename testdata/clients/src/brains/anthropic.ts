// Anthropic's client, on Messages.
import Anthropic from "@anthropic-ai/sdk";
import type { Context } from "../agent.js";

export async function converse({ prompt, system, model, anthropic, maxTurns, signal, tools, journal, steps }: Context) {
  const client = new Anthropic(anthropic);
  const offered = tools.list.map(({ name, description, inputSchema }) => ({
    name,
    description,
    input_schema: inputSchema,
  }));
  const messages = journal.open<Anthropic.MessageParam[]>([]);
  messages.push({ role: "user", content: prompt });

  let maxTokens = 8192;
  for (let step = 0; step < maxTurns && !tools.asked; step++) {
    const { content, stop_reason, usage } = await client.messages
      .stream(
        { model, system, messages, tools: offered, max_tokens: maxTokens, thinking: { type: "adaptive" } },
        { signal },
      )
      .finalMessage();
    if (stop_reason === "max_tokens" && maxTokens < 64_000) {
      maxTokens = 64_000;
      steps.reply("", usage.input_tokens, usage.output_tokens);
      continue;
    }
    if (stop_reason !== "end_turn" && stop_reason !== "tool_use")
      throw new Error(`the model stopped for ${stop_reason}`);
    const text = content.map((block) => (block.type === "text" ? block.text : "")).join("");
    steps.reply(text, usage.input_tokens, usage.output_tokens);

    const results: Anthropic.ToolResultBlockParam[] = [];
    for (const call of content.filter((block) => block.type === "tool_use")) {
      const { text, isError } = await tools.call(call.name, call.input);
      results.push({ type: "tool_result", tool_use_id: call.id, content: text, is_error: isError });
    }
    // The API may send a message with no content, but does not take one back.
    if (content.length > 0) messages.push({ role: "assistant", content });
    if (results.length === 0) return;
    messages.push({ role: "user", content: results });
  }
}
