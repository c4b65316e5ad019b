"""Finds scenario files, tells which kata each is for, and opens them. See docs/scenarios.md."""

import codecs
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple
from unittest import SkipTest

from .. import manifest
from ..failure import CourseFault
from ..fields import Table, nearest, typed
from ..text import escape, quote
from .renames import MEANT, renamed

MAX_BYTES = 1_000_000
COMMON_KEYS = ("kata", "title", "recorded_from")


class Opened(NamedTuple):
    scenario: Any
    title: str
    recorded_from: str  # The real model whose run this is, if any.
    warnings: list[str]


class Choice(NamedTuple):
    paths: list[str]
    note: str  # Where they came from, if they are not simply the kata's own.


def files_in(path: str) -> list[str]:
    """The file itself, or a folder's .toml files at any depth, without hidden ones."""
    if os.path.isfile(path):
        return [path]
    files = []
    for folder, inner, names in os.walk(path):
        inner[:] = [name for name in inner if not name.startswith(".")]
        for name in names:
            if name.lower().endswith(".toml") and not name.startswith("."):
                files.append(os.path.join(folder, name))
    return sorted(files)


def required_files(path: str) -> list[str]:
    """Like `files_in`, for a path that someone chose: it is an error if it holds none."""
    if not os.path.exists(path):
        raise CourseFault(f"{escape(path)}: there is no such scenario file or folder.")
    if not (files := files_in(path)):
        raise CourseFault(f"{escape(path)}: this folder holds no scenario (no .toml file).")
    return files


def for_kata(name: str) -> Choice:
    """A kata plays its files in the first of these that has any: PRACTICE_SCENARIOS, the
    course's scenarios/, its own scenarios/. Files that are too broken to tell are added."""
    chosen = os.environ.get("PRACTICE_SCENARIOS")
    shared = manifest.in_course("scenarios")
    unclear: list[str] = []
    note = ""
    for folder in filter(None, (chosen, shared)):
        files = required_files(folder) if folder == chosen else files_in(folder)
        owners = {path: _owner(path) for path in files}
        unclear += [path for path in files if owners[path] is None and path not in unclear]
        if paths := [path for path in files if owners[path] == name]:
            if folder == chosen or name != manifest.FIRST:
                note = f"Scenarios: {len(paths)} for {name} from {escape(folder)}"
            return Choice(paths + unclear, note)
        if folder == chosen:
            note = f"Scenarios: {escape(folder)} has none for {name}, so the built-in ones play"
    own = manifest.in_course(manifest.layout(name).scenarios)
    return Choice(([] if own == shared else files_in(own)) + unclear, note)


def to_validate(path: str | None) -> list[str]:
    """The files at `path`, or else in PRACTICE_SCENARIOS, or else all that the course has."""
    if chosen := path or os.environ.get("PRACTICE_SCENARIOS"):
        return required_files(chosen)
    try:
        folders = {manifest.layout(name).scenarios for name in (manifest.FIRST, *manifest.names())}
    except ValueError as error:
        raise CourseFault(escape(str(error))) from None
    return [file for folder in sorted(folders) for file in files_in(manifest.in_course(folder))]


def _owner(path: str) -> str | None:
    try:
        return kata_of(path)
    except (CourseFault, SkipTest):
        return None


def kata_of(path: str, root: str = manifest.ROOT) -> str:
    """Raises CourseFault for a bad file. The kata may be one that this course lacks."""
    with _blaming(path):
        content = _content(path)
        if b"kata" not in content.lower():  # So that kata 1's first run parses no TOML.
            return manifest.FIRST
        return _kata_named_in(_parsed(content), root)


def _kata_named_in(data: dict[str, Any], root: str = manifest.ROOT) -> str:
    written = next((value for key, value in data.items() if key.lower() == "kata"), manifest.FIRST)
    name = typed(written, str, "kata").strip().lower()
    here = os.path.isfile(os.path.join(root, manifest.layout(name).checks))
    if not here and (near := nearest(name, manifest.names(root), 0.75)) and near != name:
        raise ValueError(f"kata: there is no kata {quote(written)}. Did you mean {quote(near)}?")
    return name


def read(path: str, kata: str, keys: Sequence[str], reader: Callable[[Table], Any]) -> Opened:
    """Raises CourseFault for a bad file."""
    with _blaming(path):
        opened = from_text(_decoded(_content(path)), kata, keys, reader)
    return opened._replace(title=opened.title or os.path.splitext(os.path.basename(path))[0])


def from_text(text: str, kata: str, keys: Sequence[str], reader: Callable[[Table], Any]) -> Opened:
    """Raises ValueError for a bad file."""
    data = manifest.parse_toml(text)
    if (named := _kata_named_in(data)) != kata:
        raise ValueError(f'it is for the kata {quote(named)}. Should it say kata = "{kata}"?')
    if "exact" in data and "exact" not in keys:
        from . import exact  # Most files need none of it.

        table = Table(data, (*COMMON_KEYS, "exact"))
        scenario = exact.read(table.get("exact", str), kata, reader.__module__)
    else:
        table = Table(data, (*COMMON_KEYS, *keys), rename=partial(renamed, kata), meant=MEANT)
        scenario = reader(table)
    title, model = (table.get(key, str, "") for key in ("title", "recorded_from"))
    return Opened(scenario, title, model, table.warnings)


def _content(path: str) -> bytes:
    with open(path, "rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise ValueError("the file is over the limit of 1 MB")
    return content


def _decoded(content: bytes) -> str:
    """UTF-8, or the UTF-16 that `>` writes in Windows PowerShell."""
    return content.decode("utf-16" if content.startswith(codecs.BOM_UTF16_LE) else "utf-8-sig")


def _parsed(content: bytes) -> dict[str, Any]:
    return manifest.parse_toml(_decoded(content))


@contextmanager
def _blaming(path: str) -> Iterator[None]:
    try:
        yield
        return
    except OSError as error:
        cause = f"can't be read: {error.strerror}"
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        cause = f"line {line}: this is not UTF-8 text. Save the file as UTF-8"
    except RecursionError:
        cause = "lists or tables are nested too deeply"
    except ValueError as error:
        cause = str(error)
    raise CourseFault(escape(f"Bad scenario {path}: {cause}"))


def in_ascii(text: str) -> str:
    """The same scenario, in a form that no shell's `>` can damage. TOML reads these escapes."""
    whole = text.encode(errors="replace").decode()  # TOML has no escape for half a surrogate pair.
    return "".join(char if char.isascii() else f"\\U{ord(char):08x}" for char in whole)


def save(path: str, text: str) -> None:
    """Write a new scenario file. One that exists is never overwritten."""
    try:
        with open(path, "x", encoding="utf-8", errors="replace") as file:
            file.write(text)
    except OSError as error:
        if not isinstance(error, FileExistsError):
            with suppress(OSError):
                os.remove(path)  # A full disk leaves a part of the file.
        raise CourseFault(f"Can't create {escape(path)}: {error.strerror}.") from None
