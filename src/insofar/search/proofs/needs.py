"""Chooses few invariants: only those that rule out a state from which the method goes wrong.

Most guesses are true, and a solver that is given them all is lost. So made-up states that meet the
chosen ones are run onwards. One that breaks the specification, or a chosen invariant, is a *fault*,
and some guess that excludes it is needed. If there is none, the broken invariant cannot be kept.
"""

from __future__ import annotations

import contextlib
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from insofar.core.syntax import Node
from insofar.search import terms
from insofar.search.declarations import LOOPS
from insofar.search.execution.resuming import Resumer
from insofar.search.execution.values import FAILURES, State, UndefinedError
from insofar.search.proofs.guesses import GOAL, Guesses, claim_of
from insofar.search.proofs.hints import Hint
from insofar.search.proofs.samples import Samples, near_misses

_WALKS = 70
_STEPS = 7
_FAULTS_AT_ONCE = 10
_CHECKED_ARRIVALS = 2


@dataclass(eq=False)
class _Fault:
    """`broken` is empty if it is the task's own claim that fails."""

    loop: Node
    state: State
    broken: Sequence[Hint]
    excluded: dict[Hint, bool] = field(default_factory=dict)


class _WrongError(Exception):
    def __init__(self, broken: Sequence[Hint] = ()) -> None:
        self.broken = broken


class _AssumedAwayError(Exception):
    pass


class Needs:
    """`stuck` says that the last choice left a fault that no guess excludes."""

    def __init__(self, samples: Samples, guesses: Mapping[Node, Guesses]) -> None:
        self.stuck = False
        self._machine = machine = samples.machine
        self._guesses = guesses
        self._faults: list[_Fault] = []
        # What fails in a real run is beyond the interpreter, and so says nothing.
        ensures = (part for e in machine.member.clauses("ensures") for part in terms.conjuncts(e))
        self._ensures = [each.text for each in ensures if machine.always(each.text, samples.ends)]
        self._asserts = {
            node: node["value"].text
            for node, states in samples.before.items()
            if node.kind == "assert" and node["value"].kind != "ellipsis"
            if machine.always(node["value"].text, states[:20])
        }
        self._given = {
            loop: [
                part.text
                for clause in loop.clauses("invariant")
                for part in terms.conjuncts(clause)
                if machine.always(part.text, each.scope.probes)
            ]
            for loop, each in guesses.items()
        }

    def choose(
        self, wanted: Sequence[Hint], dropped: Collection[Hint], seconds: float
    ) -> list[Hint]:
        """With those of the `wanted` that can be kept."""
        stop = time.monotonic() + seconds
        while True:
            chosen = self._cover(wanted, dropped)
            known = len(self._faults)
            for loop in self._guesses:
                self._faults += self._search(loop, chosen, stop)
            if len(self._faults) == known:
                return chosen

    def _cover(self, wanted: Sequence[Hint], dropped: Collection[Hint]) -> list[Hint]:
        """The basic guesses, and then greedily whichever excludes the most faults for its cost."""
        gone = set(dropped)
        basic = [hint for each in self._guesses.values() for hint in each.basic(dropped)]
        basic += wanted
        chosen, self.stuck = list(basic), False
        ignored: set[_Fault] = set()
        while faults := [each for each in self._open(chosen) if each not in ignored]:
            own = [each for each in faults if each.loop is faults[0].loop]
            options = [h for h in self._guesses[own[0].loop].hints if h not in gone]
            options = [each for each in options if self._excludes(each, own[0])]
            if options:
                chosen.append(
                    max(
                        options,
                        key=lambda h: sum(self._excludes(h, f) for f in own) / self._cost(h),
                    )
                )
            elif own[0].broken:
                gone.update(own[0].broken)
                chosen = [each for each in basic if each not in gone]
            else:
                self.stuck = True
                ignored.add(own[0])
        for hint in sorted(
            set(chosen) - set(basic), key=lambda each: (-self._cost(each), each.rank)
        ):
            fewer = [each for each in chosen if each != hint]
            if all(each in ignored for each in self._open(fewer)):
                chosen = fewer
        return chosen

    def _cost(self, hint: Hint) -> float:
        """Short guesses that come from the goals are the likeliest to suit the solver."""
        claim = claim_of(hint)
        bound = sum(len(terms.bound_by(each)) for each in terms.read(claim).walk())
        form = bound / 8 + claim.count("..") / 8 + len(claim) / 250
        origin = max(hint.rank - GOAL, 0) / 5 + hint.rank / 100
        return 1 + form + origin + 3 * self._guesses[hint.node].is_awkward(hint)

    def _open(self, chosen: Sequence[Hint]) -> Iterator[_Fault]:
        for fault in self._faults:
            matters = not fault.broken or any(each in chosen for each in fault.broken)
            if matters and not any(self._excludes(each, fault) for each in chosen):
                yield fault

    def _excludes(self, hint: Hint, fault: _Fault) -> bool:
        if hint not in fault.excluded:
            is_here = hint.node is fault.loop
            holds = not is_here or self._machine.value(claim_of(hint), fault.state) is True
            fault.excluded[hint] = not holds
        return fault.excluded[hint]

    def _search(self, loop: Node, chosen: Sequence[Hint], stop: float) -> list[_Fault]:
        """Walks away from real states, in steps that keep to the chosen invariants."""
        machine, scope = self._machine, self._guesses[loop].scope
        claims = self._given[loop] + [claim_of(each) for each in chosen if each.node is loop]
        names = [name for name in scope.changed if name in scope.locals]
        defined = _definitions(claims, names)
        found: list[_Fault] = []
        for _ in range(_WALKS if scope.states else 0):
            state = machine.random.choice(scope.states)
            for _ in range(_STEPS):
                if time.monotonic() > stop or len(found) >= _FAULTS_AT_ONCE:
                    return found
                for near in near_misses(machine, [state], names, scope.writes_heap, 1):
                    for name, text in defined:
                        if (value := machine.value(text, near)) is not UndefinedError:
                            near[name] = value
                    if near != state and all(machine.value(c, near) is True for c in claims):
                        state = near
                        found += self._fault_from(loop, state, chosen)
                if found and found[-1].state is state:
                    break
        return [] if self._is_futile(loop, found) else found

    def _is_futile(self, loop: Node, found: Sequence[_Fault]) -> bool:
        """More faults of the task's own that nothing excludes would change no choice."""
        hints = self._guesses[loop].hints
        return self.stuck and not any(
            fault.broken or any(self._excludes(each, fault) for each in hints) for fault in found
        )

    def _fault_from(self, loop: Node, start: State, chosen: Sequence[Hint]) -> list[_Fault]:
        machine, arrivals = self._machine, dict.fromkeys(self._guesses, 0)

        def require(claims: Sequence[str], state: State) -> None:
            if not all(machine.value(each, state) is True for each in claims):
                raise _WrongError

        def watch(node: Node, state: State) -> None:
            if node in self._asserts:
                require([self._asserts[node]], state)
            elif node.kind in ("assume", "expect"):
                if machine.value(node["value"].text, state) is not True:
                    raise _AssumedAwayError
            elif node.kind in LOOPS and arrivals[node] < _CHECKED_ARRIVALS:
                arrivals[node] += 1
                require(self._given[node], state)
                own = (each for each in chosen if each.node is node)
                if broken := [h for h in own if machine.value(claim_of(h), state) is not True]:
                    raise _WrongError(broken)

        with contextlib.suppress(_AssumedAwayError):
            try:
                machine.refuel()
                require(self._ensures, Resumer(machine, watch).resume(loop, start))
            except _WrongError as wrong:
                return [_Fault(loop, start, wrong.broken)]
            except FAILURES:
                return [_Fault(loop, start, ())]
        return []


def _definitions(claims: Sequence[str], names: Sequence[str]) -> list[tuple[str, str]]:
    """A step seldom keeps `name == value` by chance, so the name is set to the value."""
    found: dict[str, str] = {}
    for node in (terms.read(each) for each in claims):
        for one, other in (
            (node.children, node.children[::-1]) if terms.is_binary(node, "==") else ()
        ):
            if (
                one.kind == "name"
                and one.value in names
                and one.value not in terms.free_names(other)
            ):
                found.setdefault(one.value, other.text)
                break
    return list(found.items())
