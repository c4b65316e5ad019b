"""Given: the router to evaluate. It is the naive one that the routing kata starts from."""

from collections.abc import Mapping, Sequence

KEYWORDS = {
    "finance": ["invoice", "payment", "budget", "expense", "finance"],
    "hr": ["salary", "benefits", "leave", "vacation", "hr", "employee"],
    "support": ["help", "support", "question", "issue"],
}


def route(text: str, keywords: Mapping[str, Sequence[str]] = KEYWORDS) -> str:
    """The first route with a keyword anywhere in the text, or else the last route."""
    text = text.lower()
    for name, words in keywords.items():
        if any(word in text for word in words):
            return name
    return name
