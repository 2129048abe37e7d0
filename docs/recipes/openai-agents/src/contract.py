"""What the platform sends for a turn, and what agent.py is given."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

Event = dict[str, Any]
Outcome = Literal["quiescent", "awaiting_input"]


class Profile(BaseModel):
    """With mode "managed", every model is behind one host, and goes by its whole name."""

    mode: str = "byo"
    base_url: str = ""
    auth_env: str = ""  # the variable that holds the key, which is sent as a bearer token


class Config(BaseModel):
    model: str  # with its provider, as in "anthropic/claude-opus-4-8"
    system_prompt: str = ""
    mcp_endpoint: str
    state_dir: Path
    max_turns: int = 24
    endpoint_profile: Profile | None = None

    @property
    def managed(self) -> Profile | None:
        return self.endpoint_profile if self.endpoint_profile and self.endpoint_profile.mode == "managed" else None


class Input(BaseModel):
    content: str


class TurnRequest(BaseModel):
    turn_id: str
    input: list[Input]
    config: Config


@dataclass
class Turn:
    id: str  # the same for each attempt at a turn
    prompt: str
    config: Config
    cancelled: asyncio.Future[Any]  # done when the platform cancels the turn: stop within 5 seconds
    emit: Callable[[Event], Awaitable[None]]  # streams an event, which must have a "type"
