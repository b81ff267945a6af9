"""What a reader of a site needs to know of a move that is under way."""

import json
from pathlib import Path

JOURNAL = ".lrn-move"
PLAN = "plan.json"


def moving_to(root: Path, path: str) -> str | None:
    """Returns where `lrn move` is just now taking a path, before the name table says so."""
    try:
        plan = json.loads((root / JOURNAL / PLAN).read_bytes())
        old, new = str(plan["old"]), str(plan["new"])
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return new + path.removeprefix(old) if f"{path}/".startswith(f"{old}/") else None
