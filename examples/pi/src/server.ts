// The HTTP side of a brain: the health probe, one turn at a time, and the step
// stream. It knows nothing of the SDK, which is in agent.ts.
import type { IncomingMessage, ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { runTurn } from "./agent.js";

// An import would also load Node's WebSocket client, which adds a tenth of a second to each start.
const { createServer } = process.getBuiltinModule("node:http");

const CONTRACT_VERSION = "1";

interface TurnRequest {
  contract_version: string;
  turn_id: string;
  input: { content: string }[];
  config: {
    /** With its provider, as in "anthropic/claude-opus-4-8". */
    model: string;
    system_prompt?: string;
    mcp_endpoint: string;
    state_dir: string;
    max_turns?: number;
    endpoint_profile?: Managed | { mode: "byo" };
  };
}

/** On the platform's model credit, every model is behind one host, and goes by its whole name. */
interface Managed {
  mode: "managed";
  base_url: string;
  /** The variable that holds the key, which is sent as a bearer token. */
  auth_env: string;
}

/** What runTurn is given. It returns an Outcome, or throws if the turn failed. */
export interface Turn {
  /** The same for each attempt at a turn. */
  id: string;
  prompt: string;
  config: TurnRequest["config"] & { system_prompt: string; max_turns: number };
  /** Aborts when the platform cancels the turn. Stop within 5 seconds. */
  signal: AbortSignal;
  /** Streams one of the SDK's own events. */
  emit: <Event extends { type: string }>(event: Event) => void;
}

export type Outcome = "quiescent" | "awaiting_input";

let busy = false;

createServer(async (req, res) => {
  if (req.method === "GET" && req.url === "/healthz") {
    reply(res, 200, { status: "ready", contract_version: CONTRACT_VERSION, busy });
  } else if (req.method !== "POST" || req.url !== "/turn") {
    refuse(res, 404, "not_found", "this brain serves GET /healthz and POST /turn");
  } else if (busy) {
    refuse(res, 409, "busy", "a turn is already running");
  } else {
    // Set before the first await, or two turns could both get this far.
    busy = true;
    await serveTurn(req, res);
    busy = false;
  }
  res.end();
}).listen(Number(process.env.OC_BRAIN_PORT || 8080), "127.0.0.1");

async function serveTurn(req: IncomingMessage, res: ServerResponse): Promise<void> {
  // The request's own "close" event says only that its body has been read.
  const cancel = new AbortController();
  res.on("close", () => res.writableEnded || cancel.abort());

  const request = (await json(req).catch(() => null)) as TurnRequest | null;
  if (request && request.contract_version !== CONTRACT_VERSION) {
    return refuse(res, 426, "contract_version", `this brain speaks contract version ${CONTRACT_VERSION}`);
  }
  if (!request?.config || !Array.isArray(request.input)) {
    return refuse(res, 400, "bad_request", "the body must be JSON with input and config");
  }

  res.writeHead(200, { "content-type": "application/x-ndjson" }).flushHeaders();
  const send = (line: object) => res.write(`${JSON.stringify(line)}\n`);
  let seq = 0;
  try {
    const reason = await runTurn({
      id: request.turn_id,
      prompt: request.input.map((item) => item.content).join("\n\n"),
      config: { system_prompt: "", max_turns: 24, ...request.config },
      signal: cancel.signal,
      emit: (msg) => send({ seq: seq++, kind: msg.type, msg }),
    });
    send({ kind: "done", reason });
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
    if (cancel.signal.aborted) console.error(request.turn_id, "was cancelled");
    else console.error(request.turn_id, "failed:", error);
    send({ kind: "done", reason: "error", error: { type: "turn_failed", message } });
  }
}

function refuse(res: ServerResponse, status: number, type: string, message: string): void {
  reply(res, status, { error: { type, message } });
}

function reply(res: ServerResponse, status: number, body: object): void {
  res.writeHead(status, { "content-type": "application/json" }).write(JSON.stringify(body));
}
