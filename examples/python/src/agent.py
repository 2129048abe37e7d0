"""One turn of the Claude Agent SDK."""

import asyncio
import os
from contextlib import suppress
from typing import cast

from claude_agent_sdk import (
    ClaudeAgentOptions,
    ClaudeSDKClient,
    HookJSONOutput,
    HookMatcher,
    ResultMessage,
    SystemMessage,
)
from claude_agent_sdk.types import McpHttpServerConfig

from contract import Outcome, Turn
from events import as_event
from rewind import rewind
from skills import add_skills


async def run_turn(turn: Turn) -> Outcome:
    """Raises if the turn failed."""
    config = turn.config
    # Only state_dir outlives the box, and "journal" there tells the platform to resume.
    journal = config.state_dir / "journal"
    rewind(journal / ".claude" / "projects", turn.id)

    asked = asyncio.Event()

    async def stop_after_ask(*_: object) -> HookJSONOutput:
        asked.set()
        return {"continue_": False}

    # The model may have put more calls behind ask in the same message.
    async def deny_after_ask(*_: object) -> HookJSONOutput:
        if asked.is_set():
            return {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny"}}
        return {}

    env = {
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "3",  # the platform retries a failed turn too
        **os.environ,
        "CLAUDE_CONFIG_DIR": str(journal / ".claude"),  # the platform puts the skills there
    }
    if managed := config.managed:
        env |= {"ANTHROPIC_BASE_URL": managed.base_url, "ANTHROPIC_AUTH_TOKEN": os.environ[managed.auth_env]}
    # Claude Code knows the last two keys, which the SDK passes on but does not declare.
    tools = {"type": "http", "url": config.mcp_endpoint, "alwaysLoad": True, "timeout": 1_800_000}
    options = ClaudeAgentOptions(
        model=config.model if managed else config.model.removeprefix("anthropic/"),
        system_prompt={"type": "custom", "prompt": config.system_prompt, "snapshot": False},
        max_turns=config.max_turns,
        verbatim_prompts=True,  # or "/clear" would run as a command, and "@path" read a file
        cwd=journal,
        continue_conversation=True,
        setting_sources=[],
        tools=[],  # the built-in ones would run in the brain's box; the platform's run in hands
        mcp_servers={"oc": cast(McpHttpServerConfig, tools)},
        allowed_tools=["mcp__oc__*"],
        permission_mode="dontAsk",
        hooks={
            "PreToolUse": [HookMatcher(hooks=[deny_after_ask])],
            "PostToolUse": [HookMatcher("mcp__oc__ask", [stop_after_ask])],
        },
        env=env,
        max_buffer_size=64 << 20,  # by default, a message over 1 MB fails the turn
    )
    add_skills(options, config, asked)

    async with ClaudeSDKClient(options) as client:
        if not turn.cancelled.done():
            await converse(client, turn)
    return "awaiting_input" if asked.is_set() else "quiescent"


async def converse(client: ClaudeSDKClient, turn: Turn) -> None:
    # Closing the client would leave Claude Code calling tools for five more seconds.
    async def interrupt() -> None:
        await asyncio.wait([turn.cancelled])
        with suppress(Exception):  # Claude Code has died, which the loop below reports
            await client.interrupt()

    await client.query(turn.prompt)
    watcher = asyncio.create_task(interrupt())
    try:
        async for message in client.receive_response():
            await turn.emit(as_event(message))
            # An interrupt that came while Claude Code was starting found nothing to stop.
            if turn.cancelled.done() and isinstance(message, SystemMessage):
                await interrupt()
            if isinstance(message, ResultMessage):
                # The contract counts the step cap as a clean end.
                if message.is_error and message.subtype != "error_max_turns":
                    raise RuntimeError(message.result or "; ".join(message.errors or [message.subtype]))
                return
        raise RuntimeError("Claude Code ended with no result")
    finally:
        watcher.cancel()
