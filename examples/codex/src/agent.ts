// One turn of the Codex SDK.
import { addAbortListener } from "node:events";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Codex, type ThreadOptions } from "@openai/codex-sdk";
import { openGate } from "./gate.js";
import { rewind } from "./rewind.js";
import type { Outcome, Turn } from "./server.js";

// These would act in the brain's box, call other hosts, or retry for ever.
const DISABLED_FEATURES = `shell_tool unified_exec shell_snapshot view_image image_generation sleep_tool tool_suggest
  multi_agent goals apps plugins unbounded_connection_retries`.split(/\s+/);

// Codex's own catalog gives its models tools that no feature turns off (apply_patch, a JavaScript
// exec, sub-agents), and hides the platform's behind them. A model that is not in the catalog gets
// the platform's tools directly. This one holds only a placeholder, as it may not be empty.
const MODEL_CATALOG = join(import.meta.dirname, "..", "models.json");

const OPENAI = { base_url: "https://api.openai.com/v1", auth_env: "OPENAI_API_KEY" };

export async function runTurn({ id, prompt, config, signal, emit }: Turn): Promise<Outcome> {
  // Only state_dir outlives the box, and "journal" there tells the platform to resume.
  const journal = join(config.state_dir, "journal");
  if (rewind(join(journal, "sessions"), id)) dropHistoryIndex(journal);

  await using gate = await openGate(config.mcp_endpoint, config.max_turns);
  const managed = config.endpoint_profile?.mode === "managed" ? config.endpoint_profile : undefined;
  const codex = newCodex(journal, gate.url, config.system_prompt, managed ?? OPENAI);
  const options: ThreadOptions = {
    model: managed ? config.model : config.model.replace(/^openai\//, ""),
    workingDirectory: journal,
    skipGitRepoCheck: true,
    sandboxMode: "read-only",
    approvalPolicy: "never",
    webSearchMode: "disabled",
  };
  const threadId = savedThread(journal);
  const thread = threadId ? codex.resumeThread(threadId, options) : codex.startThread(options);
  const stop = new AbortController();
  const { events } = await thread.runStreamed(prompt, { signal: stop.signal });

  let failure: string | undefined;
  try {
    for await (const event of events) {
      if (event.type === "thread.started") {
        if (!threadId) writeFileSync(join(journal, "thread-id"), event.thread_id);
        // No sooner: stopping Codex before it has read a long prompt crashes the SDK with EPIPE.
        for (const cause of [signal, gate.overrun]) addAbortListener(cause, () => stop.abort());
      }
      if (event.type === "turn.failed") failure = event.error.message;
      emit(event);
    }
  } catch (error) {
    // The SDK's own error says only that Codex exited.
    if (!gate.overrun.aborted) throw failure ? new Error(failure) : error;
  }
  return gate.asked() ? "awaiting_input" : "quiescent";
}

function newCodex(journal: string, toolsUrl: string, systemPrompt: string, provider: typeof OPENAI): Codex {
  return new Codex({
    env: { ...process.env, CODEX_HOME: journal },
    config: {
      developer_instructions: systemPrompt,
      model_catalog_json: MODEL_CATALOG,
      // The built-in provider tries a WebSocket first, and its retries cannot be set.
      model_provider: "platform",
      model_providers: {
        platform: {
          name: "platform",
          base_url: provider.base_url,
          env_key: provider.auth_env,
          supports_websockets: false,
          request_max_retries: 1, // the platform retries a failed turn too
          stream_max_retries: 1,
        },
      },
      mcp_servers: {
        oc: { url: toolsUrl, required: true, default_tools_approval_mode: "approve", tool_timeout_sec: 1800 },
      },
      features: Object.fromEntries(DISABLED_FEATURES.map((name) => [name, false])),
      analytics: { enabled: false },
    },
  });
}

/** That database goes by offsets into the logs. Codex makes it again from them. */
function dropHistoryIndex(journal: string): void {
  for (const name of readdirSync(journal)) if (name.startsWith("thread_history_")) rmSync(join(journal, name));
}

/** A crash can come after Codex has named a thread and before it has stored it. */
function savedThread(journal: string): string | undefined {
  const path = join(journal, "thread-id");
  const id = existsSync(path) ? readFileSync(path, "utf8") : "";
  const stored = readdirSync(join(journal, "sessions"), { recursive: true, encoding: "utf8" });
  return id && stored.some((name) => name.includes(id)) ? id : undefined;
}
