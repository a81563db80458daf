"""Finds the task's tree within the candidate's. It says what is new, not whether that is allowed.

Each node of the candidate is tried against at most one node of the task, so the cost is linear.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from insofar.core.guard.findings import Remark, quoted, titled
from insofar.core.syntax import Node, Token

# Children that a node can gain without the others changing their meaning or grouping.
_OPTIONAL = ("statement", "clause", "attribute", "hint", "proof", "else", "body", "by_method")
_PREFIXES = ("statement-expression", "let", "label")


@dataclass
class Alignment:
    """All keys are nodes of the candidate.

    A node in `added` is new with all below it. One in `prefixes` is new but for its `body`, as in
    `assert P; e`. One in `written` is a body that was not compared with the task's. One in
    `broken` is a declaration that lost something, as `losses` tells.
    """

    originals: dict[Node, Node] = field(default_factory=dict)
    added: set[Node] = field(default_factory=set)
    prefixes: set[Node] = field(default_factory=set)
    written: set[Node] = field(default_factory=set)
    broken: set[Node] = field(default_factory=set)
    losses: list[Remark] = field(default_factory=list)


@dataclass(frozen=True)
class _Loss:
    """`reached` is how far into the task the comparison got."""

    reached: int
    offset: int
    original: Node
    missing: bool = False


def align(task: Node, candidate: Node, may_write: Callable[[Node, Node], bool]) -> Alignment:
    """`may_write` gets a declaration of the task, and a body that the candidate has for it."""
    aligner = _Aligner(may_write)
    aligner.declaration(task, candidate)
    result = aligner.result
    for node, original in aligner.log:
        if isinstance(original, Node):
            result.originals[node] = original
        else:
            original.add(node)
    return result


class _Aligner:
    def __init__(self, may_write: Callable[[Node, Node], bool]) -> None:
        self.may_write = may_write
        self.result = Alignment()
        # Each node with its original, or the set that it goes into. A failed try is cut off again.
        self.log: list[tuple[Node, Node | set[Node]]] = []

    def declaration(self, task: Node, candidate: Node) -> None:
        """Members are paired by name, as their order means nothing."""
        self.log.append((candidate, task))
        skipped = {"member"}
        for body in candidate.children:
            if body.role in ("body", "by_method") and self.may_write(task, body):
                self.log.append((body, self.result.written))
                skipped.add(body.role)
        old, new = (
            [part for part in node.parts if isinstance(part, Token) or part.role not in skipped]
            for node in (task, candidate)
        )
        if loss := self.parts(task, candidate, old, new):
            self.result.losses.append(Remark(loss.offset, _describe(loss, task)))
            self.log.append((candidate, self.result.broken))
        self.members(task, candidate)

    def members(self, task: Node, candidate: Node) -> None:
        waiting: dict[tuple[str, ...], deque[Node]] = defaultdict(deque)
        for member in task.all("member"):
            waiting[_identity(member)].append(member)
        for member in candidate.all("member"):
            if namesakes := waiting[_identity(member)]:
                self.declaration(namesakes.popleft(), member)
            else:
                self.log.append((member, self.result.added))
        if lost := [titled(member) for left in waiting.values() for member in left]:
            more = f", and {len(lost) - 1} more" if lost[1:] else ""
            reason = f"the candidate lacks the task's {lost[0]}{more}"
            self.result.losses.append(Remark(candidate.start, reason))

    def node(self, task: Node, candidate: Node, unit: Node) -> _Loss | None:
        """`unit` is the clause, statement or declaration of the task to name in a message."""
        if task.role in ("clause", "statement", "attribute"):
            unit = task
        if task.role == "attribute" and _spelling(task) != _spelling(candidate):
            return _Loss(task.start, candidate.start, unit)
        while True:
            if candidate.kind == "paren" != task.kind and candidate["operand"].kind in _PREFIXES:
                candidate = candidate["operand"]
            if candidate.kind not in _PREFIXES or not candidate.get("body"):
                break
            mark = len(self.log)
            alike = task.kind == candidate.kind and task.get("body")
            if alike and not self.parts(unit, candidate, task.parts[:-1], candidate.parts[:-1]):
                self.log.append((candidate, task))
                task = task["body"]
            else:
                self.log[mark:] = [(candidate, self.result.prefixes)]
            candidate = candidate["body"]
        if (task.kind, task.value) != (candidate.kind, candidate.value):
            return _Loss(task.start, candidate.start, unit)
        self.log.append((candidate, task))
        return self.parts(unit, candidate, task.parts, candidate.parts)

    def parts(
        self, unit: Node, parent: Node, old: Sequence[Node | Token], new: Sequence[Node | Token]
    ) -> _Loss | None:
        wanted = deque(_telling(old, parent))
        nearest = None
        for part in _telling(new, parent):
            loss = _Loss(wanted[0].start if wanted else unit.end, part.start, unit)
            if isinstance(part, Token):
                if wanted and isinstance(wanted[0], Token) and wanted[0].text == part.text:
                    wanted.popleft()
                    continue
                if part.text == "opaque" and parent.kind in ("function", "predicate"):
                    continue
                return nearest or _missing(wanted, part.start) or loss
            mark = len(self.log)
            if wanted and isinstance(wanted[0], Node) and wanted[0].role == part.role:
                if not (tried := self.node(wanted[0], part, unit)):
                    wanted.popleft()
                    nearest = None
                    continue
                if tried.reached > (nearest or loss).reached:
                    nearest = tried
                if not _is_optional(part, parent):
                    return tried
            if not _is_optional(part, parent):
                return nearest or _missing(wanted, part.start) or loss
            self.log[mark:] = [(part, self.result.added)]
        if not wanted:
            return None
        last = new[-1].start if new else parent.start
        return nearest or _missing(wanted, last) or _Loss(wanted[0].start, last, unit)


def _identity(member: Node) -> tuple[str, ...]:
    fields = member.all("variable") if member.kind == "field" else ()
    return member.kind, member.value, *(each.value for each in fields)


def _describe(loss: _Loss, member: Node) -> str:
    what = f"the task's {quoted(loss.original)}"
    if loss.original is member:
        what = f"the task's {titled(member)}"
    elif loss.original.kind == "block" or loss.original.role == "body":
        what = f"a body or branch of the task's {titled(member)}"
    return f"{what} is missing or changed" if loss.missing else f"{what} is changed"


def _missing(wanted: deque[Node | Token], offset: int) -> _Loss | None:
    if wanted and isinstance(wanted[0], Node) and wanted[0].role in _OPTIONAL:
        return _Loss(wanted[0].start, offset, wanted[0], missing=True)
    return None


def _is_optional(node: Node, parent: Node) -> bool:
    if node.role in ("body", "else"):
        return node.kind in ("block", "if")
    return node.role in _OPTIONAL and parent.kind != "statement-expression"


def _telling(parts: Sequence[Node | Token], parent: Node) -> Iterator[Node | Token]:
    """Without the tokens that say only what the shape of the tree says too."""
    silent = (";", "by", "else", *(("{", "}") if parent.role == "member" else ()))
    before = ""
    for part in parts:
        word = part.text if isinstance(part, Token) else ""
        if word not in silent and (before, word) != ("by", "method"):
            yield part
        before = word


def _spelling(node: Node) -> list[str]:
    return [token.text for token in node.tokens()]
