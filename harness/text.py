"""Showing other people's text in a terminal: escaped, and short."""

import io
import re
import sys


def escape(text: str) -> str:
    """Spell out control characters, line breaks included."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def escape_lines(text: str) -> str:
    return "\n".join(map(escape, text.split("\n")))


def shorten(text: str, width: int) -> str:
    if len(text) <= width:
        return escape(text)
    return f"{escape(text[: width - 15])} ... {escape(text[-10:])}"


def quote(text: object, width: int = 50) -> str:
    return f'"{shorten(text, width)}"' if isinstance(text, str) else shorten(repr(text), width)


def contrast(result: object, expected: object, width: int = 240) -> list[str]:
    """Two aligned lines. Long values are cut around their first difference."""
    texts = [repr(result), repr(expected)]
    start = 0
    if max(map(len, texts)) > width:
        pairs = enumerate(zip(*texts, strict=False))
        differs = next((at for at, (one, other) in pairs if one != other), min(map(len, texts)))
        start = max(0, differs - width // 4)
    lead = "..." if start else ""
    return [
        f"{label:<9} {lead}{shorten(text[start:], width)}"
        for label, text in zip(("result", "expected"), texts, strict=True)
    ]


def label(text: str) -> str:
    """Text for a Mermaid diagram, with every character that Mermaid might read entity-coded."""
    coded = re.sub(r"""[^\w .,?!'"()-]""", lambda found: f"#{ord(found[0])};", shorten(text, 60))
    return coded.strip() or "(empty)"


def print_any_script() -> None:
    """Keep a command from crashing on a character that its output's encoding lacks."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
