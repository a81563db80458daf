import argparse
import base64
import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from model_support import KEY, PROMPT, ask, caller_of

from insofar.agents.budget import BudgetSpentError, Usage
from insofar.agents.protocol import CallError, Reply
from insofar.agents.scripted import ScriptedModel
from insofar.agents.secrets import Secrets
from insofar.agents.transcript import open_transcript
from insofar.cli.model_options import add_model_flags, model_from
from insofar.core.results import InsofarError
from insofar.engine.models import ModelOptions

STORED = Path(__file__).with_name("fixtures") / "transcript-1.jsonl"


class Greedy(ScriptedModel):
    """Uses every token that it may."""

    def ask(self, prompt, *, tokens, seconds, stop):
        self.prompts.append(prompt)
        time.sleep(0.005)
        return Reply("x", "truncated", len(prompt.text.encode()), tokens)


def crowd(caller):
    with ThreadPoolExecutor(16) as pool:
        calls = [pool.submit(ask, caller, str(step)) for step in range(32)]
    return {str(call.exception()) for call in calls if call.exception()}


def test_the_call_budget_holds_in_parallel():
    model = Greedy()
    assert crowd(caller_of(model, calls=5)) == {"the call budget (5) is spent"}
    assert len(model.prompts) == 5


@pytest.mark.parametrize("tokens", [100, 700, 3500, 10_000])
def test_the_token_budget_holds_in_parallel_and_is_used_up(tokens):
    caller = caller_of(Greedy(), tokens=tokens)
    assert crowd(caller) == {f"the token budget ({tokens}) has no room for another call"}
    used = caller.meter.usage
    assert tokens - 400 < used.input_tokens + used.output_tokens <= tokens


def test_a_call_waits_for_tokens_that_others_give_back():
    caller = caller_of(ScriptedModel([lambda _: time.sleep(0.002) or "x"]), tokens=2000)
    assert crowd(caller) == set()


def test_a_lost_reply_is_taken_to_have_cost_the_most():
    model = ScriptedModel([CallError("broke off", retry=True)])
    with pytest.raises(BudgetSpentError):
        ask(caller_of(model, tokens=2300))
    assert len(model.prompts) == 2


def test_usage_is_kept_for_each_role():
    caller = caller_of(ScriptedModel([Reply("", "complete", 3, 2)], critic=[Reply("")]))
    for role in ("proposer", "critic", "proposer"):
        ask(caller, prompt=replace(PROMPT, role=role))
    assert caller.meter.by_role == {"proposer": Usage(2, 6, 4), "critic": Usage(1)}


def test_keys_are_hidden_in_their_usual_forms(monkeypatch):
    monkeypatch.setenv("SOME_TOKEN", KEY)
    monkeypatch.setenv("OPENAI_API_KEY", "EMPTY")
    encoded = base64.b64encode(KEY.encode()).decode()
    text = f'{KEY}{KEY} {KEY[5:]}, {encoded} a%2Fb%22cdefgh a/b\\"cdefgh EMPTY'
    hidden = Secrets(['a/b"cdefgh']).hide(text)
    assert hidden == "[hidden] [hidden], [hidden] [hidden] [hidden] EMPTY"


def test_a_word_of_the_prompt_that_is_also_a_secret_survives_in_the_reply(monkeypatch, tmp_path):
    monkeypatch.setenv("DB_PASSWORD", "instructions")
    with open_transcript(tmp_path / "t", subject="s", model="m") as transcript:
        reply = ask(caller_of(ScriptedModel(["instructions \ud800"]), transcript))
    assert reply.text == "instructions ?"
    assert "the [hidden]" in (tmp_path / "t").read_text()


def saved(path, subject="job", **options):
    with open_transcript(path, subject=subject, model="m", **options) as transcript:
        return {step: reply.text for step, reply in transcript.replies.items()}


def test_the_stored_format_is_still_read_and_written(tmp_path):
    old, new = Path(shutil.copy(STORED, tmp_path)), tmp_path / "new.jsonl"
    assert saved(old) == {"one": "first é", "two": "second"}
    failure = CallError("answered HTTP 529", retry=True)
    model = ScriptedModel(
        [Reply("first é", "complete", 5, 2, 1), failure, Reply("second", "truncated")]
    )
    with open_transcript(new, subject="job", model="scripted") as transcript:
        for step in ("one", "two"):
            ask(caller_of(model, transcript), step)
        transcript.end(solved=True, reason="")

    def records(path):
        return [json.loads(line) | {"seconds": 0} for line in path.read_text().splitlines()]

    assert records(new) == records(STORED)
    assert new.stat().st_mode & 0o077 == 0


def test_a_kill_at_any_byte_loses_only_the_unfinished_line(tmp_path):
    content, path = STORED.read_bytes(), tmp_path / "t.jsonl"
    ends = [at for at, byte in enumerate(content) if byte == ord("\n")]
    for cut in sorted({*range(0, len(content), 17), *ends, *(end + 1 for end in ends)}):
        path.write_bytes(content[:cut])
        whole = [step for step, end in [("one", ends[1]), ("two", ends[3])] if cut >= end]
        with open_transcript(path, subject="job", model="m") as transcript:
            assert list(transcript.replies) == whole
            ask(caller_of(ScriptedModel(["third"]), transcript), "three")
        assert list(saved(path)) == [*whole, "three"]


def test_a_replay_counts_against_the_budget_but_calls_nothing(tmp_path):
    model = ScriptedModel(["new"])
    with open_transcript(Path(shutil.copy(STORED, tmp_path)), subject="job", model="m") as record:
        caller = caller_of(model, record, calls=1)
        assert ask(caller, "one", replace(PROMPT, request="other feedback")).text == "first é"
        with pytest.raises(BudgetSpentError):
            ask(caller, "three")
    assert (model.prompts, caller.meter.usage) == ([], Usage(1, 5, 2, 1, 1))


def test_when_a_run_starts_afresh(tmp_path):
    path = tmp_path / "t.jsonl"
    for options in ({"subject": "another job"}, {"resume": False}):
        shutil.copy(STORED, path)
        assert saved(path, **options) == saved(path) == {}
    path.write_text(STORED.read_text().replace('"solved": true', '"solved": false'))
    assert saved(path) == {}
    path.write_text(STORED.read_text().replace('"second"', "2") + "[]\n7\n\0\n")
    assert saved(path) == {"one": "first é"}


def test_two_runs_at_once_keep_apart(tmp_path):
    path = tmp_path / "t.jsonl"
    with (
        open_transcript(path, subject="job", model="m") as first,
        open_transcript(path, subject="job", model="m") as second,
    ):
        ask(caller_of(ScriptedModel(["a"]), first))
        ask(caller_of(ScriptedModel(["b"]), second))
    assert (saved(path), saved(tmp_path / "t.2.jsonl")) == ({"step": "a"}, {"step": "b"})


def test_a_transcript_that_cannot_be_used_is_named(tmp_path):
    path = tmp_path / "t.jsonl"
    path.write_text(STORED.read_text().replace('"version": 1', '"version": 2'))
    with pytest.raises(InsofarError, match=r"t\.jsonl is a transcript of version 2"):
        saved(path)
    with pytest.raises(InsofarError, match="cannot write the transcript"):
        saved(path / "below.jsonl")


def options_from(line):
    parser = argparse.ArgumentParser()
    parser.add_argument("--no-cache", action="store_true")
    add_model_flags(parser)
    return model_from(parser.parse_args(line.split()))


def test_flags_become_options():
    assert options_from("") is None
    assert options_from("--model m") == ModelOptions(name="m", rounds=20)
    assert options_from("--model m --max-seconds 1.5 --transcripts t --no-cache") == ModelOptions(
        name="m", max_seconds=1.5, transcript_dir="t", resume=False
    )
    assert KEY not in repr(options_from(f"--model command:x,--key={KEY}"))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("--rounds 3", "--rounds needs --model"),
        ("--model=", "needs a name"),
        ("--model m --rounds 0", "rounds must be"),
        ("--model m --max-calls -1", "max_calls must be"),
        ("--model m --max-seconds nan", "max_seconds must be"),
        ("--model m --candidates 17", "at most 16"),
    ],
)
def test_wrong_flags_are_named(line, words):
    with pytest.raises(InsofarError, match=words):
        options_from(line)
