"""A graph with at least one path for each way in which the backtracking matcher can read a text."""

from __future__ import annotations

import enum
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias, assert_never

from . import charsets, syntax
from .syntax import Anchor, Chars, Node, UnreadableError
from .terms import Pattern

MAX_POSITIONS = 3000
MAX_EDGES = 100_000
# A counted repeat is copied out if that takes no more positions than this. If not, it is a loop.
MAX_UNROLLED = 64
# A larger count is no bound to speak of.
MAX_COUNT = 5000


class _Doubt(enum.Enum):
    """A guard that the graph lets pass, though the matcher may not."""

    UNSURE = enum.auto()


# A set of characters as a guard says that the next character is not in it.
_Guards: TypeAlias = frozenset[Anchor | Chars | _Doubt]
# How many ways lead to or from each position without reading, past which guards.
_Ways: TypeAlias = Counter[tuple[int, _Guards]]
_FREE: _Guards = frozenset()
_UNSURE: _Guards = frozenset({_Doubt.UNSURE})
_OUTSIDE = -1


@dataclass
class _Fragment:
    first: _Ways = field(default_factory=Counter)
    last: _Ways = field(default_factory=Counter)
    empty: _Ways = field(default_factory=Counter)


def _passage(guards: _Guards = _FREE) -> _Fragment:
    return _Fragment(empty=Counter({(_OUTSIDE, guards): 1}))


def _through(ways: _Ways, empty: _Ways) -> _Ways:
    if len(ways) * len(empty) > MAX_EDGES:
        raise UnreadableError("too many ways past the anchors")
    result: _Ways = Counter()
    for (position, guards), count in ways.items():
        for (_, more), times in empty.items():
            result[position, guards | more] += count * times
    return result


class _Positions:
    """Glushkov's construction, keeping count of the ways that it would merge."""

    def __init__(self, root: Node) -> None:
        self.chars: list[Chars] = []
        self.follow: list[_Ways] = []
        self.count: dict[int, int] = {}
        self._edges = 0
        self._groups = {n.number: n.body for n in syntax.walk(root) if isinstance(n, syntax.Group)}

    def connect(self, last: _Ways, first: _Ways, guards: _Guards = _FREE) -> None:
        self._edges += len(last) * len(first)
        if self._edges > MAX_EDGES:
            raise UnreadableError(f"over {MAX_EDGES} transitions")
        for (position, before), count in last.items():
            self.follow[position].update(
                _through(first, Counter({(_OUTSIDE, before | guards): count}))
            )

    def chain(self, *fragments: _Fragment) -> _Fragment:
        left = _passage()
        for right in fragments:
            self.connect(left.last, right.first)
            left = _Fragment(
                left.first + _through(right.first, left.empty),
                right.last + _through(left.last, right.empty),
                _through(left.empty, right.empty),
            )
        return left

    def build(self, node: Node) -> _Fragment:
        match node:
            case Chars():
                if len(self.chars) == MAX_POSITIONS:
                    raise UnreadableError(f"over {MAX_POSITIONS} positions")
                here = {(len(self.chars), _FREE): 1}
                self.chars.append(node)
                self.follow.append(Counter())
                return _Fragment(Counter(here), Counter(here))
            case Anchor():
                return _passage(frozenset({node}))
            case syntax.Sequence(parts):
                return self.chain(*map(self.build, parts))
            case syntax.Choice(parts):
                return _either(*map(self.build, parts))
            case syntax.Conditional(_, parts):
                return self.chain(_passage(_UNSURE), _either(*map(self.build, parts)))
            case syntax.Group(body):
                return self.build(body)
            case syntax.Repeat():
                return self._repeat(node)
            case syntax.Look():
                return self._look(node)
            case syntax.Atomic(syntax.Repeat(Chars() as chars, _, None, True) as run):
                return self.chain(self.build(run), _passage(frozenset({chars})))
            case syntax.Atomic(body):
                return self._unsure(body)
            case syntax.Backreference(number, ignore_case):
                group = self._groups.get(number)
                is_one_char = isinstance(group, Chars) and not ignore_case
                return self._unsure(group if group and is_one_char else _ANYTHING)
        assert_never(node)

    def _unsure(self, node: Node) -> _Fragment:
        return self.chain(_passage(_UNSURE), self.build(node), _passage(_UNSURE))

    def _look(self, look: syntax.Look) -> _Fragment:
        if look.behind is not None:
            if any(_branches_deeply(node) for node in syntax.walk(look.body)):
                raise UnreadableError("a look-behind that is not plain")
            return _passage(_UNSURE)
        if isinstance(look.body, Chars) and not look.positive:
            return _passage(frozenset({look.body}))
        dead_end = self.chain(self.build(look.body), self.build(Chars(())))
        return _Fragment(dead_end.first, empty=_passage(_UNSURE).empty)

    def _repeat(self, repeat: syntax.Repeat) -> _Fragment:
        body, least, most = repeat.body, repeat.least, repeat.most
        size = _unrolled_size(body)
        if most is not None and most * size <= MAX_UNROLLED:
            rest = _passage()
            for _ in range(most - least):
                rest = _either(self.chain(self.build(body), rest), _passage())
            return self.chain(*(self.build(body) for _ in range(least)), rest)
        is_counted = least <= 1 or least * size <= MAX_UNROLLED
        copies = [self.build(body) for _ in range(least - 1 if is_counted else 0)]
        begin = len(self.chars)
        once = self.build(body)
        if once.empty and not is_counted:
            raise UnreadableError("a long repeat of what may be empty")
        self.connect(once.last, once.first, _FREE if most is None else _UNSURE)
        for position in range(begin, len(self.chars)):
            self.count[position] = self.count.get(position, 1) * (most or MAX_COUNT + 1)
        # The matcher allows one empty round before the others, and one after them.
        spare = _either(_passage(), _Fragment(empty=once.empty))
        loop = self.chain(spare, once, spare, _passage(_FREE if is_counted else _UNSURE))
        return self.chain(*copies, loop) if least else _either(loop, _passage())


_ANYTHING = syntax.Repeat(syntax.ANY, 0, None)


def _branches_deeply(node: Node) -> bool:
    if isinstance(node, syntax.Repeat):
        return not isinstance(node.body, Chars)
    if isinstance(node, syntax.Sequence):
        return sum(not isinstance(part, Chars | Anchor) for part in node.parts) > 2
    return isinstance(node, syntax.Look)


def _either(*fragments: _Fragment) -> _Fragment:
    result = _Fragment()
    for fragment in fragments:
        result.first.update(fragment.first)
        result.last.update(fragment.last)
        result.empty.update(fragment.empty)
    return result


def _unrolled_size(node: Node) -> int:
    match node:
        case syntax.Sequence(parts) | syntax.Choice(parts) | syntax.Conditional(_, parts):
            return sum(map(_unrolled_size, parts)) or 1
        case syntax.Group(body) | syntax.Look(body) | syntax.Atomic(body):
            return _unrolled_size(body)
        case syntax.Repeat(body, least, most):
            size = _unrolled_size(body)
            return max(size, min(MAX_UNROLLED, size * (most or least)))
    return 1


class Edge(NamedTuple):
    """`chars` has a bit for each class in `Runs.examples`. A `sure` edge is open to the matcher."""

    target: int
    chars: int
    ways: int
    sure: bool


class Runs:
    """A vertex is a position, with as much of the character read there as anchors can see.

    Vertex 0 is the start. `scanning` are the vertices at which `search` moves on. The matcher
    never backtracks out of a `committed` vertex: it is one of those, or a match is certain from it.
    """

    def __init__(self, pattern: Pattern) -> None:
        root = syntax.parse(pattern.source, pattern.flags).root
        positions = self._positions = _Positions(root)
        origin = positions.build(syntax.ANY)
        scan = positions.build(_ANYTHING) if pattern.mode == "search" else _passage()
        scan_end = len(positions.chars)
        tail = frozenset({Anchor("very-end")}) if pattern.mode == "fullmatch" else _FREE
        success = _Fragment(first=_passage(tail).empty)
        positions.chain(origin, scan, positions.build(root), success)

        guards = {guard for ways in positions.follow for _, guards in ways for guard in guards}
        anchors = [guard for guard in guards if isinstance(guard, Anchor)]
        seen_behind = {
            a.word or syntax.NEWLINE for a in anchors if a.word or a.kind == "line-start"
        }
        sets = {syntax.NEWLINE, *seen_behind, *positions.chars}
        sets |= {guard for guard in guards if isinstance(guard, Chars)}
        classes = charsets.partition(chars.members for chars in sets)
        self.examples = sorted(map(charsets.example, classes), key=lambda c: (not c.isalnum(), c))
        self._bits = {chars: self._bits_of(chars) for chars in sets}
        self._every = (1 << len(classes)) - 1
        kinds = charsets.partition(self._bits[chars] for chars in seen_behind)
        self._kinds = [kind & self._every for kind in kinds if kind & self._every]
        self._open: dict[tuple[_Guards, str], tuple[int, int]] = {}

        self._vertices = [(0, "")]
        self._numbers = {(0, ""): 0}
        self.edges: list[list[Edge]] = []
        self._wins: list[int | None] = []
        while len(self.edges) < len(self._vertices):
            self._explore(*self._vertices[len(self.edges)])
        self.scanning = {v for v, (at, _) in enumerate(self._vertices) if at < scan_end}
        self.committed = self.scanning | self._certain()

    def example(self, chars: int) -> str:
        return self.examples[(chars & -chars).bit_length() - 1]

    def rounds(self, vertex: int) -> int:
        """How often a loop may come back to the vertex; over `MAX_COUNT` if there is no limit."""
        return self._positions.count.get(self._vertices[vertex][0], 1)

    def ways_out(self, vertex: int) -> int:
        """The ways to go on from the vertex that the matcher tries, even if they lead nowhere."""
        return self._positions.follow[self._vertices[vertex][0]].total()

    def _bits_of(self, chars: Chars) -> int:
        return sum(1 << n for n, char in enumerate(self.examples) if chars.holds(char))

    def _passes(self, guards: _Guards, before: str) -> tuple[int, int]:
        """The next characters that may pass, and those that surely do. The top bit is the end."""
        if (guards, before) not in self._open:
            maybe = surely = 0
            for n, char in enumerate([*self.examples, ""]):
                if all(_lets_pass(guard, before, char) for guard in guards):
                    maybe |= 1 << n
                    if _Doubt.UNSURE not in guards and not (char and Anchor("end") in guards):
                        surely |= 1 << n
            self._open[guards, before] = maybe, surely
        return self._open[guards, before]

    def _explore(self, position: int, before: str) -> None:
        edges, wins = [], 0
        for (target, guards), ways in self._positions.follow[position].items():
            maybe, surely = self._passes(guards, before)
            if target == _OUTSIDE:
                wins |= surely
                continue
            for kind in self._kinds:
                if chars := maybe & kind & self._bits[self._positions.chars[target]]:
                    vertex = (target, self.example(kind))
                    if vertex not in self._numbers:
                        self._numbers[vertex] = len(self._vertices)
                        self._vertices.append(vertex)
                    edges.append(Edge(self._numbers[vertex], chars, ways, not chars & ~surely))
        self.edges.append(edges)
        self._wins.append(wins & self._every if wins > self._every else None)

    def _certain(self) -> set[int]:
        """The most vertices that match at the end, and on each character match or stay in."""
        wins = {v: chars for v, chars in enumerate(self._wins) if chars is not None}
        certain = set(wins) - self.scanning

        def holds(vertex: int) -> bool:
            chars = wins[vertex]
            for edge in self.edges[vertex]:
                if edge.sure and edge.target in certain:
                    chars |= edge.chars
            return chars == self._every

        while doubtful := {vertex for vertex in certain if not holds(vertex)}:
            certain -= doubtful
        return certain


def _lets_pass(guard: Anchor | Chars | _Doubt, before: str, after: str) -> bool:
    if isinstance(guard, Anchor):
        return syntax.anchor_holds(guard, before, after)
    return guard is _Doubt.UNSURE or not guard.holds(after)
