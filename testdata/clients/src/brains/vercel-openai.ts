// Vercel's ai, on Responses.
import { createOpenAI } from "@ai-sdk/openai";
import type { Context } from "../agent.js";
import { converseWith } from "../vercel.js";

export function converse(context: Context) {
  return converseWith(createOpenAI(context.openai)(context.model), context);
}
