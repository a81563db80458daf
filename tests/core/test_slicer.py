import pytest
from random_ir import Generator, failing
from tiny_ir import TINY, clean, escape, flag, join, long_script, program, repeat, short, val, when

from insofar.core import ir
from insofar.core.proof import candidate_ids, proof_text
from insofar.core.slicer import liveness, slice_program
from insofar.core.slicer import program as splitter

x, y, z, ok = val("x"), val("y"), val("z"), flag("ok")
CHECK = ir.Check(0, clean(x))


def sliced(subject):
    return slice_program(subject, candidate_ids(subject), set(range(len(subject.obligations))))


def only_body(*body):
    [procedure] = sliced(program(body)).procedures
    return list(procedure.body)


def statements(subject):
    return [each for procedure in subject.procedures for each in ir.walk(procedure.body)]


@pytest.fixture
def as_if_long(monkeypatch):
    monkeypatch.setattr(liveness, "_SMALL_BODY", 0)


def test_slice_of_a_small_program_fails_just_where_it_does():
    for seed in range(500):
        subject = Generator(seed, loops=False).program()
        assert failing(sliced(subject)) == failing(subject), seed


@pytest.mark.parametrize("limit", [0, 1000])
def test_slice_keeps_every_check_and_every_failure(monkeypatch, limit):
    monkeypatch.setattr(liveness, "_SMALL_BODY", limit)
    monkeypatch.setattr(liveness, "_FAN_OUT", limit)
    monkeypatch.setattr(splitter, "_SPLIT_ABOVE", limit)
    for seed in range(600):
        subject = Generator(seed).program()
        result = sliced(subject)
        checked = {each.obligation for each in statements(result) if isinstance(each, ir.Check)}
        assert checked == set(range(len(subject.obligations))), seed
        assert failing(result) >= failing(subject), seed


def test_drops_what_no_check_depends_on():
    assert only_body(
        escape(x),
        ir.Block("b", (ir.Havoc(y), when(None, ir.Exit("b")), join(x, x, y))),
        repeat(ir.Havoc(z), when(short(z), ir.Exit("loop"))),
        when(None, ir.Exit()),
        CHECK,
        ir.Havoc(x),
    ) == [escape(x), CHECK]


def test_keeps_a_premise_about_nothing_and_what_it_reads():
    body = [escape(y), ir.Assume(ir.Op("==", (x, y))), CHECK]
    assert only_body(*body) == body


def test_keeps_one_of_a_run_of_exception_edges():
    edge = when(None, ir.Exit("b"))
    body = only_body(ir.Block("b", (edge, ir.Havoc(y), edge, edge, escape(x), edge)), CHECK)
    assert body == [ir.Block("b", (edge, escape(x))), CHECK]


def test_drops_procedures_and_stores_that_no_check_needs():
    cells = [
        ir.Cell(val(name), (ir.Candidate(index, clean(val(name))),))
        for index, name in enumerate(["read", "unread"])
    ]
    bodies = [ir.Store("unread", x)], [ir.Store("read", x)], [ir.Load(x, "read"), CHECK]
    result = sliced(program(*bodies, cells=cells))
    assert [procedure.title for procedure in result.procedures] == ["p1", "p2"]
    assert candidate_ids(result) == {0}


def test_long_body_forgets_unrelated_conditions(as_if_long):
    assert only_body(escape(x), when(short(y), ir.Exit()), CHECK) == [escape(x), CHECK]


@pytest.mark.parametrize(
    "guard",
    [
        [ir.Assign(ok, ir.FALSE), when(clean(x), ir.Assign(ok, ir.TRUE))],
        [ir.Assign(ok, ir.FALSE), when(None, ir.Assume(clean(x), x), ir.Assign(ok, ir.TRUE))],
        [
            ir.Assign(ok, ir.FALSE),
            ir.Block("call", (when(ir.negate(clean(x)), ir.Exit("call")), ir.Assign(ok, ir.TRUE))),
        ],
        [ir.Assign(y, x), ir.Assume(ir.implies(ok, clean(y)), ok)],
    ],
)
def test_long_body_keeps_guards_and_their_flags(as_if_long, guard):
    body = [*guard, when(ir.negate(ok), ir.Exit()), CHECK]
    assert only_body(*body) == body


def test_text_grows_in_step_with_a_long_script():
    small, large = (sliced(long_script(steps)) for steps in (150, 1500))
    assert len(statements(large)) <= 15 * len(statements(small))
    assert max(len(list(ir.walk(each.body))) for each in large.procedures) < 1000


def test_nesting_deeper_than_the_python_stack():
    body = (CHECK,)
    for level in range(1500):
        branch = when(flag(f"c{level}"), escape(x), ir.Exit(f"b{level}"), otherwise=body)
        body = (ir.Block(f"b{level}", (branch,)), CHECK)
    assert proof_text(TINY, program(body), ()).count("assert") == 1501
