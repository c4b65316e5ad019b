"""Finds a text in history lines, however the learner worded, quoted or encoded them."""

import re
from collections.abc import Iterator

_ESCAPE = r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[\\nrtbf])"


def mentions(history: str, text: str) -> bool:
    """True if the letters and digits of each line of `text` are there, in order.

    Punctuation and spacing are not compared, because quoting and wrapping change them.
    """
    if text in history:
        return True
    pieces = [_letters(line) for line in text.splitlines()]
    return any(_in_order(pieces, _letters(reading)) for reading in _readings(history))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


def _in_order(pieces: list[str], text: str) -> bool:
    position = 0
    for piece in pieces:
        position = text.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return True


def _readings(history: str) -> Iterator[str]:
    """The history as it is, then as it was before repr, JSON (twice over), HTML or URL quoting."""
    yield history
    once = _unescape(history)
    yield once
    yield _unescape(once)

    from html import unescape
    from urllib.parse import unquote

    yield unescape(history)
    yield unquote(history)


def _unescape(text: str) -> str:
    text = re.sub(_ESCAPE, lambda found: found[0].encode().decode("unicode_escape", "ignore"), text)
    # JSON writes a character past U+FFFF as two surrogates.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
