"""Which variable each name stands for."""

from __future__ import annotations

from collections import defaultdict

from insofar.core.syntax import Node

# What these bind is seen by the nodes that follow them.
_OPEN = ("variable", "pattern", "or-pattern", "declare", "binding-guard")
_READ_FIRST = ("value", "from", "to", "proof")


def bindings(tree: Node) -> dict[Node, Node]:
    """The `variable` of each `name` that is a parameter, a local or a bound variable.

    Also the one that a pattern's name hides: in `case K`, it would in turn hide a constant `K`.
    """
    found: dict[Node, Node] = {}
    visible: dict[str, list[Node]] = defaultdict(list)
    order: list[str] = []

    def forget(depth: int) -> None:
        while len(order) > depth:
            visible[order.pop()].pop()

    def visit(node: Node) -> None:
        depth = len(order)
        looked_up = node.kind == "name" or (node.kind, node.role) == ("variable", "pattern")
        if looked_up and (variables := visible[node.value.rstrip("#")]):
            found[node] = variables[-1]
        if node.kind == "variable":
            visible[node.value].append(node)
            order.append(node.value)
        children = list(node.children)
        if node.kind in ("declare", "let", "for") and node.value != ":|":
            children.sort(key=lambda child: child.role not in _READ_FIRST)
        for child in children:
            if child.role == "else":
                forget(depth)
            visit(child)
        if node.kind not in _OPEN:
            forget(depth)

    visit(tree)
    return found


def last_name(expression: Node) -> str:
    """`f` for each of `f`, `M.f`, `f#[k]` and `(f)(x)`; nothing for other expressions."""
    while expression.kind in ("call", "paren"):
        expression = expression.get("callee") or expression["operand"]
    return expression.value.rstrip("#") if expression.kind in ("name", "member") else ""
