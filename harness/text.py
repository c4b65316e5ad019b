"""Showing other people's text in a terminal: escaped, and short."""

import io
import re
import sys

# Python calls these printable, but they show nothing: variation selectors, fillers and blanks.
# All but U+2800 and U+1D159 have Unicode's property Default_Ignorable_Code_Point.
INVISIBLE = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U0001d159\U000e0100-\U000e01ef]"
)


def _is_visible(text: str) -> bool:
    return text.isprintable() and not INVISIBLE.search(text)


def escape(text: str) -> str:
    """Spell out invisible characters and control characters, line breaks included."""
    if _is_visible(text):
        return text
    return "".join(char if _is_visible(char) else ascii(char)[1:-1] for char in text)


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
    coded = re.sub(r"""[^\w .,?!'"()-]""", lambda found: f"#{ord(found[0])};", shorten(text, 80))
    return coded.strip() or "(empty)"


def print_any_script() -> None:
    """Keep a command from crashing on a character that its output's encoding lacks."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
