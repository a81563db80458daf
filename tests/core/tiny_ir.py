"""A tiny semantics, and short ways to write programs against it."""

from pathlib import Path

from insofar.core import ir
from insofar.core.domain import Semantics

FOLDER = Path(__file__).parent
TINY = Semantics("tiny", FOLDER, FOLDER / "tiny.dfy", "Tiny")


def val(name):
    return ir.Var(name, "Val")


def flag(name):
    return ir.Var(name, "bool")


def clean(term):
    return ir.Apply("Clean", (term,))


def short(term):
    return ir.Apply("Short", (term,))


def escape(target):
    return ir.Call("Escape", (val("raw"),), (target,))


def join(left, right, joined):
    return ir.Call("Join", (left, right, joined), about=joined)


def when(condition, *then, otherwise=()):
    return ir.If(condition, then, otherwise)


def repeat(*body, invariants=(), label="loop"):
    turn = (when(None, ir.Exit(label)), *body)
    return ir.Block(label, (ir.Loop(turn, tuple(invariants)),))


def obligation(line=1, supported=True):
    return ir.Obligation("rule", ir.Span("secret/a.py", line, 1, line, 2), "is clean", supported)


def program(*bodies, cells=()):
    checks = [each for body in bodies for each in ir.walk(body) if isinstance(each, ir.Check)]
    count = max((check.obligation + 1 for check in checks), default=0)
    return ir.Program(
        tuple(ir.Procedure(f"p{index}", tuple(body)) for index, body in enumerate(bodies)),
        tuple(obligation(index + 1) for index in range(count)),
        tuple(cells),
    )


def long_script(steps):
    """Guarded uses of one shared value, each of which may raise."""
    base = val("base")
    body = [escape(base)]
    for step in range(steps):
        given, joined, ok = val(f"given{step}"), val(f"joined{step}"), flag(f"ok{step}")
        body += [
            ir.Havoc(given),
            when(None, ir.Exit("raised")),
            ir.Havoc(joined),
            join(base, given, joined),
            ir.Havoc(ok),
            ir.Assume(ir.implies(ok, ir.conjoin(clean(joined), short(ir.Int(step)))), ok),
            when(ir.negate(ok), ir.Exit("raised")),
            ir.Check(step, clean(joined)),
        ]
    return program([ir.Block("raised", tuple(body)), ir.Check(steps, clean(base))])
