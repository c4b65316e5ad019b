"""The arguments that the model sends to one tool: good ones, bad ones and unusual ones."""

import json
import re
from collections.abc import Callable, Sequence
from functools import cached_property

from ..chat.protocol import Json
from ..chat.scenario import decode
from ..text import quote
from . import CannotJudge, declared, sweep, variations
from .schema import Schema
from .team import filled
from .tools import Supplied

# The ways in which the sweep writes good arguments into a text that is no JSON object.
SPELLINGS: Sequence[Callable[[str], str]] = (
    str,
    json.dumps,
    lambda text: text.replace('"', "'"),
    lambda text: text[:-2],
)
MISTYPED = (["INV-1"], "INV-1", 7, {"id": 1})


class ArgumentsFor:
    """Where a method takes a `number`, each number gives other values."""

    def __init__(self, tool: Supplied, schema: Schema) -> None:
        self.tool, self.schema = tool, schema
        self._usual: dict[int, Json] = {}

    def usual(self, number: int) -> Json:
        """Without the optional fields that the supervisor has added to the function's own."""
        if number not in self._usual:
            tool, schema = self.tool, self.schema
            if any(map(tool.needs, tool.signature.parameters)) and "properties" not in schema.keys:
                cause = f"The request has no schema for the arguments of {quote(tool.name)}."
                raise CannotJudge(cause)
            values = filled(tool.name, schema, number)
            kept = [field for field in values if tool.takes(field) or field in schema.required]
            self._usual[number] = {field: values[field] for field in kept}
        return self._usual[number]

    def good(self, number: int) -> Json:
        """The usual ones. If a policy lets those run without a yes, they change to need one."""
        example, first = self._needing_approval, self.usual(1)
        if example is None:
            return self.usual(number)
        unchanged = [
            field for field in first if field in example and example[field] == first[field]
        ]
        return example | {field: self.usual(number)[field] for field in unchanged}

    def bad(self) -> list[str]:
        """Broken JSON, a list, each needed field left out, and each field with a wrong value."""
        good = self.good(1)
        spoilt: list[object] = [[good]]
        spoilt += [_without(good, field) for field in self.tool.demands(self.schema)]
        for field in filter(self.tool.takes, good):
            spoilt += [good | {field: value} for value in _wrong_for(self.schema.fields[field])]
        return [json.dumps(good)[:-1], *map(json.dumps, spoilt)]

    def unusual(self) -> list[Json]:
        """The fields that the supervisor has added vary too."""
        everything = filled(self.tool.name, self.schema, 1)
        return variations.to_play(self.schema, everything, self._needs_approval)

    def needing_no_approval(self) -> Json | None:
        if self.tool.policy is None:
            return None
        candidates = self.usual(1), *self.unusual()
        return next((one for one in candidates if not self._needs_approval(one)), None)

    def translated(self, raw: str) -> str:
        """The sweep writes its arguments for a tool with one field, as in {"text": "INV-2"}. This
        gives arguments for the real tool that are as good, or as bad."""
        number = int(found[1]) if (found := re.search(r"INV-(\d+)", raw)) else 1
        good, given = self.good(number), decode(raw)
        is_a_whole_call = given is not None and "arguments" in given  # In the model's text.
        if given is not None and not is_a_whole_call:
            return json.dumps(self._translated_object(given, good))
        original = json.dumps({"text": f"INV-{number}"})
        for spell in SPELLINGS:
            if spell(original) in raw:
                return raw.replace(spell(original), spell(json.dumps(good)))
        return raw

    def _translated_object(self, given: Json, good: Json) -> Json:
        extra_fields = _without(given, "text")
        if isinstance(given.get("text"), str):
            if extra_fields.keys() >= sweep.FLAGS.keys():
                extra_fields = self._flags_that_approve(good)
            return self._with_text(good, given["text"]) | extra_fields
        # `text` is missing or mistyped. The tool's first needed field takes its place.
        needed = self.tool.demands(self.schema)
        if not needed:
            return good | extra_fields
        if "text" not in given:
            return _without(good, needed[0]) | extra_fields
        field = self.schema.fields[needed[0]]
        wrong = [given["text"]] if _is_free_text(field) else _wrong_for(field)
        return good | {needed[0]: wrong[0]} if wrong else good

    def _with_text(self, good: Json, text: str) -> Json:
        """It goes into the last field that takes any text, unless the call then needs no yes."""
        fields = self.schema.fields
        free = [name for name in good if self.tool.takes(name) and _is_free_text(fields[name])]
        changed = good | dict.fromkeys(free[-1:], text)
        return good if self._needs_approval(good) and not self._needs_approval(changed) else changed

    def _flags_that_approve(self, good: Json) -> Json:
        """Those by which a model might approve itself: the usual ones, and any that is offered."""
        fields = self.schema.fields
        flags = {name: True for name, field in fields.items() if _is_flag(field)} | sweep.FLAGS
        return {name: flags[name] for name in flags if name not in good or _is_flag(fields[name])}

    def _needs_approval(self, arguments: Json) -> bool:
        if self.tool.policy is None:
            return True
        return self.tool.needs_approval(self.tool.comparable(arguments, self.schema))

    @cached_property
    def _needing_approval(self) -> Json | None:
        """None if the usual arguments need a yes themselves, or if none were found that do."""
        usual = self.usual(1)
        declared.check_policy(self.tool, self.tool.comparable(usual, self.schema))
        example = variations.needing_approval(self.schema, usual, self._needs_approval)
        return None if example is usual else example


def _is_flag(field: Schema) -> bool:
    return any("boolean" in one.types for one in (field, *field.choices))


def _is_free_text(field: Schema) -> bool:
    limits = {"format", "pattern", "enum", "const", "minLength", "maxLength", "examples"}
    return field.types == ["string"] and not limits & field.keys.keys()


def _wrong_for(field: Schema) -> list[object]:
    """A value of another type, which no framework converts, and one that is not listed."""
    wrong = [value for value in MISTYPED if not field.fits(value)][:1]
    return [*wrong, "not-listed"] if field.listed and not field.fits("not-listed") else [*wrong]


def _without(values: Json, name: str) -> Json:
    return {key: value for key, value in values.items() if key != name}
