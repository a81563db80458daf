import random
import re
import sys

import pytest
from generated_patterns import FLAGS, MODES, source, texts

from insofar.domains.python.semantics.languages import (
    CHAR_TESTS,
    AllOf,
    AnyOf,
    CharTest,
    EachChar,
    Lowered,
    Not,
    OneOf,
    Pattern,
    Replaced,
    Stripped,
    Uppered,
    charsets,
    contains,
    group_language,
    is_empty,
    is_exact,
    outcomes,
    syntax,
)
from insofar.domains.python.semantics.languages.combinators import automaton
from insofar.domains.python.semantics.readers import READERS

ODD = "abAB-_ \n\t1.'kKKſsßİıéÉ٣²\x1c\xa0\ud800\U00010400\U00010428"


def some_texts(rng, count=40):
    odd = ["".join(rng.choices(ODD, k=rng.randrange(5))) for _ in range(count)]
    return texts("ab\n", 3) + odd


def some_pattern(rng, depth=3):
    return Pattern(source(rng, depth), rng.choice(FLAGS), rng.choice(MODES))


def some_language(rng, depth=2):
    if not depth or rng.random() < 0.2:
        return rng.choice(
            [
                some_pattern(rng, 1),
                some_pattern(rng, 1),
                OneOf(frozenset(rng.sample(["", "a", "ab", "k", "SS", "i̇", "a b"], 2))),
                CharTest(rng.choice(sorted(CHAR_TESTS))),
            ]
        )
    inner, other = some_language(rng, depth - 1), some_language(rng, depth - 1)
    return rng.choice(
        [
            Not(inner),
            AllOf((inner, other)),
            AnyOf((inner, other)),
            EachChar(inner),
            Stripped(
                inner, rng.choice([None, "a", "b\n", ""]), rng.choice(["both", "left", "right"])
            ),
            Lowered(inner),
            Uppered(inner),
            Replaced(inner, rng.choice(["a", "ab", "aa", "aab", "é"]), rng.choice(["", "b", "aa"])),
        ]
    )


def accepts_by_class(language, text, generous=True):
    """Runs the automaton as the searches do: on one member of each character's class."""
    machine = automaton(language, generous)
    examples = [
        next(example for example, chars in machine.alphabet.items() if chars & 1 << ord(char))
        for char in text
    ]
    return machine.read(machine.start, "".join(examples)).accepting


def test_exact_patterns_agree_with_re():
    rng = random.Random(1)
    patterns = [pattern for _ in range(600) if is_exact(pattern := some_pattern(rng))]
    assert len(patterns) > 500
    for pattern in patterns:
        real = getattr(re.compile(pattern.source, pattern.flags), pattern.mode)
        for text in some_texts(rng):
            assert contains(pattern, text) == bool(real(text)), (pattern, text)


def test_automata_bracket_the_str_methods():
    rng = random.Random(2)
    exact = 0
    for _ in range(150):
        language = some_language(rng)
        for text in rng.sample(some_texts(rng), 25):
            least, most = (accepts_by_class(language, text, generous) for generous in (False, True))
            assert least <= contains(language, text) <= most, (language, text)
            assert not (contains(language, text) and is_empty(language)), language
            exact += least == most
    assert exact > 150 * 25 * 0.95


@pytest.mark.parametrize(
    "atom", [r"(?i)[a-z]", r"(?i)[^k\d]", r"(?ia)[^\W_]", r"(?i)[ß-ǅ\s]", "(?i)\U00010400", r"\S"]
)
def test_character_sets_are_those_of_re(atom):
    every = "".join(map(chr, range(sys.maxunicode + 1)))
    runs = re.finditer(atom + "+", every)
    real = sum(charsets.span(run.start(), run.end() - 1) for run in runs)
    assert syntax.parse(atom, 0).root.members & charsets.EVERY == real


@pytest.mark.parametrize("text", ["Σ", "aΣ", "aΣa"])
def test_final_sigma_is_bracketed(text):
    for sigma in "σς":
        language = Lowered(Pattern(sigma, mode="search"))
        assert not accepts_by_class(language, text, generous=False)
        assert accepts_by_class(language, text, generous=True)


@pytest.mark.parametrize(
    "inexact",
    [
        r"(a)\1",
        r"(a)?(?(1)b|c)",
        r"(?>a*)a",
        r"a*+a",
        r"(?<=a)b",
        "(",
        "a{99999}",
        "(" * 99 + ")" * 99,
    ],
)
def test_inexact_patterns_give_no_fact(inexact):
    assert not is_exact(Pattern(inexact))
    assert not is_empty(Pattern(inexact))
    assert not is_empty(Not(Pattern(inexact)))


def test_groups_capture_only_members():
    rng = random.Random(3)
    captures = 0
    for _ in range(400):
        pattern = some_pattern(rng)
        compiled = re.compile(pattern.source, pattern.flags)
        for match in filter(None, map(getattr(compiled, pattern.mode), some_texts(rng, 20))):
            for group in range(compiled.groups + 1):
                if match[group] is not None:
                    language = group_language(pattern, group)
                    assert re.fullmatch(language.source, match[group]), (pattern, group, match)
                    captures += 1
    assert captures > 5000


def test_a_named_group_keeps_its_limits():
    language = group_language(Pattern(r"id=(?P<id>\d+);.*", re.A), "id")
    assert is_exact(language)
    assert is_empty(AllOf((language, Not(Pattern("[0-9]+")))))
    assert group_language(Pattern("(a)"), "missing") is None


def test_outcomes_cover_every_member():
    rng = random.Random(4)
    members = texts("a./'- é", 3)
    answered = 0
    for _ in range(150):
        language = AllOf((some_language(rng, 1), Pattern(rng.choice(["[a.é]*", "[^/]*", "[a-]*"]))))
        reader = READERS[rng.choice(["path", "sql", "redirect", "template"])]
        states = outcomes(reader, frozenset({reader.start}), language)
        if states is None:
            continue
        answered += 1
        for text in filter(lambda text: contains(language, text), members):
            state = reader.start
            for char in text:
                state = reader.step(state, char, True)
                assert state is not None, (language, text)
            assert state in states, (language, text)
    assert answered > 50


def header_outcomes(language):
    return outcomes(READERS["header"], frozenset({READERS["header"].start}), language)


def test_dollar_lets_a_final_newline_through():
    assert header_outcomes(Pattern(r"^\w+$", mode="match")) is None
    assert header_outcomes(Pattern(r"^\w+\Z", mode="match"))
    assert header_outcomes(Pattern(r"^(?!-)[\w-]{1,255}$"))


def test_a_breaking_prefix_matters_only_if_it_extends_to_a_member():
    assert header_outcomes(AllOf((Pattern(r"a|\nb"), Not(Pattern(".b", re.S)))))
    assert header_outcomes(AllOf((Pattern("a"), Pattern("b")))) == frozenset()


def test_a_long_deny_list_stays_small():
    denied = [
        Not(Pattern(re.escape(c), mode="search")) for c in "\r\n\0;&|`$(){}[]<>*?!~#'\"\\ =%^,:"
    ]
    assert header_outcomes(AllOf(tuple(denied)))
    assert header_outcomes(AllOf(tuple(denied[1:]))) is None


def test_a_part_that_is_too_large_is_dropped():
    huge = Pattern("[ab]*a[ab]{20}")
    assert header_outcomes(huge) is None
    assert header_outcomes(AllOf((huge, Pattern(r"\w*"))))


def test_names_do_not_depend_on_set_order():
    language = Not(AnyOf((OneOf(frozenset("cab")), Pattern("é", re.I, "match"))))
    assert str(language) == (
        "Not(language=AnyOf(parts=(OneOf(['a', 'b', 'c']), Pattern('\\xe9', 2, 'match'))))"
    )
