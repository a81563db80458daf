"""Writes each missing body in turn: tries the plans, and keeps the first that Dafny verifies."""

from __future__ import annotations

import contextlib
import re
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

from insofar.core.dafny.toolchain import Toolchain
from insofar.core.syntax import parse, position
from insofar.core.synthesis import Weakness
from insofar.search.bodies.code import OPTIONAL, Names
from insofar.search.bodies.library import Library
from insofar.search.bodies.plans import Problem, Steps, is_arbitrary, plans, problem_of
from insofar.search.bodies.reading import Routine, Specification, item_type
from insofar.search.bodies.terms import (
    Term,
    TooLargeError,
    all_of,
    conjuncts,
    is_expression,
    substitute,
)
from insofar.search.bodies.trials import Bench, OutOfTimeError, Trial, placed
from insofar.search.bodies.weakness import probe

_BATCH = 4


@dataclass
class Derivation:
    """`text` has a body for each method that is not in `unwritten`, which says why not.

    `unproved` names those whose body Dafny did not verify: the best guess, for a prover to finish.
    `trivial` names those whose body is only the one that shows a weakness.
    """

    text: str
    unwritten: dict[str, str] = field(default_factory=dict)
    unproved: list[str] = field(default_factory=list)
    trivial: list[str] = field(default_factory=list)
    weaknesses: list[Weakness] = field(default_factory=list)
    out_of_time: bool = False


def derive(
    toolchain: Toolchain, text: str, *, seconds: float, cancel: threading.Event | None = None
) -> Derivation:
    """Untrusted: judge the result. Raises `UnresolvedError` if Dafny refuses the text itself."""
    deadline = time.monotonic() + seconds
    original = Specification(text, parse(text))
    result = Derivation(text)
    skipped = 0
    for done, first_seen in enumerate(original.goals):
        specification = Specification(result.text, parse(result.text))
        goal = specification.goals[skipped]
        # A method that is hard leaves time for those after it.
        now = time.monotonic()
        share = (deadline - now) * min(1, 2 / (len(original.goals) - done + 1))
        bench = Bench(toolchain, specification, goal, now + share, cancel)
        line = position(text, first_seen.node.start)[0]
        try:
            reason = _fill(bench, line, result)
        except OutOfTimeError:
            reason, result.out_of_time = "no body was found in the time allowed", True
        except (TooLargeError, RecursionError):
            reason = "its specification is too large to derive a body from, once unfolded"
        if reason:
            result.unwritten[goal.name] = reason
        skipped += len(Specification(result.text, parse(result.text)).goals) == len(
            specification.goals
        )
    return result


def _fill(bench: Bench, line: int, result: Derivation) -> str | None:
    """Puts a body in the result's text, or says why not."""
    specification, goal = bench.specification, bench.goal
    names = Names(specification.words)
    try:
        problem = problem_of(specification, goal, (names.fresh("contents") for _ in count()))
    except (TooLargeError, RecursionError):
        # Dafny can still say whether a constant meets it.
        problem = Problem(goal.results, (), {})
    weakness, trivial = probe(bench, problem, line)
    if weakness:
        result.weaknesses.append(weakness)
        if weakness.kind == "contradictory":
            return weakness.message
    library = Library(specification)
    contest = _Contest(bench, library)
    bodies: list[Trial] = []
    winner = None
    try:
        found = _plans(specification, goal, problem, is_weak=trivial is not None)
        bodies += _bodies(library, goal, problem, found)
        winner = contest.first(bodies) or contest.first(_with_lemmas(library, goal, problem, found))
    except (OutOfTimeError, TooLargeError, RecursionError):
        if not trivial:
            raise
    if not winner and trivial:
        winner = trivial
        result.trivial.append(goal.name)
    elif not winner and (winner := next((each for each in bodies if each.resolved), None)):
        result.unproved.append(goal.name)
    if not winner:
        return "no rule derives a body from a specification of this shape"
    result.text = _spliced(
        specification.text, goal, winner, list(contest.helpers([winner]).values())
    )
    return None


def _plans(
    specification: Specification, goal: Routine, problem: Problem, *, is_weak: bool
) -> list[Steps]:
    """Where a constant would do, a search for just anything would only hide that."""
    found: dict[Steps, None] = {}
    with contextlib.suppress(TooLargeError):
        for steps in plans(specification, goal, problem):
            if not (is_weak and any(is_arbitrary(value) for _, value in steps)):
                found[steps] = None
    return list(found)


class _Contest:
    def __init__(self, bench: Bench, library: Library) -> None:
        self._bench, self._library = bench, library
        self._ways: dict[str, list[Trial]] = {}

    def first(self, bodies: Sequence[Trial]) -> Trial | None:
        """The earliest body that verifies, with helpers that verify."""
        for turn in count():
            standing = [each for each in bodies if self._can_win(each)]
            if not standing:
                return None
            undecided = [each for each in standing if each.verified is None]
            # The first plan usually wins, and a failure costs more than a run does.
            batch = [] if standing[0].verified else undecided[: _BATCH if turn else 1]
            pending = [
                each for each in self.helpers(standing[:1]).values() if each.verified is None
            ]
            # What a lemma promises is not known until its guesses are settled.
            if any(each.lines[0].startswith("lemma") for each in pending):
                batch = []
            if not batch and not pending:
                return standing[0]
            self._bench.run([*batch, *pending], self.helpers([*batch, standing[0]]))
        return None

    def helpers(self, users: Sequence[Trial]) -> dict[str, Trial]:
        """The best way left to write each declaration that these need, directly or not."""
        found: dict[str, Trial] = {}
        pending = list(users)
        while pending:
            for each in sorted(
                pending.pop().words & self._library.declarations.keys() - found.keys()
            ):
                ways = self._ways_of(each)
                found[each] = next((way for way in ways if self._can_win(way)), ways[-1])
                pending.append(found[each])
        return found

    def _ways_of(self, helper: str) -> list[Trial]:
        if helper not in self._ways:
            self._ways[helper] = [
                Trial(each, helper) for each in self._library.declarations[helper]
            ]
        return self._ways[helper]

    def _can_win(self, trial: Trial, within: frozenset[str] = frozenset()) -> bool:
        within |= {trial.name}
        needed = (trial.words & self._library.declarations.keys()) - within
        return trial.verified is not False and all(
            any(self._can_win(way, within) for way in self._ways_of(each)) for each in needed
        )


def _bodies(
    library: Library, goal: Routine, problem: Problem, found: Sequence[Steps]
) -> Iterator[Trial]:
    """Every plan made fast; then with guessed invariants; then as slow as it is written."""
    seen = set()
    for plain, guesses in ((False, ()), (False, problem.facts), (True, ())):
        for steps in found:
            with contextlib.suppress(TooLargeError):
                body = _body(library, goal, problem, steps, plain=plain, guesses=guesses)
                if (key := tuple(body.lines)) not in seen:
                    seen.add(key)
                    yield body


def _with_lemmas(
    library: Library, goal: Routine, problem: Problem, found: Sequence[Steps]
) -> list[Trial]:
    """For a value that an equation fixes, whose other properties need induction."""
    bodies = []
    given = library.specification.unfold(
        all_of(goal.clauses("requires")), frozenset(goal.parameters)
    )
    for steps in [each for each in found if all(is_expression(step[1]) for step in each)][:2]:
        claims = conjuncts(substitute(all_of(problem.facts), dict(steps)))
        values = Term("display", args=(*(value for _, value in steps), *claims))
        if calls := library.lemma_calls(values, claims, conjuncts(given)):
            bodies.append(_body(library, goal, problem, steps, opening=calls))
    return bodies


def _body(
    library: Library,
    goal: Routine,
    problem: Problem,
    steps: Steps,
    *,
    plain: bool = False,
    guesses: Sequence[Term] = (),
    opening: Sequence[str] = (),
) -> Trial:
    writer = library.writer(plain=plain, guesses=guesses)
    writer.names.taken.update(problem.arrays)
    with writer.block():
        for each in opening:
            writer.line(each)
        for each in problem.arrays:
            writer.line(f"var {each}: {problem.unknowns[each]};")
        for target, value in steps:
            writer.assign(target, value)
        for contents, array in problem.arrays.items():
            at = writer.names.fresh("place")
            if array in goal.results:
                writer.line(
                    f"{array} := new {item_type(problem.unknowns[contents])}[|{contents}|]"
                    f"({at} requires 0 <= {at} < |{contents}| => {contents}[{at}]);"
                )
            else:
                with writer.block(f"forall {at} | 0 <= {at} < {array}.Length"):
                    writer.line(f"{array}[{at}] := {contents}[{at}];")
            writer.line(f"assert {array}[..] == {contents};")
    return Trial(writer.lines)


def _spliced(text: str, goal: Routine, body: Trial, helpers: Sequence[Trial]) -> str:
    """Keeps all of the user's text, with its comments and its line ends."""
    node, newline = goal.node, "\r\n" if "\r\n" in text else "\n"
    margin = text[text.rfind("\n", 0, node.start) + 1 : node.start]
    margin = margin if margin.isspace() else ""

    def laid_out(lines: Sequence[str]) -> str:
        return "".join(newline + margin + each.removesuffix(OPTIONAL) for each in lines)

    after = "".join(newline + laid_out(placed(goal, each.lines)) for each in helpers)
    comment = re.compile(r"[ \t]*//[^\r\n]*").match(text, node.end)
    end = comment.end() if comment else node.end
    if node.get("body") is None:
        return text[:end] + laid_out(body.lines) + after + text[end:]
    opened = text[: node.end - 1].rstrip()
    return opened + laid_out(body.lines[1:]) + text[node.end : end] + after + text[end:]
