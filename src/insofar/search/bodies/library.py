"""The declarations that bodies may call, each written on demand in one or more ways."""

from __future__ import annotations

from collections.abc import Sequence

from insofar.search.bodies import recursion, sorting
from insofar.search.bodies.carrying import open_wrappers
from insofar.search.bodies.code import OPTIONAL, Code, Names
from insofar.search.bodies.printing import listed, show
from insofar.search.bodies.reading import Routine, Specification
from insofar.search.bodies.recurrences import branches, own_calls
from insofar.search.bodies.terms import (
    Term,
    all_of,
    binary,
    conjuncts,
    name,
    number,
    outside_binders,
    rewrite,
)
from insofar.search.bodies.writer import Writer


class Library:
    """`declarations` holds, by name, the ways to write each: the best first."""

    def __init__(self, specification: Specification) -> None:
        self.specification = specification
        self.declarations: dict[str, list[list[str]]] = {}
        self._names = Names(specification.words)
        self._methods: dict[str, str | None] = {}
        self._twins: dict[str, str] = {}
        self._sorters: dict[tuple[str, Term], str] = {}

    def writer(self, *, plain: bool = False, guesses: Sequence[Term] = ()) -> Writer:
        return Writer(self, Names(self._names.taken), plain=plain, guesses=guesses)

    def method_for(self, function: str) -> str | None:
        """A method with the function's value, where one can do better than the function."""
        if function not in self._methods:
            # While it is written, a call of the function stays a call of the function.
            self._methods[function] = None
            if routine := self.specification.functions.get(function):
                self._methods[function] = self._written(routine) or self._write_method(routine)
        return self._methods[function]

    def compiled(self, term: Term) -> Term:
        """With no call of a ghost function: each is opened, or replaced by a compiled twin."""

        def rule(part: Term) -> Term | None:
            function = self.specification.callee(part)
            if not function or not function.is_ghost:
                return None
            if not self.specification.is_recursive(function):
                return self.compiled(function.applied(part.args))
            return Term("call", self._twin(function), tuple(map(self.compiled, part.args)))

        return rewrite(term, rule)

    def sorter(self, kind: str, order: Term) -> str:
        if (kind, order) not in self._sorters:
            sort, merge = self._names.fresh("merge_sort"), self._names.fresh("merge_sorted")
            self._sorters[kind, order] = sort
            texts = sorting.merge_sort(sort, merge, kind, order, self.writer())
            self.declarations |= {each: [lines] for each, lines in texts.items()}
        return self._sorters[kind, order]

    def facts_about(self, call: Term, claims: Sequence[Term], given: Sequence[Term]) -> str | None:
        """A lemma that tries each claim about a call for all arguments, by the same recursion."""
        function = self.specification.callee(call)
        if not function or not own_calls(function.body, function.name):
            return None
        parameters = dict(zip(call.args, map(name, function.parameters), strict=True))
        general = {each: value for each, value in parameters.items() if each.kind != "literal"}
        general[call] = function.call()

        def restated(terms: Sequence[Term]) -> list[Term]:
            hidden = (
                rewrite(each, lambda part: number(0) if part in general else None) for each in terms
            )
            speakable = (each for each, rest in zip(terms, hidden, strict=True) if not rest.free)
            return [rewrite(each, general.get) for each in speakable]

        guesses = restated([each for each in claims if call in each.walk()])
        if function.result_type in ("int", "nat"):
            guesses += (binary(">=", function.call(), number(least)) for least in (0, 1))
        lemma = self._names.fresh(f"about_{function.name}")
        ways = []
        for premises in dict.fromkeys(
            (tuple(restated([each for each in given if each.bound])), ())
        ):
            code = Code()
            code.line(f"lemma {lemma}{function.signature}")
            for each in (*function.clauses("requires"), *premises):
                code.clause("requires", each)
            for each in dict.fromkeys(guesses):
                code.clause("ensures", each, optional=True)
            code.clause("decreases", listed(recursion.measure(function)))
            with code.block():
                _induct(code, branches(function.body, function.name), function.name, lemma)
            ways.append(code.lines)
        self.declarations[lemma] = ways
        return f"{lemma}({listed(call.args)});{OPTIONAL}"

    def lemma_calls(self, value: Term, claims: Sequence[Term], given: Sequence[Term]) -> list[str]:
        opened = [open_wrappers(self.specification, each) for each in claims]
        facts = conjuncts(all_of(opened))
        calls = dict.fromkeys(outside_binders(open_wrappers(self.specification, value)))
        return [line for call in calls if (line := self.facts_about(call, facts, given))]

    def _written(self, function: Routine) -> str | None:
        """A method of the file that already promises the function's value, and asks no more."""
        for method in self.specification.methods:
            if list(method.parameters.items()) != list(function.parameters.items()):
                continue
            promises = [binary("==", name(each), function.call()) for each in method.results]
            if (
                len(promises) == 1
                and promises[0] in method.clauses("ensures")
                and method.clauses("requires") == function.clauses("requires")
                and not method.node.clauses("modifies")
            ):
                return method.name
        return None

    def _write_method(self, function: Routine) -> str | None:
        method = self._names.fresh(f"compute_{function.name}")
        recursive = self.specification.is_recursive(function)
        rules: list[recursion.Rule] = []
        if own_calls(function.body, function.name):
            rules = recursion.rules_for(function)
            rules += [self._from_table] if recursion.branches_out(function) else []
        elif (not recursive and any(map(self.method_for, sorted(function.callees)))) or (
            not recursive and function.is_ghost and function.body.weight > _LARGEST_INLINED
        ):
            rules = [_step_by_step]
        ways = [lines for rule in rules if (lines := self._method(method, function, rule))]
        if not ways:
            return None
        self.declarations[method] = [*ways, self._method(method, function, _directly)]
        return method

    def _method(self, method: str, function: Routine, rule: recursion.Rule) -> list[str]:
        writer = self.writer()
        result = writer.names.fresh("value", "answer")
        writer.line(
            f"method {method}{function.signature} returns ({result}: {function.result_type})"
        )
        for each in function.clauses("requires"):
            writer.clause("requires", each)
        writer.clause("ensures", binary("==", name(result), function.call()))
        with writer.block():
            applies = rule(writer, function, result)
        return writer.lines if applies else []

    def _from_table(self, writer: Writer, function: Routine, result: str) -> bool:
        method, inner = self._names.fresh(f"remember_{function.name}"), self.writer()
        recursion.remembering(inner, function, method)
        self.declarations[method] = [inner.lines]
        table = writer.names.fresh("table")
        writer.line(f"var {table};")
        writer.line(f"{result}, {table} := {method}({listed(function.call().args)}, map[]);")
        return True

    def _twin(self, function: Routine) -> str:
        if function.name not in self._twins:
            twin = self._twins[function.name] = self._names.fresh(f"compiled_{function.name}")
            code = Code()
            code.line(f"function {twin}{function.signature}: {function.result_type}")
            for keyword in ("requires", "reads", "decreases"):
                for clause in function.node.all("clause"):
                    if clause.kind == keyword:
                        code.clause(keyword, ", ".join(each.text for each in clause.all("item")))
            own = Term("call", twin, function.call().args)
            code.clause("ensures", binary("==", own, function.call()))
            with code.block():
                code.line(show(self.compiled(function.body)))
            self.declarations[twin] = [code.lines]
        return self._twins[function.name]


_LARGEST_INLINED = 40


def _step_by_step(writer: Writer, function: Routine, result: str) -> bool:
    writer.assign(result, function.body)
    return True


def _directly(writer: Writer, function: Routine, result: str) -> bool:
    writer.plain = True
    writer.assign(result, function.call())
    return True


def _induct(code: Code, tree: Term, function: str, lemma: str) -> None:
    here = tree.args[0] if tree.kind == "if" else tree
    calls = (part for part in outside_binders(here) if part.kind == "call")
    for call in dict.fromkeys(reversed([each for each in calls if each.value == function])):
        code.line(f"{lemma}({listed(call.args)});")
    if tree.kind == "if" and any(own_calls(arm, function) for arm in tree.args[1:]):
        with code.block(f"if {show(here, 1)}"):
            _induct(code, tree.args[1], function, lemma)
        with code.block("else"):
            _induct(code, tree.args[2], function, lemma)
