"""What the coach knows about its own package."""

from typing import Any

from coach.bundled import manifest
from coach.course import BUNDLED, read_text


def project() -> dict[str, Any]:
    """The [project] table of pyproject.toml. It is available even if the coach is not installed."""
    table: dict[str, Any] = manifest.parse_toml(read_text(BUNDLED / "pyproject.toml"))["project"]
    return table
