"""How many paths of a `Runs` graph can read one text, by the criteria of Weber and Seidl.

Two different cycles through one vertex on the same word make the number exponential. A link, where
one word goes round a first loop, from it to a second, and round that, adds one to the degree.
Only one path goes through committed vertices, so they count only as the first loop of a link.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple, TypeAlias

from .graphs import Successors, V, components, has_cycle, shortest_path
from .runs import MAX_COUNT, Runs
from .syntax import UnreadableError

MAX_STEPS = 1_500_000

_Pair: TypeAlias = tuple[int, int]
_Triple: TypeAlias = tuple[int, int, int]


class Pump(NamedTuple):
    """Reading `word` again and again at `vertex` multiplies the paths."""

    vertex: int
    word: list[int]


class Bound(NamedTuple):
    """At most about `factor * length ** links` paths are alive at once."""

    links: int = 0
    factor: int = 1


class Ambiguity:
    def __init__(self, runs: Runs, repeated: bool) -> None:
        self._runs = runs
        self._repeated = repeated
        self._steps = 0
        self._everywhere = range(len(runs.edges))
        self._open = set(self._everywhere) - runs.committed
        self._parts = components(sorted(self._open), self._within(self._open))
        self._loops = [part for part in self._parts if has_cycle(part, self._within(part))]
        self.pumps: list[Pump] = []

    def path_to(self, vertex: int) -> list[int]:
        path = shortest_path([0], self._within(self._everywhere), lambda v: v == vertex)
        return path[1] if path else []

    def bound(self) -> Bound | None:
        """None if the number of paths is exponential. Fills in `pumps`."""
        self.pumps += filter(None, map(self._double_cycle, self._loops))
        if self.pumps:
            return None
        bounds: dict[int, Bound] = {}
        for part in self._parts:
            bound = self._onwards(part, bounds)
            if part in self._loops:
                bound = self._with_links(bound, part, part, self._open, bounds)
            bounds |= dict.fromkeys(part, bound)
        found = list(bounds.values())
        for part in components([0], self._within(self._everywhere)):
            committed = [vertex for vertex in part if vertex not in self._open]
            found += [self._onwards([vertex], bounds) for vertex in committed]
            if committed and has_cycle(part, self._within(part)):
                restarts = self._repeated and part[0] in self._runs.scanning
                between = self._everywhere if restarts else self._open
                found.append(self._with_links(Bound(), part, committed, between, bounds))
        return Bound(max(b.links for b in found), max(b.factor for b in found))

    def _within(self, vertices: Collection[int]) -> Successors[int]:
        inside = set(vertices)
        edges = self._runs.edges
        return lambda vertex: [(e.target, e.chars) for e in edges[vertex] if e.target in inside]

    def _spend(self, steps: int) -> None:
        self._steps += steps + 1
        if self._steps > MAX_STEPS:
            raise UnreadableError(f"the analysis takes over {MAX_STEPS} steps")

    def _onwards(self, part: list[int], bounds: dict[int, Bound]) -> Bound:
        """The bound from the edges that leave the part: paths that share a character add up."""
        links, factor = 0, 1
        for vertex in part:
            edges = [edge for edge in self._runs.edges[vertex] if edge.target in bounds]
            self._spend(len(edges) * len(self._runs.examples) // 8)
            links = max([links, *(bounds[edge.target].links for edge in edges)])
            factor = max(factor, self._runs.ways_out(vertex) // (len(edges) + 1))
            for n in range(len(self._runs.examples)):
                paths = (e.ways * bounds[e.target].factor for e in edges if e.chars >> n & 1)
                factor = max(factor, sum(paths))
        return Bound(links, factor)

    def _with_links(
        self,
        bound: Bound,
        loop: list[int],
        exits: list[int],
        between: Collection[int],
        bounds: dict[int, Bound],
    ) -> Bound:
        for other in self._loops:
            if other[0] in bounds and (pump := self._link(loop, exits, between, other)):
                links, factor = bounds[other[0]]
                rounds = min(max(map(self._runs.rounds, part)) for part in (loop, other))
                if rounds > MAX_COUNT:
                    links += 1
                    self.pumps.append(pump)
                else:
                    factor *= rounds
                bound = Bound(max(bound.links, links), max(bound.factor, factor))
        return bound

    def _together(self, first: Successors[int], second: Successors[int]) -> Successors[_Pair]:
        def successors(pair: _Pair) -> list[tuple[_Pair, int]]:
            lefts, rights = list(first(pair[0])), list(second(pair[1]))
            self._spend(len(lefts) * len(rights))
            return [((p, q), a & b) for p, a in lefts for q, b in rights if a & b]

        return successors

    def _double_cycle(self, loop: list[int]) -> Pump | None:
        inside = self._within(loop)
        for vertex in loop:
            used: dict[int, int] = {}
            for target, chars, ways, _ in self._runs.edges[vertex]:
                twice = chars if ways > 1 else chars & used.get(target, 0)
                if twice and target in loop:
                    return Pump(vertex, [twice, *_word(target, inside, vertex)])
                used[target] = used.get(target, 0) | chars
        both = self._together(inside, inside)
        for part in components([(loop[0], loop[0])], both):
            met = next((pair for pair in part if pair[0] == pair[1]), None)
            apart = next((pair for pair in part if pair[0] != pair[1]), None)
            if met and apart:
                return Pump(met[0], _word(met, both, apart) + _word(apart, both, met))
        return None

    def _link(
        self, loop: list[int], exits: list[int], between: Collection[int], other: list[int]
    ) -> Pump | None:
        both = self._together(self._within(loop), self._within(other))
        middle = self._within(between)
        self._spend(len(between) // 10 + len(exits) * len(other))
        leaves = set(exits)
        for part in components([(p, q) for p in exits for q in other], both):
            if not has_cycle(part, both):
                continue
            pairs = set(part)

            def successors(at: _Triple, pairs: set[_Pair] = pairs) -> Iterator[tuple[_Triple, int]]:
                steps = list(middle(at[1]))
                for (p, q), chars in both((at[0], at[2])):
                    self._spend(len(steps))
                    if (p, q) in pairs:
                        yield from (((p, m, q), chars & c) for m, c in steps if chars & c)

            starts = [(p, p, q) for p, q in part if p in leaves]
            if path := shortest_path(starts, successors, lambda at: at[1] == at[2]):
                start, word, end = path
                return Pump(start[0], word + _word((end[0], end[2]), both, (start[0], start[2])))
        return None


def _word(start: V, successors: Successors[V], goal: V) -> list[int]:
    """The labels between two vertices of one component."""
    path = shortest_path([start], successors, lambda vertex: vertex == goal)
    assert path is not None
    return path[1]
