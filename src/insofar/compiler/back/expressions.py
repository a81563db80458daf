"""Expressions. Each is an atom or in parentheses, and `tidy` drops those that are not needed."""

from __future__ import annotations

from insofar.compiler.back.comprehensions import Comprehensions
from insofar.compiler.back.operators import BINARY
from insofar.compiler.back.representation import attribute
from insofar.compiler.errors import UnsupportedError
from insofar.compiler.terms import ABSENT, Term, Variable
from insofar.compiler.types import CHAR, Type


class Expressions(Comprehensions):
    """`counters` are the loop variables that are known never to be negative."""

    counters: frozenset[Variable] = frozenset()

    def code(self, term: Term) -> str:
        self.library.check_time()
        if term.op in BINARY:
            return self.binary(term)
        match term.op:
            case "literal":
                return _literal(term)
            case "variable":
                return self.names[term.data]
            case "default":
                return self.code(self.library.default(term, self.instance))
            case "constant" | "reference":
                return self.library.name(term.data)
            case "not" | "negate":
                return self.unary(term)
            case "cast":
                return self.cast(term.args[0], term.type)
            case "forall" | "exists" | "set-of" | "map-of" | "choose":
                return self.comprehension(term)
            case "tabulate":
                return self.tabulation(term)
            case "lambda":
                return self.closure(term)
            case "let":
                return self.let(term)
            case "tuple" | "seq" | "set" | "multiset" | "map":
                return self._display(term)
            case (
                "index" | "slice" | "update" | "size" | "multiset-of" | "Keys" | "Values" | "Items"
            ):
                return self._selection(term, term.args[0])
        return self._operation(term, [self.code(each) for each in term.args])

    def is_natural(self, term: Term) -> bool:
        match term.op:
            case "literal":
                return bool(term.data >= 0)
            case "variable":
                declared = term.data.declared
                return term.data in self.counters or bool(declared and declared.is_nat)
            case "constant":
                return self.is_natural(self.library.translated(term.data).body)
            case "+" | "*":
                return all(map(self.is_natural, term.args))
        return term.op in ("size", "length", "%")

    def shown(self, code: str, type_: Type) -> str:
        """The text that Dafny prints for a value that is not itself a string."""
        if type_.kind in ("int", "bv", "real", "char"):
            return f"_{'int' if type_.kind == 'bv' else type_.kind}_text({code})"
        if type_.kind == "bool":
            return f"str({code}).lower()"
        if type_.kind not in ("seq", "tuple"):
            raise UnsupportedError(f"printing a {type_.kind}")
        with self.binding([Variable("item", type_)]) as (item,):
            if type_.kind == "seq":
                return f"_listed('[', ({self.shown(item, type_.item)} for {item} in {code}), ']')"
            parts = [self.shown(f"{item}[{at}]", each) for at, each in enumerate(type_.arguments)]
            return f"(lambda {item}: _listed('(', [{', '.join(parts)}], ')'))({code})"

    def _operation(self, term: Term, args: list[str]) -> str:
        match term.op:
            case "call":
                return f"{self.library.name(term.data)}({', '.join(args)})"
            case "apply":
                return f"{args[0]}({', '.join(args[1:])})"
            case "construct":
                return f"{self.values.classes[term.data]}({', '.join(args)})"
            case "is":
                return f"isinstance({args[0]}, {self.values.classes[term.data]})"
            case "field":
                return f"{args[0]}.{attribute(term.data)}"
            case "component":
                return f"{args[0]}[{term.data}]"
            case "if":
                return f"({args[1]} if {args[0]} else {args[2]})"
            case "min" | "max":
                return f"{term.op}({', '.join(args)})"
            case "copy":
                return f"{args[0]}.copy()"
            case "Floor":
                return f"math.floor({args[0]})"
            case "length":
                return f"_length({args[0]}, {term.data})" if term.data else f"len({args[0]})"
            case "rotate":
                width = term.type.size
                amount = args[1] if term.data == "RotateLeft" else f"{width} - {args[1]}"
                return f"_rotate_left({args[0]}, {amount}, {width})"
        raise UnsupportedError(f"the operation `{term.op}`")

    def _display(self, term: Term) -> str:
        if term.op == "map":
            pairs = zip(term.args[::2], term.args[1::2], strict=True)
            return f"{{{', '.join(f'{self.key(key)}: {self.code(item)}' for key, item in pairs)}}}"
        items = [
            self.code(each) if term.op in ("tuple", "seq") else self.key(each) for each in term.args
        ]
        listed = ", ".join(items)
        match term.op:
            case "tuple":
                return f"({listed}{',' * (len(items) == 1)})"
            case "set":
                return f"{{{listed}}}" if items else "set()"
            case "multiset":
                return f"Counter([{listed}])" if items else "Counter()"
        if not term.type.is_string:
            return f"[{listed}]"
        if all(each.op == "literal" for each in term.args):
            return repr("".join(each.data for each in term.args))
        return listed if len(items) == 1 else f"''.join([{listed}])"

    def _selection(self, term: Term, target: Term) -> str:
        code, type_, rest = self.code(target), target.type, term.args[1:]
        is_hashed = type_.kind in ("map", "multiset")
        match term.op:
            case "size":
                return f"{code}.total()" if type_.kind == "multiset" else f"len({code})"
            case "index":
                return code + "".join(f"[{self.key(each)}]" for each in rest)
            case "slice":
                low, high = ("" if each is ABSENT else self.code(each) for each in rest)
                code = f"{code}[{'' if low == '0' else low}:{high}]"
                return f"''.join({code})" if type_.kind == "array" and type_.item == CHAR else code
            case "update":
                index, item = self.key(rest[0]), self.code(rest[1])
                if type_.kind == "map":
                    return f"({code} | {{{index}: {item}}})"
                helper = "_with_count" if is_hashed else "_updated" + "_text" * type_.is_string
                return f"{helper}({code}, {index}, {item})"
            case "Keys":
                return f"set({code})"
        code += {"Values": ".values()", "Items": ".items()"}.get(term.op, "")
        self.values.need_equality(term.type)
        if self.values.needs_freezing(term.type.item):
            code = f"map(_frozen, {code})"
        return f"Counter({code})" if term.op == "multiset-of" else f"set({code})"


def _literal(term: Term) -> str:
    value = term.data
    if term.type.kind == "real":
        return f"Fraction({value.numerator}{f', {value.denominator}' * (value.denominator != 1)})"
    if type(value) is int and term.type.kind not in ("int", "bv"):
        raise UnsupportedError(f"a number where a {term.type.kind} was inferred")
    return f"({value})" if type(value) is int and value < 0 else repr(value)
