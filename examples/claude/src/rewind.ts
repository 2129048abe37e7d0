// The platform retries a turn under the same ID, with the same input. The SDK has
// logged the failed attempt, so the model would see that input twice.
import * as fs from "node:fs";
import { join } from "node:path";

interface TurnStart {
  turnId: string;
  /** The length of each log before that turn. */
  sizes: Record<string, number>;
}

/** Cuts the JSONL logs in dir back to where this turn began, and says whether it had begun before. */
export function rewind(dir: string, turnId: string): boolean {
  fs.mkdirSync(dir, { recursive: true });
  const logs = fs.readdirSync(dir, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".jsonl"));
  const sizeOf = (name: string) => fs.statSync(join(dir, name)).size;
  const path = join(dir, "turn-start.json");
  const start: TurnStart | undefined = fs.existsSync(path) ? JSON.parse(fs.readFileSync(path, "utf8")) : undefined;

  if (start?.turnId !== turnId) {
    const sizes = Object.fromEntries(logs.map((name) => [name, sizeOf(name)]));
    fs.writeFileSync(`${path}.new`, JSON.stringify({ turnId, sizes } satisfies TurnStart));
    fs.renameSync(`${path}.new`, path);
    return false;
  }
  for (const name of logs) {
    const size = start.sizes[name];
    if (size === undefined) fs.rmSync(join(dir, name));
    else if (size < sizeOf(name)) fs.truncateSync(join(dir, name), size);
  }
  return true;
}
