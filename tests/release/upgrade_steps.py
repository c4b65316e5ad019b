"""The changelog's upgrade steps, as edits (old, new) to the files in solutions/."""

from pathlib import Path

CONTEXT = (Path(__file__).parents[2] / "katas/context/solution.py").read_text("utf-8")


def between(text, start, end):
    return text[text.index(start) : text.index(end)]


UPGRADE_STEPS = {
    "agents_sdk": [
        ("if approve(bridge.step_of(item)):", "if approve(bridge.step_of(item)) is True:"),
    ],
    "approvals": [
        ("if approved:\n            self", "if approved is True:\n            self"),
        (
            '        run = self.store.load(run_id)\n        if run.status != "outcome_unknown"',
            "        if not isinstance(happened, bool):\n"
            '            raise TypeError("happened should be True or False.")\n'
            '        run = self.store.load(run_id)\n        if run.status != "outcome_unknown"',
        ),
    ],
    "context": [
        ("import re\n", "import dataclasses\nimport re\n"),
        ("from typing import Any, NamedTuple\n", between(CONTEXT, "from datetime", "Message = ")),
        ("def update(", between(CONTEXT, "SIMPLE = ", "def update(") + "def update("),
        ("    # TODO 2", "    value = as_data(value)\n    # TODO 2"),
        ('policy.mode == "selective"', 'policy.mode != "full"'),
    ],
    "control": [("if approved:", "if approved is True:")],
    "endpoint": [("dict(result)}:", 'dict(result)} if not response.get("error"):')],
    "teamwork": [("except Exception as", "except (Exception, asyncio.CancelledError) as")],
}
