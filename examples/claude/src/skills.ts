// The agent's skills, which the platform puts in the brain's box and not in hands.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import { PassThrough } from "node:stream";
import { createSdkMcpServer, type HookCallback, type Options, query, tool } from "@anthropic-ai/claude-agent-sdk";
import type { Turn } from "./server.js";

// The platform restarts the brain when its skills change.
let list: string | undefined;

/** What to change in base for the skills, if there are any. */
export async function skillOptions(base: Options, config: Turn["config"], asked: () => boolean): Promise<Options> {
  const dir = join(config.state_dir, "journal", ".claude", "skills");
  const names = existsSync(dir) ? readdirSync(dir) : [];
  if (names.length === 0) return {};

  // A skill may run as a subagent, whose steps maxTurns does not count, and whose ask stops only itself.
  let steps = 0;
  const countStep: HookCallback = async () => ({ continue: !asked() && ++steps < config.max_turns });

  const options: Options = {
    settingSources: ["user"], // "project" would also load CLAUDE.md from the folders above
    skills: names,
    tools: ["Skill"],
    mcpServers: { ...base.mcpServers, skills: await fileServer(dir) },
    strictMcpConfig: true,
    allowedTools: [...(base.allowedTools ?? []), "mcp__skills__read_skill_file"],
    hooks: { ...base.hooks, PostToolBatch: [...(base.hooks?.PostToolBatch ?? []), { hooks: [countStep] }] },
    settings: {
      disableBundledSkills: true,
      // A skill's inline commands and hooks would run in the brain's box.
      disableSkillShellExecution: true,
      disableAllHooks: true,
      // A skill may name another model, which a managed session does not know by that name.
      availableModels: [base.model ?? config.model],
    },
    env: {
      ...base.env,
      CLAUDE_CODE_DISABLE_ATTACHMENTS: "1", // or "@path" in a skill would read any file in the brain's box
      CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1", // a subagent must end within the turn
    },
  };
  list ??= await listSkills({ ...base, ...options });
  return {
    ...options,
    systemPrompt: { type: "custom", prompt: `${config.system_prompt}\n\n${list}`, snapshot: false },
  };
}

/** Claude Code's own list is an attachment, and those are off. So ask it, in a run that gets no message. */
async function listSkills(options: Options): Promise<string> {
  const prompt = new PassThrough({ objectMode: true });
  const run = query({ prompt, options: { ...options, mcpServers: {}, continue: false, persistSession: false } });
  const { skills } = await run.reloadSkills().finally(() => run.close());
  const lines = skills.filter((skill) => !skill.builtin).map((skill) => `- ${skill.name}: ${skill.description}`);
  return ["These skills are available through the Skill tool:", ...lines].join("\n");
}

async function fileServer(dir: string) {
  const { z } = await import("zod"); // a brain with no skills starts sooner without it
  const read = tool(
    "read_skill_file",
    "Reads a file of a skill, which no other tool can reach. To run one, first write a copy to the workspace.",
    { path: z.string().describe("The file's absolute path, under the skill's base directory") },
    async ({ path }) => {
      const file = resolve(dir, path);
      if (!file.startsWith(dir + sep)) throw new Error(`${path} is not a file of a skill`);
      return { content: [{ type: "text", text: readFileSync(file, "utf8") }] };
    },
  );
  return createSdkMcpServer({ name: "skills", tools: [read], alwaysLoad: true });
}
