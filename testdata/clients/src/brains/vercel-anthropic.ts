// Vercel's ai, on Messages.
import { createAnthropic } from "@ai-sdk/anthropic";
import type { Context } from "../agent.js";
import { converseWith } from "../vercel.js";

export function converse(context: Context) {
  // Anthropic's own client adds /v1 to a base URL, and this one does not.
  const baseURL = context.anthropic.baseURL?.concat("/v1");
  return converseWith(createAnthropic({ ...context.anthropic, baseURL })(context.model), context);
}
