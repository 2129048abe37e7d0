"""The SDK parses Claude Code's events into classes. The platform reads them as Claude Code wrote them."""

from dataclasses import asdict

from claude_agent_sdk import AssistantMessage, Message, ResultMessage, SystemMessage, TextBlock

from contract import Event


def as_event(message: Message) -> Event:
    match message:
        case AssistantMessage():
            # The platform learns of tool calls from the tools themselves.
            text = [{"type": "text", "text": block.text} for block in message.content if isinstance(block, TextBlock)]
            reply = {"role": "assistant", "model": message.model, "content": text}
            return {"type": "assistant", "message": reply, "is_api_error_message": message.error is not None}
        case ResultMessage():
            fields = {name: value for name, value in asdict(message).items() if value is not None}
            return {"type": "result", "modelUsage": fields.pop("model_usage", {}), **fields}
        case SystemMessage():
            return message.data
        case _:
            return {"type": type(message).__name__, **asdict(message)}
