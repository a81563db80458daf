import hashlib
import random
import re

import pytest
from reader_texts import accepts

from insofar.domains.python.semantics.languages import AllOf, CharTest, Not, Pattern
from insofar.domains.python.semantics.readers import READERS, Mark

ANY = AllOf(())
ESCAPED = Pattern(r"([^<>&\"']|&(lt|gt|amp|quot|#x27);)*")
FILE_NAME = AllOf((Pattern("[^/]+"), Not(Pattern(r"\.\.?"))))
FLOAT = Pattern(r"-?([0-9]+(\.[0-9]+)?(e[+-][0-9]+)?|inf|nan)")
WORD = Pattern(r"\w+")
ARITHMETIC = Pattern(r"[\d\s+\-*/().]+")
RE_ESCAPED = Pattern(r"([^]()[{}?*+|^$\\.&~# \t\n\r\v\f-]|\\[]()[{}?*+|^$\\.&~# \t\n\r\v\f-])*")

# A reader, what X stands for, texts that it accepts, and texts that it refuses.
CASES = [
    ("path", FILE_NAME, ["X", "/srv/X", "/srv/X/f", "‹CHOSEN›‹JOIN›X", "‹TRUSTED›/X.txt"],
     ["‹CHOSEN›X", "/srv/X/../f", "/X", "X‹JOIN›..", "/srv/‹CHOSEN›", "‹HOST_PATH›X"]),
    ("path", Pattern("[^/]+"), ["/srv/X.txt", "/srv/user_X/f"],
     ["/srv/X", "/srv/X/f", "X‹TRUSTED›"]),
    ("path", ANY, ["../a", "/a‹JOIN›/b", "‹CONFINED›", "/srv/«..a/b.c»", "/srv/«/a»", "/srv«/a»"],
     ["«/a»", "/srv‹JOIN›«/a»", "/srv/data«2/a»", "/srv/.«.»", "/srv/«.».", "/srv/..«/a»",
      "‹CONFINED›/../a", "‹CONFINED›/«a»", "/srv‹JOIN›‹CONFINED›", "«.»‹TRUSTED›"]),
    ("sql", FLOAT, ["a = X", "a IN (X, X)", "a = 'X' -- b", "a - X"],
     ["a -X", "X'b'", "‹TRUSTED› X", "$$X$$", r"a ESCAPE '\' AND b = X"]),
    ("sql", Pattern(r"([^'\\]|'')*"), ["a = 'X'", "'it''s %X%' /* b */ 'X'"],
     ["a = X", '"X"', "-- 'X'", "/* 'X' */", "'a' X 'b'", r"'\X'", "q'[X]'"]),
    ("sql", WORD, ["ORDER BY X", 'FROM "X"', "t_X"], [r"'«\»'", "'«'»'", "«a.b»", "«1,2»"]),
    ("ldap", Pattern(r"([^*()\\\0]|\\[0-9a-f]{2})*"), ["(&(a=X)(b=*X*))"],
     ["(X=a)", "(a=b)X", r"(a=\X)", "(a=«*»)", r"(a=«\2»)"]),
    ("ldap_dn", Pattern(r'([^,+"<>;#\\\0]|\\.)*'), ["cn=X,dc=a"],
     ["X=a", "cn=a,X", r"cn=«\»,dc=a", "cn=«#a»", "cn=«a,b»"]),
    ("xpath", Pattern("[^']*"), ["//a[@b='X']", "//a[«-1.5»]"],
     ['//a[@b="X"]', "//«a»", "//a/«..»", "(: ' :) X '"]),
    ("header", Pattern("[^\r\n\0]*"), ["a; X", "‹TRUSTED›X", "‹LOCAL_URL›"],
     ["«\n»", "«\r»", "«\0»", "‹CHOSEN›", "‹CONFINED›"]),
    ("template", Pattern("[^{]*"), ["Hi X {{ a }} X", "{% if a == 'b' %}X{% endif %}", "«{»"],
     ["{X", "{{ X }}", "{# X #}", "«{»{ a }}", "«{»‹TRUSTED›", "{{ '}}' X }}", "«{%»"]),
    ("regex", RE_ESCAPED, [r"^\bX\b(?:a|X)(?P<n>X)$", "[X]", r"a{2}X"],
     ["\\X", "a{X}", "(?X)", r"\x4X", r"(a)\1X", "(?P<X>a)", "«a*»", r"«\d»", "«\\»."]),
    ("code", ARITHMETIC, ["X", "result = X", "(X) + 1", "def f():\n return X", "«1e-5 <= 2»"],
     ["fX", "f X", "f(X)", "X a", "f.X", "«e»", "«1e»", "«1..e5»", "«[1]»", "«ｅ»", "a «=1»"]),
    ("code", Pattern(r"[^'\\\n\r]*"), ["print('X')", "a = '''X'''", "'' + 'X'"],
     ['"X"', "f'X'", "Rf'X'", "'\\X'", "eval('X')", "a = 'X'; exec(a)", "'a' X", "# X"]),
    ("code", CharTest("isdigit"), ["f(X)", "a[X]"], ["aX"]),
    ("html", ESCAPED,
     ["<p>X</p>", "<a title='X' href=\"/u/X\">", '<a href="https://a/X">', "<!-- X -->",
      "<!DOCTYPE html><title>X</title>", "<script>a<b</script>X", '<meta name="a" content="X">',
      '<a href="‹LOCAL_URL›">‹SAFE_HTML›X', '<a href="«a/b:c»">', "<a id=«a»>"],
     ["<X>", "<a X>", "<a b=X>", '<a href="X">', '<a HREF=" java\nscript:X">', '<a onclick="X">',
      '<a style="X">', '<iframe srcdoc="X">', "<script>'X'</script>", "<style>X</style>",
      '<a title="X', '<a href="«a»:b">', '<script src="/X">', '<a title="‹SAFE_HTML›">',
      "<script><!--<script></script>X", "<!-- X>", "<a href='‹LOCAL_URL›'>", "‹TRUSTED›X",
      '<meta http-equiv="refresh" content="X">', '<a href="data:X">']),
    ("fetch", ANY, ["https://a/X", "http://a?X", "‹CHOSEN›/X", "‹TRUSTED›/X", "‹CONFINED›", "a/X"],
     ["X", "https://X", "https://aX", "https://a:X/", "https:/X", "‹TRUSTED›X", "‹TRUSTED›//X",
      "/X", "file:///srv/X", "https://a\\X", "https://‹CHOSEN›", "https://a/‹JOIN›X", "«a»"]),
    ("redirect", ANY, ["/a/X", "/?X", "https://a/X", "‹LOCAL_URL›", "«/a//b»", "«a/b:c»", "«»"],
     ["X", "/X", "«//a»", "«/\\a»", "«/\t/a»", "« //a»", "«a:b»", "«a\n»:b", "«/»/a", "«\\\\a»",
      "‹CONFINED›/«a»", "/‹LOCAL_URL›", "‹LOCAL_URL›X", "«/»‹TRUSTED›", "‹TRUSTED›/X"]),
    ("redirect", ANY, ["‹CONFINED›", "‹CONFINED›?X"], ["‹CONFINED›/a", "‹CONFINED›X"]),
    ("path", FILE_NAME, ["‹CONFINED›‹JOIN›X"], ["‹CONFINED›X", "‹CONFINED›.", "‹CONFINED›.bak"]),
    ("hash", Pattern("(?ai)sha(256|512|3_256)|blake2b"), ["X", "SHA-384"],
     ["md5", "SHA1", "sha", "RSA-MD5", "ssl3-sha1", "1.3.14.3.2.26", "‹TRUSTED›", "", "md5-X"]),
]  # fmt: skip


@pytest.mark.parametrize(("name", "language", "good", "bad"), CASES, ids=[c[0] for c in CASES])
def test_guards_pass_and_look_alikes_do_not(name, language, good, bad):
    accepted = [t for t in good + bad if accepts(name, t.replace("X", "‹X›"), language)]
    assert accepted == good


def test_accepted_hashes_are_the_strong_ones():
    for name in hashlib.algorithms_available:
        assert accepts("hash", name) == (not re.match("md|sha1$|ripemd", name)), name


@pytest.mark.parametrize("name", sorted(READERS))
def test_text_reads_as_its_utf8_bytes_do(name):
    rng = random.Random(7)
    reader = READERS[name]
    tokens = [
        *"é€ a/'\"\\$-<>=({%1",
        "echo ",
        "<a ",
        "https:",
        "sha2",
        Mark.JOIN,
        Mark.NEXT_ARGUMENT,
    ]
    for _ in range(400):
        pieces = [(rng.choice(tokens), rng.random() < 0.3) for _ in range(6)]
        ends = []
        for spell in (str, lambda text: text.encode().decode("latin-1")):
            state = reader.start
            for token, untrusted in pieces:
                for symbol in [token] if isinstance(token, Mark) else spell(token):
                    if state is not None:
                        state = reader.step(state, symbol, untrusted and isinstance(symbol, str))
            ends.append(state)
        assert ends[0] == ends[1], pieces
