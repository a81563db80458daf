"""Statements, and whole functions."""

from __future__ import annotations

from dataclasses import dataclass, field

from insofar.compiler.back.expressions import Expressions
from insofar.compiler.back.library import Library
from insofar.compiler.back.module import tidy
from insofar.compiler.back.ranges import clauses
from insofar.compiler.errors import UnsupportedError
from insofar.compiler.terms import (
    Instance,
    Label,
    Routine,
    Term,
    assigned_in,
    assigned_pairs,
    ends_in_jump,
    negated,
    operands,
    same,
)
from insofar.compiler.types import NOTHING


@dataclass
class _Loop:
    """Python leaves one loop at a time, so `flags` carry the jumps that come from further in."""

    label: Label
    flags: dict[str, str] = field(default_factory=dict)
    passing: dict[str, tuple[str, Label]] = field(default_factory=dict)


def _indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines or ["pass"]]


class Statements(Expressions):
    def __init__(self, library: Library, instance: Instance) -> None:
        super().__init__(library, instance)
        self._loops: list[_Loop] = []
        self._returns_value = True

    def constant(self, name: str, value: Term) -> str:
        return tidy(f"{name}: {self.values.hint(value.type)} = {self.code(value)}")

    def function(self, name: str, routine: Routine) -> str:
        hint = self.values.hint
        parameters = [f"{self.declare(each)}: {hint(each.type)}" for each in routine.parameters]
        for variable in assigned_in(routine.body):
            self.declare(variable)
        self._returns_value = routine.pure or bool(routine.results)
        result = hint(routine.result_type) if self._returns_value else "None"
        lines = self.lines(routine.body)
        if lines[-1:] == ["return"]:
            lines.pop()
        head = f"def {name}({', '.join(parameters)}) -> {result}:"
        return tidy("\n".join([head, *_indented(lines)]))

    def lines(self, statement: Term) -> list[str]:
        args = statement.args
        match statement.op:
            case "block":
                return [line for each in args for line in self.lines(each)]
            case "assign":
                return [self._assignment(assigned_pairs(statement))]
            case "unpack":
                targets = ", ".join(map(self.code, args[:-1]))
                return [f"{targets} = " * bool(targets) + self.code(args[-1])]
            case "change":
                return [self._change(statement.data, args[0], args[1:])]
            case "when":
                return self._when(*args)
            case "return":
                is_bare = not self._returns_value and args[0].op == "tuple"
                return ["return" if is_bare else f"return {self.code(args[0])}"]
            case "while" | "for" | "labelled":
                return self._loop(statement)
            case "break" | "continue":
                return self._jump(statement.op, statement.data)
            case "print":
                return [f"print({', '.join(map(self._text, args))}, sep='', end='')"]
            case "expect":
                message = self._text(args[1]) if args[1:] else "'expectation violation'"
                return [f"if {self.code(negated(args[0]))}:", f"    raise HaltError({message})"]
            case "assign-all":
                return self._assign_all(statement)
        raise UnsupportedError(f"the statement `{statement.op}`")

    def _text(self, term: Term) -> str:
        return self.code(term) if term.type.is_string else self.shown(self.code(term), term.type)

    def _assignment(self, pairs: list[tuple[Term, Term]]) -> str:
        target, value = pairs[0]
        is_plain = value.type.kind in ("int", "real") or value.type.is_string
        if (
            len(pairs) == 1
            and is_plain
            and value.op in ("+", "-", "*")
            and same(target, value.args[0])
        ):
            return f"{self.code(target)} {value.op}= {self.code(value.args[1])}"
        return " = ".join(", ".join(map(self.code, side)) for side in zip(*pairs, strict=True))

    def _change(self, operator: str, target: Term, args: list[Term]) -> str:
        """One operation in place: see `optimiser/updates.py`."""
        code, kind, operand = self.code(target), target.type.kind, args[0]
        if operator == "update":
            indices = ", ".join(f"{code}[{self.key(each)}]" for each in args[::2])
            return f"{indices} = {', '.join(map(self.code, args[1::2]))}"
        if operator in ("keep", "drop"):
            count = self.code(operand)
            return f"del {code}[{count}:]" if operator == "keep" else f"del {code}[:{count}]"
        if operand.op in ("seq", "set", "multiset") and len(operand.args) == 1:
            item = self.code(operand.args[0]) if kind == "seq" else self.key(operand.args[0])
            single = {
                ("seq", "+"): f"{code}.append({item})",
                ("seq", "prepend"): f"{code}.insert(0, {item})",
                ("set", "+"): f"{code}.add({item})",
                ("set", "-"): f"{code}.discard({item})",
                ("map", "-"): f"{code}.pop({item}, None)",
                ("multiset", "+"): f"{code}[{item}] += 1",
            }
            if (kind, operator) in single:
                return single[kind, operator]
        other = self.code(operand)
        return {
            ("seq", "+"): f"{code}.extend({other})",
            ("seq", "prepend"): f"{code}[:0] = {other}",
            ("set", "-"): f"{code}.difference_update({other})",
            ("map", "-"): f"for _each in {other}: {code}.pop(_each, None)",
            ("multiset", "-"): f"_take_out({code}, {other})",
        }.get((kind, operator), f"{code}.update({other})")

    def _when(self, guard: Term, then: Term, otherwise: Term) -> list[str]:
        if not then.args:
            guard, then, otherwise = negated(guard), otherwise, then
        lines = [f"if {self.code(guard)}:", *_indented(self.lines(then))]
        rest = self.lines(otherwise)
        if not rest or ends_in_jump(then):
            return lines + rest
        if len(otherwise.args) == 1 and rest[0].startswith("if ") and _is_one_statement(rest):
            return [*lines, "el" + rest[0], *rest[1:]]
        return [*lines, "else:", *_indented(rest)]

    def _loop(self, statement: Term) -> list[str]:
        args, counters, after = statement.args, self.counters, []
        if statement.op == "for":
            variable, start, stop, step, body, last = args
            head = f"for {self.code(variable)} in {self.steps(start, stop, step.data)}:"
            if step.data > 0 and self.is_natural(start):
                self.counters |= {variable.data}
        else:
            head = f"while {self.code(args[0]) if statement.op == 'while' else True}:"
            body, last = args[-1], Term("block", NOTHING)
        self._loops.append(loop := _Loop(statement.data))
        lines = self.lines(body) + ["break"] * (statement.op == "labelled")
        if lines[-1:] == ["continue"]:
            lines.pop()
        self._loops.pop()
        self.counters = counters
        if last.args:
            after += ["else:", *_indented(self.lines(last))]
        for flag, (jump, label) in loop.passing.items():
            is_here = self._loops[-1].label is label
            after += [f"if {flag}:", f"    {jump if is_here else 'break'}"]
        cleared = [f"{flag} = False" for flag in loop.flags.values()]
        return [head, *_indented(cleared + lines), *after]

    def _jump(self, jump: str, label: Label) -> list[str]:
        position = [each.label for each in self._loops].index(label)
        target, *inner = self._loops[position:]
        if not inner:
            return [jump]
        if jump not in target.flags:
            target.flags[jump] = self.new_name(f"{jump}_{label.name}")
        for loop in inner:
            loop.passing[target.flags[jump]] = jump, label
        return [f"{target.flags[jump]} = True", "break"]

    def _assign_all(self, statement: Term) -> list[str]:
        """Every value is worked out before any is stored."""
        guard, target, value = statement.args
        with self.binding(statement.data):
            parts = ", ".join(map(self.code, [*target.args, value]))
            found = clauses(statement.data, operands(guard, "&&"))
            stores = self.generated(f"({parts})", found, "[]")
        indices = [f"_at{axis}" for axis in range(len(target.args) - 1)]
        return [
            f"for _target, {', '.join(indices)}, _value in {stores}:",
            f"    _target[{']['.join(indices)}] = _value",
        ]


def _is_one_statement(lines: list[str]) -> bool:
    return all(line.startswith((" ", "elif ", "else:")) for line in lines[1:])
