"""One command, read a word at a time: where untrusted text is data, and where it is not."""

from __future__ import annotations

import enum
import re
from typing import NamedTuple

from .base import Mark, State, Symbol
from .lexer import STAND_INS, UNTRUSTED_MARKS
from .programs import PROGRAMS, Kind, Program, program_name
from .words import DASHED, Shape, Word

# A script that would run its own arguments, as in `sh -c 'eval "$1"' _ X`.
_RUNS_ARGUMENTS = re.compile(
    r"\b(eval|exec|system|popen|subprocess|sh|bash)[ (;]|(^|[;&|(])\s*\"?\$"
)


class Fault(enum.Enum):
    INJECTION = enum.auto()
    OPTION = enum.auto()


class Slot(enum.Enum):
    """What the next word is."""

    PROGRAM = enum.auto()
    FIRST = enum.auto()  # the option letters of `tar czf`
    ARGUMENT = enum.auto()
    VALUE = enum.auto()
    CODE = enum.auto()
    FREE = enum.auto()  # data, as is all that follows
    NEVER = enum.auto()  # not data, nor is anything that follows


class Command(NamedTuple):
    """`operands` counts only as far as it matters."""

    slot: Slot = Slot.PROGRAM
    name: str = ""
    operands: int = 0
    options_ended: bool = False

    @property
    def _program(self) -> Program:
        return PROGRAMS[self.name]

    @property
    def _kind(self) -> Kind:
        """How the next operand is read."""
        program = self._program
        return program.kind if self.operands == program.leading else Kind.ORDINARY

    @property
    def may_run_input(self) -> bool:
        if self.slot in (Slot.PROGRAM, Slot.FREE, Slot.NEVER):
            return self.slot is Slot.NEVER
        return self._kind in (Kind.INTERPRETER, Kind.REMOTE)

    def read(self, word: Word, symbol: Symbol, untrusted: bool) -> tuple[Word, Fault | None]:
        """The word with one more symbol, and what is wrong with it so far."""
        if isinstance(symbol, str):
            word = word.plus(symbol, untrusted)
        elif symbol in STAND_INS:
            for char in STAND_INS[symbol]:
                word = word.plus(char, False)
        elif symbol is Mark.JOIN:
            word = word.joined()
        elif symbol is Mark.LOCAL_URL:
            word = word.plus("/", False).plus_unknown(True)
        elif symbol not in (Mark.QUOTE_OPEN, Mark.QUOTE_CLOSE):
            word = word.plus_unknown(symbol in UNTRUSTED_MARKS)
        names_input = self.slot is Slot.CODE and word.exact and word.text == "-"
        if self.slot in (Slot.VALUE, Slot.CODE, Slot.FREE, Slot.NEVER) and not names_input:
            word = Word("", Shape.PLAIN, False, word.untrusted)
        if not word.untrusted:
            return word, None
        return word, self._fault(word, symbol == "=" or symbol in UNTRUSTED_MARKS)

    def _fault(self, word: Word, equals: bool) -> Fault | None:
        if self.slot in (Slot.VALUE, Slot.FREE):
            return None
        if self.slot in (Slot.PROGRAM, Slot.CODE, Slot.NEVER):
            return Fault.INJECTION
        program = self._program
        if word.text.startswith("-") and not self.options_ended:
            slot = _attached_slot(program, word.text)
            if slot in (Slot.CODE, Slot.NEVER) or (
                slot is None and program.kind is not Kind.ORDINARY
            ):
                return Fault.INJECTION
            if slot is Slot.VALUE or "=" in word.text:
                return None
        if self._kind is not Kind.ORDINARY:
            return Fault.INJECTION
        if self.slot is Slot.FIRST or word.shape in program.hazards:
            return Fault.OPTION
        if word.shape is Shape.UNKNOWN and program.hazards:
            return Fault.OPTION
        if word.shape in (Shape.OPTION, Shape.UNKNOWN) and not self.options_ended:
            return Fault.OPTION
        named = "=" in word.text
        if program.assigns and (named or equals) and not (named and program.keyed):
            return Fault.OPTION
        return None

    def after(self, word: Word) -> Command:
        if self.slot in (Slot.FREE, Slot.NEVER):
            return self
        if self.slot is Slot.PROGRAM:
            return _start(program_name(word.text)) if word.exact else _NEVER
        command = self._replace(slot=Slot.ARGUMENT)
        if self.slot is Slot.CODE and word.text == "-":
            return _NEVER
        if self.slot in (Slot.VALUE, Slot.CODE):
            return command
        if self.options_ended:
            return command._after_operand(word)
        if word.untrusted:
            return command if word.text.startswith("-") else command._after_operand(word)
        if word.shape is Shape.UNKNOWN:
            return _NEVER
        if word.shape in DASHED and word.text != "-":
            return command._after_option(word)
        if self.slot is Slot.FIRST:
            return command._after_bundle(word)
        return command._after_operand(word)

    def _after_option(self, word: Word) -> Command:
        program, text = self._program, word.text
        if not word.exact:
            return self if "=" in text and program.kind is Kind.ORDINARY else _NEVER
        if text == "--":
            return self._replace(options_ended=program.ends_options)
        if text == "-m" and program is PROGRAMS["python"]:
            return Command()
        slot, attached = _option(program, text)
        if slot is Slot.NEVER or (slot is None and program.kind is not Kind.ORDINARY):
            return _NEVER
        if program.kind is Kind.FILTER and self.operands and {"e", "f"} & set(text):
            return _NEVER  # a second script
        return self if slot is None or attached else self._replace(slot=slot)

    def _after_bundle(self, word: Word) -> Command:
        slots = [_listed(self._program, "-" + letter) for letter in word.text]
        if not word.exact or Slot.CODE in slots:
            return _NEVER
        return self._replace(slot=Slot.VALUE) if Slot.VALUE in slots else self

    def _after_operand(self, word: Word) -> Command:
        if self.operands < self._program.leading:
            return self._replace(operands=self.operands + 1)
        match self._kind:
            case Kind.ORDINARY:
                return self
            case Kind.FILTER:
                return self._replace(operands=self.operands + 1)
            case Kind.WRAPPER if word.text != "-":
                return self if "=" in word.text else Command().after(word)
            case Kind.SUITE if word.exact and f"{self.name} {word.text}" in PROGRAMS:
                return _start(f"{self.name} {word.text}")
            case Kind.INTERPRETER if word.shape not in (Shape.PLUS, Shape.AT, Shape.DASH):
                if word.exact and _takes_data(word.text):
                    return Command(Slot.FREE)
        return _NEVER


_NEVER = Command(Slot.NEVER)


def _takes_data(script: str) -> bool:
    """Whether a script, named or spelled out, surely runs neither its arguments nor its input."""
    if _RUNS_ARGUMENTS.search(script) or script.startswith(("/dev/", "/proc/")):
        return False
    commands = [line.split() for line in re.split(r"[;&|()`\n]", script) if "$" in line]
    return all(PROGRAMS[program_name(words[0])].kind is Kind.HARMLESS for words in commands)


def _start(name: str) -> Command:
    program = PROGRAMS[name]
    if program.kind is Kind.HARMLESS:
        return Command(Slot.FREE)
    if program.kind is Kind.RUNNER:
        return _NEVER
    return Command(Slot.FIRST if program.bundles else Slot.ARGUMENT, name)


def _listed(program: Program, option: str) -> Slot | None:
    for slot, options in (
        (Slot.VALUE, program.values),
        (Slot.CODE, program.code),
        (Slot.NEVER, program.stops),
        (Slot.ARGUMENT, program.flags),
    ):
        if option in options.split():
            return slot
    # Long options may be cut short.
    shortened = len(option) > 2 and option.startswith("--")
    if shortened and any(code.startswith(option) for code in program.code.split()):
        return Slot.CODE
    return None


def _option(program: Program, text: str) -> tuple[Slot | None, bool]:
    """What the option's value is (None if it is not listed), and whether it is in this word."""
    name, equals, _ = text.partition("=")
    slot = _listed(program, name)
    if slot is not None or text.startswith("--") or not program.clusters:
        return slot, bool(equals)
    known = True
    for index, letter in enumerate(text[1:], 2):
        slot = _listed(program, "-" + letter)
        if slot not in (None, Slot.ARGUMENT):
            if known or program.kind is Kind.ORDINARY:
                return slot, index < len(text)
            break
        known &= slot is not None
    return (Slot.ARGUMENT if known else None), False


def _attached_slot(program: Program, text: str) -> Slot | None:
    """What untrusted text is when it goes on from this start of an option."""
    slot, attached = _option(program, text)
    if slot is Slot.VALUE and not attached and (text.startswith("--") or not program.clusters):
        return None  # it would lengthen the option's name
    if slot is None and any(text.startswith(c) for c in program.code.split() if len(c) == 2):
        return Slot.CODE
    return None if slot is Slot.ARGUMENT else slot


def judged(state: State, fault: Fault | None, watched: Fault) -> State | None:
    """The next state for a reader that objects to injection, and to `watched`.

    A text can be split into trusted and untrusted parts in several ways, so the reader of options
    cannot leave injection to the other reader: that one may have accepted another split.
    """
    return None if fault in (watched, Fault.INJECTION) else state
