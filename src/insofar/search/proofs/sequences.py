"""Equalities between sequences, which Dafny can prove but does not think of."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence

from insofar.core.syntax import Node
from insofar.search import terms
from insofar.search.declarations import LOOPS, Declarations
from insofar.search.execution.values import HEAP, Reference
from insofar.search.proofs.guesses.elements import index_names
from insofar.search.proofs.guesses.scope import Scope
from insofar.search.proofs.hints import Hint, Spot
from insofar.search.proofs.samples import Samples

_LONGEST_DISPLAY = 12


def around_loop(scope: Scope, invariants: Iterable[str]) -> Iterator[Hint]:
    """How the slices that the invariants name grow or shrink in one trip, and how they end."""
    cuts = {}
    for node in map(terms.read, invariants):
        olds = [each for each in node.walk() if (each.kind, each.value) == ("builtin", "old")]
        for cut in (each for each in terms.closed_parts(node) if each.kind == "slice"):
            is_old = any(each.start < cut.start < each.end for each in olds)
            cuts[terms.key(cut), is_old] = cut
    for (_, is_old), cut in cuts.items() if scope.loop.get("body") else ():
        for spot, node, fact in _around_cut(scope, cut):
            yield Hint(spot, node, f"assert old({fact});" if is_old else f"assert {fact};")


def _around_cut(scope: Scope, cut: Node) -> Iterator[tuple[Spot, Node, str]]:
    loop, machine = scope.loop, scope.machine
    whole, (low, high) = cut["target"].text, _ends(cut)
    if not any(each and scope.moves(each) for each in (low, high)):
        return
    entered = [each for each in scope.states if machine.value(scope.guard, each) is True]
    left = [run[-1] for run in scope.runs if machine.value(scope.guard, run[-1]) is False]
    for text in _steps(scope, whole, low, high):
        if machine.always(text, entered[:40]):
            yield "start", loop["body"], _within(loop, text)
    everything = f"{whole}[..]" if scope.sort(whole).startswith("array") else whole
    if machine.always(f"{cut.text} == {everything}", left[:40]):
        final = f"{whole}[{low and '0'}..{high and scope.length(whole)}]"
        if loop.kind == "for":
            final = terms.substitute(cut, {loop["variable"].value: loop["to"].text})
        yield "after", _statement_of(scope), f"{final} == {everything}"
    if low and scope.moves(low) and not high:
        yield "before", _statement_of(scope), f"{whole}[0..] == {everything}"


def memberships(scope: Scope, invariants: Iterable[str]) -> Iterator[Hint]:
    """Ties what is said of a sequence's members to what is said of its indices."""
    index, _ = index_names(scope)
    parts = (part for text in invariants for part in terms.read(text).walk())
    holders = (terms.bare(p["right"]) for p in parts if terms.is_binary(p, "in", "!in"))
    for holder in {terms.key(each): each for each in holders}.values():
        if scope.sort(holder.text).startswith("seq") and (body := scope.loop.get("body")):
            whole, (low, high) = terms.wrap(holder.text), ("", "")
            if holder.kind == "slice":
                whole, (low, high) = holder["target"].text, _ends(holder)
            within = f"{low or 0} <= {index} < {high or scope.length(whole)}"
            fact = f"forall {index} :: {within} ==> {whole}[{index}] in {holder.text}"
            yield Hint("start", body, f"assert {_within(scope.loop, fact)};", 1)


def _within(loop: Node, text: str) -> str:
    """What holds at the head of a loop, as its body would say it."""
    if loop.value != "downto":
        return text
    name = loop["variable"].value
    return terms.tidy(terms.substitute(terms.read(text), {name: f"{name} + 1"}))


def _statement_of(scope: Scope) -> Node:
    outer = scope.declarations.parent[scope.loop]
    return outer if outer.kind == "label" else scope.loop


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


def copies(samples: Samples) -> Iterator[Hint]:
    """An array that has just been filled equals the sequence that it was filled from."""
    machine = samples.machine
    declarations, owner = machine.declarations, machine.declarations.receiver(machine.member)
    fields = declarations.fields(owner) if owner else []
    for block in (each for each in machine.member.walk() if each.kind == "block"):
        for filling, following in itertools.pairwise(block.all("statement")):
            states = samples.before.get(following, [])[:30]
            if not states or not (filling.kind in ("forall", *LOOPS) or _allocates(filling)):
                continue
            names = [each.value for each in (*declarations.variables_at(following), *fields)]
            contents = {name: machine.values(f"{name}[..]", states) for name in names}
            written = {token.text for token in filling.tokens()}
            for one, other in itertools.combinations(contents, 2):
                is_alike = contents[one] == contents[other] and any(contents[one] or ())
                if is_alike and written & {one, other}:
                    yield Hint("before", following, f"assert {one}[..] == {other}[..];")


def _allocates(statement: Node) -> bool:
    return any(each.kind == "new" for each in statement.all("value"))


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
            elif argument.kind == "slice" and _takes_sequence(declarations, call, argument):
                yield from (f"assert {text};" for text in _ends_taken_off(argument))


def _ends_taken_off(cut: Node) -> Iterator[str]:
    whole, (low, high) = cut["target"].text, _ends(cut)
    size = f"|{whole}[..]|"
    inside = f"0 <= {low or 0} < {high or size} <= {size}"
    last, second = terms.shifted(high or size, -1), terms.shifted(low or "0", 1)
    front, back = f"{whole}[{low}..{last}]", f"{whole}[{second}..{high}]"
    yield f"{inside} ==> {cut.text}[..|{cut.text}| - 1] == {front}"
    yield f"{inside} ==> {cut.text} == {front} + [{whole}[{last}]]"
    yield f"{inside} ==> {cut.text}[1..] == {back}"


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
