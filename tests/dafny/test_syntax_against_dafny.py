"""Our tokens and trees against Dafny's own parser, and the limits of what we read."""

from random import Random

import pytest
import syntax_fuzz as fuzz

from insofar.core.dafny.toolchain import ensure_toolchain
from insofar.core.syntax import DafnySyntaxError, parse, tokenize
from insofar.core.syntax.tokens import LONGEST_TEXT


def test_dafny_reads_generated_texts_as_we_do():
    trees = fuzz.cases_that_we_parse(fuzz.grammar_case, Random(1), 250)
    soups = fuzz.cases_that_we_parse(fuzz.lexical_case, Random(1), 250)
    parsed, different = fuzz.compare_with_dafny(ensure_toolchain(), trees + soups)
    assert different == []
    # We leave it to Dafny to refuse a few shapes, such as `a && b || c`, but no token.
    assert set(soups) <= set(parsed)
    assert len(parsed) > 450


def test_the_comparison_sees_a_wrong_reading():
    wrong = {
        "const C := a - b - c": "const C := a - (b - c)",
        "const C := 1 /* /* */ + 2 // */\n": "const C := 1 + 2",
    }
    assert fuzz.compare_with_dafny(ensure_toolchain(), list(wrong), wrong.get)[1] == list(wrong)


def test_every_token_is_in_the_tree_once():
    for text in fuzz.cases_that_we_parse(fuzz.grammar_case, Random(2), 200):
        assert list(parse(text).tokens()) == tokenize(text)[:-1]


def test_damaged_text_parses_or_raises_a_syntax_error():
    random, raised = Random(3), 0
    for text in fuzz.cases_that_we_parse(fuzz.grammar_case, random, 500):
        cut, other = sorted(random.choices(range(len(text)), k=2))
        try:
            parse(text[:cut] + random.choice(fuzz.SCRAPS) + text[other:])
        except DafnySyntaxError:
            raised += 1
    assert 0 < raised < 500


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("const C := " + "(" * 5000, "nested too deeply"),
        ("const C := 1" + " + 1" * 5000, "nested too deeply"),
        (" " * (LONGEST_TEXT + 1), "longer than"),
        ("// a\rconst C := 1", "carriage return"),
        ("/*\n\u00a0#if X\n*/", "#if"),
        ("/* /* */", "never closed"),
    ],
    ids=["brackets", "sum", "length", "lone CR", "directive", "comment"],
)
def test_text_past_a_limit_or_open_to_doubt_is_refused(text, said):
    with pytest.raises(DafnySyntaxError, match=said):
        parse(text)
