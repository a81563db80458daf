import dataclasses

import pytest
from tiny_ir import TINY, clean, flag, obligation, program, val, when

from insofar.core import ir
from insofar.core.printer import print_method
from insofar.core.proof import proof_text
from insofar.core.validator import InvalidProgramError, validate

x = val("x")
CHECK = ir.Check(0, clean(x))
GUESS = ir.Candidate(0, clean(x))


def with_obligations(subject, *obligations):
    return dataclasses.replace(subject, obligations=obligations)


def negations(count):
    term = flag("b")
    for _ in range(count):
        term = ir.Op("!", (term,))
    return term


@pytest.mark.parametrize(
    ("subject", "fault"),
    [
        (program([ir.Check(0, ir.Apply("true || Clean", (x,)))]), "cannot name"),
        (program([ir.Check(0, ir.Apply("Clean\n", (x,)))]), "cannot name"),
        (program([ir.Call("assume", (ir.FALSE,))]), "cannot name"),
        (program([ir.Call("m0", ())]), "cannot name"),
        (program([ir.Havoc(ir.Var("x", "int | false"))]), "cannot name"),
        (program([ir.Assume(ir.Bool("false"))]), "not a well-formed term"),
        (program([ir.Assign(x, ir.Int("1; assume false"))]), "not a well-formed term"),
        (program([ir.Assume(ir.Op("; assume", (ir.TRUE, ir.FALSE)))]), "no operator"),
        (program([ir.Assume(ir.Op("&&", (ir.TRUE,)))]), "no operator"),
        (program([ir.Assume(negations(2000))]), "nested more than"),
        (program([ir.Havoc(x), ir.Havoc(flag("x"))]), "two types"),
        (program([when(x)]), "where bool is needed"),
        (program([ir.Assign(x, ir.TRUE)]), "where Val is needed"),
        (program([ir.Call("Escape", (), (x, x))]), "twice"),
        (program([ir.Block("b", ()), ir.Exit("b")]), "no block"),
        (program([ir.Block("b", (ir.Block("b", ()),))]), "inside one of that name"),
        (program([ir.Load(x, "c")]), "no cell"),
        (program([ir.Store("x", ir.TRUE)], cells=[ir.Cell(x)]), "where Val is needed"),
        (program(cells=[ir.Cell(x), ir.Cell(x)]), "declared twice"),
        (program(cells=[ir.Cell(val("c"), (GUESS,))]), "names another variable"),
        (program([ir.Loop((), (GUESS,))], cells=[ir.Cell(x, (GUESS,))]), "two candidates"),
        (with_obligations(program([CHECK])), "no obligation 0"),
        (with_obligations(program([]), obligation()), "has no check"),
        (with_obligations(program([CHECK]), obligation(supported=False)), "but has a check"),
    ],
)
def test_refuses(subject, fault):
    with pytest.raises(InvalidProgramError, match=fault):
        validate(subject)


def test_a_declared_type_may_be_a_synonym_of_int():
    subject = program([ir.Assign(x, ir.Int(1)), ir.Check(0, ir.Op(">", (x, ir.Int(0))))])
    assert "v0 := 1;" in proof_text(TINY, subject, ())


def test_names_do_not_reach_the_code():
    def code(variable, label):
        subject = program([ir.Block(label, (when(clean(val(variable)), ir.Exit(label)),))])
        return print_method(subject.procedures[0], subject, "proof").code

    assert code("x", "b") == code("assume false; //", "\n}")


def test_operators_keep_their_grouping():
    a, b, n = flag("a"), flag("b"), ir.Var("n", "int")
    choice = ir.Op("ite", (a, ir.Int(-1), ir.Op("-", (n, ir.Op("-", (n, ir.Int(2)))))))
    condition = ir.implies(ir.implies(a, b), ir.negate(ir.Op("<", (choice, n))))
    text = proof_text(TINY, program([ir.Check(0, condition)]), ())
    assert "assert (v0 ==> v1) ==> (!((if v0 then (-1) else (v2 - (v2 - 2))) < v2));" in text
