"""Takes Dafny expressions apart, and writes new ones from their pieces."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import lru_cache

from insofar.core.syntax import Node, Token, parse_expression

_LEVELS = (
    "<==>",
    "==> <==",
    "&& ||",
    "== != < <= > >= in !in !!",
    "<< >>",
    "+ -",
    "* / %",
    "& | ^",
)
_LEVEL_OF = {
    operator: level for level, group in enumerate(_LEVELS, 1) for operator in group.split()
}
RELATION, SUM, PRODUCT, _CAST, _UNARY, ATOM = 4, 6, 7, 9, 10, 11
BINDERS = ("quantifier", "set-comprehension", "map-comprehension", "lambda", "let", "case")
_ENDLESS = (*BINDERS, "conditional", "match-expression", "statement-expression")
_OPPOSITE = {"==": "!=", "<": ">=", "<=": ">", "in": "!in"}
_OPPOSITE |= {second: first for first, second in _OPPOSITE.items()}

read = lru_cache(maxsize=20_000)(parse_expression)


def bare(node: Node) -> Node:
    while node.kind == "paren":
        node = node["operand"]
    return node


@lru_cache(maxsize=50_000)
def key(node: Node) -> str:
    """The same for expressions that differ only in layout."""
    return " ".join(token.text for token in bare(node).tokens())


def is_binary(node: Node, *operators: str) -> bool:
    return node.kind == "binary" and node.value in operators


def level(node: Node) -> int:
    """How tightly an expression holds together."""
    if isinstance(first := node.parts[0], Token) and first.text in ("&&", "||"):
        return 0
    if node.kind in ("binary", "unary") and level(node.children[-1]) == 0:
        return 0
    if node.kind == "binary":
        return _LEVEL_OF.get(node.value, RELATION)
    if node.kind in _ENDLESS:
        return 0
    return {"chain": RELATION, "cast": _CAST, "unary": _UNARY}.get(node.kind, ATOM)


def wrap(text: str, needed: int = ATOM) -> str:
    return text if level(read(text)) >= needed else f"({text})"


def conjoin(texts: Iterable[str], operator: str = "&&") -> str:
    listed = list(texts)
    if len(listed) < 2:
        return listed[0] if listed else str(operator == "&&").lower()
    return f" {operator} ".join(wrap(text, RELATION) for text in listed)


def implies(condition: str, text: str) -> str:
    consequence = f"({text})" if is_binary(read(text), "<==>", "<==") else text
    return text if condition == "true" else f"{wrap(condition, RELATION - 1)} ==> {consequence}"


def operands(node: Node, operator: str) -> list[Node]:
    node = bare(node)
    if is_binary(node, operator):
        return operands(node["left"], operator) + operands(node["right"], operator)
    return [node]


def conjuncts(node: Node) -> list[Node]:
    return operands(node, "&&")


def relations(node: Node) -> list[tuple[Node, str, Node]]:
    """The links of a comparison, or of a chain of them."""
    node = bare(node)
    if node.kind == "chain":
        sides = node.all("operand")
        return list(zip(sides, node.value.split(), sides[1:], strict=False))
    if node.kind == "binary" and _LEVEL_OF.get(node.value) == RELATION:
        return [(node["left"], node.value, node["right"])]
    return []


def negation(text: str) -> str:
    node = bare(read(text))
    if node.kind == "unary" and node.value == "!":
        return bare(node["operand"]).text
    if is_binary(node, *_OPPOSITE):
        return f"{node['left'].text} {_OPPOSITE[node.value]} {node['right'].text}"
    return f"!{wrap(node.text)}"


def bound_by(node: Node) -> list[str]:
    """The names that a quantifier, lambda, let or case binds."""
    if node.kind not in BINDERS:
        return []
    patterns = [each for pattern in node.all("pattern") for each in pattern.walk()]
    return [each.value for each in node.all("variable") + patterns if each.kind == "variable"]


@lru_cache(maxsize=50_000)
def free_names(node: Node) -> frozenset[str]:
    if node.kind in ("name", "this"):
        return frozenset([node.value])
    return frozenset[str]().union(*map(free_names, node.children)).difference(bound_by(node))


def closed_parts(node: Node, bound: frozenset[str] = frozenset()) -> Iterator[Node]:
    """The parts, outermost first, that use no name bound further out within `node`."""
    if node.role in ("type", "type_argument", "attribute", "pattern", "clause"):
        return
    if node.kind not in ("variable", "case", "paren") and not free_names(node) & bound:
        yield node
    bound = bound.union(bound_by(node))
    for child in node.children:
        if not (child.role == "callee" and child.kind == "name"):
            yield from closed_parts(child, bound)


def rewrite(node: Node, replacement: Callable[[Node], str | None]) -> str:
    """The text with some parts replaced, in brackets where they need them."""
    if (whole := replacement(node)) is not None:
        return whole
    pieces, end = [], node.start
    for part in node.parts:
        if isinstance(part, Token):
            text = part.text
        elif (new := replacement(part)) is not None:
            text = wrap(new, _needed(node, part))
        else:
            text = rewrite(part, replacement)
        pieces.append(text if part.start == end else " " + text)
        end = part.end
    return "".join(pieces)


def substitute(node: Node, names: Mapping[str, str]) -> str:
    """Replaces free names, and renames the bound ones that would capture what comes in."""
    incoming = frozenset[str]().union(*(free_names(read(text)) for text in names.values()))
    bound = {name for part in node.walk() for name in bound_by(part)}
    taken = incoming | bound | free_names(node) | set(names)
    renamed = {name: fresh_name(name, taken) for name in bound & incoming - free_names(node)}
    names = {name: text for name, text in names.items() if name in free_names(node)} | renamed
    return _substituted(node, names, renamed)


def avoiding(text: str, names: Collection[str]) -> str:
    """Renames what it binds, so that these names can be put anywhere in it."""
    for name in names:
        spelled = {token.text for token in read(text).tokens()}
        if name in spelled:
            renamed = {name: fresh_name(name, [*spelled, *names])}
            binders = (part for part in read(text).walk() if name in bound_by(part))
            text = rewrite(read(text), {b: _substituted(b, renamed, renamed) for b in binders}.get)
    return text


def _substituted(node: Node, names: Mapping[str, str], renamed: Mapping[str, str]) -> str:
    if node.kind in ("name", "this") and node.value in names:
        return names[node.value]
    hidden = [name for name in bound_by(node) if name not in renamed]
    if hidden:
        names = {name: text for name, text in names.items() if name not in hidden}
    pieces, end = [], node.start
    for part in node.parts:
        if isinstance(part, Token):
            declares = node.kind == "variable" and part is node.parts[0]
            text = renamed.get(part.text, part.text) if declares else part.text
        else:
            text = _substituted(part, names, renamed)
            if part.kind in ("name", "this") and part.value in names:
                text = wrap(text, _needed(node, part))
        pieces.append(text if part.start == end else " " + text)
        end = part.end
    return "".join(pieces)


def fresh_name(wish: str, taken: Iterable[str]) -> str:
    used = set(taken)
    names = (wish, *(f"{wish}{number}" for number in range(1, len(used) + 2)))
    return next(name for name in names if name not in used)


def shifted(text: str, amount: int) -> str:
    """`text + amount`, folded into a number that the text already ends with."""
    node = bare(read(text))
    if re.fullmatch(r"-?\d+", text):
        return str(int(text) + amount)
    if is_binary(node, "+", "-") and node["right"].value.isdecimal():
        text = node["left"].text
        amount += int(node.value + node["right"].value)
    if not amount:
        return text
    return f"{wrap(text, SUM)} {'+' if amount > 0 else '-'} {abs(amount)}"


def tidy(text: str) -> str:
    """Folds `x + 1 - 1` and the like, which would spoil the solver's triggers."""

    def folded(node: Node) -> str | None:
        if not (is_binary(node, "+", "-") and node["right"].value.isdecimal()):
            return None
        left = rewrite(bare(node["left"]), folded)
        return shifted(left, int(node.value + node["right"].value))

    return rewrite(read(text), folded) if re.search(r"\d\)? ?[-+] ?\d|[-+] ?0", text) else text


def _needed(parent: Node, child: Node) -> int:
    if parent.kind == "binary":
        own = _LEVEL_OF.get(parent.value, RELATION)
        return own + (child.role == "right" or own not in (SUM, PRODUCT))
    if child.role in ("target", "callee"):
        return ATOM
    tight = {"chain": RELATION + 1, "unary": _UNARY, "cast": _UNARY, "size": SUM}
    return tight.get(parent.kind, 1 if child.role in ("range", "domain") else 0)
