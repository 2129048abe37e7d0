// The agent's skills, which the platform puts in the brain's box and not in hands.
import { readFile } from "node:fs/promises";
import { resolve, sep } from "node:path";
import { type ExtensionFactory, formatSkillsForPrompt, loadSkillsFromDir } from "@earendil-works/pi-coding-agent";

/** Paragraphs for the system prompt. pi lists skills itself only while its own read or bash is on. */
export function listSkills(dir: string): string[] {
  const list = formatSkillsForPrompt(loadSkillsFromDir({ dir, source: "platform" }).skills).trim();
  return list
    ? [list, "Only mcp__oc__read can open a skill's files. To run one, first write a copy to the workspace."]
    : [];
}

/** Answers a read under dir from the brain's own disk. Any other path keeps the answer from hands. */
export function serveSkills(dir: string): ExtensionFactory {
  return (pi) => {
    pi.on("tool_result", async ({ toolName, input }) => {
      if (toolName !== "mcp__oc__read") return;
      const path = resolve("/workspace", String(input.path));
      if (!path.startsWith(dir + sep)) return;
      return readFile(path, "utf8").then(
        (text) => ({ content: [{ type: "text", text }], isError: false }),
        (error) => ({ content: [{ type: "text", text: String(error) }], isError: true }),
      );
    });
  };
}
