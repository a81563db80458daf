"""Automatic induction, with which Dafny 4.11.0 can prove false (dafny-lang/dafny issue 6366).

The hypothesis lets the solver unfold the functions in a lemma's precondition at values outside the
parameters' types. A first precondition that says that they are within their types shuts that off.
"""

from __future__ import annotations

from collections.abc import Iterable

from insofar.core.guard.probes import Edit
from insofar.core.guard.trust import attribute_arguments, attribute_name
from insofar.core.syntax import Node

_INERT = ("name", "this", "int", "real", "char", "bool", "null", "binary", "chain", "unary")
_UNFOLD_NOTHING = (*_INERT, "paren", "size", "index", "slice", "seq-display", "set-display")


def takes_induction(member: Node) -> bool:
    return member.kind == "lemma" and not member.all("result")


def asks_for_induction(lemma: Node) -> bool | None:
    """None if it does not say. Dafny obeys the attribute even under `--manual-lemma-induction`."""
    said = [
        [argument.text for argument in attribute_arguments(each)] != ["false"]
        for each in lemma.all("attribute")
        if attribute_name(each) == "induction"
    ]
    return any(said) if said else None


def is_exposed(lemma: Node) -> bool:
    conditions = lemma.clauses("requires")
    return any(node.kind not in _UNFOLD_NOTHING for each in conditions for node in each.walk())


def typed_hypotheses(lemmas: Iterable[tuple[Node, Node]], name: str) -> list[Edit]:
    """Takes exposed lemmas, each with its container. What it adds to them is always true."""
    edits = []
    for lemma, container in lemmas:
        typed = [(each.value, each["type"].text) for each in lemma.all("parameter")]
        if container.kind not in ("program", "module") and not lemma.has("static"):
            generic = ", ".join(each.value for each in container.all("type_parameter"))
            typed.append(("this", container.value + (generic and f"<{generic}>")))
        said = "".join(f"requires {value} in (iset {name}: {of} | true) " for value, of in typed)
        edits.append((lemma.all("clause")[0].start, 0, said))
    return edits
