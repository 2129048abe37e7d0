import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** The conversation, in whatever form the brain's library takes it. */
export class Journal {
  readonly #path: string;
  #state: unknown;

  constructor(stateDir: string) {
    this.#path = join(stateDir, "journal", "state.json");
  }

  /** Returns the state to change in place. It may be saved after any await, so add a call together with its result. */
  open<State extends object>(initial: State): State {
    const state: State = existsSync(this.#path) ? JSON.parse(readFileSync(this.#path, "utf8")) : initial;
    this.#state = state;
    return state;
  }

  save(): void {
    mkdirSync(dirname(this.#path), { recursive: true });
    writeFileSync(`${this.#path}.new`, JSON.stringify(this.#state));
    renameSync(`${this.#path}.new`, this.#path);
  }
}
