"""Dafny's tokens. Text that Dafny might split in another way is refused."""

from __future__ import annotations

import re
from typing import NamedTuple

LONGEST_TEXT = 1_000_000

KEYWORDS = frozenset(
    """
    ORDINAL abstract allocated as assert assigned assume bool break by calc case char class
    codatatype colemma const constructor continue copredicate datatype decreases else ensures
    exists expect export extends false for forall fresh function ghost if imap import in include
    inductive int invariant is iset iterator label lemma map match method modifies modify module
    multiset nameonly nat new newtype nonincreases null object object? old opened predicate print
    provides reads real refines replaceable replaces requires return returns reveals seq set static
    string then this trait true twostate type unchanged var while witness yield yields
    """.split()  # noqa: SIM905
)

_DIGITS = r"[0-9](?:_?[0-9])*"
_HEX = r"[0-9A-Fa-f](?:_?[0-9A-Fa-f])*"
_ESCAPE = rf"""\\(?:['"\\0nrt]|u[0-9A-Fa-f]{{4}}|U\{{{_HEX}\}})"""
_PART = r"[A-Za-z0-9_?']"
# The longest token wins in Dafny, so `'a'b` is a name, and the order here matters.
_TOKEN = re.compile(
    rf"""
      (?P<skip>[ \t\r\n]+|//[^\n]*)
    | (?P<comment>/\*)
    | (?P<char>'(?:{_ESCAPE}|(?!{_PART})[^\\\r\n])'|'(?!'){_PART}'(?!{_PART}))
    | (?P<name>(?:''(?='(?!{_PART}))|[A-Za-z_?']{_PART}*))
    | (?P<real>{_DIGITS}(?:\.{_DIGITS}(?:e-?{_DIGITS})?|e-?{_DIGITS}))
    | (?P<int>0x{_HEX}|{_DIGITS})
    | (?P<string>"(?:[^"\\\r\n]|{_ESCAPE})*+"|@"(?:[^"]|"")*")
    | (?P<symbol><==>|==>|<==|-->|\.\.\.|!in(?!{_PART})
        |::|:=|:\||:-|=>|==|!=|<=|>=|->|~>|&&|\|\||\.\.|\{{:|[-:,|.`;{{}}\[\]()<>=*@+/%&^!\#])
    """,
    re.VERBOSE,
)
_COMMENT_EDGE = re.compile(r"/\*|\*/")
_SIZED_TYPE = re.compile(r"array(?:1[0-9]+|[2-9][0-9]*)?\??|bv(?:0|[1-9][0-9]*)")
# Dafny trims any white space before a directive and, in most locales, skips invisible characters.
_DIRECTIVE = re.compile(
    r"^[^!-~\n]*+#[^!-~\n]*+(?:i[^!-~\n]*+f|e[^!-~\n]*+(?:l[^!-~\n]*+s|n[^!-~\n]*+d))", re.MULTILINE
)
_LONE_CR = re.compile(r"\r(?!\n)")


class DafnySyntaxError(Exception):
    """Lines and columns count from 1."""

    def __init__(self, message: str, text: str, offset: int) -> None:
        self.message = message
        self.offset = offset
        self.line, self.column = position(text, offset)
        super().__init__(f"line {self.line}: {message}")


class Token(NamedTuple):
    """`kind` is name, keyword, int, real, char, string, symbol or end."""

    kind: str
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def position(text: str, offset: int) -> tuple[int, int]:
    """The line and the column of an offset, from 1."""
    return text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)


def tokenize(text: str) -> list[Token]:
    """Without comments and spaces. The last token is an empty one, of kind `end`."""
    _refuse_ambiguous(text)
    tokens, offset = [], 0
    while offset < len(text):
        found = _TOKEN.match(text, offset)
        if found is None:
            raise DafnySyntaxError(_stray(text, offset), text, offset)
        kind, word = str(found.lastgroup), found[0]
        if kind == "comment":
            offset = _comment_end(text, offset)
            continue
        if kind == "name" and (word in KEYWORDS or _SIZED_TYPE.fullmatch(word)):
            kind = "keyword"
        if kind != "skip":
            tokens.append(Token(kind, word, offset))
        offset = found.end()
    return [*tokens, Token("end", "", len(text))]


def _refuse_ambiguous(text: str) -> None:
    if len(text) > LONGEST_TEXT:
        raise DafnySyntaxError(f"the text is longer than {LONGEST_TEXT:,} characters", text, 0)
    if found := _LONE_CR.search(text):
        message = "a carriage return stands alone; save the file with LF or CRLF line ends"
        raise DafnySyntaxError(message, text, found.start())
    if found := _DIRECTIVE.search(text):
        message = "Dafny obeys a line that starts with #if, #else or #endif, even in a comment"
        raise DafnySyntaxError(message, text, found.start())


def _comment_end(text: str, start: int) -> int:
    depth = 0
    for edge in _COMMENT_EDGE.finditer(text, start):
        depth += 1 if edge[0] == "/*" else -1
        if depth == 0:
            return edge.end()
    raise DafnySyntaxError("this comment is never closed", text, start)


def _stray(text: str, offset: int) -> str:
    if text[offset] == '"':
        return "this string is never closed, or holds an escape that Dafny lacks"
    return f"Dafny has no use for the character {text[offset]!a} outside comments and strings"
