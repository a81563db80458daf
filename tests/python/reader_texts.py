"""Feeds a reader from a notation: double angle quotes hold untrusted text, single a mark."""

import re

from insofar.domains.python.semantics.languages import outcomes
from insofar.domains.python.semantics.readers import READERS, Mark

SHORT = {"(": "QUOTE_OPEN", ")": "QUOTE_CLOSE", ",": "NEXT_ARGUMENT"}


def accepts(name, notation, language=None):
    """The mark X stands for every string of the language."""
    reader = READERS[name]
    states = {reader.start}
    for untrusted, mark, own in re.findall("«(.*?)»|‹(.*?)›|(.)", notation, re.S):
        if mark == "X":
            states = outcomes(reader, frozenset(states), language) or {None}
        for symbol in [Mark[SHORT.get(mark, mark)]] if mark not in ("", "X") else untrusted + own:
            if None not in states:
                states = {reader.step(state, symbol, bool(untrusted)) for state in states}
        if None in states:
            return False
    return all(map(reader.accepts, states))
