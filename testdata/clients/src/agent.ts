// Gives each turn to the brain that $BRAIN names. server.ts is a starter's, and is copied in before a build.
import "./proxy.js";
import { Journal } from "./journal.js";
import type { Outcome, Turn } from "./server.js";
import { Steps } from "./steps.js";
import { Tools } from "./tools.js";

/** What a brain has for one turn. It throws if the turn failed. */
export interface Context {
  prompt: string;
  system: string;
  model: string;
  /** Options for the library's client. */
  anthropic: { baseURL?: string; apiKey?: string; authToken?: string };
  openai: { baseURL?: string; apiKey?: string };
  maxTurns: number;
  signal: AbortSignal;
  tools: Tools;
  journal: Journal;
  steps: Steps;
}

const brain: { converse(context: Context): Promise<void> } = await import(`./brains/${process.env.BRAIN}.js`);

export async function runTurn({ prompt, config, signal, emit }: Turn): Promise<Outcome> {
  const endpoint = chooseEndpoint(config);
  const journal = new Journal(config.state_dir);
  const steps = new Steps(endpoint.model, emit);
  const tools = await Tools.connect(config.mcp_endpoint, signal);
  const { system_prompt: system, max_turns: maxTurns } = config;
  try {
    await brain.converse({ ...endpoint, prompt, system, maxTurns, signal, tools, journal, steps });
  } catch (error) {
    // A failed turn is sent again, so it leaves nothing behind. What a cancelled one did has happened.
    if (signal.aborted) journal.save();
    steps.result({ failed: true });
    throw error;
  } finally {
    await tools.close();
  }
  journal.save();
  steps.result({ failed: false });
  return tools.asked ? "awaiting_input" : "quiescent";
}

function chooseEndpoint({ model, endpoint_profile: profile }: Turn["config"]) {
  if (profile?.mode !== "managed") {
    return {
      model: model.replace(/^[^/]*\//, ""),
      anthropic: { apiKey: process.env.ANTHROPIC_API_KEY },
      openai: { apiKey: process.env.OPENAI_API_KEY },
    };
  }
  const [baseURL, key] = [profile.base_url, process.env[profile.auth_env]];
  return { model, anthropic: { baseURL, authToken: key }, openai: { baseURL, apiKey: key } };
}
