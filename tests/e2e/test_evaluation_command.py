"""python -m katas.evaluation, and the files that it reads."""

import re
import sys
from unittest.mock import patch

import pytest

from coach.answers import answers, fill
from katas.evaluation.__main__ import HALVES, main
from katas.evaluation.command.files import BadFile, read_keywords, read_messages
from tests.support import ROOT, edited, solution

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
    ("a.csv", "message,team\nHi,hr", 'header.*"text".*"route"'),
    ("a.csv", "text,route\n", "no messages"),
    ("a.csv", "text,route\nHi,hr\nYes, please,hr", "line 3: .*cells"),
    ("a.csv", 'text,route\n"Hi,hr\nHo,hr', "line 2: .*CSV"),
    ("a.csv", "text,route\nHi,", 'line 2: .*"route".*empty'),
    ("a.csv", "text,route,Route\nHi,hr,hr", "one column"),
    ("a.jsonl", '{"text": 7, "route": "hr"}', 'line 1: "text"'),
    ("a.jsonl", "[\n", "JSON object"),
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
    table, confusions = re.split(r"\n.*confusions.*\n", report)
    assert table in (ROOT / "katas/evaluation/README.md").read_text("utf-8")
    assert re.match(r"  8 .*finance.*support", confusions)


def test_naive_or_open_code_prints_no_figure_that_depends_on_it(course):
    done = answers(solution("evaluation"))
    for todos, status, said in (
        ((), 1, "TODO 1: .*finance.*105.*120"),
        ((1,), 1, "TODO 2: "),
        ((1, 2), 0, "Delegation.*TODO 4"),
    ):
        course.write(fill(solution("evaluation"), {n: done[n] for n in todos}), "evaluation")
        result = evaluate(course, flag="0")
        assert result.returncode == status, result.stdout
        assert re.search(said, result.stdout), result.stdout
        assert ("Overall" in result.stdout) == (status == 0)


def test_the_lessons_loop_gives_the_readmes_figures(course):
    readme = (ROOT / "katas/evaluation/README.md").read_text("utf-8")
    added = re.search(r"for each miss: `(.*)`", readme)[1].split()
    course.write(solution("evaluation"), "evaluation")
    reports = {}
    for when, words in ("before", []), ("after", added):
        keywords = ", ".join(map(repr, ["budget", *words]))
        course.write(edited(solution("routing"), '"budget"', keywords), "routing")
        for file in ("messages.csv", "held_out.csv"):
            result = evaluate(course, "--router", "mine", f"katas/evaluation/{file}", flag="0")
            reports[when, file] = " ".join(result.stdout.split())
    rows = re.findall(r"\| (\w+), in (\S+) \| (.+) \| (.+) \|", readme)
    assert len(rows) == 3
    for route, file, before, after in rows:
        assert f"{route} {before} [" in reports["before", file]
        assert f"{route} {after} [" in reports["after", file]


def test_a_crash_in_the_learners_router_points_to_the_routing_kata(course):
    course.write(edited(solution("routing"), "if not scoring:", "if 1 / 0:"), "routing")
    result = evaluate(course, "--router", "mine", flag="0")
    assert result.returncode == 1
    assert re.match("TODO 2: .*ZeroDivisionError", result.stdout)
    assert "katas/routing/routing.py" in result.stdout


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Runs the command in this process, on the solutions. Gives its status and its output."""
    monkeypatch.setenv("PRACTICE_SOLUTION", "1")
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["evaluation", *arguments])
        with patch.dict(sys.modules):  # Loading a kata replaces its module.
            status = main()
        return status, " ".join("".join(capsys.readouterr()).split())

    return run


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "Query,Category\nMy salary,hr"),
        ("a.jsonl", '{"query": "My salary", "category": "hr"}'),
    ],
)
def test_other_columns(command, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    status, output = command(name, "--text-column", "query")
    assert (status, "query, category" in output) == (2, True)
    status, output = command(name, "--text-column", "QUERY", "--route-column", "category")
    assert (status, "hr 1 of 1" in output) == (0, True)
    assert "both" in command(name, "--text-column", "route")[1]


def test_mine_takes_other_keywords_and_the_last_route_is_generic(command, tmp_path):
    (tmp_path / "r.json").write_text('{"pets": ["cat"], "other": ["help", "please"]}')
    (tmp_path / "a.csv").write_text("text,route\nHelp my cat please,pets\nA category,other")
    assert "Overall: 50.0%" in command("a.csv", "--routes", "r.json")[1]
    assert "Overall: 100.0%" in command("a.csv", "--routes", "r.json", "--router", "mine")[1]


def test_the_simulated_delegation(command, tmp_path):
    rows = ["salary,hr", "three,support", "three,finance", "refund,finance"]
    (tmp_path / "a.csv").write_text("\n".join(["text,route", *rows]))
    figures = r"delegation\D*100\.0% success\D*50\.0% fallback\D*75\.0% ALERT\D*1\.50 s$"
    assert re.search(figures, command("a.csv")[1])


def test_the_halves_share_no_message_and_lose_none(command, tmp_path):
    rows = [f"{word} {n},hr" for n in range(16) for word in ("Note", " NOTE ")]
    (tmp_path / "a.csv").write_text("\n".join(["text,route", *rows]))
    outputs = [command("a.csv", "--half", half, "--misses", "HR")[1] for half in HALVES]
    tuning, held_out = ({*map(int, re.findall(r"(?i)note (\d+)", one))} for one in outputs)
    assert tuning and held_out
    assert sorted([*tuning, *held_out]) == list(range(16))
    (tmp_path / "a.csv").write_text("text,route\nHi,hr")
    assert sorted(command("a.csv", "--half", half)[0] for half in HALVES) == [0, 2]


def test_misses_are_cut_at_20_and_need_a_real_label(command, tmp_path):
    (tmp_path / "a.csv").write_text("text,route\nMy salary,hr\n" + "Hi,hr\n" * 25)
    output = command("a.csv", "--misses", "hr")[1]
    assert re.search(r"\bhr\D*25\D*20\D*$", output)
    assert output.count("support: Hi") == 20
    status, output = command("a.csv", "--misses", "h")
    assert status == 2
    assert re.match(r'--misses.*"h".*\bhr$', output)


def test_full_width_letters_and_non_breaking_spaces_read_as_plain_ones(tmp_path):
    (tmp_path / "a.csv").write_text("text,route\nsick\xa0leave,\uff28\uff32", "utf-8")
    assert list(read_messages(tmp_path / "a.csv")) == [("sick leave", "hr")]


def test_own_keywords_and_several_files(course):
    (course.path / "routes.json").write_text('{"Pets": ["Cat"], "hr": ["pay"], "other": []}')
    (course.path / "a.csv").write_text("text,route\nMy cat,pets\nHi,\x1b[2J")
    (course.path / "b.jsonl").write_text('{"text": "A dog", "route": "pets"}')
    output = evaluate(course, "a.csv", "b.jsonl", "--routes", "routes.json").stdout
    lines = [" ".join(line.split()) for line in output.splitlines()]
    assert lines[2] == "pets 1 of 2 [##########..........] 50.0%"
    assert re.fullmatch(r"hr 0 of 0 [^%]+", lines[3])
    assert "\x1b" not in output
    (course.path / "a.csv").write_text("text,route\nGröße,hr", "latin-1")
    result = evaluate(course, "a.csv")
    assert (result.returncode, "UTF-8" in result.stdout) == (2, True)
