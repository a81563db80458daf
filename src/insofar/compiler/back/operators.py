"""Dafny's operators, by the type that they work on. Every result is an atom or in parentheses."""

from __future__ import annotations

from abc import ABC, abstractmethod

from insofar.compiler.back.representation import Representation
from insofar.compiler.errors import UnsupportedError
from insofar.compiler.terms import ORDERED, ORDERS, Term, negated, operands
from insofar.compiler.types import Type

BINARY = (
    *("+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "&&", "||", "==>"),
    *("==", "!=", "<", "<=", ">", ">=", "in", "!in", "!!"),
)
_ON_COLLECTIONS = {
    "seq": {
        "+": "({} + {})",
        "<": "_is_proper_prefix({}, {})",
        "<=": "_is_prefix({}, {})",
    },
    "set": {"+": "({} | {})", "-": "({} - {})", "*": "({} & {})", "!!": "{}.isdisjoint({})"},
    "multiset": {
        "+": "({} + {})",
        "-": "({} - {})",
        "*": "({} & {})",
        "!!": "{}.keys().isdisjoint({})",
    },
    "map": {"+": "({} | {})", "-": "_without({}, {})"},
}


class Operators(ABC):
    values: Representation

    @abstractmethod
    def code(self, term: Term) -> str: ...

    @abstractmethod
    def is_natural(self, term: Term) -> bool: ...

    def key(self, term: Term) -> str:
        return self.values.frozen(self.code(term), term.type)

    def binary(self, term: Term) -> str:
        operator, (left, right) = term.op, term.args
        kind = left.type.kind
        if operator == "&&":
            return self.conjunction(operands(term, "&&"))
        if operator == "||":
            return f"({' or '.join(map(self.code, operands(term, '||')))})"
        if operator == "==>":
            return self.code(Term("||", term.type, [negated(left), right]))
        if operator in ("in", "!in"):
            return self._membership(left, "in" if operator == "in" else "not in", right)
        first, second = self.code(left), self.code(right)
        if operator in ("==", "!="):
            if kind == "array":
                return f"({first} {'is' if operator == '==' else 'is not'} {second})"
            self.values.need_equality(left.type)
            return f"({first} {operator} {second})"
        if operator in ORDERS and kind in (*ORDERED, "set", "multiset"):
            return f"({first} {operator} {second})"
        if form := _ON_COLLECTIONS.get(kind, {}).get(operator):
            if operator in ORDERS:
                self.values.need_equality(left.type)
            return form.format(first, second)
        return self._arithmetic(term, first, second)

    def conjunction(self, terms: list[Term]) -> str:
        pieces, last = [], None
        for term in terms:
            is_order = term.op in ORDERS and term.args[0].type.kind in ORDERED
            if is_order and term.args[0] is last:
                pieces[-1] += f" {term.op} {self.code(term.args[1])}"
            elif is_order:
                pieces.append(f" {term.op} ".join(map(self.code, term.args)))
            else:
                pieces.append(self.code(term))
            last = term.args[1] if is_order else None
        return f"({' and '.join(pieces) or True})"

    def unary(self, term: Term) -> str:
        operand, type_ = term.args[0], term.type
        if type_.kind == "bv":
            sign = "~" if term.op == "not" else "-"
            return f"({sign}{self.code(operand)} & {_mask(type_)})"
        if term.op == "negate":
            return f"(-{self.code(operand)})"
        if type_.kind != "bool":
            raise UnsupportedError("`!` on a value that was not found to be a bitvector")
        opposite = negated(operand)
        return f"(not {self.code(operand)})" if opposite.op == "not" else self.code(opposite)

    def cast(self, operand: Term, target: Type) -> str:
        code, kind = self.code(operand), operand.type.kind
        if operand.type == target:
            return code
        if kind not in ORDERED or target.kind not in ORDERED:
            raise UnsupportedError(f"a cast from {kind} to {target.kind}")
        if kind == "char":
            code = str(ord(operand.data)) if operand.op == "literal" else f"ord({code})"
        elif kind == "real":
            code = f"math.floor({code})"
        return {"real": f"Fraction({code})", "char": f"chr({code})"}.get(target.kind, code)

    def _membership(self, item: Term, operator: str, collection: Term) -> str:
        self.values.need_equality(item.type)
        if collection.op == "Keys":
            collection = collection.args[0]
        sought = self.code(item) if collection.type.kind == "seq" else self.key(item)
        return f"({sought} {operator} {self.code(collection)})"

    def _arithmetic(self, term: Term, first: str, second: str) -> str:
        operator, (left, right) = term.op, term.args
        match term.type.kind, operator:
            case ("int", "+" | "-" | "*") | ("real", "+" | "-" | "*" | "/"):
                return f"({first} {operator} {second})"
            case "bv", "&" | "|" | "^" | ">>" | "%":
                return f"({first} {operator} {second})"
            case "bv", "+" | "-" | "*" | "<<":
                return f"(({first} {operator} {second}) & {_mask(term.type)})"
            case "bv", "/":
                return f"({first} // {second})"
            case "char", "+" | "-":
                codes = [self.cast(each, Type("int")) for each in term.args]
                return f"chr({codes[0]} {operator} {codes[1]})"
            # Python's floor division is Euclidean when the divisor is positive.
            case "int", "%":
                return f"({first} % {second if self.is_natural(right) else f'abs({second})'})"
            case "int", "/" if self.is_natural(right):
                return f"({first} // {second})"
            case "int", "/" if left.op in ("variable", "literal") and right.op == "variable":
                return f"({first} // {second} if {second} > 0 else -({first} // -{second}))"
            case "int", "/":
                return f"_divide({first}, {second})"
        raise UnsupportedError(f"`{operator}` on {left.type.kind}")


def _mask(type_: Type) -> str:
    return hex(2**type_.size - 1) if type_.size <= 64 else f"((1 << {type_.size}) - 1)"
