// Vercel's ai, on Messages.
import { createAnthropic } from "@ai-sdk/anthropic";
import type { Context } from "../agent.js";
import { converseWith } from "../vercel.js";

export function converse(context: Context) {
  return converseWith(createAnthropic({ apiKey: context.apiKey })(context.model), context);
}
