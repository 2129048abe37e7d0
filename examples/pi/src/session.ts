// Sets pi up for the platform: its proxy, its tools and its state directory.
import { join } from "node:path";
import {
  type AgentSession,
  createAgentSession,
  createMcpExtension,
  DefaultResourceLoader,
  type ExtensionFactory,
  ModelRuntime,
  resolveCliModel,
  SessionManager,
  SettingsManager,
} from "@earendil-works/pi-coding-agent";
import { EnvHttpProxyAgent, install, setGlobalDispatcher } from "undici";
import { rewind } from "./rewind.js";
import type { Turn } from "./server.js";
import { listSkills, serveSkills } from "./skills.js";

// Node's fetch ignores HTTPS_PROXY, and gives up on a tool call after five minutes.
setGlobalDispatcher(new EnvHttpProxyAgent({ headersTimeout: 0 }));
install();

const modelRuntime = await ModelRuntime.create();

/** Opens the conversation for one turn: the platform's tools are there for only that long. */
export async function openSession(
  turnId: string,
  config: Turn["config"],
  extension: ExtensionFactory,
): Promise<AgentSession> {
  const model = chooseModel(config);

  // Only state_dir outlives the box, and "journal" there tells the platform to resume.
  const journal = join(config.state_dir, "journal");
  rewind(journal, turnId);
  const skills = join(journal, ".agents", "skills");

  // Cache warming would call the model between turns.
  const settingsManager = SettingsManager.inMemory({ cacheWarming: "off", retry: { maxRetries: 2 } });
  const shared = { cwd: journal, agentDir: journal, settingsManager };
  const resourceLoader = new DefaultResourceLoader({
    ...shared,
    systemPromptOverride: () => config.system_prompt, // systemPrompt would take the text for a path if it could
    appendSystemPromptOverride: () => listSkills(skills),
    noContextFiles: true,
    noSkills: true, // pi would also look in the folders above
    extensionFactories: [
      createMcpExtension(),
      (pi) => pi.registerMcpServer("oc", { url: config.mcp_endpoint, exposure: "direct", timeout: 1800 }),
      serveSkills(skills),
      extension,
    ],
  });
  await resourceLoader.reload();

  const { session } = await createAgentSession({
    ...shared,
    model,
    modelRuntime,
    resourceLoader,
    sessionManager: SessionManager.continueRecent(journal, journal),
    // The built-in tools would run in the brain's box. The platform's run in hands.
    noTools: "builtin",
  });
  session.agent.toolExecution = "sequential"; // the calls share one workspace, and none may pass an ask
  await session.bindExtensions({});
  return session;
}

function chooseModel({ model: name, endpoint_profile: profile }: Turn["config"]) {
  if (profile?.mode !== "managed") return findModel(name);

  // Managed models have OpenRouter's names, under which pi knows their windows and how they reason.
  const model = modelRuntime.getModel("openrouter", name) ?? findModel(name);
  modelRuntime.registerProvider("openrouter", { apiKey: `$${profile.auth_env}`, authHeader: true });
  const api = profile.base_url.endsWith("/v1") ? "openai-responses" : "anthropic-messages";
  return { ...model, provider: "openrouter", id: name, api, baseUrl: profile.base_url };
}

function findModel(name: string) {
  const { model, error } = resolveCliModel({ cliModel: name, modelRuntime });
  if (!model) throw new Error(error);
  return model;
}

export async function closeSession(session: AgentSession): Promise<void> {
  await session.extensionRunner.emit({ type: "session_shutdown", reason: "quit" });
  session.dispose();
}
