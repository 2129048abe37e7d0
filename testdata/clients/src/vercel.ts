// A turn on Vercel's ai, which runs the loop itself, for any provider.
import { dynamicTool, isStepCount, jsonSchema, type LanguageModel, type ModelMessage, streamText } from "ai";
import type { Context } from "./agent.js";

export async function converseWith(model: LanguageModel, context: Context) {
  const { prompt, system, maxTurns, signal, tools, journal, steps } = context;
  const offered = tools.list.map(({ name, description, inputSchema }) => {
    const execute = async (input: unknown) => {
      const { text, isError } = await tools.call(name, input);
      if (isError) throw new Error(text);
      return text;
    };
    return [name, dynamicTool({ description, inputSchema: jsonSchema(inputSchema), execute })] as const;
  });
  const history = journal.open<ModelMessage[]>([]);
  history.push({ role: "user", content: prompt });

  let failure: unknown;
  const fail = (error: unknown) => {
    failure ??= error;
  };
  const result = streamText({
    model,
    instructions: system || undefined, // an empty one is sent as an empty block, which Anthropic refuses
    messages: [...history],
    tools: Object.fromEntries(offered),
    toolCallConcurrency: 1,
    stopWhen: [isStepCount(maxTurns), () => tools.asked || failure !== undefined],
    abortSignal: signal,
    onError: ({ error }) => fail(error),
    onStepEnd: ({ finishReason, response, text, usage }) => {
      if (finishReason !== "stop" && finishReason !== "tool-calls")
        fail(new Error(`the model stopped for ${finishReason}`));
      if (failure) return;
      history.push(...response.messages);
      steps.reply(text, usage.inputTokens, usage.outputTokens);
    },
  });
  // Leaving the stream early would not stop the loop.
  await result.consumeStream({ onError: fail });
  signal.throwIfAborted();
  if (failure) throw failure;
}
