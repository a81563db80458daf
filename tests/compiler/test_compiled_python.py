"""Our emitter against `dafny translate py`, and the module that a user imports."""

import functools
import inspect
import sys
from fractions import Fraction
from pathlib import Path

import pytest
from aliasing_programs import program

from benchmarks.differential import compare, load
from insofar.compiler import CompileError, to_python
from insofar.compiler.optimiser import updates
from insofar.core.dafny.toolchain import ensure_toolchain

FEATURES = Path(__file__).with_name("features.dfy").read_text()
ALIASING = program(seed=1, methods=60)


@functools.cache
def compiled(text, emitter="insofar"):
    return to_python(ensure_toolchain(), text, timeout=300, emitter=emitter)


def module_of(text):
    return load(compiled(text).source)


def disagreements(ours, text, tries):
    assert ours.emitter == "insofar", ours.refusal
    found = compare(ours.source, compiled(text, "dafny").source, [*ours.functions.values()], tries)
    return {
        name: difference or "never called"
        for name, alike, difference in found
        if difference or not alike
    }


def test_each_feature_agrees_with_dafnys_emitter():
    assert disagreements(compiled(FEATURES), FEATURES, tries=80) == {}


def test_updates_in_place_keep_value_semantics():
    assert ".append(" in compiled(ALIASING).source
    assert disagreements(compiled(ALIASING), ALIASING, tries=12) == {}


def test_the_comparison_notices_a_container_that_is_changed_while_shared(monkeypatch):
    monkeypatch.setattr(updates._Ownership, "_handed_on", lambda *_: set())
    assert disagreements(compiled.__wrapped__(ALIASING), ALIASING, tries=12)


def test_a_loop_that_builds_a_value_copies_it_once_at_most():
    source = compiled("""method M(s: seq<int>) returns (t: seq<int>, m: map<int, int>) {
      t, m := s, map[];
      var i := 0;
      while i < |s| { t, m := t[i := i], m[s[i] := i]; i := i + 1; } }""").source
    assert (
        "t = t.copy()\n    for i in range(len(s)):\n        t[i] = i\n        m[s[i]] = i\n"
        in source
    )


def test_arguments_outside_the_proof_are_refused():
    module = module_of("""type Even = x: int | x % 2 == 0
    ghost predicate Small(s: seq<nat>) { forall x <- s :: x < 10 }
    method M(s: seq<nat>, e: Even, c: char) returns (r: int) requires |s| > 0 && Small(s) {
      r := s[0] + e; }""")
    assert module.M((3,), 2, "c") == 5
    for arguments, words in [
        (([], 2, "c"), r"requires \|s\| > 0"),
        (([10], 2, "c"), "Small"),
        (([-1], 2, "c"), "s: a nat"),
        (([1.0], 2, "c"), "not float"),
        (([True], 2, "c"), "not bool"),
        (([1], 3, "c"), "outside the type Even"),
        (([1], 2, "cc"), "one character"),
    ]:
        with pytest.raises(module.PreconditionError, match=words):
            module.M(*arguments)
    assert str(inspect.signature(module.M)) == "(s: 'Sequence[int]', e: 'int', c: 'str') -> 'int'"


def test_a_precondition_that_cannot_be_run_is_named():
    found = compiled("""ghost function F(n: int): int
    method M(n: int) requires n > 0 && (forall k: int :: F(k) < n) {}""")
    assert found.unchecked == ("forall k: int :: F(k) < n",)
    assert "Not checked at run time: forall k" in load(found.source).M.__doc__


def test_the_caller_shares_nothing_with_the_module():
    module, given = module_of(FEATURES), [[1]]
    module.Constants().clear()
    module.Nested(given)[2].append(2)
    assert (module.Constants(), given) == ([3, 4, 6], [[1]])
    assert module.Reals(0.1, 1) == (0, Fraction(21, 20))


def test_recursion_goes_as_deep_as_the_input():
    module, limit = module_of(FEATURES), sys.getrecursionlimit()
    assert module.Difference(50_000) == 25_000
    assert module.Total([1] * 50_000) == 50_000
    assert sys.getrecursionlimit() == limit


def test_text_in_the_program_stays_text():
    module = module_of(
        r'''function F(s: string): string requires s != "\"\"\"\n\\" { "''' r"""\"\"\"{0}" }"""
    )
    assert module.F("") == '"""{0}'
    with pytest.raises(module.PreconditionError):
        module.F('"""\n\\')


def test_dafnys_emitter_takes_over_behind_the_same_interface():
    found = compiled("""class Counter { var n: int constructor() { n := 0; } }
    datatype Pair = Pair(left: seq<int>, right: char)
    module Inner { function my_twice(x: int): int { 2 * x } }
    method pass(a: array<int>, s: string) returns (p: Pair) modifies a
      requires a.Length > 0 && |s| > 0 {
      var c := new Counter();
      a[0] := Inner.my_twice(a[0]);
      p := Pair(a[..], s[0]); }""")
    assert (found.emitter, found.refusal) == ("dafny", "a class")
    module, array = load(found.source), [4]
    assert (module.pass_(array, "é"), array) == (module.Pair([8], "é"), [8])
    assert module.Inner_my_twice(2) == 4
    with pytest.raises(module.PreconditionError):
        module.pass_([], "a")


def test_what_neither_emitter_compiles_is_an_error_with_its_cause():
    with pytest.raises(CompileError, match="has no body"):
        compiled("function F(): int method M() returns (r: int) { r := F(); }")
