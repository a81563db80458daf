"""Lines of Dafny, and names for what they declare."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator
from itertools import chain, count

from insofar.search.bodies.printing import show
from insofar.search.bodies.terms import TRUE, Term

# Ends a line that is a guess: it is dropped if Dafny cannot prove it.
OPTIONAL = " //?"
INDENT = "  "


class Names:
    """Gives names that the file does not use, and each only once."""

    def __init__(self, taken: Iterable[str]) -> None:
        self.taken = set(taken)

    def fresh(self, *preferred: str) -> str:
        numbered = (f"{preferred[0]}{number}" for number in count(1))
        chosen = next(each for each in chain(preferred, numbered) if each not in self.taken)
        self.taken.add(chosen)
        return chosen


class Code:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self._depth = 0

    def line(self, text: str) -> None:
        self.lines.append(INDENT * self._depth + text)

    def clause(self, keyword: str, claim: Term | str, *, optional: bool = False) -> None:
        if claim != TRUE:
            text = show(claim) if isinstance(claim, Term) else claim
            self.line(f"{INDENT}{keyword} {text}{OPTIONAL if optional else ''}")

    @contextlib.contextmanager
    def block(self, header: str = "") -> Iterator[None]:
        if header.startswith("else"):
            self.lines[-1] += f" {header} {{"
        else:
            self.line(f"{header} {{".lstrip())
        self._depth += 1
        yield
        self._depth -= 1
        self.line("}")
