// One turn of the Claude Agent SDK.
import { join } from "node:path";
import { type HookCallback, type Options, query, type SDKResultMessage } from "@anthropic-ai/claude-agent-sdk";
import { rewind } from "./rewind.js";
import type { Outcome, Turn } from "./server.js";
import { skillOptions } from "./skills.js";

export async function runTurn({ id, prompt, config, signal, emit }: Turn): Promise<Outcome> {
  // Only state_dir outlives the box, and "journal" there tells the platform to resume.
  const journal = join(config.state_dir, "journal");
  rewind(join(journal, ".claude", "projects"), id);

  let asked = false;
  const stopAfterAsk: HookCallback = async () => {
    asked = true;
    return { continue: false };
  };
  // The model may have put more calls behind ask in the same message.
  const denyAfterAsk: HookCallback = async () =>
    asked ? { hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "deny" } } : {};

  const managed = config.endpoint_profile?.mode === "managed" ? config.endpoint_profile : undefined;
  const options: Options = {
    model: managed ? config.model : config.model.replace(/^anthropic\//, ""),
    systemPrompt: { type: "custom", prompt: config.system_prompt, snapshot: false },
    maxTurns: config.max_turns,
    verbatimPrompts: true, // or "/clear" would run as a command, and "@path" read a file
    cwd: journal,
    continue: true,
    settingSources: [],
    // The built-in tools would run in the brain's box. The platform's run in hands.
    tools: [],
    mcpServers: { oc: { type: "http", url: config.mcp_endpoint, alwaysLoad: true, timeout: 1_800_000 } },
    allowedTools: ["mcp__oc__*"],
    permissionMode: "dontAsk",
    hooks: {
      PreToolUse: [{ hooks: [denyAfterAsk] }],
      PostToolUse: [{ matcher: "mcp__oc__ask", hooks: [stopAfterAsk] }],
    },
    env: {
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      CLAUDE_CODE_MAX_RETRIES: "3", // the platform retries a failed turn too
      ...process.env,
      ...(managed && { ANTHROPIC_BASE_URL: managed.base_url, ANTHROPIC_AUTH_TOKEN: process.env[managed.auth_env] }),
      CLAUDE_CONFIG_DIR: join(journal, ".claude"), // the platform puts the skills there
    },
  };
  const skills = await skillOptions(options, config, () => asked);
  signal.throwIfAborted();

  const run = query({ prompt, options: { ...options, ...skills } });
  // An abortController would leave the SDK calling tools for two more seconds.
  const interrupt = () => run.interrupt().catch(() => run.close());
  signal.addEventListener("abort", interrupt);

  let result: SDKResultMessage | undefined;
  try {
    for await (const message of run) {
      emit(message);
      // An interrupt that came while the SDK was starting found nothing to stop.
      if (signal.aborted && message.type === "system") interrupt();
      if (message.type === "result") result = message;
    }
  } catch (error) {
    // The SDK throws at the step cap too, which the contract counts as a clean end.
    if (result?.subtype !== "error_max_turns") throw error;
  }
  return asked ? "awaiting_input" : "quiescent";
}
