"""One turn of the OpenAI Agents SDK."""

import asyncio
import json
import os
from pathlib import Path
from typing import Any

from agents import (
    Agent,
    OpenAIResponsesModel,
    RunConfig,
    RunErrorHandlerResult,
    Runner,
    ToolExecutionConfig,
    ToolsToFinalOutputResult,
    TResponseInputItem,
    set_tracing_disabled,
)
from agents.mcp import MCPServerStreamableHttp
from mcp.types import CallToolResult, TextContent
from openai import AsyncOpenAI

from contract import Outcome, Turn

set_tracing_disabled(True)  # or each conversation would also be sent to OpenAI's trace store

TOOL_SECONDS = 1800  # the longest turn; the SDK's own limit is 5


class Tools(MCPServerStreamableHttp):
    """The platform's tools. The model may put more calls behind ask in the same message, and those must not run."""

    asked = False

    async def call_tool(
        self, tool_name: str, arguments: dict[str, Any] | None, meta: dict[str, Any] | None = None
    ) -> CallToolResult:
        if self.asked:
            return CallToolResult(content=[TextContent(text="Not run: wait for the answer.")], is_error=True)
        result = await super().call_tool(tool_name, arguments, meta)
        self.asked = tool_name == "ask" and not result.is_error
        return result


async def run_turn(turn: Turn) -> Outcome:
    """Raises if the turn failed."""
    task = asyncio.create_task(converse(turn))
    turn.cancelled.add_done_callback(lambda _: task.cancel())
    try:
        return await task
    except asyncio.CancelledError:
        raise RuntimeError("the turn was cancelled") from None


async def converse(turn: Turn) -> Outcome:
    config = turn.config
    # By turn, so that a retry replaces what its earlier attempt saved.
    journal = config.state_dir / "journal" / "turns.json"
    turns: dict[str, list[TResponseInputItem]] = json.loads(journal.read_text()) if journal.exists() else {}
    turns[turn.id] = [{"role": "user", "content": turn.prompt}]
    save(journal, turns)

    if managed := config.managed:
        model, client = config.model, AsyncOpenAI(base_url=managed.base_url, api_key=os.environ[managed.auth_env])
    else:
        model, client = config.model.removeprefix("openai/"), AsyncOpenAI()
    tools = Tools(
        {"url": config.mcp_endpoint, "sse_read_timeout": TOOL_SECONDS},
        cache_tools_list=True,
        client_session_timeout_seconds=TOOL_SECONDS,
    )
    agent = Agent[None](
        name="brain",
        instructions=config.system_prompt,
        model=OpenAIResponsesModel(model, client),
        mcp_servers=[tools],
        tool_use_behavior=lambda *_: ToolsToFinalOutputResult(is_final_output=tools.asked, final_output=""),
    )
    async with client, tools:
        result = Runner.run_streamed(
            agent,
            [item for items in turns.values() for item in items],
            max_turns=config.max_turns,
            # The contract counts the step cap as a clean end.
            error_handlers={"max_turns": lambda _: RunErrorHandlerResult("", include_in_history=False)},
            run_config=RunConfig(
                tool_execution=ToolExecutionConfig(max_function_tool_concurrency=1),
                tool_not_found_behavior="return_error_to_model",
            ),
        )
        async for event in result.stream_events():
            if event.type == "run_item_stream_event":
                await turn.emit({"type": event.name, "item": event.item.to_input_item()})
    turns[turn.id] += [item.to_input_item() for item in result.new_items]
    save(journal, turns)
    return "awaiting_input" if tools.asked else "quiescent"


def save(path: Path, value: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".new")
    draft.write_text(json.dumps(value))
    draft.replace(path)
