"""How a sink reads text: a state machine that knows which characters came from outside."""

from __future__ import annotations

import enum
from collections.abc import Hashable
from typing import Protocol, TypeAlias


class Mark(enum.Enum):
    """Stands in a text for something that is not one known character."""

    # Any text at all, possibly empty, that no untrusted input has shaped.
    TRUSTED = enum.auto()
    # Any text at all that the caller chose whole: a parameter, argv, stdin or the environment.
    CHOSEN = enum.auto()
    # An absolute path that the host supplies, with no final slash: the working directory,
    # `__file__`, a temporary file. It is assumed to hold no character that needs quoting.
    HOST_PATH = enum.auto()
    # `sys.executable`.
    PYTHON = enum.auto()
    # A whole path that already passed the path rule, or that a guard found inside such a path.
    CONFINED = enum.auto()
    # The seam of `os.path.join` or `Path.__truediv__`. It is a slash or nothing, a left side of
    # "" or "." may vanish, and a right side that starts with a slash discards the left.
    JOIN = enum.auto()
    # `shlex.quote` was applied to the text between these two.
    QUOTE_OPEN = enum.auto()
    QUOTE_CLOSE = enum.auto()
    # Between two elements of an argument list.
    NEXT_ARGUMENT = enum.auto()
    # Markup that already passed the HTML rule, such as a rendered autoescaping template.
    SAFE_HTML = enum.auto()
    # A path on this site, from `url_for` or `reverse`: one slash, then percent-encoded text.
    LOCAL_URL = enum.auto()


Symbol: TypeAlias = str | Mark
State: TypeAlias = Hashable


class Reader(Protocol):
    """Finite and pure. States have a `repr` that is the same in every process."""

    def __hash__(self) -> int: ...

    @property
    def start(self) -> State: ...

    def step(self, state: State, symbol: Symbol, untrusted: bool) -> State | None:
        """The state after one character or mark, or None if it may break the rule.

        Marks come with `untrusted` false. Characters past ASCII are all read alike, and a run of
        them like a single one, so that UTF-8 bytes read as their text does. The one exception is
        that a reader may be more lenient with Unicode digits and spaces, which start no name.
        """

    def accepts(self, state: State) -> bool:
        """Whether the text may end here."""
