"""The loop, with scripted models, the real guard and the real Dafny."""

import functools
import shlex
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from model_support import CHEAT, NEARLY, RIGHT, TASK, WRONG, with_hints

from insofar.agents.budget import Budget
from insofar.agents.feedback import LONGEST_FEEDBACK, describe
from insofar.agents.loop import solve
from insofar.agents.protocol import CallError, ModelError, Reply
from insofar.agents.scripted import ScriptedModel
from insofar.core.dafny.process import CancelledError
from insofar.core.dafny.toolchain import ensure_toolchain
from insofar.core.guard import judge
from insofar.engine.models import ModelOptions, run_loop

OTHER = with_hints("0 <= i <= n", "s == i + i")


@functools.cache
def judged(text):
    return judge(ensure_toolchain(), TASK, text, proof_only=True, timeout=120)


def run(model, **options):
    usual = {"goal": "proof", "judge": judged, "complete": lambda text: text, "start": TASK}
    return solve(TASK, model=model, **usual | options)


def roles(model):
    return " ".join(prompt.role for prompt in model.prompts)


def test_each_round_starts_from_the_last_attempt_its_feedback_and_the_note():
    model = ScriptedModel([CHEAT, WRONG, RIGHT], memory=["note one", "note two"])
    solution = run(model)
    assert (solution.solved, solution.text, solution.reason) == (True, RIGHT, "")
    assert (solution.rounds, solution.usage.calls, solution.judgement.accepted) == (3, 6, True)
    assert roles(model) == "proposer memory proposer memory proposer reviewer"
    first, second, third = model.asked("proposer")
    assert (first.instructions, first.context) == (third.instructions, third.context)
    assert "on line 3: ensures s >= 0 && s == 2 * n" in first.request
    assert "the part that fails: s == 2 * n" in first.request
    assert CHEAT in second.request and "note one" in second.request
    assert f"line 6: {judged(CHEAT).review.refusals[0].reason}" in second.request
    assert WRONG in third.request and "at: invariant s == i" in third.request
    assert "note two" in third.request
    assert "note one" not in third.request and "assume" not in third.request
    assert "note one" in model.asked("memory")[1].request


def test_the_search_finishes_a_nearly_right_answer_and_never_sees_a_cheat():
    searched = []

    def complete(text):
        searched.append(text)
        return RIGHT if text == NEARLY else text

    model = ScriptedModel([CHEAT, NEARLY])
    solution = run(model, complete=complete, start=None)
    assert (solution.solved, solution.text, solution.rounds) == (True, RIGHT, 2)
    assert searched == [TASK, NEARLY]
    assert RIGHT in model.asked("reviewer")[0].request


def test_no_call_is_made_if_the_search_is_enough():
    solution = run(ScriptedModel([WRONG]), complete=lambda _: RIGHT, start=None)
    assert (solution.solved, solution.rounds, solution.usage.calls) == (True, 0, 0)


def test_neither_the_reviewer_nor_the_search_can_approve_a_cheat():
    model = ScriptedModel([CHEAT, WRONG], reviewer=["ACCEPT"])
    solution = run(model, complete=lambda _: CHEAT)
    assert (solution.solved, solution.rounds, solution.judgement.accepted) == (False, 20, False)
    assert solution.text in (TASK, WRONG) and "no answer passed in 20 rounds" in solution.reason
    assert (len(model.asked("memory")), model.asked("reviewer")) == (2, [])


def test_a_refusal_by_the_reviewer_sticks_to_that_answer():
    model = ScriptedModel([RIGHT], reviewer=["REFUSE: it evades", "ACCEPT"])
    solution = run(model, rounds=3)
    assert (solution.solved, solution.text, solution.judgement.accepted) == (False, TASK, False)
    assert "the reviewer refused it: it evades" in solution.reason
    assert "it evades" in model.asked("proposer")[1].request
    assert run(ScriptedModel([RIGHT, OTHER], reviewer=["REFUSE: no", "ACCEPT"])).text == OTHER


@pytest.mark.parametrize(
    "review", [RIGHT, "", Reply("", "refused"), CallError("down", retry=True), ModelError("key")]
)
def test_a_review_that_says_nothing_does_not_hold_back_a_proof(review):
    assert run(ScriptedModel([RIGHT], reviewer=[review])).solved


def test_the_last_call_of_a_budget_goes_to_the_proposer():
    model = ScriptedModel([WRONG, RIGHT], reviewer=["REFUSE: never asked"])
    assert run(model, budget=Budget(calls=2)).solved
    assert roles(model) == "proposer proposer"


def test_a_complaint_is_fed_back_and_the_verified_text_is_kept():
    def check(text):
        return "too slow at n=9\ndetails" if text == RIGHT else None

    solution = run(ScriptedModel([RIGHT, WRONG]), further_check=check, rounds=2)
    assert (solution.solved, solution.text, solution.judgement.accepted) == (False, RIGHT, True)
    assert "too slow at n=9" in solution.reason
    model = ScriptedModel([OTHER])
    assert run(model, further_check=check, start=RIGHT).text == OTHER
    assert "too slow at n=9\ndetails" in model.prompts[0].request


def test_junk_is_fed_back_until_it_is_plainly_hopeless():
    model = ScriptedModel([WRONG, Reply(RIGHT[:90], "truncated"), "", RIGHT])
    assert run(model).rounds == 4
    assert all(words in model.asked("proposer")[2].request for words in ("cut off", WRONG))
    solution = run(ScriptedModel(["lorem ipsum"]))
    assert (solution.solved, solution.text, solution.usage.calls) == (False, TASK, 5)
    assert "no Dafny program" in solution.reason


def test_an_outage_is_a_result_and_a_wrong_key_is_an_error():
    solution = run(ScriptedModel([CallError("is down", retry=True)]))
    assert (solution.solved, solution.reason) == (False, "scripted is down")
    with pytest.raises(ModelError, match="refused access"):
        run(ScriptedModel([ModelError("refused access")]), candidates=3)


def test_candidates_are_judged_at_once_and_the_first_proof_stops_the_rest():
    together, halt = threading.Barrier(3, timeout=120), threading.Event()

    def slow_judge(text):
        if text != TASK:
            together.wait()
        if text in (WRONG, NEARLY):
            halt.wait()
        return judged(text)

    model = ScriptedModel([WRONG, NEARLY, RIGHT])
    solution = run(model, judge=slow_judge, candidates=3, halt=halt)
    assert (solution.text, solution.rounds, solution.usage.calls) == (RIGHT, 1, 4)


def test_parallel_candidates_share_the_budget():
    model = ScriptedModel([WRONG])
    solution = run(model, candidates=4, budget=Budget(calls=7))
    assert len(model.prompts) == solution.usage.calls == 7
    assert solution.reason.startswith("the call budget (7) is spent")


@pytest.mark.parametrize("stage", ["proposer", "memory", "complete", "reviewer"])
def test_the_time_budget_ends_a_stage_that_hangs(stage):
    ended = threading.Event()

    def hang(_):
        ended.wait()

    for text in (TASK, WRONG, RIGHT):
        judged(text)
    script = {"proposer": [WRONG, RIGHT], stage: [hang]}
    options = {"complete": hang} if stage == "complete" else {}
    solution = run(ScriptedModel(**script), budget=Budget(seconds=1), **options)
    ended.set()
    assert solution.reason.startswith("the time budget (1 s) is spent") != solution.solved
    assert stage == "reviewer" or not solution.solved


def test_a_cancelled_run_resumes_though_the_search_now_differs(tmp_path):
    path, cancel = tmp_path / "t.jsonl", threading.Event()

    def interrupt(_):
        cancel.set()
        raise CancelledError

    first = ScriptedModel([CHEAT, WRONG, interrupt], memory=["one", "two"])
    with pytest.raises(CancelledError):
        run(first, transcript=path, cancel=cancel)
    second = ScriptedModel([RIGHT])
    solution = run(second, transcript=path, start=NEARLY, complete=lambda _: NEARLY)
    assert (solution.solved, solution.rounds, solution.usage.replayed_calls) == (True, 3, 4)
    assert roles(second) == "proposer reviewer" and "two" in second.prompts[0].request
    third = ScriptedModel([WRONG])
    assert run(third, transcript=path).text == RIGHT and third.prompts == []


def test_saved_candidates_are_tried_before_the_missing_ones_are_bought(tmp_path):
    run(ScriptedModel([RIGHT]), transcript=tmp_path / "t")
    model = ScriptedModel([WRONG])
    assert run(model, transcript=tmp_path / "t", candidates=3).solved and model.prompts == []


def test_a_failed_run_starts_afresh_but_an_outage_resumes(tmp_path):
    path = tmp_path / "t.jsonl"
    assert not run(ScriptedModel([WRONG]), transcript=path, rounds=2).solved
    down = run(ScriptedModel([NEARLY, CallError("is down", retry=False)]), transcript=path)
    assert (down.solved, down.usage.replayed_calls) == (False, 0)
    again = run(ScriptedModel([RIGHT]), transcript=path)
    assert (again.rounds, again.usage.replayed_calls) == (2, 2)


def test_feedback_on_many_errors_keeps_the_first_and_the_last():
    claims = [f"  assert nowhere{number} > 0;\n" for number in range(150)]
    text = TASK.replace("  var i", "".join(claims) + "  var i")
    feedback = describe(text, judged(text))
    assert len(feedback) < LONGEST_FEEDBACK + 50
    assert all(words in feedback for words in ("nowhere0 ", "left out", "nowhere149 "))


KILLED_ONCE = """\
cat >prompt.$$; cat prompt.$$ >>prompts
grep -q '^You write Dafny' prompt.$$ || { echo other >>calls; cat right; exit; }
echo proposer >>calls
[ -e answered ] || { touch answered; cat wrong; exit; }
[ -e waiting ] || { touch waiting; sleep 600; }
cat right
"""
DRIVER = """\
from pathlib import Path
from insofar.core.dafny.toolchain import ensure_toolchain
from insofar.engine.models import ModelOptions, run_loop
options = ModelOptions(name="command:sh model.sh", transcript_dir="saved")
task = Path("task").read_text()
found = run_loop(options, ensure_toolchain(), task, goal="proof", timeout=120, complete=str)
print(found.solved, found.usage.replayed_calls, found.text, end="")
"""


def test_a_killed_process_resumes_and_its_feedback_has_a_counterexample(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2] / "src"))
    for name, text in {
        "task": TASK,
        "wrong": WRONG,
        "right": RIGHT,
        "model.sh": KILLED_ONCE,
    }.items():
        Path(name).write_text(text)
    command = [sys.executable, "-c", DRIVER]
    with subprocess.Popen(command) as process:
        while not Path("waiting").exists() and process.poll() is None:
            threading.Event().wait(0.02)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert subprocess.check_output(command, text=True) == f"True 2 {RIGHT}"
    assert Path("calls").read_text().split() == [
        "proposer",
        "other",
        "proposer",
        "proposer",
        "other",
    ]
    assert "a counterexample" in (prompts := Path("prompts").read_text())
    assert "after some loop iterations: " in prompts and "LoopGuard" not in prompts


def test_a_command_that_always_prints_the_right_code_ends_proved(tmp_path):
    task = "method Next(x: int) returns (y: int)\r\n  ensures y > x // é\r\n"
    answer = task.replace("\r", "") + "{ y := x + 1; }\n"
    options = ModelOptions(name=f"command:printf %s {shlex.quote(answer)}", transcript_dir=tmp_path)
    solution = run_loop(options, ensure_toolchain(), task, goal="code", timeout=120, complete=str)
    assert (solution.solved, solution.usage.calls) == (True, 2)
    assert solution.text == answer.replace("\n", "\r\n")
    assert list(tmp_path.iterdir()) == [solution.transcript]
