"""Splits a POSIX shell command into the simple commands that it runs."""

from __future__ import annotations

import re

# Stands for text that only the shell knows, such as the value of a variable.
EXPANDED = "\0"
_KEYWORDS = frozenset({"if", "then", "else", "elif", "do", "while", "until", "!", "{"})
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_REDIRECTION = re.compile(r"(?:>>|>&|<&|>\||<>|[<>])")


class _UnreadableError(Exception):
    pass


def simple_commands(text: str) -> list[list[str]]:
    """Each one's words, unquoted. Text that a shell would refuse, or that is not read, has none."""
    reader = _Reader(text)
    try:
        reader.script("")
    except (_UnreadableError, IndexError, ValueError):
        return []
    return [] if EXPANDED in text else reader.commands


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0
        self.commands: list[list[str]] = []

    def script(self, closer: str) -> None:
        words: list[str] = []
        started = pending = False
        while True:
            character = self.text[self.at : self.at + 1]
            if character in (" ", "\t"):
                self.at += 1
            elif character == "#":
                self.at = (self.text + "\n").index("\n", self.at)
            elif character in (closer, "", "\n", ";", "&", "|"):
                doubled = self.text.startswith(("&&", "||"), self.at)
                needs_command = character in (";", "&", "|") or (pending and character != "\n")
                if (needs_command and not started) or (not character and closer):
                    raise _UnreadableError
                self.finish(words)
                self.at += 1 + doubled
                if character == closer:
                    return
                pending = doubled or character == "|" or (pending and not started)
                words, started = [], False
            elif character == "(" and not started:
                self.at += 1
                self.script(")")
                started = True
            elif found := _REDIRECTION.match(self.text, self.at):
                self.at = found.end()
                while self.text[self.at] == " ":
                    self.at += 1
                self.word(closer)
                started = True
            else:
                words.append(self.word(closer))
                started = True

    def finish(self, words: list[str]) -> None:
        while words and (words[0] in _KEYWORDS or _ASSIGNMENT.match(words[0])):
            words = words[1:]
        if words:
            self.commands.append(words)

    def word(self, closer: str) -> str:
        start, pieces = self.at, []
        while self.at < len(self.text) and self.text[self.at] not in " \t\n;&|<>()" + closer:
            if self.text[self.at] == "'":
                end = self.text.index("'", self.at + 1)
                pieces.append(self.text[self.at + 1 : end])
                self.at = end + 1
            elif self.text[self.at] == '"':
                self.at += 1
                while self.text[self.at] != '"':
                    pieces.append(self.piece())
                self.at += 1
            else:
                pieces.append(self.piece())
        if self.at == start:
            raise _UnreadableError
        return "".join(pieces)

    def piece(self) -> str:
        character = self.text[self.at]
        self.at += 1
        if character == "\\":
            self.at += 1
            return self.text[self.at - 1].strip("\n")
        if character == "`":
            self.script("`")
        elif character == "$" and self.text.startswith("((", self.at):
            raise _UnreadableError
        elif character == "$" and self.text.startswith("(", self.at):
            self.at += 1
            self.script(")")
        return EXPANDED if character in "`$" else character
