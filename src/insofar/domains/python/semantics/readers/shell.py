"""A command line, as POSIX sh splits it into commands and words. What bash adds is not followed."""

from __future__ import annotations

import enum
import re
from typing import NamedTuple, TypeAlias, cast

from .base import Mark, State, Symbol
from .commands import Command, Fault, Slot, judged
from .lexer import DIGITS, STAND_INS, UNTRUSTED_MARKS, extended, is_word
from .words import MAX_TEXT, Word

MAX_QUOTINGS = 3

_BEFORE_A_COMMAND = frozenset({"if", "then", "elif", "else", "while", "until", "do", "!", "{"})
_CHANGES_THE_GRAMMAR = frozenset({"case", "[[", "function", "alias", "coproc"})
_ASSIGNMENT = re.compile(r"[A-Za-z_][A-Za-z0-9_]*\+?=")
# The substitutions whose end is plain to see.
_SIMPLE_COMMAND = re.compile(r"""(?!.*\bcase\b)([^'"\\()#`$<]|'[^'`]*'|"[^"\\$`]*"|\$\w)*""", re.S)
_SIMPLE_PARAMETER = re.compile(r"[\w:=+?#%/.@* -]*")
_CLOSERS = {"(": ")", "{": "}", "`": "`"}


class Mode(enum.Enum):
    PLAIN = enum.auto()
    SINGLE = enum.auto()
    DOUBLE = enum.auto()
    QUOTING = enum.auto()  # inside `shlex.quote`
    COMMENT = enum.auto()
    LOST = enum.auto()


class Line(NamedTuple):
    """`pending` is an unfinished token: an escape, an expansion, an operator, or quotings."""

    mode: Mode = Mode.PLAIN
    pending: str = ""
    command: Command = Command()
    word: Word | None = None
    redirecting: bool = False
    tainted: bool = False  # untrusted text has been read
    fed: bool = False  # and a pipe may carry it to the commands from here on


_Step: TypeAlias = tuple[Line, Fault | None]


class ShellReader:
    def __init__(self, watched: Fault, *, fed: bool = False) -> None:
        """With `fed`, the standard input is untrusted."""
        self.start = Line(fed=fed)
        self._watched = watched

    def step(self, state: State, symbol: Symbol, untrusted: bool) -> State | None:
        line = cast(Line, state)
        if isinstance(symbol, Mark):
            return judged(*_mark(line, symbol), self._watched)
        return judged(*(_untrusted if untrusted else _own)(line, symbol), self._watched)

    def accepts(self, state: State) -> bool:
        return _end_command(cast(Line, state))[1] is None


def _lose(line: Line) -> _Step:
    return Line(Mode.LOST, tainted=line.tainted), Fault.INJECTION if line.fed else None


def _add(line: Line, symbol: Symbol, untrusted: bool = False) -> _Step:
    """The line with one more symbol in its current word."""
    word = line.word or Word()
    if line.redirecting:
        word, fault = Command().read(word, symbol, untrusted)
        if fault and _is_plain_file_name(word, symbol):
            fault = None
    else:
        word, fault = line.command.read(word, symbol, untrusted)
    return line._replace(word=word, tainted=line.tainted or word.untrusted), fault


def _is_plain_file_name(word: Word, symbol: Symbol) -> bool:
    in_own_folder = "/" in word.text.lstrip("/") and not word.text.startswith(("/dev/", "/proc/"))
    return in_own_folder and symbol not in ("/", Mark.JOIN, *UNTRUSTED_MARKS, *STAND_INS)


def _end_word(line: Line) -> Line:
    word = line.word
    if word is None:
        return line
    if line.redirecting:
        return line._replace(word=None, redirecting=False)
    if line.command.slot is Slot.PROGRAM:
        if word.text in _CHANGES_THE_GRAMMAR:
            return line._replace(mode=Mode.LOST, word=None, command=Command(Slot.NEVER))
        if (word.exact and word.text in _BEFORE_A_COMMAND) or _ASSIGNMENT.match(word.text):
            return line._replace(word=None)
    return line._replace(word=None, command=line.command.after(word))


def _end_command(line: Line) -> _Step:
    line = _end_word(line)
    fault = Fault.INJECTION if line.fed and line.command.may_run_input else None
    return Line(line.mode, tainted=line.tainted, fed=line.fed), fault


def _mark(line: Line, mark: Mark) -> _Step:
    if line.mode is Mode.QUOTING:
        if mark is Mark.QUOTE_OPEN:
            if len(line.pending) == MAX_QUOTINGS:
                return _lose(line)
            return line._replace(pending=line.pending + "'"), None
        if mark is Mark.QUOTE_CLOSE:
            mode = Mode.PLAIN if line.pending == "'" else Mode.QUOTING
            return line._replace(mode=mode, pending=line.pending[1:]), None
        return _add(line, mark)
    if mark in UNTRUSTED_MARKS:
        return line, Fault.INJECTION
    if mark in STAND_INS:
        faults = []
        for char in STAND_INS[mark]:
            line, fault = _own(line, char)
            faults.append(fault)
        return line, next(filter(None, faults), None)
    if line.mode is Mode.LOST:
        return line, None
    is_settled = line.pending in ("", "join", ">", "<", "(", "&")
    if mark is Mark.QUOTE_OPEN and line.mode is Mode.PLAIN and is_settled:
        return line._replace(mode=Mode.QUOTING, pending="'", word=line.word or Word()), None
    if mark is Mark.JOIN and line.mode is not Mode.COMMENT and is_settled:
        return _add(line._replace(pending="join"), mark)
    if mark is Mark.TRUSTED and line.mode is not Mode.COMMENT:
        line, fault = _add(line, mark)
        lost, fed = _lose(line)
        return lost, fed or fault
    return _lose(line)


def _untrusted(line: Line, char: str) -> _Step:
    if line.mode is Mode.QUOTING:
        return _add(line, char, True)
    if line.pending == "join":
        # A leading slash discards the join's left side, which may be more than this word.
        is_data = char != "/"
    else:
        is_data = line.pending in ("", ">", "<") or (line.pending == "$a" and not is_word(char))
    match line.mode:
        case Mode.COMMENT if char != "\n":
            return line, None
        case Mode.SINGLE:
            is_data &= char != "'"
        case Mode.DOUBLE:
            is_data &= char not in '"$`\\'
        case Mode.PLAIN:
            is_data &= is_word(char) or char in "@%+=:,./-"
        case _:
            is_data = False
    return _add(line._replace(pending=""), char, True) if is_data else (line, Fault.INJECTION)


def _own(line: Line, char: str) -> _Step:
    match line.mode:
        case Mode.LOST:
            return line, Fault.INJECTION if char == "|" and line.tainted else None
        case Mode.QUOTING:
            return _add(line, char)
        case Mode.COMMENT:
            return _end_command(line._replace(mode=Mode.PLAIN)) if char == "\n" else (line, None)
    pending, line = line.pending, line._replace(pending="")
    if pending and (step := _continue_token(line, pending, char)) is not None:
        return step
    if line.mode is Mode.SINGLE:
        return (line._replace(mode=Mode.PLAIN), None) if char == "'" else _add(line, char)
    if char in "\\$":
        return line._replace(pending=char), None
    if char == "`":
        return _add(line._replace(pending="$`"), Mark.TRUSTED)
    if line.mode is Mode.DOUBLE:
        return (line._replace(mode=Mode.PLAIN), None) if char == '"' else _add(line, char)
    return _unquoted(line, char)


def _continue_token(line: Line, pending: str, char: str) -> _Step | None:
    """None if the character is not part of the unfinished token."""
    if pending == "\\":
        if char == "\n":
            return line, None
        if line.mode is Mode.DOUBLE and char not in '"$`\\':
            line = _add(line, "\\")[0]
        return _add(line, char)
    if line.tainted and pending + char in ("$_", ">("):
        return line, Fault.INJECTION  # the last argument again, and a pipe by another name
    if pending == "$":
        if char in "({":
            return _add(line._replace(pending="$" + char), Mark.TRUSTED)
        if char.isascii() and (is_word(char) or char in "@*#?$!-"):
            return _add(line._replace(pending="$a" if is_word(char) else ""), Mark.TRUSTED)
        return _lose(line)
    if pending == "$a":
        if char == "\\":
            return _lose(line)  # the name may go on after a line break
        return (line._replace(pending=pending), None) if char.isascii() and is_word(char) else None
    if pending.startswith("$"):
        return _continue_substitution(line, pending, char)
    if pending + char in ("<<", "<(", ">(", "((", "<\\", "(\\") or (
        pending == "{" and char not in " \t\n}"
    ):
        return _lose(line)
    if pending + char in (">>", ">&", ">|", "<&", "<>"):
        return line, None
    if pending + char == "&>":
        return _lose(line)  # a redirection to bash, but two commands to sh
    return None


def _continue_substitution(line: Line, pending: str, char: str) -> _Step:
    opener, inside = pending[1], pending[2:]
    if len(pending) == MAX_TEXT:
        return _lose(line)
    if char != _CLOSERS[opener]:
        return line._replace(pending=extended(pending, char, MAX_TEXT)), None
    simple = _SIMPLE_PARAMETER if opener == "{" else _SIMPLE_COMMAND
    return (line, None) if simple.fullmatch(inside) else _lose(line)


def _unquoted(line: Line, char: str) -> _Step:
    word = line.word
    if char in "'\"":
        return line._replace(
            mode=Mode.SINGLE if char == "'" else Mode.DOUBLE, word=word or Word()
        ), None
    if char in " \t":
        return _end_word(line), None
    if char == "#" and word is None:
        return line._replace(mode=Mode.COMMENT), None
    if char in "<>":
        return _redirect(line, char)
    if char == "(" and (word is not None or line.command != Command()):
        return _lose(line)  # a function or an array
    if char in ";&|()\n":
        line, fault = _end_command(line)
        fed = line.fed or (char == "|" and line.tainted)
        return line._replace(pending=char if char in "(&" else "", fed=fed), fault
    if char == "~" and word is None:
        return _add(line, Mark.HOST_PATH)
    if char in "*?" or (char == "[" and word is not None and word.text != "["):
        return _add(line, Mark.TRUSTED)
    return _add(line._replace(pending="{" if char == "{" else ""), char)


def _redirect(line: Line, char: str) -> _Step:
    """Digits just before the operator name a descriptor and are not an argument."""
    word = line.word
    if word is not None and set(word.text) <= DIGITS:
        if word.untrusted:
            return line, Fault.INJECTION
        if line.command.slot in (Slot.VALUE, Slot.CODE):
            return _lose(line)
        if word.text and not line.redirecting:
            line = line._replace(word=None)
    return _end_word(line)._replace(pending=char, redirecting=True), None
