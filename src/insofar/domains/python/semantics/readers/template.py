"""The source of a Jinja or Django template, with the default delimiters."""

from __future__ import annotations

from typing import NamedTuple

from .lexer import LOST, Lexer, Lost

_CLOSERS = {"{": "}}", "%": "%}", "#": "#}"}


class Template(NamedTuple):
    """`closer` ends the open tag and `quote` the string in it; `last` may begin a delimiter."""

    closer: str = ""
    quote: str = ""
    last: str = ""


_AFTER_UNTRUSTED_BRACE = Template(last="untrusted {")


class TemplateReader(Lexer[Template]):
    start = Template()

    def _is_unfinished(self, state: Template) -> bool:
        return state == _AFTER_UNTRUSTED_BRACE

    def _may_end(self, state: Template) -> bool:
        return True

    def _own(self, state: Template, char: str) -> Template | Lost | None:
        closer, quote, last = state
        if not closer:
            if last and char in _CLOSERS:
                return None if self._is_unfinished(state) else Template(_CLOSERS[char])
            return Template(last="{" * (char == "{"))
        # Jinja balances braces and strings before it ends a tag, and Django does not.
        if char in "{\\" or (quote and last + char == closer):
            return LOST
        if last + char == closer:
            return Template()
        if char in "'\"" and closer != "#}" and quote in ("", char):
            quote = "" if quote else char
        return Template(closer, quote, char * (char == closer[0]))

    def _untrusted(self, state: Template, char: str) -> Template | None:
        if state.closer or (state.last and char in _CLOSERS):
            return None
        return _AFTER_UNTRUSTED_BRACE if char == "{" else Template()
