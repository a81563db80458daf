"""Equalities between sequences, which Dafny can prove but does not think of."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from insofar.core.syntax import Node
from insofar.search import terms
from insofar.search.declarations import LOOPS, Declarations
from insofar.search.execution.values import HEAP, Reference
from insofar.search.proofs.guesses.scope import Scope
from insofar.search.proofs.hints import Hint
from insofar.search.proofs.samples import Samples

_LONGEST_DISPLAY = 12


def around_loop(scope: Scope, invariants: Iterable[str]) -> Iterator[Hint]:
    """How the slices that the invariants name grow or shrink in one trip, and how they end."""
    loop, machine = scope.loop, scope.machine
    if (body := loop.get("body")) is None:
        return
    entered = [each for each in scope.states if machine.value(scope.guard, each) is True]
    left = [run[-1] for run in scope.runs if machine.value(scope.guard, run[-1]) is False]
    outer = scope.declarations.parent[loop]
    statement = outer if outer.kind == "label" else loop
    cuts = {
        terms.key(p): p
        for text in invariants
        for p in terms.closed_parts(terms.read(text))
        if p.kind == "slice"
    }
    for cut in cuts.values():
        whole, (low, high) = cut["target"].text, _ends(cut)
        if not any(each and scope.moves(each) for each in (low, high)):
            continue
        for text in _steps(scope, whole, low, high):
            if machine.always(text, entered[:40]):
                shifted = text
                if loop.value == "downto":
                    name = loop["variable"].value
                    shifted = terms.tidy(terms.substitute(terms.read(text), {name: f"{name} + 1"}))
                yield Hint("start", body, f"assert {shifted};")
        everything = f"{whole}[..]" if scope.sort(whole).startswith("array") else whole
        if machine.always(f"{cut.text} == {everything}", left[:40]):
            end = (
                dict.fromkeys([loop["variable"].value], loop["to"].text)
                if loop.kind == "for"
                else {}
            )
            size = scope.length(whole)
            final = (
                terms.substitute(cut, end) if end else f"{whole}[{low and '0'}..{high and size}]"
            )
            yield Hint("after", statement, f"assert {final} == {everything};")
        if low and scope.moves(low) and not high:
            yield Hint("before", statement, f"assert {whole}[0..] == {everything};")


def _steps(scope: Scope, whole: str, low: str, high: str) -> Iterator[str]:
    def piece(start: str, end: str) -> str:
        return f"{whole}[{start}..{end}]"

    trend = scope.body.end.values if scope.body.end else {}
    for end, is_high in ((high, True), (low, False)):
        if not (end and scope.moves(end)):
            continue
        after = terms.tidy(terms.substitute(terms.read(end), trend))
        falls = after == terms.shifted(end, -1) or scope.loop.value == "downto"
        at = terms.shifted(end, -1) if falls else end
        above = terms.shifted(at, 1)
        if is_high:
            count = at if low in ("", "0") else f"{at} - {terms.wrap(low)}"
            facts = [
                f"{piece(low, above)} == {piece(low, at)} + [{whole}[{at}]]",
                f"{piece(low, above)}[..{count}] == {piece(low, at)}",
            ]
        else:
            facts = [
                f"{piece(at, high)} == [{whole}[{at}]] + {piece(above, high)}",
                f"{piece(at, high)}[1..] == {piece(above, high)}",
            ]
        for fact in facts:
            usable = scope.machine.always(
                fact, [s for s in scope.states[:60] if scope.machine.value(scope.guard, s) is True]
            )
            yield (
                fact
                if usable
                else terms.implies(
                    f"{low if is_high and low else 0} <= {at} < {scope.length(whole)}", fact
                )
            )


def in_code(samples: Samples) -> Iterator[Hint]:
    """A sequence that the code takes apart or extends is the sum of its parts."""
    machine = samples.machine
    declarations = machine.declarations
    for node in machine.member.walk():
        if node.role != "statement" or node.kind in (*LOOPS, "block", "label", "calc", "forall"):
            continue
        own = [
            each
            for each in node.children
            if each.role in ("value", "guard") and each.kind != "binding-guard"
        ]
        for part in (part for each in own for part in terms.closed_parts(each)):
            for text in _facts(part):
                yield Hint("before", node, f"assert {text};")
    if not machine.member.all("parameter") and samples.ends:
        yield from _displays(
            samples,
            [
                each
                for each in machine.member["body"].children
                if each.kind == "assert" or declarations.calls_in(each, each, "method")
            ],
        )


def in_goal(declarations: Declarations, goal: Node) -> Iterator[str]:
    """How a recursive function would take apart the sequences that a goal gives it."""
    parts = list(terms.closed_parts(goal))
    for call in (
        each for each in parts if declarations.callee(each, goal) or each.kind == "multiset-of"
    ):
        for argument in map(terms.bare, call.all("argument") + call.all("operand")):
            yield from (f"assert {text};" for text in _facts(argument))
            if terms.is_binary(argument, "+") and _takes_sequence(declarations, call, argument):
                whole, left, right = (
                    terms.wrap(each.text) for each in (argument, *argument.children)
                )
                yield f"assert {left} == [] ==> {argument.text} == {right};"
                yield f"assert {right} == [] ==> {argument.text} == {left};"
                yield f"assert {left} != [] ==> {whole}[1..] == {left}[1..] + {right};"
                shorter = f"{whole}[..|{argument.text}| - 1] == {left} + {right}[..|{right}| - 1]"
                yield f"assert {right} != [] ==> {shorter};"


def _takes_sequence(declarations: Declarations, call: Node, argument: Node) -> bool:
    callee = declarations.callee(call, call)
    pairs = zip(callee.all("parameter") if callee else (), call.all("argument"), strict=False)
    return any(
        terms.bare(actual) is argument and formal["type"].value in ("seq", "string")
        for formal, actual in pairs
    )


def _facts(part: Node) -> Iterator[str]:
    if part.kind == "slice" and part["target"].kind != "call":
        whole, (low, high) = part["target"].text, _ends(part)
        if low == "1" and not high:
            yield f"{whole}[..] == [{whole}[0]] + {part.text}"
        elif cut := (high if low in ("", "0") else "" if high else low):
            yield f"{whole}[..] == {whole}[..{cut}] + {whole}[{cut}..]"
    elif terms.is_binary(part, "+"):
        left, right = part["left"], part["right"]
        if right.kind == "seq-display" and len(right.children) == 1:
            yield f"({part.text})[..|{left.text}|] == {left.text}"
        elif left.kind == "seq-display" and len(left.children) == 1:
            yield f"({part.text})[1..] == {right.text}"


def _displays(samples: Samples, statements: Sequence[Node]) -> Iterator[Hint]:
    """Naming each element of a small array lets the solver use what is said of them all."""
    declarations = samples.machine.declarations
    for statement in statements:
        for name in (each.value for each in declarations.variables_at(statement)):
            states = samples.before.get(statement, ())
            if (
                states
                and name in terms.free_names(statement)
                and type(value := states[0].get(name)) in (tuple, Reference)
            ):
                items = states[0][HEAP].cells[value] if type(value) is Reference else value
                if type(items) is tuple and 0 < len(items) <= _LONGEST_DISPLAY:
                    display = ", ".join(f"{name}[{n}]" for n in range(len(items)))
                    yield Hint("before", statement, f"assert {name}[..] == [{display}];")


def _ends(cut: Node) -> tuple[str, str]:
    low, high = (each.text if (each := cut.get(role)) else "" for role in ("low", "high"))
    return low, high
