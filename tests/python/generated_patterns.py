"""Seeded patterns and texts for comparing the regex models with `re`."""

import itertools
import re

ATOMS = ["a", "a", "b", "b", "-", r"\n", ".", "[ab]", "[^a]", r"\w", r"\W", r"\s", r"\d", "K", "é"]
ANCHORS = ["^", "$", r"\A", r"\Z", r"\b", r"\B"]
COUNTS = ["*", "+", "?", "*?", "+?", "??", "{2}", "{0,2}", "{1,3}", "{2,}"]
GROUPS = ["(", "(", "(?:", "(?:", "(?=", "(?!", "(?i:", "(?s:", "(?m:", "(?a:"]
FLAGS = [0, 0, 0, re.I, re.M, re.S, re.A, re.I | re.A, re.M | re.S]
MODES = ["fullmatch", "match", "search"]


def source(rng, depth=3, groups=GROUPS, atoms=ATOMS):
    parts = []
    for _ in range(rng.choice([0, 1, 1, 2, 2, 3])):
        roll = rng.random()
        if roll < 0.15:
            parts.append(rng.choice(ANCHORS))
            continue
        if roll < 0.5 and depth:
            branches = [source(rng, depth - 1, groups, atoms) for _ in range(rng.choice([1, 1, 2]))]
            part = rng.choice(groups) + "|".join(branches) + ")"
        else:
            part = rng.choice(atoms)
        parts.append(part + (rng.choice(COUNTS) if rng.random() < 0.45 else ""))
    return "".join(parts)


def texts(alphabet, longest):
    return [
        "".join(chars)
        for n in range(longest + 1)
        for chars in itertools.product(alphabet, repeat=n)
    ]
