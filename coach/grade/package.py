"""What the coach knows about its own package."""

from typing import Any

from coach.bundled import manifest
from coach.course import BUNDLED, read_text


def project() -> dict[str, Any]:
    """The table [project] of its pyproject.toml, which is there even if it is not installed."""
    table: dict[str, Any] = manifest.parse_toml(read_text(BUNDLED / "pyproject.toml"))["project"]
    return table
