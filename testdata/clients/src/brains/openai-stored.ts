// OpenAI's client, on Responses. The provider keeps the history, and previous_response_id names it.
import type OpenAI from "openai";
import type { Context } from "../agent.js";
import { respond } from "../responses.js";

export async function converse(context: Context) {
  // A turn that ends in a call leaves its result in input, for the next turn to send.
  const next = context.journal.open<{ previous_response_id?: string; input: OpenAI.Responses.ResponseInput }>({
    input: [],
  });
  next.input.push({ role: "user", content: context.prompt });

  for (let step = 0; step < context.maxTurns && !context.tools.asked; step++) {
    const { response, results } = await respond(context, next);
    next.previous_response_id = response.id;
    next.input = results;
    if (results.length === 0) return;
  }
}
