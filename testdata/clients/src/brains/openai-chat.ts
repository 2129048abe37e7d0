// OpenAI's client, on Chat Completions.
import OpenAI from "openai";
import type { Context } from "../agent.js";

export async function converse({ prompt, system, model, openai, maxTurns, signal, tools, journal, steps }: Context) {
  const client = new OpenAI(openai);
  const offered = tools.list.map(({ name, description, inputSchema }): OpenAI.ChatCompletionTool => {
    return { type: "function", function: { name, description, parameters: inputSchema } };
  });
  const history = journal.open<OpenAI.ChatCompletionMessageParam[]>([]);
  history.push({ role: "user", content: prompt });

  for (let step = 0; step < maxTurns && !tools.asked; step++) {
    const messages: typeof history = [{ role: "developer", content: system }, ...history];
    const { choices, usage } = await client.chat.completions
      .stream({ model, messages, tools: offered, stream_options: { include_usage: true } }, { signal })
      .finalChatCompletion();
    const [choice] = choices;
    if (choice?.finish_reason !== "stop" && choice?.finish_reason !== "tool_calls") {
      throw new Error(`the model stopped for ${choice?.finish_reason}`);
    }
    const { message } = choice;
    steps.reply(message.content ?? message.refusal ?? "", usage?.prompt_tokens, usage?.completion_tokens);

    const results: OpenAI.ChatCompletionToolMessageParam[] = [];
    for (const call of message.tool_calls?.filter((call) => call.type === "function") ?? []) {
      const { text } = await tools.call(call.function.name, call.function.arguments);
      results.push({ role: "tool", tool_call_id: call.id, content: text });
    }
    // An assistant message needs content unless it has calls.
    if (message.content || results.length > 0) history.push(message, ...results);
    if (results.length === 0) return;
  }
}
