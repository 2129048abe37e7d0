// Reads one request a line, and writes what the official client of that API made of the model's reply.
import "../proxy.js";
import { createInterface } from "node:readline";
import { chat } from "./chat.js";
import { messages } from "./messages.js";
import { responses } from "./responses.js";

/** The parts of a reply that come in pieces. */
export interface Content {
  thinking: string;
  text: string;
  refusal: string;
  /** Each call's arguments, as JSON. */
  arguments: string[];
}

export interface Rebuilt {
  /** Whether the client says that the model ended the reply itself. */
  whole: boolean;
  refused: boolean;
  tools: string[];
  final: Content;
  usage: { input?: number; output?: number };
  /** The conversation, with this reply and a result for each of its calls. */
  history: unknown[];
}

/** Adds a user's message to the history, and streams the reply. deltas gets what the client emits on the way. */
export type Accumulator<Item> = (history: Item[], tools: string[], deltas: Content) => Promise<Rebuilt>;

const accumulators = { messages, responses, chat };

for await (const line of createInterface({ input: process.stdin })) {
  const request: { api: keyof typeof accumulators; history: never[] | null; tools: string[] } = JSON.parse(line);
  const deltas: Content = { thinking: "", text: "", refusal: "", arguments: [] };
  const accumulate = accumulators[request.api];
  const outcome = await accumulate(request.history ?? [], request.tools, deltas).catch((e) => ({ error: String(e) }));
  console.log(JSON.stringify({ ...outcome, deltas }));
}
