"""The loops that search, map and filter, each with the invariants that prove it."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from insofar.search.bodies.arithmetic import ZERO, Domain, between, domain, plus
from insofar.search.bodies.carrying import Carried
from insofar.search.bodies.printing import listed, show
from insofar.search.bodies.terms import (
    ABSENT,
    TRUE,
    Term,
    all_of,
    any_of,
    binary,
    conjuncts,
    for_all,
    implication,
    index,
    name,
    negation,
    size,
    substitute,
)

if TYPE_CHECKING:
    from insofar.search.bodies.writer import Writer


class _Loop:
    """A counter over a range, whose terms are written with the range's own `variable`."""

    def __init__(self, writer: Writer, variable: str, low: Term, high: Term, down: bool = False):
        self._writer, self._variable, self._down = writer, variable, down
        self.low, self.high = writer.value(low), writer.value(high)
        self.counter = name(writer.names.fresh("k", "pos"))
        self.other = name(writer.names.fresh("j", "q"))
        self.unfinished = (
            binary(">=", self.counter, self.low) if down else binary("<", self.counter, self.high)
        )

    def at(self, term: Term, place: Term | None = None) -> Term:
        return substitute(term, {self._variable: place or self.counter})

    def so_far(self, where: Term, claim: Term, triggers: Sequence[Term] = ()) -> Term:
        """That the claim holds at each place passed, with `other` for the place."""
        ends = (plus(self.counter, 1), self.high) if self._down else (self.low, self.counter)
        passed = all_of((between(ends[0], self.other, ends[1]), self.at(where, self.other)))
        hints = (self.at(each, self.other) for each in triggers)
        return for_all(self.other.value, passed, self.at(claim, self.other), hints)

    @contextlib.contextmanager
    def run(
        self, invariants: Sequence[Term | str], needs: Sequence[Term], guesses: Sequence[Term] = ()
    ) -> Iterator[list[Term]]:
        """Gives the terms that the body `needs`, at the counter and ready to compute."""
        writer, counter = self._writer, self.counter
        start = plus(self.high, -1) if self._down else self.low
        terms = [self.at(each) for each in needs]
        carried = Carried(writer, [] if self._down else terms, counter, self.low, self.high)
        writer.line(f"var {counter.value}: int := {show(start)};")
        writer.line(f"while {show(self.unfinished)}")
        limits = (plus(self.low, -1), start) if self._down else (start, self.high)
        inside = all_of((binary("<=", limits[0], counter), binary("<=", counter, limits[1])))
        never_empty = limits[0] == ZERO and limits[1].kind in ("size", "member")
        empty = [] if never_empty else [binary("==", counter, start)]
        for each in (any_of((inside, *empty)), *invariants, *carried.invariants):
            writer.clause("invariant", each)
        for each in guesses:
            writer.clause("invariant", each, optional=True)
        with writer.block():
            carried.advance()
            yield carried.terms or terms
            writer.line(f"{counter.value} := {show(plus(counter, -1 if self._down else 1))};")

    def stop_at(self, condition: Term, triggers: Sequence[Term] = ()) -> None:
        passed = self.so_far(TRUE, negation(condition), triggers)
        with (
            self.run([passed], [condition]) as (test,),
            self._writer.block(f"if {self._writer.guard(test)}"),
        ):
            self._writer.line("break;")


def range_of(term: Term) -> Domain | None:
    """For a quantifier or a set of one variable. `rest` is true of an example, or of a member."""
    if term.kind not in ("forall", "exists", "set") or len(term.bound) != 1:
        return None
    facts = list(conjuncts(term.args[0]))
    if term.kind == "forall":
        premises, claim = implication(term.args[0])
        facts = [*premises, negation(claim)]
    space = domain(term.bound[0], term.types[0], facts)
    # `x in s` may be about a set, which has no places to count through.
    return space if space and space.item == name(space.variable) else None


def decide(writer: Writer, quantifier: Term) -> Term:
    space = range_of(quantifier)
    assert space is not None
    loop = _Loop(writer, space.variable, space.low, space.high)
    loop.stop_at(space.rest, quantifier.args[1:])
    return loop.unfinished if quantifier.kind == "exists" else binary(">=", loop.counter, loop.high)


def _answer(writer: Writer, target: str, found: Term, value: Term, default: Term) -> None:
    if default == ABSENT:
        writer.assign(target, value)
    else:
        writer.assign(target, Term("if", args=(found, value, default)))


def _first(writer: Writer, target: str, term: Term) -> None:
    low, high, condition, item, default, _ = term.args
    loop = _Loop(writer, term.bound[0], low, high, down=term.kind == "last")
    loop.stop_at(condition)
    _answer(writer, target, loop.unfinished, loop.at(item), default)


def _best(writer: Writer, target: str, term: Term) -> None:
    low, high, condition, item, default, key = term.args
    loop = _Loop(writer, term.bound[0], low, high)
    best, top = name(writer.names.fresh("best")), name(writer.names.fresh("top"))
    better = "<" if term.kind == "least" else ">"
    found, its_key = binary(">=", best, loop.low), loop.at(key, best)
    writer.line(f"var {best.value}: int := {show(plus(loop.low, -1))};")
    # A key that takes a call to compute is kept, and is taken to be an integer.
    kept = any(part.kind == "call" for part in key.walk())
    if kept:
        writer.line(f"var {top.value}: int := 0;")
    record = binary("==", top, its_key) if kept else TRUE
    beats = binary("==>", binary("<", loop.other, best), binary(better, its_key, key))
    invariants = [
        binary("<", best, loop.counter),
        binary(
            "==>", found, all_of((binary("<", best, loop.high), loop.at(condition, best), record))
        ),
        loop.so_far(condition, all_of((found, binary(better + "=", its_key, key), beats))),
    ]
    if condition == TRUE:
        invariants.insert(1, binary("==>", binary(">", loop.counter, loop.low), found))
    with loop.run(invariants, [condition, key]) as (test, rival), _only_if(writer, test):
        rival = writer.value(rival)
        wins = any_of(
            (binary("<", best, loop.low), binary(better, rival, top if kept else its_key))
        )
        with writer.block(f"if {writer.guard(wins)}"):
            writer.line(f"{best.value} := {loop.counter.value};")
            if kept:
                writer.line(f"{top.value} := {show(rival)};")
    _answer(writer, target, found, loop.at(item, best), default)


def _only_if(writer: Writer, condition: Term) -> contextlib.AbstractContextManager[None]:
    if condition == TRUE:
        return contextlib.nullcontext()
    return writer.block(f"if {writer.guard(condition)}")


def _map(writer: Writer, target: str, term: Term) -> None:
    length, item = term.args
    result = name(target)
    loop = _Loop(writer, term.bound[0], ZERO, length)
    writer.line(f"{target} := [];")
    defined = binary("==", index(result, loop.other), item)
    invariants = [binary("==", size(result), loop.counter), loop.so_far(TRUE, defined)]
    guesses = [each for fact in writer.guesses for each in _for_items_built(result, fact)]
    with loop.run(invariants, [item], guesses) as (next_item,):
        if guesses:
            before = plus(loop.counter, -1)
            last = binary("==", index(result, before), loop.at(item, before))
            writer.line(f"assert {loop.counter.value} > 0 ==> {show(last, 3)};")
        writer.line(f"{target} := {target} + [{show(writer.value(next_item))}];")


def _for_items_built(result: Term, fact: Term) -> Iterator[Term]:
    if fact.kind == "forall" and result.value in fact.free:
        premises, claim = implication(fact.args[0])
        items = (part for part in fact.walk() if part.kind == "index" and part.args[0] == result)
        places = (each.args[1] for each in items if each.args[1].free <= {*fact.bound})
        built = all_of((*premises, *(binary("<", each, size(result)) for each in places)))
        yield Term("forall", "", (binary("==>", built, claim),), fact.bound, fact.types)


def _filter(writer: Writer, target: str, term: Term) -> None:
    low, high, condition, item = term.args
    result = name(target)
    loop = _Loop(writer, term.bound[0], low, high)
    origins, one, two = map(writer.names.fresh, ("origins", "u", "v"))
    origin = index(name(origins), name(one))
    sound = all_of(
        (
            between(loop.low, origin, loop.counter),
            binary("<", origin, loop.high),
            loop.at(condition, origin),
            binary("==", index(result, name(one)), loop.at(item, origin)),
        )
    )
    pairs = f"forall {one}, {two} :: 0 <= {one} < {two} < |{target}| ==>"
    triggers = f"{{:trigger {target}[{one}]}} {{:trigger {origins}[{one}]}}"
    trips = show(plus(loop.counter, Term("negate", args=(loop.low,))))
    invariants: list[Term | str] = [
        f"|{origins}| == |{target}| <= {trips}",
        f"forall {one} {triggers} :: 0 <= {one} < |{target}| ==> {show(sound, 3)}",
        f"{pairs} {origins}[{one}] < {origins}[{two}]",
        loop.so_far(condition, binary("in", item, result)),
    ]
    writer.line(f"{target} := [];")
    writer.line(f"ghost var {origins}: seq<int> := [];")
    seen = writer.names.fresh("seen") if term.value == "distinct" else None
    if seen:
        writer.line(f"var {seen} := {{}};")
        invariants.append(f"{pairs} {target}[{one}] != {target}[{two}]")
        invariants.append(f"forall {one} :: {one} in {seen} <==> {one} in {target}")
        invariants.append(f"|{seen}| == |{target}|")
        condition = all_of((condition, binary("!in", item, name(seen))))
    with loop.run(invariants, [condition, item]) as (test, kept), _only_if(writer, test):
        value = show(writer.value(kept))
        writer.line(f"{target} := {target} + [{value}];")
        writer.line(f"{origins} := {origins} + [{loop.counter.value}];")
        if seen:
            writer.line(f"{seen} := {seen} + {{{value}}};")


def _collect(writer: Writer, target: str, term: Term) -> None:
    low, high, condition, item = term.args
    loop = _Loop(writer, term.bound[0], low, high)
    passed = between(loop.low, loop.other, loop.counter)
    parts = (all_of((passed, loop.at(condition, loop.other))), loop.at(item, loop.other))
    so_far = Term("set", "", parts, (loop.other.value,), ("int",))
    writer.line(f"{target} := {{}};")
    invariant = binary("==", name(target), so_far)
    with loop.run([invariant], [condition, item]) as (test, kept), _only_if(writer, test):
        writer.line(f"{target} := {target} + {{{show(writer.value(kept))}}};")


def collect_comprehension(writer: Writer, target: str, term: Term) -> None:
    space = range_of(term)
    assert space is not None
    args = (space.low, space.high, space.rest, term.args[1])
    _collect(writer, target, Term("collect", "", args, term.bound))
    writer.line(f"assert {target} == {show(term)};")


def _climb(writer: Writer, target: str, term: Term) -> None:
    start, limit, stop, kept = (
        substitute(each, {term.bound[0]: name(target)}) for each in term.args
    )
    writer.assign(target, start)
    writer.line(f"while {show(negation(writer.helpers.compiled(stop)), 1)}")
    writer.clause("invariant", all_of((binary("<=", start, name(target)), kept)))
    writer.clause("decreases", binary("-", limit, name(target)))
    with writer.block():
        writer.line(f"{target} := {target} + 1;")


def _sort(writer: Writer, target: str, term: Term) -> None:
    source, order = term.args
    if source.kind in WRITERS:
        unsorted = writer.names.fresh("unsorted")
        writer.line(f"var {unsorted}: seq<{term.value}>;")
        writer.assign(unsorted, source)
        source = name(unsorted)
    sorter = writer.helpers.sorter(term.value, order.args[0])
    writer.line(f"{target} := {sorter}({show(writer.value(source))});")


def _such_that(writer: Writer, target: str, term: Term) -> None:
    condition, *defaults = map(writer.helpers.compiled, term.args)
    if not defaults:
        writer.line(f"{target} :| {show(condition)};")
        return
    with writer.block(f"if (exists {target} :: {show(condition)})"):
        writer.line(f"{target} :| {show(condition)};")
    with writer.block("else"):
        writer.line(f"{target} := {listed(defaults)};")


WRITERS: Mapping[str, Callable[[Writer, str, Term], None]] = {
    "first": _first,
    "last": _first,
    "least": _best,
    "greatest": _best,
    "map": _map,
    "filter": _filter,
    "collect": _collect,
    "climb": _climb,
    "sort": _sort,
    "such-that": _such_that,
}
