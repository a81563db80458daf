"""The real SDKs against a loopback server, and real programs as `command:` models."""

import logging
import shlex
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from model_support import KEY, PROMPT, ask, caller_of

from insofar.agents import caller as caller_module
from insofar.agents.budget import BudgetSpentError, Usage
from insofar.agents.models import open_model
from insofar.agents.protocol import CallError, ModelError, Reply
from insofar.agents.transcript import open_transcript
from insofar.core.dafny.process import CancelledError, group_members


def anthropic_says(text, ending="complete"):
    stop = {"complete": "end_turn", "truncated": "max_tokens", "refused": "refusal"}[ending]
    thought = {"type": "thinking", "thinking": "hm", "signature": ""}
    usage = {"input_tokens": 5, "cache_creation_input_tokens": 15, "cache_read_input_tokens": 30}
    return {
        "type": "message",
        "content": [thought, {"type": "text", "text": text}],
        "stop_reason": stop,
        "usage": {**usage, "output_tokens": 7},
    }


def openai_says(text, ending="complete"):
    stop = {"complete": "stop", "truncated": "length", "refused": "content_filter"}[ending]
    usage = {"prompt_tokens": 50, "prompt_tokens_details": {"cached_tokens": 30}}
    return {
        "choices": [{"finish_reason": stop, "message": {"role": "assistant", "content": text}}],
        "usage": {**usage, "completion_tokens": 7},
    }


@pytest.fixture(params=["anthropic", "openai"])
def provider(request, server, monkeypatch):
    monkeypatch.setenv(f"{request.param.upper()}_API_KEY", KEY)
    server.says = {"anthropic": anthropic_says, "openai": openai_says}[request.param]
    return request.param


@pytest.mark.parametrize("ending", ["complete", "truncated", "refused"])
def test_a_reply_has_its_text_ending_and_tokens(server, provider, ending):
    server.answers = [(200, server.says("héllo", ending))]
    assert ask(caller_of(open_model(f"{provider}:m"))) == Reply("héllo", ending, 50, 7, 30)


def test_anthropic_is_asked_to_cache_what_does_not_change(server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", f" {KEY}\r\n")
    server.answers = [(200, anthropic_says(""))]
    ask(caller_of(open_model("claude-x"), reply_tokens=64_000))
    [(path, headers, body)] = server.requests
    assert (path, headers["x-api-key"]) == ("/v1/messages", KEY)
    assert (body["model"], body["max_tokens"]) == ("claude-x", 64_000)
    blocks = [*body["system"], *body["messages"][0]["content"]]
    assert [(block["text"], "cache_control" in block) for block in blocks] == [
        (PROMPT.instructions, True),
        (PROMPT.context, True),
        (PROMPT.request, False),
    ]


def test_openai_gets_one_cache_key_for_each_prefix(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.answers = [(200, openai_says(""))]
    caller = caller_of(open_model("gpt-x"))
    for prompt in (PROMPT, replace(PROMPT, request="more"), replace(PROMPT, context="other")):
        ask(caller, prompt=prompt)
    path, headers, body = server.requests[0]
    assert (path, headers["authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert (body["max_completion_tokens"], "max_tokens" in body) == (1000, False)
    first, second, third = (body["prompt_cache_key"] for *_, body in server.requests)
    assert first == second != third


@pytest.mark.parametrize("kind", ["ollama", "vllm", "llamacpp"])
def test_a_local_server_is_not_sent_the_openai_key(server, monkeypatch, kind):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.answers = [(200, {"choices": [{"message": {"content": "12345678"}}]})]
    reply = ask(caller_of(open_model(f"{kind}:org/coder:7b@{server.url}/x")))
    [(path, headers, body)] = server.requests
    assert (path, body["model"], body["max_tokens"]) == (
        "/x/chat/completions",
        "org/coder:7b",
        1000,
    )
    assert KEY not in str(headers)
    assert (reply.text, reply.output_tokens) == ("12345678", 2)


def test_a_base_url_needs_no_key(server, provider, monkeypatch):
    monkeypatch.delenv(f"{provider.upper()}_API_KEY")
    server.answers = [(200, server.says("hello"))]
    assert ask(caller_of(open_model(f"{provider}:m"))).text == "hello"


def test_passing_faults_are_retried_and_rejections_cost_nothing(server, provider):
    busy = (429, {}, {"Retry-After": "0"})
    server.answers = [busy, (529, b"overloaded"), "drop", (200, server.says("hello"))]
    caller = caller_of(open_model(f"{provider}:m"), calls=2)
    assert ask(caller).text == "hello"
    assert (len(server.requests), caller.meter.usage.calls) == (4, 2)


@pytest.mark.parametrize(
    ("answer", "error", "words", "requests"),
    [
        ((401, {"error": {"message": "no"}}), ModelError, r"refused access.*check \w+_API_KEY", 1),
        ((404, {"error": {"message": "no such model"}}), ModelError, "no such model; check", 1),
        ((400, {"error": {"message": "too\nlong\x1b"}}), CallError, "HTTP 400: too long$", 1),
        ((500, b"x" * 100_000), CallError, "characters left out", 4),
        ((200, b"<html>", {"Content-Type": "text/html"}), CallError, "not a model's reply", 4),
        ((200, b"{broken"), CallError, "not a model's reply", 4),
        ((200, {"choices": [], "content": 3}), CallError, "not a model's reply", 4),
    ],
)
def test_a_failure_is_one_short_line(server, provider, answer, error, words, requests):
    server.answers = [answer]
    with pytest.raises(error, match=words) as caught:
        ask(caller_of(open_model(f"{provider}:m")))
    assert str(caught.value).isprintable() and len(str(caught.value)) < 600
    assert len(server.requests) == requests


def test_the_time_budget_ends_a_hanging_request(server, provider):
    server.answers = ["hang"]
    with pytest.raises(BudgetSpentError, match="time budget"):
        ask(caller_of(open_model(f"{provider}:m"), seconds=0.1))


def test_an_echoed_key_is_never_shown_or_stored(server, provider, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.DEBUG, provider)
    echo = {"error": {"message": f"{'x' * 280} {KEY} and {KEY[:20]}... {'y' * 900}"}}
    server.answers = [
        (status, body, {"X-Echo": KEY})
        for status, body in [(200, server.says(f"is {KEY}")), (400, echo), (401, echo)]
    ]
    with open_transcript(tmp_path / "t.jsonl", subject="s", model="m") as transcript:
        caller = caller_of(open_model(f"{provider}:m"), transcript)
        shown = [ask(caller).text]
        for error in (CallError, ModelError):
            with pytest.raises(error) as caught:
                ask(caller)
            shown += traceback.format_exception(caught.value)
    assert shown[0] == "is [hidden]"
    assert "x-echo" in caplog.text
    for text in (*shown, caplog.text, (tmp_path / "t.jsonl").read_text()):
        assert KEY[:12] not in text


def test_a_password_in_the_url_is_not_in_the_name(server):
    model = open_model("vllm:m@" + server.url.replace("//", "//me:open-sesame@") + "/v1")
    assert model.name == f"vllm:m@{server.url}/v1"
    assert model.secrets.hide("open-sesame") == "[hidden]"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        (KEY, "name is not understood"),
        ("openai:", "name is not understood"),
        ("claude-x", "set ANTHROPIC_API_KEY"),
        ("o3", "set OPENAI_API_KEY"),
        ("vllm:m@ftp://127.0.0.1", "not an address"),
        ("vllm:m@http://127.0.0.1:port", "not an address"),
        ("command: ", "needs a program"),
        ("command:echo 'a", "no closing quotation"),
        (f"command:no-such-program --api-key {KEY}", "no-such-program is not a program"),
    ],
)
def test_a_model_that_cannot_work_is_refused_before_there_is_a_client(monkeypatch, name, words):
    for package in ("anthropic", "openai"):
        monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ModelError, match=words) as caught:
        open_model(name)
    assert KEY not in str(caught.value)


def test_a_missing_sdk_or_a_mangled_key_is_named(provider, monkeypatch):
    monkeypatch.setitem(sys.modules, provider, None)
    with pytest.raises(ModelError, match=f"pip install {provider}"):
        open_model(f"{provider}:m")
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", f"“{KEY}”")
    with pytest.raises(ModelError, match="_API_KEY holds"):
        open_model(f"{provider}:m")


def shell(script, *arguments):
    return open_model("command:" + shlex.join(["sh", "-c", script, "sh", *arguments]))


def test_a_command_gets_the_prompt_and_its_arguments_as_they_are(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    program = Path("my modél")
    program.write_text('#!/bin/sh\necho noise >&2; printf "%s|" "$PWD" "$@"; cat\n')
    program.chmod(0o700)
    prompt = replace(PROMPT, request="$(touch made) `touch made` é\n" * 9000)
    model = open_model("command:'./my modél' $HOME '*' ;")
    reply = ask(caller_of(model, reply_tokens=100_000), prompt=prompt)
    assert reply.text == f"{tmp_path}|$HOME|*|;|{prompt.text}"
    assert list(tmp_path.iterdir()) == [tmp_path / program]


def test_a_command_may_ignore_its_input_and_print_anything():
    reply = ask(caller_of(shell(r"printf '\357\273\277a\377'")))
    assert (reply.text, reply.ending) == ("a\ufffd", "complete")


def test_a_failing_command_is_retried_and_its_keys_are_hidden(monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    caller = caller_of(shell('echo "bad $GEMINI_API_KEY $2" >&2; exit 3', "--key", KEY[::-1]))
    with pytest.raises(CallError, match=r"^command:sh ended with status 3: bad .hidden. .hidden.$"):
        ask(caller)
    assert caller.meter.usage == Usage(calls=4)


def test_endless_output_is_cut_off():
    reply = ask(caller_of(shell("while echo spam; do :; done"), reply_tokens=300))
    assert (len(reply.text), reply.ending, reply.output_tokens) == (1200, "truncated", 300)
    with pytest.raises(CallError, match="MiB to standard error"):
        ask(caller_of(shell("head -c 20000000 /dev/zero >&2; sleep 600")))


def test_a_hanging_command_meets_the_limit_of_one_call(monkeypatch):
    monkeypatch.setattr(caller_module, "LONGEST_CALL", 0.1)
    with pytest.raises(CallError, match="gave no reply"):
        ask(caller_of(shell("sleep 600")))


def test_a_cancelled_command_leaves_no_process(tmp_path):
    mark, cancel = tmp_path / "group", threading.Event()
    caller = caller_of(shell('sleep 600 & echo $$ >"$1.new"; mv "$1.new" "$1"; wait', str(mark)))
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(caller.ask, "step", PROMPT, cancel)
        while not mark.exists() and not call.done():
            cancel.wait(0.01)
        group = int(mark.read_text())
        assert len(group_members(group)) >= 2
        cancel.set()
        assert isinstance(call.exception(), CancelledError)
    for _ in range(1000):
        if group_members(group):
            threading.Event().wait(0.01)
    assert group_members(group) == {}
