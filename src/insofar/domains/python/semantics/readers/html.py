"""HTML, as a browser's tokeniser reads it."""

from __future__ import annotations

import enum
from typing import NamedTuple

from .base import Mark, State
from .lexer import LOST, Lexer, Lost, extended, is_word
from .url import is_scheme_char

_MAX_NAME = 16
_BLANKS = " \t\n\r\f"
_CODE_ELEMENTS = ("script", "style")
_TEXT_ELEMENTS = ("textarea", "title")
# Any attribute of these can load code, or change what the rest of the page loads.
_ACTIVE_ELEMENTS = frozenset(
    {
        *_CODE_ELEMENTS,
        "base",
        "link",
        "meta",
        "object",
        "embed",
        "applet",
        "param",
        "animate",
        "set",
    }
)
_CODE_ATTRIBUTES = ("on", "style", "srcdoc", "x-", "v-", "ng-", "hx-", "data-bind", "@", ":")
_URL_ATTRIBUTES = frozenset(
    {"href", "xlink:href", "src", "action", "formaction", "data", "poster", "background", "cite"}
    | {"ping", "manifest", "longdesc", "codebase"}
)
_INERT_SCHEMES = frozenset({"http", "https", "ftp", "mailto", "tel", "sms"})


class At(enum.Enum):
    TEXT = enum.auto()
    OPENING = enum.auto()  # after `<`
    DECLARATION = enum.auto()
    COMMENT = enum.auto()
    RAW_TEXT = enum.auto()
    TAG_NAME = enum.auto()
    IN_TAG = enum.auto()
    NAME = enum.auto()
    AFTER_NAME = enum.auto()
    BEFORE_VALUE = enum.auto()
    VALUE = enum.auto()
    URL_SCHEME = enum.auto()  # a URL whose scheme is still open
    CODE_VALUE = enum.auto()


_VALUES = (At.VALUE, At.URL_SCHEME, At.CODE_VALUE)


class Html(NamedTuple):
    """`text` is the name, scheme or closer under way, with "?" for what was untrusted."""

    at: At = At.TEXT
    tag: str = ""
    text: str = ""
    quote: str = ""
    tainted: bool = False  # untrusted text is in the open construct


class HtmlReader(Lexer[Html]):
    start = Html()

    def _is_unfinished(self, state: Html) -> bool:
        return "?" in state.text and state.at in (At.URL_SCHEME, At.COMMENT)

    def _may_end(self, state: Html) -> bool:
        return not state.tainted

    def _mark(self, state: Html, mark: Mark) -> State | None:
        if mark is Mark.SAFE_HTML and state.at is At.TEXT:
            return state
        if mark is Mark.LOCAL_URL:
            # A single quote is not percent-encoded.
            if state.at in (At.VALUE, At.URL_SCHEME) and state.quote == '"':
                return state._replace(at=At.VALUE, text="", tainted=True)
            return state if state.at is At.TEXT else None
        return super()._mark(state, mark)

    def _untrusted(self, state: Html, char: str) -> Html | None:
        if state.at is At.TEXT:
            return None if char == "<" else state
        # Even in a value, `<` could end an enclosing element such as noscript.
        if char in ("<", state.quote):
            return None
        if state.at is At.BEFORE_VALUE:
            state = _start_value(state, "")
        state = state._replace(tainted=True)
        if state.at in _VALUES and not state.quote and not (is_word(char) or char in ".-"):
            return None
        match state.at:
            case At.VALUE:
                return state
            case At.URL_SCHEME if char not in ":&":
                return _scheme(state._replace(text="?"), char)
            case At.COMMENT if char != ">":
                return state._replace(text="?" * (char in "-!"))
            case At.RAW_TEXT if state.tag in _TEXT_ELEMENTS and not state.text:
                return state
        return None

    def _own(self, state: Html, char: str) -> Html | Lost | None:
        char = char.lower() if char.isascii() else char
        match state.at:
            case At.TEXT:
                return Html(At.OPENING) if char == "<" else state
            case At.OPENING:
                return _opening(state.text, char)
            case At.DECLARATION:
                return Html() if char == ">" else state
            case At.COMMENT:
                return _comment(state, char)
            case At.RAW_TEXT:
                return _raw_text(state, char)
        if state.at not in _VALUES:
            return _tag(state, char)
        if char == state.quote or (not state.quote and char in _BLANKS + ">"):
            state = Html(At.IN_TAG, state.tag, tainted=state.tainted)
            return _tag(state, char) if char == ">" else state
        return _scheme(state, char) if state.at is At.URL_SCHEME else state


class HtmlPartReader(HtmlReader):
    """Markup that more will follow, which is read as if it started in text."""

    def accepts(self, state: State) -> bool:
        return isinstance(state, Html) and state.at is At.TEXT


def _opening(text: str, char: str) -> Html | Lost:
    if char.isascii() and char.isalpha() and text in ("", "/"):
        return Html(At.TAG_NAME, text + char)
    if text + char in ("/", "!", "!-"):
        return Html(At.OPENING, text=text + char)
    if text + char == "!--":
        return Html(At.COMMENT, text="--")
    if text + char == "![":
        return LOST
    if text or char == "?":
        return Html() if char == ">" else Html(At.DECLARATION)
    return Html(At.OPENING) if char == "<" else Html()


def _comment(state: Html, char: str) -> Html | Lost | None:
    if char != ">" or not state.text:
        return state._replace(text=(state.text + char)[-3:] if char in "-!" else "")
    if state.text.endswith("--"):
        return Html()
    return None if "?" in state.text else LOST


def _raw_text(state: Html, char: str) -> Html | Lost:
    closer = "</" + state.tag
    if state.text == closer and char in _BLANKS + "/>":
        return _tag(Html(At.IN_TAG, "/", tainted=state.tainted), char)
    if closer.startswith(state.text + char):
        return state._replace(text=state.text + char)
    # `<!--` changes where a script ends, and inside svg a title holds elements.
    if state.text + char == "<!" or (state.text and state.tag in _TEXT_ELEMENTS):
        return LOST
    return state._replace(text="<" * (char == "<"))


def _tag(state: Html, char: str) -> Html:
    at = state.at
    if char == ">":
        is_raw = state.tag in _CODE_ELEMENTS + _TEXT_ELEMENTS
        return Html(At.RAW_TEXT, state.tag) if is_raw else Html()
    if at is At.BEFORE_VALUE:
        if char in _BLANKS:
            return state
        if char in "'\"":
            return _start_value(state, char)
        state = _start_value(state, "")
        return (_scheme(state, char) if state.at is At.URL_SCHEME else None) or state
    if char == "/":
        return state._replace(at=At.IN_TAG, text="")
    if char in _BLANKS:
        return state._replace(at=At.AFTER_NAME if at in (At.NAME, At.AFTER_NAME) else At.IN_TAG)
    if at is At.TAG_NAME:
        return state._replace(tag=extended(state.tag, char, _MAX_NAME))
    if char == "=" and at is not At.IN_TAG:
        return state._replace(at=At.BEFORE_VALUE)
    return state._replace(at=At.NAME, text=extended(state.text * (at is At.NAME), char, _MAX_NAME))


def _start_value(state: Html, quote: str) -> Html:
    name, tag = state.text, state.tag
    if tag in _ACTIVE_ELEMENTS or name.startswith(_CODE_ATTRIBUTES) or name == "http-equiv":
        at = At.CODE_VALUE
    else:
        at = At.URL_SCHEME if name in _URL_ATTRIBUTES else At.VALUE
    if tag == "meta" and name in ("name", "property"):
        tag = "meta data"  # its content only describes the page
    elif name == "http-equiv":
        tag = "meta"
    return Html(at, tag, "", quote, state.tainted)


def _scheme(state: Html, char: str) -> Html | None:
    """A reference such as `&#58;` may stand for a colon, and browsers drop blanks and controls."""
    if char in ":&":
        if state.text == "?":
            return None
        is_inert = char == ":" and state.text in _INERT_SCHEMES
        return state._replace(at=At.VALUE if is_inert else At.CODE_VALUE, text="")
    if char > " " and not is_scheme_char(char):
        return state._replace(at=At.VALUE, text="")
    if state.text == "?" or char <= " ":
        return state
    return state._replace(text=extended(state.text, char, _MAX_NAME))
