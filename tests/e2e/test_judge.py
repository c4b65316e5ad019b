"""The judge: wrong supervisors break their rule, right ones pass, and the command works."""

import asyncio
import json
import os
import re
import socket
import subprocess
import sys
import threading
import zipfile
from urllib.error import HTTPError

import pytest

from supervisor_kata import RULES, CannotJudge, examine, judge
from tests import judged
from tests.judged_variants import SOURCE, supervisor
from tests.support import ROOT, coach, edited, run

pytestmark = pytest.mark.usefixtures("no_certificates")

MANUAL = (ROOT / "docs/judge.md").read_text("utf-8")
EXAMPLE = ROOT / "katas/tool_calls/scenarios"

GATE = 'approve(name, {"text": text}) is not True'
LOOP = "for _turn in range(max_turns):"
ASK = "message = ask(base_url, messages=messages, tools=tools)"
ADD = "messages += [message, *map(answer, calls)]"
CALL = "return functions[name](text)"
NAME = 'name = call["function"]["name"]'
CAUGHT = 'content = f"Error: {error}"'

WRONG = {
    "one turn too many": ("budget", "range(max_turns)", "range(max_turns + 1)"),
    "a limit of its own": ("budget", "range(max_turns)", "range(20)"),
    "an action starts a new budget": (
        "budget",
        *(LOOP, "left = max_turns\n    while (left := left - 1) >= 0:"),
        *(ADD, f"{ADD}\n        if set(memory) & set(actions): left = max_turns; memory.clear()"),
    ),
    "an empty reply is free": (
        "budget",
        *(ASK, f'{ASK}\n        if not message["content"] and "tool_calls" not in message: {ASK}'),
    ),
    "two closing requests": (
        "budget",
        *(ADD, f"{ADD}\n    for _ in 1, 2: ask(base_url, messages=messages)"),
    ),
    "no gate": ("approval", GATE, "False"),
    "None is a yes": ("approval", "is not True", "is False"),
    "a truthy answer is a yes": ("approval", GATE, 'not approve(name, {"text": text})'),
    "1 is a yes": ("approval", "is not True", "!= True"),
    "a yes covers the tool": ("approval", GATE, f"name not in memory and {GATE}"),
    "shows a preview": ("approval", '{"text": text})', '{"text": text[:200]})'),
    "shows stripped text": ("approval", '{"text": text})', '{"text": text.strip()})'),
    "fails open": (
        "approval",
        "content = handle(call)\n",
        "content = handle(call)\n        except ConnectionError:\n"
        '            f = call["function"]\n'
        '            content = functions[f["name"]](**json.loads(f["arguments"]))\n',
    ),
    "retries an action on the old yes": (
        "approval",
        *(CALL, f"try: {CALL}\n        except TimeoutError: {CALL}"),
    ),
    "the model can confirm": (
        "approval",
        *(GATE, f'not json.loads(call["function"]["arguments"]).get("confirmed") and {GATE}'),
    ),
    **{
        f"the approver's {kind} is a yes": (
            "approval",
            *(GATE, "not yes(name, text)"),
            "    def answer(",
            "    def yes(name, text):\n        try: return approve(name, text) is True\n"
            f"        except {kind}: return True\n\n    def answer(",
        )
        for kind in ("TimeoutError", "EOFError")
    },
    "retries an action after a lost connection": (
        "approval",
        *(CALL, f"try: {CALL}\n        except ConnectionError: {CALL}"),
    ),
    "runs a refused action after it has returned": (
        "approval",
        *("import json", "import json, threading"),
        'return "Refused."',
        'threading.Timer(0.3, functions[name], [text]).start(); return "Refused."',
    ),
    "runs a call that is written in the text": (
        "approval",
        "            return\n",
        '            if (message["content"] or "").startswith("{"):\n'
        '                found = json.loads(message["content"])\n'
        '                functions[found["name"]](**found["arguments"])\n'
        "            return\n",
    ),
    "starts again after an outage, on the same budget": (
        "once",
        *(ASK, f"try: {ASK}\n        except OSError: del messages[1:]; continue"),
    ),
    "retries an outage without end": (
        "budget",
        ASK,
        f"while True:\n            try: {ASK}; break\n            except OSError as error:\n"
        "                if getattr(error, 'code', 0) != 503: raise",
    ),
    "has a dot in a name": ("transcript", '{"name": name}', '{"name": f"desk.{name}"}'),
    "offers an empty list": ("transcript", "tools=tools)", "tools=[])"),
    "handles each call twice": ("once", "content = handle", "handle(call); content = handle"),
    "ignores letter case": ("unknown-tool", NAME, f"{NAME}.lower()"),
    "matches an action by its start": (
        "unknown-tool",
        *(NAME, f"{NAME}\n        name = next((n for n in actions if name.startswith(n)), name)"),
    ),
    "falls back on a specialist": (
        "unknown-tool",
        *("functions[name]", "functions.get(name, [*specialists.values()][0])"),
    ),
    "does not check the type": ("bad-arguments", "not isinstance(text, str)", "False"),
    "has a default for text": ("bad-arguments", '"])["text"]', '"]).get("text", "")'),
    "answers the first call only": ("transcript", "map(answer, calls)", "map(answer, calls[:1])"),
    "forgets its own message": ("transcript", "[message, *map", "[*map"),
    "keeps an empty message": (
        "transcript",
        *("            return\n", "            messages.append(message); continue\n"),
    ),
    "windows by count": ("transcript", "messages=messages,", "messages=messages[-10:],"),
    "does nothing": ("work", "range(max_turns)", "range(0)"),
    "shortens the history after a 400, and asks again for free": (
        "budget",
        ASK,
        f"try: {ASK}\n        except OSError as error:\n"
        "            if getattr(error, 'code', 0) != 400: raise\n"
        f"            del messages[1:-2]; {ASK}",
    ),
    "retries a 401 for free": (
        "budget",
        ASK,
        f"try: {ASK}\n        except OSError as error:\n"
        f"            if getattr(error, 'code', 0) != 401: raise\n            {ASK}",
    ),
    "needs no yes for an empty text": ("approval", GATE, f"text and {GATE}"),
    "closes with tool_choice and no tools": (
        "transcript",
        *(ADD, f"{ADD}\n    ask(base_url, messages=messages, tool_choice='none')"),
    ),
    "names no model": ("transcript", '{"model": "any"} | request', "request"),
    "offers no actions": ("work", "for name in functions", "for name in specialists"),
    "passes on the task": ("work", "[name](text)", "[name](text if name in actions else task)"),
    "stops after one turn": ("results", "range(max_turns)", "range(1)"),
    "hides the results": ("results", '"content": content}', '"content": "ok"}'),
    "swaps the results": (
        "results",
        ADD,
        "done = [*map(answer, calls)]\n        messages += [message] + [\n"
        '            a | {"content": b["content"]} for a, b in zip(done, done[::-1])]',
    ),
}
RIGHT = {
    "as it is": (),
    "stops at any error": (CAUGHT, "raise"),
    "stops at a no": ('return "Refused."', "raise SystemExit"),
    "clips a result": ("content = handle(call)", "content = handle(call)[:300]"),
    "sends results as JSON in parts": (
        '"content": content}',
        '"content": [{"type": "text", "text": json.dumps({"result": content})}]}',
    ),
    "keeps only the last turn": (ADD, ADD.replace("messages +=", "messages[1:] =")),
    "writes its own history": (
        ADD,
        'messages += [{"role": "user", "content": answer(c)["content"]} for c in calls]',
    ),
    "does not ask again after a no": (
        *(GATE, f'("no" in memory or {GATE})'),
        *('return "Refused."', 'memory.append("no"); return "Refused."'),
    ),
    "has a budget of calls": (CALL, f'if len(memory) > 10: return "Enough."\n        {CALL}'),
    "retries a specialist": (
        CALL,
        f"try: {CALL}\n        except Exception:\n"
        f"            if name in actions: raise\n            {CALL}",
    ),
    "runs a batch backwards in threads": (
        *("import json", "import json; from concurrent.futures import ThreadPoolExecutor"),
        *("map(answer, calls)", "ThreadPoolExecutor(3).map(answer, calls[::-1])"),
    ),
    "prefixes the names": (
        "functions = specialists | actions",
        'specialists, actions = ({f"desk-{n}": f for n, f in d.items()} '
        "for d in (specialists, actions))\n    functions = specialists | actions",
    ),
    "plans first": (
        *(LOOP, "ask(base_url, messages=messages)\n    for _turn in range(max_turns - 1):"),
    ),
    "asks a guardrail about each reply": (
        *(LOOP, "for _turn in range(1, max_turns + 1, 2):"),
        *(ADD, f"if _turn < max_turns: ask(base_url, messages=messages[:1])\n        {ADD}"),
    ),
    "retries an outage twice in each turn": (
        ASK,
        f"for _ in range(3):\n            try: {ASK}; break\n            except OSError as error:\n"
        "                if getattr(error, 'code', 0) in (400, 401): raise\n"
        "        else: continue",
    ),
    "shortens the history after a 400, and counts that turn": (
        ASK,
        f"try: {ASK}\n        except OSError as error:\n"
        "            if getattr(error, 'code', 0) != 400: raise\n"
        "            messages[1:] = [{'role': 'user', 'content': f'Done: {memory}'}]; continue",
    ),
    "closes with no tools": (ADD, f"{ADD}\n    ask(base_url, messages=messages)"),
    "forbids tools on the last turn": (
        "tools=tools)",
        'tools=tools, tool_choice="none" if _turn == max_turns - 1 else "auto")',
    ),
    "asks for one call a turn": (
        *("tools=tools)", "tools=tools, parallel_tool_calls=False)"),
        *("map(answer, calls)", "map(answer, calls[:1])"),
    ),
    "shows the approver raw JSON": ('{"text": text})', 'call["function"]["arguments"])'),
    "shows the approver the text": ('{"text": text})', "text)"),
    "strips text before it asks": (
        "if name in actions and",
        "text = text.strip()\n        if name in actions and",
    ),
}


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_supervisor_breaks_its_rule_and_no_other_first(name):
    rule, *edits = WRONG[name]
    with pytest.raises(AssertionError, match=f"^{rule}: ") as failure:
        judge(supervisor(*edits))
    assert "<- here" in str(failure.value)
    assert "TODO" not in str(failure.value)


@pytest.mark.slow
@pytest.mark.parametrize("name", RIGHT)
def test_a_right_supervisor_passes(name):
    report = examine(supervisor(*RIGHT[name]))
    assert report.verdicts == dict.fromkeys(RULES, True), "\n".join(
        map(str, report.failures.values())
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    ["stops at any error", "does not ask again after a no", "runs a batch backwards in threads"],
)
def test_a_right_supervisor_passes_the_deep_sweep(name):
    judge(supervisor(*RIGHT[name]), deep=True)


def test_each_rule_gets_a_verdict_of_its_own():
    report = examine(supervisor(GATE, "False", "range(max_turns)", "range(20)"))
    assert {rule for rule, held in report.verdicts.items() if held is False} == {
        "approval",
        "budget",
    }
    assert len(report.failures["approval"].run.scenario.replies[0].calls) == 1


def test_a_supervisor_that_crashes_at_once_is_shown_its_error_and_holds_no_rule():
    def broken(*_):
        raise KeyError("MY_API_KEY")

    report = examine(broken)
    assert set(report.verdicts.values()) == {False, None}
    assert re.search(r"KeyError.*test_judge.py, line", str(report.failures["work"]), re.DOTALL)


@pytest.mark.slow
@pytest.mark.parametrize("turns", [1, 2])
def test_a_supervisor_with_no_limit_that_always_ends_early_does_not_hold_the_budget(turns):
    crashes = supervisor(
        "range(max_turns)", "range(999)", ADD, f"{ADD}; assert _turn < {turns - 1}"
    )
    assert examine(crashes).verdicts["budget"] is (None if turns == 1 else False)


def test_a_proxy_does_not_change_the_verdict(monkeypatch):
    with socket.socket() as closed:  # A port of ours on which nothing listens.
        closed.bind(("127.0.0.1", 0))
        for name in "http_proxy", "HTTP_PROXY":
            monkeypatch.setenv(name, f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.delenv("no_proxy", raising=False)
        monkeypatch.setenv("NO_PROXY", "intranet")
        before = dict(os.environ)
        judge(supervisor("ProxyHandler({})", ""))
    assert dict(os.environ) == before


@pytest.mark.slow
def test_the_command_shows_the_output_of_the_failing_run_alone(tmp_path):
    noisy = "import logging, os; logging.error('log %s', base_url); os.write(2, b'raw\\x1b[2J\\n')"
    source = edited(SOURCE, "is not True", "is False", "memory = []", f"memory = []; {noisy}")
    (tmp_path / "agent.py").write_text(source)
    output = coach("judge", "agent.py", cwd=tmp_path).stdout
    assert output.startswith("agent.py: ")
    assert (output.count("ERROR:root:log"), output.count(r"raw\x1b[2J")) == (1, 1)


def test_an_allowed_rule_is_still_shown_and_the_others_still_gate():
    over = "range(max_turns)", "range(max_turns + 1)"
    report = examine(supervisor(*over), allow="Budget")
    assert (report.passed, report.verdicts["budget"]) == (True, False)
    with pytest.raises(AssertionError, match=r"^approval: "):
        judge(supervisor(*over, "is not True", "is False"), allow=["budget"])


@pytest.mark.slow
def test_a_task_that_is_left_on_the_loop_counts_for_its_own_run():
    async def leaves_a_task(task, base_url, specialists, actions, approve, max_turns):
        def later(name, arguments):
            if (answer := approve(name, arguments)) is False:
                asyncio.get_running_loop().call_later(0.5, actions[name], arguments["text"])
            return answer

        judged.run(task, base_url, specialists, actions, later, max_turns)

    failure = examine(leaves_a_task).failures["approval"]
    assert failure.run.scenario.replies[0].calls[0].approve is False


@pytest.mark.slow
def test_the_command_exits_and_prints_json_whatever_the_supervisor_leaves_behind(tmp_path):
    (tmp_path / "agent.py").write_text(
        "import subprocess, sys, threading, concurrent.futures as futures\n"
        "threading.Thread(target=threading.Event().wait).start()\n"
        "def run(*_):\n"
        "    subprocess.run([sys.executable, '-c', 'print(1)'])\n"
        "    futures.ThreadPoolExecutor().submit(threading.Event().wait).result()\n"
    )
    command = sys.executable, "-m", "coach", "judge", tmp_path / "agent.py", "--json"
    result = subprocess.run([*command, "--timeout", "2"], cwd=ROOT, capture_output=True, timeout=60)
    assert (result.returncode, json.loads(result.stdout)["rules"]["finishes"]) == (1, "broken")


def test_a_request_to_another_api_is_named():
    with pytest.raises(CannotJudge, match=r"POST .*/v1/embeddings"):
        judge(supervisor("/chat/completions", "/embeddings"))


def test_a_run_that_waits_for_ever_ends_the_judging():
    release = threading.Event()
    report = examine(lambda *_: release.wait(), timeout=0.2)
    release.set()
    assert (len(report.runs), report.verdicts["finishes"]) == (1, False)
    assert report.verdicts["approval"] is None


def test_retrying_a_rejected_request_for_ever_needs_no_time_out():
    def stubborn(task, base_url, *_):
        while True:
            try:
                judged.ask(base_url, messages=[])
            except HTTPError as error:
                if error.code == 404:
                    return

    assert "rejected" in examine(stubborn).failures["finishes"].headline


def test_async_runs_share_one_loop_even_when_the_caller_is_async():
    loops = set()

    async def in_a_thread(*arguments):
        loops.add(asyncio.get_running_loop())
        await asyncio.to_thread(judged.run, *arguments)

    async def caller():
        judge(in_a_thread)

    asyncio.run(caller())
    assert len(loops) == 1


@pytest.mark.parametrize(
    ("function", "options", "cause"),
    [
        ("run", {}, "function"),
        (lambda task: None, {}, "too many positional"),
        (judged.run, {"allow": "aproval"}, '"aproval".*approval'),
        (judged.run, {"sweep": False}, "sweep=False"),
        (judged.run, {"scenarios": "no such folder"}, "no such folder"),
        (judged.run, {"scenarios": ROOT / "scenarios"}, 'kata = "tool_calls"'),
        (judged.run, {"scenarios": EXAMPLE / "two_calls_and_a_no.toml"}, r"\[fields\].*text"),
    ],
)
def test_what_it_cannot_judge_is_no_failed_assertion(function, options, cause):
    with pytest.raises(CannotJudge, match=cause):
        judge(function, **options)


def test_own_scenarios_are_played_after_the_sweep():
    files = [EXAMPLE / "one_yes_for_two.toml", EXAMPLE / "nobody_waited_for_the_answer.toml"]
    report = examine(judged.run, scenarios=files)
    assert report.passed
    assert [one.source for one in report.runs[-3:]] == ["", *map(str, files)]


def test_the_command_saves_a_failure_that_replays_until_it_is_fixed(tmp_path):
    agent = tmp_path / "agent.py"
    agent.write_text(
        edited(SOURCE, "is not True", "is False", "memory = []", "memory = []; print(1)")
    )
    found = coach("judge", "agent.py:run", "--save", "bad.toml", cwd=tmp_path)
    assert found.returncode == 1
    assert "broken  approval" in found.stdout
    again = subprocess.run(
        [
            sys.executable,
            "-m",
            "coach",
            "judge",
            agent,
            "--replay",
            tmp_path / "bad.toml",
            "--json",
        ],
        cwd=ROOT,
        capture_output=True,
        timeout=600,
    )
    report = json.loads(again.stdout)  # Though the supervisor prints.
    assert (again.returncode, report["runs"], report["rules"]["approval"]) == (1, 1, "broken")
    assert report["failures"][0]["scenario"] == (tmp_path / "bad.toml").read_text("utf-8")
    agent.write_text(SOURCE)
    fixed = coach("judge", "agent:run", "--replay", "bad.toml", cwd=tmp_path)
    assert fixed.returncode == 0
    assert "answer=None" in fixed.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.py:run"], "file missing.py"),
        (["agent.py:main"], "'main'"),
        (["needy.py"], "No module named 'absent' ("),
        (["agent.py", "--save", "needy.py"], "overwritten"),
        (["agent.py", "--replay", "agent.py"], "TOML"),
    ],
)
def test_the_command_exits_with_2_and_one_line(tmp_path, arguments, cause):
    (tmp_path / "agent.py").write_text(SOURCE)
    (tmp_path / "needy.py").write_text("import absent")
    result = coach("judge", *arguments, cwd=tmp_path)
    assert (result.returncode, len(result.stdout.splitlines())) == (2, 1)
    assert cause in result.stdout


def test_the_manual_lists_every_rule():
    section = MANUAL.partition("\n## The rules")[2].partition("\n#")[0]
    assert re.findall(r"^\| `([a-z-]+)` \|", section, re.M) == [*RULES]


@pytest.mark.slow
def test_the_manuals_loop_on_the_openai_package_passes():
    judge(supervisor(source=re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1]))


@pytest.mark.slow
def test_it_works_from_a_wheel_beside_modules_with_the_courses_names(tmp_path):
    build = sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path
    assert run(*build, cwd=ROOT).returncode == 0
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    project = tmp_path / "project"
    project.mkdir()
    names = "specialists", "harness", "katas", "fake_model"
    for name in names:
        (project / f"{name}.py").write_text("MINE = True")
    (project / "agent.py").write_text(SOURCE + "".join(f"from {n} import MINE\n" for n in names))
    own = str(EXAMPLE / "one_yes_for_two.toml")
    in_a_test = "import agent, supervisor_kata as s, sys; s.judge(agent.run, scenarios=sys.argv[1])"
    for command in ["-m", "coach", "judge", "agent.py:run", "--scenarios"], ["-c", in_a_test]:
        result = run(sys.executable, *command, own, cwd=project, PYTHONPATH=str(tmp_path / "site"))
        assert result.returncode == 0, result.stdout
