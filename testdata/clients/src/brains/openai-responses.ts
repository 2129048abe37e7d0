// OpenAI's client, on Responses. Nothing is stored there, so each request has the whole history.
import type OpenAI from "openai";
import { toResponseInputItems } from "openai/lib/responses/ResponseInputItems";
import type { Context } from "../agent.js";
import { respond } from "../responses.js";

export async function converse(context: Context) {
  const input = context.journal.open<OpenAI.Responses.ResponseInput>([]);
  input.push({ role: "user", content: context.prompt });

  for (let step = 0; step < context.maxTurns && !context.tools.asked; step++) {
    // With no include: a reasoning item has its encrypted_content by default.
    const { response, results } = await respond(context, { input, store: false });
    input.push(...toResponseInputItems(response.output), ...results);
    if (results.length === 0) return;
  }
}
