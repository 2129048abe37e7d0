"""The agent's skills, which the platform puts in the brain's box and not in hands."""

import asyncio
import itertools
import json
import re
from pathlib import Path
from typing import Annotated, Any, cast

import yaml
from claude_agent_sdk import (
    ClaudeAgentOptions,
    HookJSONOutput,
    HookMatcher,
    McpSdkServerConfig,
    create_sdk_mcp_server,
    tool,
)
from claude_agent_sdk.types import HookEvent

from contract import Config


def add_skills(options: ClaudeAgentOptions, config: Config, asked: asyncio.Event) -> None:
    """Changes options for the skills, if there are any."""
    folder = config.state_dir / "journal" / ".claude" / "skills"
    skills = {path.parent.name: front_matter(path) for path in sorted(folder.glob("*/SKILL.md"))}
    if not skills:
        return

    # A skill may run as a subagent, whose steps max_turns does not count, and whose ask stops only itself.
    steps = itertools.count(1)

    async def count_step(*_: object) -> HookJSONOutput:
        return {"continue_": not asked.is_set() and next(steps) < config.max_turns}

    assert isinstance(options.mcp_servers, dict) and options.hooks is not None
    options.hooks.setdefault(cast(HookEvent, "PostToolBatch"), []).append(HookMatcher(hooks=[count_step]))
    options.setting_sources = ["user"]  # "project" would also load CLAUDE.md from the folders above
    options.skills = list(skills)
    options.tools = ["Skill"]
    options.mcp_servers["skills"] = file_server(folder)
    options.strict_mcp_config = True
    options.allowed_tools.append("mcp__skills__read_skill_file")
    options.settings = json.dumps(
        {
            "disableBundledSkills": True,
            # A skill's inline commands and hooks would run in the brain's box.
            "disableSkillShellExecution": True,
            "disableAllHooks": True,
            # A skill may name another model, which a managed session does not know by that name.
            "availableModels": [options.model],
        }
    )
    options.env |= {
        "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or "@path" in a skill would read any file in the brain's box
        "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",  # a subagent must end within the turn
    }
    # Claude Code's own list is an attachment, and those are off.
    lines = [config.system_prompt, "", "These skills are available through the Skill tool:"]
    for name, keys in skills.items():
        if not keys.get("disable-model-invocation") and not keys.get("paths"):  # which the Skill tool would refuse
            lines.append(f"- {name}: {keys['description']}")
    options.system_prompt = {"type": "custom", "prompt": "\n".join(lines), "snapshot": False}


def front_matter(path: Path) -> dict[str, Any]:
    header = re.split(r"(?m)^---\s*$", path.read_text(encoding="utf-8-sig"), maxsplit=2)[1]
    return dict(yaml.safe_load(header))


def file_server(folder: Path) -> McpSdkServerConfig:
    @tool(
        "read_skill_file",
        "Reads a file of a skill, which no other tool can reach. To run one, first write a copy to the workspace.",
        {"path": Annotated[str, "The file's absolute path, under the skill's base directory"]},
    )
    async def read(args: dict[str, str]) -> dict[str, Any]:
        file = (folder / args["path"]).resolve()
        if not file.is_relative_to(folder.resolve()):
            raise ValueError(f"{args['path']} is not a file of a skill")
        return {"content": [{"type": "text", "text": file.read_text(encoding="utf-8")}]}

    return create_sdk_mcp_server("skills", tools=[read])
