"""python -m katas.evaluation, and the files that it reads."""

import pytest

from katas.evaluation.files import BadFile, read_keywords, read_messages
from tests.support import ROOT

ROWS = [("My invoice, please", "finance"), ("Größe", "support")]
SAME = {
    "clean.csv": 'text,route\n"My invoice, please",finance\nGröße,support\n',
    "excel.CSV": "\ufeffText;Route\r\nMy invoice, please;Finance \r\n;\r\nGröße;SUPPORT\r\n",
    "titled.csv": 'May\n\nid, "route", text\n1, finance, "My invoice, please"\n2, support, Größe',
    "tabs.tsv": "text\troute\t\nMy invoice, please\tfinance\t\nGröße\tsupport\t\n",
    "lines.jsonl": '\ufeff{"text": "My invoice, please", "route": "finance"}\r\n\r\n'
    '{"Text": "Größe", "Route": "Support"}',
}
BAD = [
    ("a.csv", "message,team\nHi,hr", 'no header with "text" and "route"'),
    ("a.csv", "text,route\n", "no messages"),
    ("a.csv", "text,route\nHi,hr\nYes, please,hr", "line 3: not valid CSV: too many cells"),
    ("a.csv", 'text,route\n"Hi,hr\nHo,hr', "line 2: not valid CSV"),
    ("a.csv", "text,route\nHi,", 'line 2: "route" is empty'),
    ("a.csv", "text,route,Route\nHi,hr,hr", "each name one column"),
    ("a.jsonl", '{"text": 7, "route": "hr"}', 'line 1: "text"'),
    ("a.jsonl", "[\n", "one JSON object a line"),
]


def evaluate(course, *arguments, flag="1"):
    return course.python("-S", "-m", "katas.evaluation", *arguments, PRACTICE_SOLUTION=flag)


@pytest.mark.parametrize("name", SAME)
def test_files_as_people_save_them(tmp_path, name):
    (tmp_path / name).write_bytes(SAME[name].encode())
    assert list(read_messages(tmp_path / name)) == ROWS


@pytest.mark.parametrize(("name", "text", "said"), BAD)
def test_a_bad_file_names_the_cause(tmp_path, name, text, said):
    (tmp_path / name).write_text(text)
    with pytest.raises(BadFile, match=said):
        list(read_messages(tmp_path / name))


@pytest.mark.parametrize(
    "text", ["[]", "{}", '{"a": "x"}', '{"a": [""]}', '{"a": [], "A": []}', "{"]
)
def test_bad_keywords(tmp_path, text):
    (tmp_path / "routes.json").write_text(text)
    with pytest.raises(BadFile, match=r"routes\.json"):
        read_keywords(tmp_path / "routes.json")


def test_both_ways_to_save_an_accent_read_alike(tmp_path):
    word = "cafe\u0301"
    (tmp_path / "a.csv").write_text(f"text,route\n{word},{word}", "utf-8")
    (tmp_path / "routes.json").write_text(f'{{"{word}": ["{word}"]}}', "utf-8")
    assert list(read_messages(tmp_path / "a.csv")) == [("caf\xe9", "caf\xe9")]
    assert read_keywords(tmp_path / "routes.json") == {"caf\xe9": ["caf\xe9"]}


def test_the_readme_shows_the_real_report(course):
    report = evaluate(course).stdout
    table, confusions = report.split("\nWorst confusions:\n")
    assert table in (ROOT / "katas/evaluation/README.md").read_text("utf-8")
    assert confusions.startswith("  8 meant for finance went to support")
    assert "TODO 1" in evaluate(course, flag="0").stdout


def test_own_keywords_and_several_files(course):
    (course.path / "routes.json").write_text('{"Pets": ["Cat"], "hr": ["pay"], "other": []}')
    (course.path / "a.csv").write_text("text,route\nMy cat,pets\nHi,\x1b[2J")
    (course.path / "b.jsonl").write_text('{"text": "A dog", "route": "pets"}')
    output = evaluate(course, "a.csv", "b.jsonl", "--routes", "routes.json").stdout
    lines = [" ".join(line.split()) for line in output.splitlines()]
    assert lines[2:4] == ["pets 1 of 2 [##########..........] 50.0%", "hr 0 of 0 no cases"]
    assert "\x1b" not in output
    (course.path / "a.csv").write_text("text,route\nGröße,hr", "latin-1")
    result = evaluate(course, "a.csv")
    assert (result.returncode, "Save it as UTF-8" in result.stdout) == (2, True)
