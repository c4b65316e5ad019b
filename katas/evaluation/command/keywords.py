"""Given code: the router for `--router naive`. The routing kata starts with the same router."""

from collections.abc import Mapping, Sequence

KEYWORDS = {
    "finance": ["invoice", "payment", "budget", "expense", "finance"],
    "hr": ["salary", "benefits", "leave", "vacation", "hr", "employee"],
    "support": ["help", "support", "question", "issue"],
}


def route(text: str, keywords: Mapping[str, Sequence[str]] = KEYWORDS) -> str:
    """Return the first route with a keyword anywhere in the text. Otherwise the last route."""
    text = text.lower()
    for name, words in keywords.items():
        if any(word in text for word in words):
            return name
    return name
