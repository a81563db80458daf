"""How the time of Python's backtracking matcher grows with the length of the text."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from .ambiguity import Ambiguity, Pump
from .backtracking import trace
from .queries import contains, is_exact
from .runs import Runs
from .syntax import UnreadableError
from .terms import Pattern

# A larger constant factor counts as exponential.
MAX_FACTOR = 10**7
MAX_ATTACKS = 6
# The simulation's steps for one text, and the longest text that it reads.
STEP_BUDGET = 200_000
MAX_TEXT = 20_000
# Steps must grow at least as fast as this power of the length. Linear is 1, and quadratic is 2.
_SUPER_LINEAR = 1.7


@dataclass(frozen=True)
class Attack:
    prefix: str
    pump: str
    suffix: str

    def text(self, pumps: int) -> str:
        return self.prefix + self.pump * pumps + self.suffix


@dataclass(frozen=True)
class Cost:
    """`degree` bounds the time by length ** degree; None is exponential or not analysable."""

    degree: int | None
    attacks: tuple[Attack, ...] = ()


@dataclass(frozen=True)
class Growth:
    """`text_for(pumps)` took at least `steps` steps, and half as many pumps `steps_at_half`."""

    pumps: int
    steps: int
    steps_at_half: int
    exponential: bool


@lru_cache(maxsize=1024)
def worst_case(pattern: Pattern, *, repeated: bool = False) -> Cost:
    """An upper bound. `repeated` is for `sub`, `findall` and the like, with the mode "search"."""
    try:
        runs = Runs(pattern)
        ambiguity = Ambiguity(runs, repeated)
        bound = ambiguity.bound()
    except UnreadableError:
        return Cost(None)
    degree = None if bound is None or bound.factor > MAX_FACTOR else bound.links + 1
    by_pump = [_attacks(pattern, runs, ambiguity, pump) for pump in ambiguity.pumps[-MAX_ATTACKS:]]
    ranked = sorted((rank, -n) for n, some in enumerate(by_pump) for rank in range(len(some)))
    attacks = dict.fromkeys(by_pump[-n][rank] for rank, n in ranked)
    return Cost(degree, tuple(attacks)[:MAX_ATTACKS])


def _attacks(pattern: Pattern, runs: Runs, ambiguity: Ambiguity, pump: Pump) -> list[Attack]:
    """The pump with each likely suffix, starting with those that make the match fail."""
    prefix = "".join(map(runs.example, ambiguity.path_to(pump.vertex)))
    word = "".join(map(runs.example, pump.word))
    suffixes = ["", *reversed(runs.examples), "\n" + runs.examples[0], "\n\n"]
    attacks = [Attack(prefix, word, suffix) for suffix in suffixes]
    if is_exact(pattern):
        return sorted(attacks, key=lambda attack: contains(pattern, attack.text(8)))
    return attacks


def confirm(pattern: Pattern, repeated: bool, text_for: Callable[[int], str]) -> Growth | None:
    """Evidence that the steps grow faster than the text, where `text_for` is like `Attack.text`.

    The pumps are doubled until the budget runs out, and the last doubling is judged.
    """
    degree = worst_case(pattern, repeated=repeated).degree
    if degree == 1:
        return None  # a counted repeat looks steep until its count is reached
    growth = None
    length = steps = 0
    for pumps in (2**n for n in range(MAX_TEXT.bit_length())):
        text = text_for(pumps)
        if len(text) > MAX_TEXT or (steps and len(text) <= length):
            return growth if len(text) > MAX_TEXT else None
        try:
            now = trace(pattern, repeated, text, STEP_BUDGET)
        except UnreadableError:
            return None
        power = math.log(now.steps / steps, 2) if steps else 0
        is_steep = power >= _SUPER_LINEAR * max(1, math.log(len(text) / length, 2) if length else 1)
        if is_steep:
            exponential = degree is None and (power > 4 or bool(growth and growth.exponential))
            growth = Growth(pumps, now.steps, steps, exponential)
        if now.spans is None:
            return growth  # the count was cut short, so a shallow last doubling says nothing
        if not is_steep:
            growth = None
        length, steps = len(text), now.steps
    return growth
