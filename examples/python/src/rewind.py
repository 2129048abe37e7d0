"""The platform retries a turn under the same ID, with the same input.

The SDK has logged the failed attempt, so the model would see that input twice.
"""

import json
import os
from pathlib import Path


def rewind(folder: Path, turn_id: str) -> None:
    """Cuts the JSONL logs in folder back to where this turn began, or notes that place if the turn is new."""
    folder.mkdir(parents=True, exist_ok=True)
    sizes = {str(log.relative_to(folder)): log.stat().st_size for log in folder.rglob("*.jsonl")}
    path = folder / "turn-start.json"
    start = json.loads(path.read_text()) if path.exists() else None

    if not start or start["turn_id"] != turn_id:
        draft = path.with_suffix(".new")
        draft.write_text(json.dumps({"turn_id": turn_id, "sizes": sizes}))
        draft.replace(path)
        return
    for name, size in sizes.items():
        if name in start["sizes"]:
            os.truncate(folder / name, min(size, start["sizes"][name]))
        else:
            (folder / name).unlink()
