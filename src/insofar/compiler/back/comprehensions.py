"""Expressions that bind variables."""

from __future__ import annotations

import contextlib
from abc import ABC
from collections.abc import Iterable, Iterator

from insofar.compiler.back.library import Library
from insofar.compiler.back.module import identifier
from insofar.compiler.back.operators import Operators
from insofar.compiler.back.ranges import Source, clauses
from insofar.compiler.terms import ABSENT, Instance, Term, Variable, negated, operands, plus


class Comprehensions(Operators, ABC):
    def __init__(self, library: Library, instance: Instance) -> None:
        self.library, self.instance, self.values = library, instance, library.values
        self.names: dict[Variable, str] = {}
        self._taken: set[str] = set()

    def declare(self, variable: Variable) -> str:
        if variable not in self.names:
            self.names[variable] = self.new_name(variable.name)
        return self.names[variable]

    def new_name(self, wanted: str) -> str:
        # Names that start with an underscore are the module's, whenever they come to be defined.
        wanted = "unused" if wanted == "_" and wanted in self._taken else wanted
        module = self.library.module
        name = identifier(wanted, lambda name: name in self._taken or module.is_global(name))
        self._taken.add(name)
        return name

    @contextlib.contextmanager
    def binding(self, variables: Iterable[Variable]) -> Iterator[list[str]]:
        names, taken = dict(self.names), set(self._taken)
        yield [self.declare(each) for each in variables]
        self.names, self._taken = names, taken

    def comprehension(self, term: Term) -> str:
        with self.binding(term.data) as names:
            conditions = operands(term.args[0], "&&")
            if term.op in ("forall", "exists"):
                return self._quantifier(term, conditions, names)
            found = clauses(term.data, conditions, endless=term.op == "choose")
            if term.op == "choose":
                chosen = f"({', '.join(names)})"
                return f"next({self.generated(chosen, found)})"
            if term.op == "set-of":
                return self.generated(self.key(term.args[1]), found, "{}")
            return self.generated(
                f"{self.key(term.args[1])}: {self.code(term.args[2])}", found, "{}"
            )

    def generated(self, item: str, found: list[Source | Term], brackets: str = "()") -> str:
        guards: list[Term] = []
        pieces: list[str] = []
        for clause in reversed(found):
            if isinstance(clause, Term):
                guards.insert(0, clause)
                continue
            test = f" if {self.conjunction(guards)}" if guards else ""
            pieces.insert(0, f"for {self.names[clause.variable]} in {self._values(clause)}{test}")
            guards = []
        code = f"{brackets[0]}{item} {' '.join(pieces)}{brackets[1]}"
        if not guards:
            return code
        nothing = f"{brackets[0]}{item} for _ in (){brackets[1]}"
        return f"({code} if {self.conjunction(guards)} else {nothing})"

    def tabulation(self, term: Term) -> str:
        *sizes, item = term.args
        counts = [self.code(each) for each in sizes]
        with self.binding(term.data) as names:
            code = self.code(item)
        for axis in reversed(range(len(sizes))):
            is_plain = (
                item.op in ("literal", "variable", "default")
                and term.data[axis] not in item.variables()
            )
            if is_plain and axis == len(sizes) - 1:
                code = f"([{code}] * {counts[axis]})"
            else:
                code = f"[{code} for {names[axis]} in range({counts[axis]})]"
        if len(sizes) > 1:
            return f"_grid({code}, {', '.join(counts)})"
        return f"''.join({code})" if term.type.is_string else code

    def closure(self, term: Term) -> str:
        """Python would see later values of the variables around it, so they become defaults."""
        used = term.variables()
        captured = [f"{name}={name}" for each, name in self.names.items() if each in used]
        with self.binding(term.data) as names:
            return f"(lambda {', '.join(names + captured)}: {self.code(term.args[0])})"

    def let(self, term: Term) -> str:
        value = "*" * (len(term.data) > 1) + self.code(term.args[0])
        with self.binding(term.data) as names:
            return f"(lambda {', '.join(names)}: {self.code(term.args[1])})({value})"

    def _quantifier(self, term: Term, conditions: list[Term], names: list[str]) -> str:
        is_universal, body = term.op == "forall", term.args[1]
        found = clauses(term.data, conditions + witnessing(body, is_universal))
        last: list[Term] = []
        while isinstance(clause := found[-1], Term):
            last.insert(0, clause)
            found.pop()
        if any(self.library.may_lead_back(each, self.instance) for each in last):
            candidates = self.generated(f"({', '.join(names)},)", found)
            test = f"(lambda {', '.join(names)}: {self.conjunction(last)})(*_each)"
            return f"({'not ' * is_universal}_some({candidates}, lambda _each: {test}))"
        if not is_universal:
            return f"any({self.generated(self.conjunction(last), found)})"
        claim = self.code(negated(last.pop())) if last else "False"
        return f"all({self.generated(claim, [*found, *last])})"

    def _values(self, source: Source) -> str:
        values, type_ = source.values, source.variable.type
        if values.op == "only":
            return f"[{self.code(values.args[0])}]"
        if values.op == "every":
            if type_.kind == "bool":
                return "(False, True)"
            variants = self.library.program.variants(type_.declaration)
            return f"[{', '.join(f'{self.values.classes[each]}()' for each in variants)}]"
        if values.op == "range":
            low, high = values.args
            if low is ABSENT:
                return "_integers()" if high is ABSENT else self.steps(plus(high, -1), low, -1)
            steps = self.steps(low, high, 1)
            return f"_characters({steps})" if type_.kind == "char" else steps
        code = self.code(values.args[0] if values.op == "Keys" else values)
        if values.type.kind == "seq" or not self.values.needs_freezing(type_):
            return code
        return f"({self.values.thawed('_each', type_)} for _each in {code})"

    def steps(self, start: Term, stop: Term, step: int) -> str:
        ends = [self.code(each) for each in (start, stop) if each is not ABSENT]
        ends += [str(step)] * (step != 1)
        if stop is ABSENT:
            return f"itertools.count({', '.join(ends)})"
        return f"range({', '.join(ends[1:] if ends[0] == '0' and step == 1 else ends)})"


def witnessing(body: Term, is_universal: bool) -> list[Term]:
    """What holds of a witness, or of a counterexample if `is_universal`."""
    if not is_universal:
        return operands(body, "&&")
    if body.op == "==>":
        return operands(body.args[0], "&&") + witnessing(body.args[1], True)
    if body.op == "||":
        return [found for each in body.args for found in witnessing(each, True)]
    return operands(negated(body), "&&")
