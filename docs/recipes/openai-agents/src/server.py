"""The HTTP side of a brain: the health probe, one turn at a time, and the step stream. The SDK is in agent.py."""

import asyncio
import itertools
import json
import logging
import os

import uvicorn
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from agent import run_turn
from contract import Event, Turn, TurnRequest

CONTRACT_VERSION = "1"

log = logging.getLogger("brain")
busy = asyncio.Lock()


async def app(scope: Scope, receive: Receive, send: Send) -> None:
    route = scope["method"], scope["path"]
    response: JSONResponse | None
    if route == ("GET", "/healthz"):
        response = JSONResponse({"status": "ready", "contract_version": CONTRACT_VERSION, "busy": busy.locked()})
    elif route != ("POST", "/turn"):
        response = refusal(404, "not_found", "this brain serves GET /healthz and POST /turn")
    elif busy.locked():
        response = refusal(409, "busy", "a turn is already running")
    else:
        async with busy:
            response = await serve_turn(Request(scope, receive), send)
    # A stream ends only here, so that the brain is idle by then.
    await (response(scope, receive, send) if response else send({"type": "http.response.body"}))


async def serve_turn(request: Request, send: Send) -> JSONResponse | None:
    """Streams a turn, or returns its refusal."""
    try:
        body = await request.json()
        if isinstance(body, dict) and body.get("contract_version") != CONTRACT_VERSION:
            return refusal(426, "contract_version", f"this brain speaks contract version {CONTRACT_VERSION}")
        turn = TurnRequest.model_validate(body)
    except (ValueError, ClientDisconnect):
        return refusal(400, "bad_request", "the body must be JSON with turn_id, input and config")

    seq = itertools.count()

    async def write(line: str) -> None:
        await send({"type": "http.response.body", "body": f"{line}\n".encode(), "more_body": True})

    async def emit(event: Event) -> None:
        await write(json.dumps({"seq": next(seq), "kind": event["type"], "msg": event}))

    await send({"type": "http.response.start", "status": 200, "headers": [(b"content-type", b"application/x-ndjson")]})
    # After the body, all that a request can receive is the end of its connection.
    cancelled = asyncio.ensure_future(request.receive())
    prompt = "\n\n".join(item.content for item in turn.input)
    running = asyncio.create_task(run_turn(Turn(turn.turn_id, prompt, turn.config, cancelled, emit)))
    # A long command makes no events, and the platform gives up after 300 silent seconds.
    while not (await asyncio.wait([running], timeout=60))[0]:
        await write("")
    try:
        done: Event = {"reason": running.result()}
    except Exception as error:
        if cancelled.done():
            log.warning("%s was cancelled", turn.turn_id)
        else:
            log.exception("%s failed", turn.turn_id)
        done = {"reason": "error", "error": {"type": "turn_failed", "message": str(error)}}
    await write(json.dumps({"kind": "done", **done}))
    return None


def refusal(status: int, kind: str, message: str) -> JSONResponse:
    return JSONResponse({"error": {"type": kind, "message": message}}, status)


if __name__ == "__main__":
    port = int(os.environ.get("OC_BRAIN_PORT") or 8080)
    uvicorn.run(app, host="127.0.0.1", port=port, lifespan="off", ws="none", log_level="warning")
