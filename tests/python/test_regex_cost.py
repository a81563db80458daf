import random
import re

import pytest
from generated_patterns import FLAGS, GROUPS, MODES, source, texts

from insofar.domains.python.semantics.languages import Pattern
from insofar.domains.python.semantics.languages.backtracking import trace
from insofar.domains.python.semantics.languages.cost import Attack, confirm, worst_case

ATOMS = ["a", "a", "b", ".", "[ab]", "[^b]", r"\s", r"\w"]


def some_case(rng):
    text = source(rng, 2, [*GROUPS[:-1], "(?>"], ATOMS) + source(rng, 1, GROUPS[:-1], ATOMS)
    mode = rng.choice(MODES)
    return Pattern(text, rng.choice(FLAGS), mode), mode == "search" and rng.random() < 0.5


@pytest.mark.parametrize(
    "linear",
    [
        r"[a-z]+",
        r"\s+",
        r"\b\w+\b",
        r"^[\w.-]+$",
        r"^(?=.*a)(?=.*\d).{8,}$",
        r"^[^@]+@[^@]+$",
        r"[a-z]{0,300}$",
        r"(a+)+",
        r'"[^"]*"',
        r"\d+(\.\d+)?",
        r"^(?:a++)+$",
        r"(?s)^.*.*$",
        r"^(?:[0-9a-f]{32})+$",
        r"^((?!-)[a-z0-9-]{1,63}(?<!-)\.)+[a-z]{2,6}$",
    ],
)
def test_linear_patterns(linear):
    pattern = Pattern(linear, mode="search")
    assert worst_case(pattern, repeated=True).degree == 1
    assert confirm(pattern, True, Attack("", "a", "!").text) is None


@pytest.mark.parametrize(
    ("slow", "mode", "repeated", "degree"),
    [
        (r"\s+$", "search", False, 2),
        (r"<[^>]*>", "search", True, 2),
        (r"a(?:a*b)?", "search", True, 2),
        (r"(?:a(?:a*b)?)*", "match", False, 2),
        (r"(?:(?=.*b).)*", "fullmatch", False, 2),
        (r"[^@]+@[^@]+\.[^@]+", "fullmatch", False, 2),
        (r".*.*$", "match", False, 2),
        (r"a*a*a*b", "match", False, 3),
        (r"a*a*b", "search", False, 3),
        (r"(a+)+$", "match", False, None),
        (r"(\w+\s?)*", "fullmatch", False, None),
        (r"(a|aa)*b", "match", False, None),
        (r"(?:a|[ab]b?){1,100}$", "match", False, None),
    ],
)
def test_slow_patterns_have_a_confirmed_attack(slow, mode, repeated, degree):
    pattern = Pattern(slow, mode=mode)
    cost = worst_case(pattern, repeated=repeated)
    assert cost.degree == degree
    growth = next(filter(None, (confirm(pattern, repeated, a.text) for a in cost.attacks)))
    assert growth.exponential == (degree is None)


@pytest.mark.parametrize(
    "hopeless", ["a?" * 40 + "a" * 40, "a{0,300}" * 4 + "b", "(|)" * 40 + "b", "(a?){99}b", "("]
)
def test_astronomical_constants_are_not_linear(hopeless):
    assert worst_case(Pattern(hopeless, mode="match")).degree is None


def test_a_harmless_text_confirms_nothing():
    pattern = Pattern(r"(a+)+$", mode="match")
    assert confirm(pattern, False, Attack("", "a", "").text) is None
    assert confirm(pattern, False, lambda pumps: "a" * min(pumps, 8) + "!") is None


def test_the_simulation_finds_what_re_finds():
    rng = random.Random(5)
    cases = [some_case(rng) for _ in range(300)]
    cases += [
        (Pattern(s, mode="search"), True) for s in (r"(a|b)\1", r"(?<!a)b", r"(a)?(?(1)b|\n)")
    ]
    for pattern, repeated in cases:
        compiled = re.compile(pattern.source, pattern.flags)
        for text in texts("ab\n", 3):
            found = compiled.finditer(text) if repeated else [getattr(compiled, pattern.mode)(text)]
            spans = [match.span() for match in found if match]
            assert trace(pattern, repeated, text, 10**6).spans == spans, (pattern, text)


def test_the_degree_bounds_the_simulation():
    rng = random.Random(6)
    checked = 0
    for _ in range(300):
        pattern, repeated = some_case(rng)
        degree = worst_case(pattern, repeated=repeated).degree
        if degree not in (1, 2):
            continue
        for pump in ("a", "ab", " ", "a "):
            attack = Attack(rng.choice(["", "a", "b"]), pump, rng.choice(["", "b", "\n!"]))
            few, many = (trace(pattern, repeated, attack.text(n), 50_000) for n in (24, 48))
            assert many.steps <= few.steps * 2**degree * 1.45, (pattern, repeated, attack)
            checked += 1
    assert checked > 800
