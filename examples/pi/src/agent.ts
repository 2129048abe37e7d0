// One turn of the pi coding agent.
import type { AgentSession } from "@earendil-works/pi-coding-agent";
import type { Outcome, Turn } from "./server.js";
import { closeSession, openSession } from "./session.js";

export async function runTurn({ id, prompt, config, signal, emit }: Turn): Promise<Outcome> {
  let asked = false;
  const session = await openSession(id, config, (pi) => {
    pi.on("tool_result", (event) => {
      asked ||= event.toolName === "mcp__oc__ask" && !event.isError;
    });
    // The model may have put more calls behind ask in the same message.
    pi.on("tool_call", () => ({ block: asked, reason: "The turn is waiting for the user's answer." }));
    // An abort that comes while the prompt is being prepared finds nothing to stop.
    pi.on("agent_start", (_event, context) => {
      if (signal.aborted) context.abort();
    });
  });

  const result = { type: "result", usage: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 }, num_steps: 0 };
  let failure: string | undefined;
  session.subscribe((event) => {
    // Each update repeats the whole message so far, and message_end has all of it.
    if (event.type !== "message_update") emit(event);
    if (event.type !== "message_end" || event.message.role !== "assistant") return;
    const { usage, stopReason, errorMessage } = event.message;
    for (const kind of ["input", "output", "cacheRead", "cacheWrite"] as const) result.usage[kind] += usage[kind];
    result.num_steps++;
    failure = stopReason === "error" ? (errorMessage ?? "the model call failed") : undefined;
  });
  endWhen(session, () => asked || result.num_steps >= config.max_turns);
  signal.addEventListener("abort", () => session.abort());

  try {
    // This resolves after a model error too.
    await session.prompt(prompt, { expandPromptTemplates: false });
  } finally {
    await closeSession(session);
  }
  // pi has no closing event of its own. The platform reads the turn's usage from this one.
  emit({ ...result, is_error: failure !== undefined });
  if (failure) throw new Error(failure);
  return asked ? "awaiting_input" : "quiescent";
}

/** Ends the run between two model calls. pi has no step cap, and does not know that ask is final. */
function endWhen({ agent }: AgentSession, finished: () => boolean): void {
  const finishTurn = agent.finishTurn;
  agent.finishTurn = async (step, signal) => {
    const decision = await finishTurn?.(step, signal);
    return finished() ? { action: "end" } : (decision ?? undefined);
  };
}
