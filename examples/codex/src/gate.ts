// Codex has no step cap, cannot be told to stop after a tool, and reports a call
// too late to prevent it. So its tool calls pass through this relay.
import { once } from "node:events";
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export interface Gate extends AsyncDisposable {
  /** Stands in for the platform's MCP endpoint. */
  url: string;
  /** Aborts when the model calls a tool after ask or past the cap. That call is not made. */
  overrun: AbortSignal;
  asked: () => boolean;
}

export async function openGate(endpoint: string, maxCalls: number): Promise<Gate> {
  const { hostname, port, host, pathname, search } = new URL(endpoint);
  const overrun = new AbortController();
  let calls = 0;
  let asked = false;

  async function relay(req: IncomingMessage, res: ServerResponse): Promise<void> {
    // A GET opens an event stream that never ends and carries nothing. MCP lets a server decline it.
    if (req.method === "GET") return void res.writeHead(405).end();

    const body = await text(req);
    const message: { method?: string; params?: { name?: string } } = JSON.parse(body || "{}");
    const tool = message.method === "tools/call" ? message.params?.name : undefined;
    if (tool && (asked || ++calls > maxCalls)) return overrun.abort();

    const headers = { ...req.headers, host };
    const upstream = request({ hostname, port, path: req.url, method: req.method, headers, agent: false }).end(body);
    res.on("close", () => upstream.destroy()); // the platform waits for any request that is left open
    const [response] = (await once(upstream, "response")) as [IncomingMessage];
    const answer = await text(response);
    if (tool === "ask") {
      const { result }: { result?: { isError?: boolean } } = JSON.parse(answer);
      asked = result !== undefined && !result.isError;
    }
    res.writeHead(response.statusCode ?? 502, response.headers).end(answer);
  }

  const server = createServer((req, res) => relay(req, res).catch(() => res.destroy())).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${pathname}${search}`,
    overrun: overrun.signal,
    asked: () => asked,
    [Symbol.asyncDispose]: async () => server.close().closeAllConnections(),
  };
}
