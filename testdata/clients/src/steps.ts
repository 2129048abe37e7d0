import type { Turn } from "./server.js";

/** Streams a turn in the shapes of the Claude Agent SDK. */
export class Steps {
  readonly #usage = { input_tokens: 0, output_tokens: 0 };

  constructor(
    private readonly model: string,
    private readonly emit: Turn["emit"],
  ) {
    emit({ type: "system", subtype: "init", model });
  }

  reply(text: string, inputTokens = 0, outputTokens = 0): void {
    this.#usage.input_tokens += inputTokens;
    this.#usage.output_tokens += outputTokens;
    const content = text ? [{ type: "text", text }] : [];
    this.emit({ type: "assistant", message: { role: "assistant", model: this.model, content } });
  }

  result({ failed }: { failed: boolean }): void {
    const subtype = failed ? "error_during_execution" : "success";
    this.emit({ type: "result", subtype, is_error: failed, usage: this.#usage });
  }
}
