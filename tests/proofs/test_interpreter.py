"""The search's interpreter, which only sorts guesses, should still agree with Dafny."""

import math

from insofar.core.dafny.runner import verify
from insofar.core.dafny.toolchain import ensure_toolchain
from insofar.core.syntax import parse
from insofar.search import terms
from insofar.search.declarations import Declarations
from insofar.search.execution.machine import Machine
from insofar.search.execution.resuming import Resumer
from insofar.search.execution.values import HEAP, OLD, Heap, UndefinedError

PROGRAM = """datatype List = Nil | Cons(head: int, tail: List)
function Length(l: List): nat { match l case Nil => 0 case Cons(_, t) => 1 + Length(t) }
method M(n: nat) returns (trail: seq<int>) {
  trail := [];
  for i := n downto 0 { if i != 1 { for j := 0 to 2 { trail := trail + [10 * i + j]; } } }
  trail := trail + [-1];
}
"""
TRUTHS = [
    "-7 / 2 == -4 && -7 % 2 == 1 && 7 / -2 == -3 && -7 % -2 == 1",
    "[1, 2, 3][1..][0 := 5] == [5, 3] && [1] < [1, 2] && !([1, 2] <= [1])",
    "multiset([1, 1, 2]) - multiset{1} == multiset{2, 1} && |multiset{1, 1}| == 2",
    "map[1 := 2][3 := 4] - {1} == map[3 := 4] && {1} !! {2}",
    "(1.0 / 3.0 * 3.0).Floor == 1 && 'b' as int - 'a' as int == 1",
    "Length(Cons(1, Nil).(tail := Cons(2, Nil))) == 2",
    "forall k :: 0 <= k < 2 ==> [4, 5][k] > 3",
]


def machine():
    declarations = Declarations(parse(PROGRAM))
    return Machine(declarations, declarations.find("M", None, "method"), math.inf)


def test_it_finds_true_what_dafny_proves():
    state = {HEAP: Heap(), OLD: Heap()}
    assert [machine().value(each, state) for each in TRUTHS] == [True] * len(TRUTHS)
    assert {machine().value(each, state) for each in ("[1][-1]", "1 / 0", "[1][..2]")} == {
        UndefinedError
    }
    asserts = "".join(f"assert {each};" for each in TRUTHS)
    assert verify(ensure_toolchain(), f"{PROGRAM} lemma L() {{ {asserts} }}", timeout=120).accepts(
        ["L"]
    )


def test_a_method_is_resumed_inside_nested_loops():
    made = machine()
    inner = [each for each in made.member.walk() if each.kind == "for"][1]
    state = {HEAP: Heap(), OLD: Heap(), "n": 9, "i": 2, "j": 1, "trail": (7,)}
    assert Resumer(made, lambda *_: None).resume(inner, state)["trail"] == (7, 21, 0, 1, -1)


def test_no_name_is_captured():
    assert (
        terms.substitute(terms.read("forall i :: i < n"), {"n": "i + 1"})
        == "forall i1 :: i1 < i + 1"
    )
    assert terms.avoiding("i > 0 && exists i :: P(i)", ["i"]) == "i > 0 && (exists i1 :: P(i1))"
