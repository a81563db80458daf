"""What a Dafny program declares, and where."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from insofar.core.syntax import Node
from insofar.search import terms

FUNCTIONS = ("function", "predicate")
LOOPS = ("while", "for", "while-cases")
_TYPES = ("class", "trait", "datatype", "codatatype", "newtype", "type")


class Declarations:
    """Names are looked up by nearness, not by Dafny's rules: Dafny checks whatever is built."""

    def __init__(self, tree: Node) -> None:
        self.tree = tree
        self.parent = {child: node for node in tree.walk() for child in node.children}
        self.words = frozenset(token.text for token in tree.tokens() if token.kind == "name")
        self._named: dict[str, list[Node]] = defaultdict(list)
        for node in self.parent:
            if node.role in ("member", "constructor"):
                for each in node.all("variable") if node.kind == "field" else [node]:
                    self._named[each.value].append(each)

    def members(self) -> Iterator[Node]:
        return (node for node in self.tree.walk() if node.role == "member")

    def around(self, node: Node) -> Iterator[Node]:
        """From the node's parent outwards."""
        while node in self.parent:
            node = self.parent[node]
            yield node

    def find(self, name: str, near: Node | None, *kinds: str) -> Node | None:
        found = [each for each in self._named.get(name, ()) if each.kind in kinds]
        if len(found) > 1 and near is not None:
            for home in (near, *self.around(near)):
                if inside := [each for each in found if self.home(each) is home]:
                    return inside[0]
        return found[0] if found else None

    def home(self, declaration: Node) -> Node:
        parent = self.parent[declaration]
        return self.parent[parent] if parent.kind == "field" else parent

    def receiver(self, member: Node) -> Node | None:
        """The type of `this` in a member."""
        home = self.home(member)
        return home if home.kind in _TYPES and not member.has("static") else None

    def type_named(self, name: str, near: Node | None) -> Node | None:
        return self.find(name.rpartition(".")[2].removesuffix("?"), near, *_TYPES)

    def fields(self, owner: Node) -> list[Node]:
        """A class's variables and constants."""
        members = owner.all("member")
        variables = [v for each in members if each.kind == "field" for v in each.all("variable")]
        return variables + [each for each in members if each.kind == "const"]

    def callee(self, call: Node, near: Node | None, *kinds: str) -> Node | None:
        if call.kind != "call" or call["callee"].kind not in ("name", "member"):
            return None
        return self.find(call["callee"].value, near, *(kinds or FUNCTIONS))

    def bindings(self, call: Node, callee: Node) -> dict[str, str]:
        """The text that a call gives to each parameter, and to the members of its receiver."""
        pairs = zip(callee.all("parameter"), call.all("argument"), strict=False)
        given = {formal.value: actual.text for formal, actual in pairs if actual.kind != "named"}
        if call["callee"].kind == "member" and (owner := self.receiver(callee)):
            target = terms.wrap(call["callee"]["target"].text)
            variants = owner.all("constructor")
            own = [
                *self.fields(owner),
                *owner.all("member"),
                *(p for v in variants for p in v.all("parameter")),
            ]
            names = {each.value: f"{target}.{each.value}" for each in own if each.value}
            return names | {"this": target} | given
        return given

    def unfolded(self, call: Node, near: Node | None) -> Node | None:
        """The body of the function that is called, with the call's arguments in it."""
        function = self.callee(call, near)
        if function is None or (body := function.get("body")) is None:
            return None
        return terms.read(terms.substitute(body, self.bindings(call, function)))

    def calls_in(self, node: Node, near: Node | None, *kinds: str) -> list[tuple[Node, Node]]:
        found = ((part, self.callee(part, near, *kinds)) for part in node.walk())
        return [(call, callee) for call, callee in found if callee]

    def reached_from(self, member: Node) -> list[Node]:
        """The functions, lemmas and methods that a member uses, directly or not."""
        found: dict[Node, None] = {}
        pending = [member]
        while pending:
            user = pending.pop()
            for _, callee in self.calls_in(user, user, *FUNCTIONS, "lemma", "method"):
                if callee not in found:
                    found[callee] = None
                    pending.append(callee)
        return list(found)

    def is_recursive(self, member: Node) -> bool:
        """Through its body, as a function's postcondition may just name its result."""
        body = member.get("body")
        called = self.calls_in(body, member, *FUNCTIONS, "lemma", "method") if body else []
        return any(
            each is member or member in self.reached_from(each)
            for _, each in called
            if each is member or each.kind != "lemma"
        )

    def variables_at(self, node: Node) -> list[Node]:
        """The parameters and locals that a statement can see, outermost first."""
        found: list[Node] = []
        for outer in self.around(node):
            visible: list[Node] = []
            for child in outer.children:
                if child is node:
                    break
                if child.role in ("parameter", "result", "variable"):
                    visible.append(child)
                elif child.kind in ("declare", "binding-guard") or child.role == "pattern":
                    visible += declared_by(child)
            found = visible + found
            if outer.role == "member":
                break
            node = outer
        named = {each.value: each for each in found if each.value != "_"}
        return [each for each in named.values() if not self.find(each.value, None, "variant")]


def declared_by(node: Node) -> list[Node]:
    if node.kind == "variable":
        return [node]
    parts = node.all("variable") + node.all("pattern")
    return [variable for part in parts for variable in declared_by(part)]
