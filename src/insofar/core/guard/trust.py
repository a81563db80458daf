"""Everything that makes Dafny believe what it has not proved."""

from __future__ import annotations

from collections.abc import Iterator

from insofar.core.guard.findings import Remark, quoted, titled
from insofar.core.syntax import Node

CALLABLES = ("method", "lemma", "constructor", "iterator", "function", "predicate")
LOOPS = ("while", "for", "while-cases")

# Names as `attribute_name` gives them, so that each stands for both spellings.
_STEERING = frozenset(
    """
    autotriggers focus fuel induction inductiontrigger isolate isolateassertions matchinglooprewrite
    nowarn opaque splithere subsumption tailrecursion trigger vcssplitoneveryassert
    """.split()  # noqa: SIM905
)
_WITH_TERMS = ("trigger", "inductiontrigger")
_PLAIN_ARGUMENTS = ("name", "member", "this", "int", "bool", "string", "named")
_SKIPS = ("verify", "selectivechecking", "ignore")
_BELIEFS = {
    **dict.fromkeys(_SKIPS, "turns verification off"),
    "axiom": "marks an axiom",
    "extern": "stands for code that Dafny does not see",
    "termination": "turns a termination check off",
    "assumption": "marks an assumption",
    "assumeconcurrent": "marks an assumption",
    "assumecrossmoduletermination": "turns a termination check off",
    "autoreq": "adds preconditions that are not written",
    "autorequires": "adds preconditions that are not written",
}


def attribute_name(attribute: Node) -> str:
    """The same for `{:isolate_assertions}` and `@IsolateAssertions`."""
    name = attribute.value
    if attribute.kind == "at-attribute":
        name = (attribute["item"].get("callee") or attribute["item"]).text
    return name[:1].lower() + name[1:].replace("_", "").lower()


def attribute_arguments(attribute: Node) -> list[Node]:
    if attribute.kind == "at-attribute":
        return attribute["item"].all("argument")
    return attribute.all("item")


def is_unverified(declaration: Node) -> bool:
    attributes = declaration.all("attribute")
    return any(attribute_name(each) in _SKIPS and belief_of(each) for each in attributes)


def trust_in(tree: Node) -> Iterator[Remark]:
    for node in tree.walk():
        if reason := belief_of(node):
            yield Remark(node.start, reason)


def forbidden_in(tree: Node) -> Iterator[Remark]:
    """What new text may hold in no place and in no mode."""
    for node in tree.walk():
        if reason := belief_of(node) or _unlisted(node):
            yield Remark(node.start, reason)


def belief_of(node: Node) -> str:
    """Why Dafny takes this very node on trust, if it does."""
    if node.role == "attribute":
        name = attribute_name(node)
        said = [argument.text for argument in attribute_arguments(node)]
        affirms = name in ("verify", "termination") and said in ([], ["true"])
        return f"{quoted(node)} {_BELIEFS[name]}" if name in _BELIEFS and not affirms else ""
    if node.kind in ("assume", "declare", "assign") and node.has("assume"):
        return f"{quoted(node)} is assumed, not proved"
    if node.kind in ("expect", "declare", "assign") and node.has("expect"):
        return f"{quoted(node)} is checked only at run time, and Dafny assumes it"
    if node.kind == "decreases" and any(item.kind == "wildcard" for item in node.children):
        return "`decreases *` gives up the proof of termination"
    if node.kind in CALLABLES and not node.get("body"):
        return f"{titled(node)} has no body, so what it promises is assumed"
    if node.kind in ("while", "for", "forall") and not node.get("body"):
        return f"this `{node.kind}` has no body, so what it promises is assumed"
    return ""


def _unlisted(node: Node) -> str:
    if node.role == "attribute":
        name = attribute_name(node)
        if name not in _STEERING:
            return f"{quoted(node)} is not among the attributes that only steer a proof"
        below = [each for argument in attribute_arguments(node) for each in argument.walk()]
        # Dafny does not check that an attribute's arguments are well-formed.
        if any(
            each.kind == "statement-expression"
            or (name not in _WITH_TERMS and each.kind not in _PLAIN_ARGUMENTS)
            for each in below
        ):
            return f"{quoted(node)} may hold only plain arguments"
    if node.kind == "ellipsis" or node.has("..."):
        return "`...` stands for text that the guard cannot see"
    if node.kind == "for" and node["to"].kind == "wildcard" and not node.clauses("decreases"):
        return "a `for` with no end and no `decreases` gives up the proof of termination"
    if node.kind == "modify":
        return "`modify` changes state in a way that no code does"
    return ""
