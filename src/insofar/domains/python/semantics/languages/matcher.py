"""The automaton of one pattern: sets of threads, each waiting on the look-aheads that it passed."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from . import syntax
from .automaton import ALWAYS, NEVER, Automaton, Place
from .syntax import Anchor, Chars, UnreadableError
from .terms import Pattern

MAX_INSTRUCTIONS = 20_000
MAX_THREADS = 20_000


class TooLargeError(Exception):
    """A stated limit was passed."""


class _Ahead(NamedTuple):
    entry: int
    positive: bool


class _Debt(NamedTuple):
    """A look-ahead still undecided: one of the threads must succeed, or else none may."""

    threads: frozenset[_Thread]
    positive: bool


class _Thread(NamedTuple):
    at: int
    debts: frozenset[_Debt] = frozenset()


_Threads: TypeAlias = frozenset[_Thread]
_SUCCESS, _VERY_END = 0, 1
_WON = _Thread(_SUCCESS)
_MUST_END = _Debt(frozenset({_Thread(_VERY_END)}), True)


class Matcher(Automaton[tuple[str, _Threads]]):
    """A key is a stand-in for the last character, and the threads that read it.

    Raises `UnreadableError` for a pattern that it cannot treat exactly.
    """

    def __init__(self, pattern: Pattern) -> None:
        super().__init__()
        parsed = syntax.parse(pattern.source, pattern.flags)
        if parsed.switches_alphabet and pattern.mode == "search":
            # `search` picks its starting points by the outer flags, and so misses matches.
            raise UnreadableError("a group switches between ASCII and Unicode")
        self._program: list[tuple[Chars | Anchor | _Ahead | None, tuple[int, ...]]] = [
            (None, ()),
            (Anchor("very-end"), (_SUCCESS,)),
        ]
        entry = self._compile(parsed.root, _VERY_END if pattern.mode == "fullmatch" else _SUCCESS)
        if pattern.mode == "search":
            entry = self._compile(syntax.Repeat(syntax.ANY, 0, None), entry)
        tests = {test for test, _ in self._program}
        anchors = [test for test in tests if isinstance(test, Anchor)]
        self._looks_back = any(a.word or a.kind == "line-start" for a in anchors)
        self._sets = {test for test in tests if isinstance(test, Chars)}
        self._sets |= {a.word or syntax.NEWLINE for a in anchors}
        self.start = self.place(("", frozenset({_Thread(entry)})))

    def distinctions(self) -> Iterable[int]:
        return (chars.members for chars in self._sets)

    def _add(self, test: Chars | Anchor | _Ahead | None, *targets: int) -> int:
        if len(self._program) >= MAX_INSTRUCTIONS:
            raise UnreadableError(f"the pattern unrolls to over {MAX_INSTRUCTIONS} instructions")
        self._program.append((test, targets))
        return len(self._program) - 1

    def _compile(self, node: syntax.Node, then: int) -> int:
        match node:
            case Chars() | Anchor():
                return self._add(node, then)
            case syntax.Sequence(parts):
                for part in reversed(parts):
                    then = self._compile(part, then)
                return then if parts else self._add(None, then)
            case syntax.Choice(parts):
                return self._add(None, *(self._compile(part, then) for part in parts))
            case syntax.Group(body):
                return self._compile(body, then)
            case syntax.Look(body, positive, None):
                return self._add(_Ahead(self._compile(body, _SUCCESS), positive), then)
            case syntax.Repeat(body, least, most):
                entry = self._add(None, then)
                if most is None:
                    self._program[entry] = (None, (self._compile(body, entry), then))
                else:
                    for _ in range(most - least):
                        entry = self._add(None, self._compile(body, entry), then)
                for _ in range(least):
                    entry = self._compile(body, entry)
                return entry
        raise UnreadableError(f"{type(node).__name__} has no exact automaton here")

    def _accepts(self, key: tuple[str, _Threads]) -> bool:
        return _WON in self._advance(key[1], key[0], "")

    def _follow(self, key: tuple[str, _Threads], char: str) -> Place:
        threads = self._advance(key[1], key[0], char)
        if not threads:
            return NEVER
        if _WON in threads:
            return ALWAYS
        return self.place((self._stand_in(char), threads))

    def _stand_in(self, char: str) -> str:
        """A character that every anchor takes for this one."""
        if not self._looks_back:
            return " "
        if char.isalnum() or char == "_":
            return "a" if char.isascii() else "\xe9"
        return char if char == "\n" else " "

    def _advance(self, threads: _Threads, before: str, char: str) -> _Threads:
        """The threads after one more character, or at the end of the text if `char` is ""."""
        pending = [
            _Thread(thread.at, debts)
            for thread in threads
            if (debts := self._pay(thread.debts, before, char)) is not None
        ]
        seen: set[_Thread] = set()
        moved: set[_Thread] = set()
        while pending:
            thread = pending.pop()
            if thread in seen:
                continue
            seen.add(thread)
            if len(seen) > MAX_THREADS:
                raise TooLargeError
            debts = thread.debts
            test, targets = self._program[thread.at]
            if thread.at == _SUCCESS:
                moved.add(thread)
            elif isinstance(test, Chars):
                if test.holds(char):
                    moved.add(_Thread(targets[0], debts))
                continue
            elif isinstance(test, Anchor):
                if not syntax.anchor_holds(test, before, char):
                    continue
                if test.kind == "end" and char:
                    debts |= {_MUST_END}
            elif test is not None:
                debt = _Debt(frozenset({_Thread(test.entry)}), test.positive)
                owed = self._pay([debt], before, char)
                if owed is None:
                    continue
                debts |= owed
            pending += (_Thread(target, debts) for target in targets)
        return frozenset(moved)

    def _pay(self, debts: Iterable[_Debt], before: str, char: str) -> frozenset[_Debt] | None:
        """The debts still open after the character, or None if one has gone the wrong way."""
        still_open = set()
        for debt in debts:
            threads = self._advance(debt.threads, before, char)
            if threads and _WON not in threads:
                still_open.add(_Debt(threads, debt.positive))
            elif bool(threads) != debt.positive:
                return None
        return frozenset(still_open)
