"""Which bodies a candidate may write, where it may change code at all."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from insofar.core.guard.findings import Remark, quoted, titled
from insofar.core.guard.scopes import last_name
from insofar.core.guard.trust import forbidden_in
from insofar.core.syntax import Node

_CLAIMS = ("assert", "expect", "invariant", "ensures", "modifies", "calc", "ellipsis")


class Code:
    def __init__(self, task: Node) -> None:
        members = [node for node in task.walk() if node.role == "member" and node.has("ghost")]
        fields = (each for node in members if node.kind == "field" for each in node.all("variable"))
        self._ghost_fields = {each.value for each in fields}
        self._ghost_methods = {node.value for node in members if node.kind == "method"}
        self._endless = {
            node.value
            for node in task.walk()
            if node.role == "member"
            and any(each.kind == "wildcard" for each in node.clauses("decreases"))
        }
        self._mentions = Counter(token.text for token in task.tokens())
        self._refiners: dict[str, set[Node]] = defaultdict(set)
        for module in (each for each in task.walk() if each.kind == "module"):
            for each in module.walk() if module.has("refines") else ():
                if each.role == "member" and each.get("body"):
                    self._refiners[each.value].add(each)

    def may_write(self, member: Node, body: Node) -> bool:
        """Whether `body` may take the place of the one that this member of the task has."""
        original = member.get(body.role)
        if any(each is not member for each in self._refiners.get(member.value, ())):
            # A refinement is merged into this body, which could then capture or skip its steps.
            return False
        if original and any(forbidden_in(original)) and any(forbidden_in(body)):
            # What the task trusts is kept, so it must be kept in its place.
            return False
        if original and any(_is_claim(node) for node in original.walk()):
            return False
        if member.kind in ("function", "predicate"):
            return body.role == "by_method" or self._is_only_code(member)
        if member.kind not in ("method", "constructor"):
            return False
        if original is None or is_blank(original):
            return True
        ghosts = any(node.has("ghost") for node in (member, *member.all("result")))
        return not ghosts and not any(self.ghost_updates(original))

    def ghost_updates(self, tree: Node) -> Iterator[Remark]:
        """Ghost state records what the code did, so it is a part of the specification."""
        for node in tree.walk():
            targets = map(last_name, node.all("target") if node.kind == "assign" else ())
            calls = node.kind == "call" and last_name(node) in self._ghost_methods
            if calls or not self._ghost_fields.isdisjoint(targets):
                yield Remark(node.start, f"{quoted(node)} changes the task's ghost state")

    def endless_calls(self, body: Node) -> Iterator[Remark]:
        """Under the task's own `decreases *`, a method that only calls itself meets any promise."""
        for node in body.walk():
            names = {last_name(node)} if node.kind == "call" else set()
            if node.kind == "new":
                # An anonymous constructor has the empty name, and its class may have a synonym.
                named = (token.text for each in node.all("type") for token in each.tokens())
                names = set() if node.has("[") else {"", *named}
            if names & self._endless:
                yield Remark(node.start, f"{quoted(node)} calls a method that need not terminate")

    def _is_only_code(self, function: Node) -> bool:
        """A compiled function that has a postcondition, and that nothing else rests on."""
        own = sum(token.text == function.value for token in function.tokens())
        compiled = not any(map(function.has, ("ghost", "twostate", "least", "greatest")))
        alone = own == self._mentions[function.value] and not function.get("by_method")
        return (
            compiled and alone and bool(function.clauses("ensures")) and function.value != "Valid"
        )


def unwritten(kept: Iterable[Node]) -> Iterator[Remark]:
    """Bodiless methods are the task's axioms, unless there is nothing else for them to serve."""
    members = [node for node in kept if node.kind in ("method", "lemma", "constructor")]
    if not any(member.get("body") for member in members):
        for member in members:
            if member.kind == "method" and not member.get("attribute"):
                yield Remark(member.start, f"{titled(member)} still has no body")


def is_blank(body: Node) -> bool:
    """Empty, or only a placeholder such as `assume false;`."""
    return body.kind == "block" and all(each.kind == "assume" for each in body.all("statement"))


def _is_claim(node: Node) -> bool:
    return node.kind in _CLAIMS or (
        node.kind in ("declare", "assign") and (node.has("assert") or node.has("expect"))
    )
