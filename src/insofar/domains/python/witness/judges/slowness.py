"""Patterns whose matching time grows faster than their text, by counting a matcher's steps."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

from insofar.domains.python.witness.judges.evidence import Evidence

if TYPE_CHECKING:
    from insofar.domains.python.semantics.languages import Pattern, cost

# A polynomial cost is shown on a text this long, so that a bound on the length defeats it.
_LONG = 50_000
_EXPONENTIAL_PUMPS = 40
_MODES: dict[str, Literal["match", "fullmatch"]] = {"match": "match", "fullmatch": "fullmatch"}


@dataclass(frozen=True)
class SlowText:
    pattern: Pattern
    repeated: bool
    attack: cost.Attack
    pumps: int

    @property
    def text(self) -> str:
        return self.attack.text(self.pumps)

    def effect_of(self, matched: str) -> str | None:
        """Confirms the growth on what the pattern was really given, which may have been edited."""
        pump = self.attack.pump
        before, run, after = matched.partition(pump * (self.pumps - 2))
        if not run:
            return None
        growth = _growth(
            self.pattern, self.repeated, replace(self.attack, prefix=before, suffix=after)
        )
        if growth is None:
            return None
        return (
            f"makes the matcher backtrack: {growth.pumps} repeats take over {growth.steps} steps,"
            f" and half as many take {growth.steps_at_half}"
        )


@lru_cache(maxsize=256)
def _growth(pattern: Pattern, repeated: bool, attack: cost.Attack) -> cost.Growth | None:
    from insofar.domains.python.semantics.languages import cost

    return cost.confirm(pattern, repeated, attack.text)


@lru_cache(maxsize=256)
def attack(source: str, flags: int, method: str) -> SlowText | None:
    # Few programs need these, and they are slow to import.
    from insofar.domains.python.semantics.languages import Pattern, cost

    pattern = Pattern(source, flags, _MODES.get(method, "search"))
    repeated = method not in ("match", "fullmatch", "search")
    for each in cost.worst_case(pattern, repeated=repeated).attacks:
        if growth := _growth(pattern, repeated, each):
            pumps = _EXPONENTIAL_PUMPS if growth.exponential else _LONG // len(each.pump)
            return SlowText(pattern, repeated, each, pumps)
    return None


def slow_pattern(marker: str) -> str:
    return f"(({marker})+)+$"


def pattern(evidence: Evidence) -> str | None:
    if slow_pattern(evidence.marker) not in evidence.text:
        return None
    slow = attack(evidence.text, 0, "search")
    is_payloads = slow and set(slow.attack.pump) <= set(evidence.marker)
    return f"uses the exponential pattern {evidence.shown()}" if is_payloads else None
