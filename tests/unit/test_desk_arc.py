"""ARC's message shapes, against arc-sdk's own validator."""

import json

import pytest
from arc.core.validation import validate_response

from katas.endpoint import arc

REQUEST = {"id": "r1", "requestAgent": "web", "targetAgent": "hr", "traceId": "t-1"}


@pytest.mark.parametrize("field", REQUEST)
@pytest.mark.parametrize("value", [None, [], {}, True])
def test_the_response_to_a_broken_request_is_valid(field, value):
    error = arc.ArcError(arc.INVALID_REQUEST, "No.")
    assert validate_response(arc.respond(REQUEST | {field: value}, error=error))


def test_a_trace_id_is_echoed_only_if_there_is_one():
    assert arc.respond(REQUEST, result={})["traceId"] == "t-1"
    assert "traceId" not in arc.respond({"id": 1}, result={})


@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a":', "}")])
def test_64_levels_are_allowed_and_65_are_not(opening, closing):
    deepest = opening * 64 + "1" + closing * 64
    assert arc.decode(deepest.encode()) == json.loads(deepest)
    with pytest.raises(arc.ArcError, match="64"):
        arc.decode(deepest.replace("1", "[]").encode())


def test_parts_that_are_not_text_are_refused_or_skipped():
    data = {"type": "DataPart", "content": "{}"}
    mixed = {"parts": [data, {"type": "TextPart", "content": "Due Friday"}]}
    assert arc.text_of(mixed, skip_other_parts=True) == "Due Friday"
    with pytest.raises(arc.ArcError, match="TextPart"):
        arc.text_of(mixed)
    with pytest.raises(arc.ArcError, match="empty"):
        arc.text_of({"parts": [data]}, skip_other_parts=True)
