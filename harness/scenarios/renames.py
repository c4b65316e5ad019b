"""One idea has one word in every kata's scenario files. Stored files may have another."""

from collections.abc import Sequence
from typing import Any

RENAMES = {
    "control": {"raises": "error"},
    "tool_calls": {"text": "reply", "result": "reply", "raises": "error"},
    "injection": {"fails": "error", "raises": "error"},
    "sessions": {"takes": "seconds", "text": "reply", "fails": "error"},
    "approvals": {"replies": "specialists"},
    "endpoint": {"takes": "seconds", "result": "reply", "crashes": "error"},
    "agents_sdk": {"raises": "error"},
}
# Classes that a saved run may name, with their names of today.
RENAMED_CLASSES = {"Interrupt": "CtrlC"}
# What people may try in any kata.
MEANT = {old: new for words in RENAMES.values() for old, new in words.items()}


def renamed(kata: str, data: dict[str, Any], keys: Sequence[str]) -> dict[str, Any]:
    """One table with today's words. `keys` are those that the table may have."""
    data = dict(data)
    for old, new in RENAMES.get(kata, {}).items():
        if old in data and old not in keys and new in keys:
            if new not in data:
                data[new] = data.pop(old)
            elif (kata, old) == ("tool_calls", "raises"):  # `error` was the type of this text.
                data[new] = f"{data[new]}: {data.pop(old)}"
    return data
