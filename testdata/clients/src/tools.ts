import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { CallToolResult, Tool } from "@modelcontextprotocol/sdk/types.js";

const LONGEST_TURN_MS = 1_800_000;

/** The platform's tools, for one turn. */
export class Tools {
  asked = false;

  private constructor(
    readonly list: Tool[],
    private readonly client: Client,
    private readonly signal: AbortSignal,
  ) {}

  static async connect(endpoint: string, signal: AbortSignal): Promise<Tools> {
    const client = new Client({ name: "brain", version: "1" });
    try {
      await client.connect(new StreamableHTTPClientTransport(new URL(endpoint)), { signal });
      return new Tools((await client.listTools({}, { signal })).tools, client, signal);
    } catch (error) {
      await client.close();
      throw error;
    }
  }

  /** Never throws: the providers want a result for every call, also one that failed or was cancelled. */
  async call(name: string, input: unknown): Promise<{ text: string; isError: boolean }> {
    if (this.asked) return { text: "Not run: the turn is waiting for the user's answer.", isError: true };
    try {
      // OpenAI's APIs give the arguments as text, which need not be JSON.
      const params = { name, arguments: typeof input === "string" ? JSON.parse(input) : input };
      const options = { signal: this.signal, timeout: LONGEST_TURN_MS };
      const { content, isError = false } = (await this.client.callTool(params, undefined, options)) as CallToolResult;
      this.asked = name === "ask" && !isError;
      return { text: content.map((part) => (part.type === "text" ? part.text : "")).join(""), isError };
    } catch (error) {
      return { text: String(error), isError: true };
    }
  }

  close(): Promise<void> {
    return this.client.close();
  }
}
