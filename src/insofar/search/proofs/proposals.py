"""Gathers hints of each kind for one member, and puts them where they would help."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property

from insofar.core.syntax import Node
from insofar.search import terms
from insofar.search.declarations import FUNCTIONS, Declarations
from insofar.search.execution.machine import Machine
from insofar.search.proofs import lemmas, nudges, sequences
from insofar.search.proofs.guesses import Guesses, claim_of
from insofar.search.proofs.guesses.scope import Scope
from insofar.search.proofs.hints import Hint
from insofar.search.proofs.needs import Needs
from insofar.search.proofs.samples import Samples
from insofar.search.proofs.server import Problem

_GUESS_SECONDS = 5.0
_NEED_SECONDS = 2.0
_MOST_INVARIANTS = 30
_MOST_FACTS = 30


class Proposals:
    def __init__(
        self, declarations: Declarations, member: Node, unproved: Collection[Node], deadline: float
    ) -> None:
        self.member = member
        self._declarations = declarations
        self._unproved = unproved
        self._deadline = deadline
        self._is_wide = False

    @cached_property
    def samples(self) -> Samples:
        return Samples(Machine(self._declarations, self.member, self._deadline))

    @cached_property
    def guesses(self) -> dict[Node, Guesses]:
        return {
            loop: Guesses(Scope(self.samples, loop), _GUESS_SECONDS) for loop in self.samples.runs
        }

    @cached_property
    def _needs(self) -> Needs:
        return Needs(self.samples, self.guesses)

    def widen(self) -> None:
        for each in self.guesses.values():
            each.widen(_GUESS_SECONDS)

    def needed(self, dropped: Collection[Hint], wanted: Sequence[Hint] = ()) -> list[Hint]:
        chosen = self._needs.choose(wanted, dropped, _NEED_SECONDS)
        if self._needs.stuck and not self._is_wide:
            self._is_wide = True
            self.widen()
            chosen = self._needs.choose(wanted, dropped, _NEED_SECONDS)
        untested = (each for each in self.guesses.values() if not each.scope.states)
        return self._with_steps(chosen + [h for each in untested for h in each.essential(dropped)])

    def goal_shaped(self, dropped: Collection[Hint]) -> list[Hint]:
        shaped = [hint for each in self.guesses.values() for hint in each.goal_shaped(dropped)]
        return self.needed(dropped, shaped)

    def essential(self, dropped: Collection[Hint]) -> list[Hint]:
        return self._with_steps(
            [hint for each in self.guesses.values() for hint in each.essential(dropped)]
        )

    def generous(self, dropped: Collection[Hint]) -> list[Hint]:
        chosen = (
            dict.fromkeys(each.essential(dropped) + each.informative(dropped))
            for each in self.guesses.values()
        )
        return self._with_steps([hint for each in chosen for hint in list(each)[:_MOST_INVARIANTS]])

    def support(self, invariants: Sequence[Hint], problems: Sequence[Problem]) -> list[Hint]:
        """Facts about sequences, definitions that are hidden, and the lemmas that fit."""
        declarations, member = self._declarations, self.member
        found = [
            *sequences.in_code(self.samples),
            *sequences.copies(self.samples),
            *self._at_start(nudges.reveals(declarations, member)),
        ]
        for loop, guesses in self.guesses.items():
            now = _invariants_of(loop, invariants)
            found += sequences.memberships(guesses.scope, now)
            if (body := loop.get("body")) and (end := guesses.scope.body.end):
                values = dict(end.values)
                if loop.kind == "for":
                    values[loop["variable"].value] = terms.shifted(loop["variable"].value, 1)
                later = [terms.tidy(terms.substitute(terms.read(text), values)) for text in now]
                calls = lemmas.instances(declarations, self._lemmas, later + now, body)
                found += [Hint("start", body, text, 2) for text in calls]
        for problem in problems:
            goal, near = self._goal(problem)
            known = [
                text
                for loop in self.guesses
                if loop.end <= near.end
                for text in _invariants_of(loop, invariants)
            ]
            texts = [goal.text, *(each.text for each in member.clauses("requires"))]
            calls = lemmas.instances(declarations, self._lemmas, texts + known, near)
            found += self._at(problem, [*sequences.in_goal(declarations, goal), *calls])
        if member.kind == "lemma":
            found += lemmas.induction(declarations, member)
        return found

    def generalisations(self) -> list[Hint]:
        return self._at_start(lemmas.generalisations(self._declarations, self._lemmas))

    def facts(self, problems: Sequence[Problem]) -> list[Hint]:
        found: list[Hint] = []
        for problem in problems:
            goal, near = self._goal(problem)
            states = self.samples.before.get(near) or (
                self.samples.ends if near.kind == "block" else []
            )
            known = [each.text for each in self.member.clauses("requires")]
            found += self._at(
                problem, nudges.facts_behind(self.samples.machine, goal, near, known, states)
            )
        return list(dict.fromkeys(found))[:_MOST_FACTS]

    @cached_property
    def _lemmas(self) -> list[Node]:
        return lemmas.usable_lemmas(self._declarations, self.member, self._unproved)

    def _with_steps(self, invariants: Sequence[Hint]) -> list[Hint]:
        found = list(invariants)
        for loop, guesses in self.guesses.items():
            applied = [text for text in _invariants_of(loop, invariants) if "(" in text]
            found += sequences.around_loop(guesses.scope, applied)
        return found

    def _goal(self, problem: Problem) -> tuple[Node, Node]:
        """What failed, and the statement or body where it had to hold."""
        near = self._site(problem)
        for clause in self.member.clauses("ensures"):
            if any(
                clause.start <= offset < clause.end for offset in (*problem.related, problem.offset)
            ):
                return clause, near
        if near.kind == "calc":
            return terms.read(f"[{', '.join(each.text for each in near.all('line'))}]"), near
        if callee := self._declarations.callee(
            value := near.get("value") or near, near, "method", "lemma"
        ):
            given = self._declarations.bindings(value, callee)
            return terms.read(
                terms.conjoin(terms.substitute(each, given) for each in callee.clauses("requires"))
            ), near
        is_expression = self.member.kind in FUNCTIONS or (
            value is not near and value.kind not in ("new", "wildcard", "ellipsis")
        )
        return value if is_expression else terms.read("true"), near

    def _site(self, problem: Problem) -> Node:
        body = self.member["body"]
        inside = [each for each in body.walk() if each.start <= problem.offset < each.end]
        if self.member.kind in FUNCTIONS:
            branches = [each for each in inside if each.role in ("body", "then", "else")]
            return next(
                (
                    each
                    for each in reversed(branches)
                    if not _is_under_binder(self._declarations, each)
                ),
                body,
            )
        statements = [
            each
            for each in inside
            if each.role == "statement"
            and self._declarations.parent[each].kind in ("block", "case")
        ]
        # A step of a calculation sees what is proved before it begins.
        statements = [each for each in statements if each.kind == "calc"][:1] or statements
        at_return = statements and statements[-1].kind == "return"
        return (
            body
            if not statements or ("postcondition" in problem.message and not at_return)
            else statements[-1]
        )

    def _at(self, problem: Problem, texts: Iterable[str]) -> Iterator[Hint]:
        site = self._site(problem)
        for text in texts:
            rank = 1 if text.startswith("assert") else 2
            if self.member.kind not in FUNCTIONS:
                yield Hint("end" if site.role == "body" else "before", site, text, rank)
            elif not text.startswith("if "):
                yield Hint("prefix", site, text, rank)

    def _at_start(self, texts: Iterable[str]) -> list[Hint]:
        if self.member.kind in FUNCTIONS:
            return [
                Hint("prefix", self.member["body"], text) for text in texts if text.endswith(";")
            ]
        return [Hint("start", self.member["body"], text) for text in texts]


def _invariants_of(loop: Node, hints: Iterable[Hint]) -> list[str]:
    added = [claim_of(each) for each in hints if each.node is loop and each.is_invariant]
    return [each.text for each in loop.clauses("invariant")] + added


def _is_under_binder(declarations: Declarations, node: Node) -> bool:
    return any(each.kind in terms.BINDERS[:4] for each in declarations.around(node))
