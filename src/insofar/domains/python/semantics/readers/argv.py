"""An argument list, as `execv` hands it to a program."""

from __future__ import annotations

from typing import NamedTuple, cast

from .base import Mark, State, Symbol
from .commands import Command, Fault, judged
from .words import Word


class Argv(NamedTuple):
    command: Command = Command()
    word: Word = Word()


class ArgvReader:
    start = Argv()

    def __init__(self, watched: Fault, *, fed: bool = False) -> None:
        """With `fed`, the standard input is untrusted."""
        self._fed = fed
        self._watched = watched

    def step(self, state: State, symbol: Symbol, untrusted: bool) -> State | None:
        command, word = cast(Argv, state)
        if symbol is Mark.NEXT_ARGUMENT:
            return Argv(command.after(word))
        word, fault = command.read(word, symbol, untrusted)
        return judged(Argv(command, word), fault, self._watched)

    def accepts(self, state: State) -> bool:
        command, word = cast(Argv, state)
        return not (self._fed and command.after(word).may_run_input)
