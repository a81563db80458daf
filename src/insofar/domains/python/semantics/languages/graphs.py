"""Searches in graphs that are given by their successor functions."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Iterable
from typing import TypeAlias, TypeVar

V = TypeVar("V", bound=Hashable)
# Each successor comes with the edge's label.
Successors: TypeAlias = Callable[[V], Iterable[tuple[V, int]]]


def shortest_path(
    starts: Iterable[V], successors: Successors[V], is_goal: Callable[[V], bool]
) -> tuple[V, list[int], V] | None:
    """The start, the labels and the goal of a shortest path, which may be empty."""
    came_from: dict[V, tuple[V, int] | None] = dict.fromkeys(starts)
    pending = deque(came_from)
    while pending:
        goal = vertex = pending.popleft()
        if is_goal(goal):
            labels = []
            while (edge := came_from[vertex]) is not None:
                vertex = edge[0]
                labels.append(edge[1])
            return vertex, labels[::-1], goal
        for target, label in successors(vertex):
            if target not in came_from:
                came_from[target] = (vertex, label)
                pending.append(target)
    return None


def components(starts: Iterable[V], successors: Successors[V]) -> list[list[V]]:
    """The strongly connected components that can be reached, each after all that it leads to."""
    found: list[list[V]] = []
    order: dict[V, int] = {}
    low: dict[V, int] = {}  # only for vertices whose component is still open
    open_vertices: list[V] = []
    for start in starts:
        if start in order:
            continue
        stack = [(start, iter(successors(start)))]
        while stack:
            vertex, edges = stack[-1]
            if vertex not in order:
                order[vertex] = low[vertex] = len(order)
                open_vertices.append(vertex)
            for target, _ in edges:
                if target not in order:
                    stack.append((target, iter(successors(target))))
                    break
                low[vertex] = min(low[vertex], low.get(target, low[vertex]))
            else:
                stack.pop()
                if low[vertex] < order[vertex]:
                    parent = stack[-1][0]
                    low[parent] = min(low[parent], low[vertex])
                    continue
                found.append([])
                while vertex in low:
                    found[-1].append(open_vertices.pop())
                    del low[found[-1][-1]]
    return found


def has_cycle(component: list[V], successors: Successors[V]) -> bool:
    return len(component) > 1 or any(t == component[0] for t, _ in successors(component[0]))
