// One step on Responses, for the two brains that keep its conversation in different places.
import OpenAI from "openai";
import type { ResponseCreateAndStreamParams } from "openai/lib/responses/ResponseStream";
import type { Context } from "./agent.js";

/** Gets a whole response, and runs its calls. */
export async function respond(context: Context, conversation: ResponseCreateAndStreamParams) {
  const { system, model, openai, signal, tools, steps } = context;
  const offered = tools.list.map(({ name, description, inputSchema }): OpenAI.Responses.FunctionTool => {
    return { type: "function", name, description, parameters: inputSchema, strict: false };
  });
  const response = await new OpenAI(openai).responses
    .stream({ model, instructions: system, tools: offered, ...conversation }, { signal })
    .finalResponse();
  // finalResponse also resolves for one that failed, or that broke off.
  if (response.status !== "completed") throw new Error(response.error?.message ?? `the response is ${response.status}`);
  steps.reply(response.output_text, response.usage?.input_tokens, response.usage?.output_tokens);

  const results: OpenAI.Responses.ResponseInputItem[] = [];
  for (const call of response.output.filter((item) => item.type === "function_call")) {
    const { text } = await tools.call(call.name, call.arguments);
    results.push({ type: "function_call_output", call_id: call.call_id, output: text });
  }
  return { response, results };
}
