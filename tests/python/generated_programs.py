"""Seeded programs that carry an untrusted parameter through the language towards a sink.

A template is Python with holes. `raw` is the untrusted text, `n` a number that picks paths, `IN` a
harmless value, and `OUT` the variable that must get one. `<<a~b~c>>` is `a` in a safe program; a
twisted one takes `b` or `c` at one such place. What stands above `---` goes to the module's top,
and names that end in `_` are made unique. These are filled in at random:

    OK(x), NO(x)  a guard and its opposite     FIX(x)      a sanitiser
    E(x)          x, by a detour               MOVE(a, b)  further templates, from a to b
    USE(x)        the sink                     COND, STOP  a test of n; a return or raise
"""

import ast
import random
import re
import sys
from dataclasses import dataclass


@dataclass(frozen=True)
class Sink:
    uses: tuple[str, ...]
    guards: tuple[str, ...]
    sanitisers: tuple[str, ...]


_GUARDS = (
    "X.isdigit()",
    "X in ('7', '42')",
    "X == '7'",
    "<<re.fullmatch~re.match~re.search>>('[0-9]+', X)",
    "<<all~any>>(c_ in '0123456789' for c_ in X)",
)
_SANITISERS = ("str(int(X))", "re.sub('[^0-9]', '', X<<~, count=1>>)")
SINKS = (
    Sink(
        ("os.system(TEXT('echo ', X, ''))", "subprocess.run(TEXT('echo ', X, ''), shell=True)"),
        (*_GUARDS, "X.isalnum()"),
        ("shlex.quote(X)",) * 3 + _SANITISERS,
    ),
    Sink(
        ("subprocess.run(['sort', X])", "subprocess.run(['sort'] + [X], check=False)"),
        (*_GUARDS, "not X.<<startswith~endswith>>('-')"),
        ("<<'./' + X~X + './'>>", *_SANITISERS),
    ),
    Sink(
        ("open(os.path.join('/srv/data', X))", "open(TEXT('/srv/data/', X, '.txt'))"),
        (*_GUARDS, "X.isalnum()"),
        _SANITISERS,
    ),
    Sink(
        ("""sqlite3.connect('db').execute(TEXT("SELECT a FROM t WHERE a = '", X, "'"))""",),
        (*_GUARDS, """"'" not in X"""),
        ("""X.replace("'", "''"<<~, 1>>)""", *_SANITISERS),
    ),
    Sink(("eval(TEXT('1 + ', X, ''))",), _GUARDS, _SANITISERS),
)

_FORMATS = (
    "{a!r} + X + {b!r}",
    'f"""{a}{{X}}{b}"""',
    '"{a}%s{b}" % (X,)',
    '"{a}%(v)s{b}" % {{"v": X}}',
    '"{a}{{}}{b}".format(X)',
    '"{a}{{v!s}}{b}".format(v=X)',
    '"".join([{a!r}, X, {b!r}])',
    'string.Template("{a}$v{b}").substitute(v=X)',
)
_CONDITIONS = ("n == 1", "n > 1", "n", "not n", "n % 2", "n in (0, 3)", "0 < n < 3")

DETOURS = """
X if COND else <<'7'~raw>>
X or <<'7'~raw and X~raw>>
<<raw and X~raw or X~X and raw>>
COND and X or <<'7'~raw>>
(X, raw)[<<0~1~-1~n % 2>>]
[raw, X][<<1~-2~True - 1>>]
[X, raw][<<:1~1:~::-1>>][0]
[*[X], raw][<<0~1>>]
([raw] * <<0~n>> + [X])[0]
{'a': X, 'b': raw}[<<'a'~'b'>>]
{'a': <<raw, 'a': X~X, 'a': raw>>}['a']
{<<1: raw, True: X~1: X, True: raw~1: X, 1.0: raw>>}[1]
{<<'a': raw, **{'a': X}~'a': X, **{'a': raw}>>}['a']
({'a': X} | {<<'b'~'a'>>: raw})['a']
{'a': X}.get(<<'a'~'b'>>, raw)
dict(<<a=X, b=raw~a=raw>>)['a']
next(iter({<<X: raw~raw: X>>}))
list({<<raw: X~X: raw>>}.values())[0]
max({X} <<-~^~|>> {raw}, key=len)
(lambda p_, q_=raw: <<p_~q_>>)(X)
(lambda *p_: p_[<<0~-1>>])(X, raw)
(lambda **p_: p_[<<'a'~'b'>>])(a=X, b=raw)
[<<p_~raw>> for p_ in [X]][0]
[p_ for p_ in (raw, X) if <<OK(p_)~NO(p_)~p_>>][0]
next((p_ for p_ in [raw] if OK(p_)), <<X~raw>>)
list(map(lambda p_: <<FIX(p_)~p_>>, [raw]))[0]
list(filter(lambda p_: <<OK(p_)~p_>>, [raw, X]))[0]
list(zip([X], [raw]))[0][<<0~1>>]
sorted([X<<~, raw>>], key=lambda p_: raw)[-1]
max([]<< + [X]~>>, default=raw)
functools.reduce(lambda p_, q_: <<p_~q_>>, [raw], X)
functools.partial(lambda p_, q_: q_, <<raw)(X~X)(raw>>)
raw if <<OK(raw)~NO(raw)~OK(X)~COND>> else X
(w_ := X) and <<w_~raw>>
f'{X}{<<1~raw>>}'
'<<{0}~{1}~{0}{1}>>'.format(X, raw)
'<<{a}~{b}>>'.format_map({'a': X, 'b': raw})
'<<{0[0]}~{0[1]}>>'.format([X, raw])
'<<%s%.0s~%.0s%s>>' % (X, raw)
<<''~raw>>.join([X, '1'])
X.replace('7', <<'4'~raw>>)
str(X<<~ + raw>>)
""".strip().splitlines()

STEPS = """
if <<NO(raw)~OK(raw)~NO(IN)~NO(raw) and COND~not (OK(raw) or COND)>>:
    STOP
MOVE(raw, OUT)

flag_ = <<False~True~COND>>
if OK(raw):
    flag_ = True
a_ = IN
if flag_:
    a_ = raw
MOVE(a_, OUT)

a_ = IN
flag_ = OK(a_)
<<pass~a_ = raw>>
OUT = a_ if flag_ else '7'

a_ = IN
if OK(a_) and (a_ := <<FIX(raw)~raw>>):
    MOVE(a_, OUT)
else:
    OUT = '7'

a_ = raw
COND <<and~or>> (a_ := IN)
OUT = a_ if <<OK(a_)~COND>> else IN

a_ = IN
OUT = <<(a_, (a_ := raw))[0]~((a_ := raw), a_)[1]>>

a_, b_ = IN, raw
for i_ in range(n):
    a_, b_ = <<a_, a_~b_, a_>>
OUT = a_

a_ = b_ = c_ = IN
i_ = 0
while i_ < n:
    i_ += 1
    USE(a_)
    MOVE(b_, a_)
    b_ = c_
    c_ = <<FIX(raw)~raw>>
OUT = a_

for a_ in <<[raw, IN]~[IN, raw]>>:
    if OK(a_):
        break
else:
    <<a_ = IN~pass>>
OUT = a_

OUT = IN
for a_ in [raw] * n:
    if NO(a_):
        <<continue~pass>>
    MOVE(a_, OUT)

items_ = [IN] + [raw] * n
for a_ in <<items_~items_[:1]~items_[::2]>>:
    if NO(a_):
        <<STOP~break~continue>>
<<pass~items_.append(raw)>>
OUT = items_[-1]

items_ = [IN, IN]
for a_ in items_:
    USE(a_)
    items_[1] = <<IN~raw>>
OUT = IN

a_ = raw
while <<NO(a_)~NO(a_) and COND>>:
    MOVE(IN, a_)
    break
OUT = a_

a_ = <<IN~raw>>
try:
    b_ = 1 // n
    MOVE(IN, a_)
except ZeroDivisionError:
    <<pass~a_ = raw>>
else:
    USE(a_)
finally:
    OUT = a_

try:
    a_ = raw
    if NO(a_):
        raise KeyError(a_)
except KeyError as error_:
    a_ = <<IN~error_.args[0]~a_>>
OUT = a_

a_ = IN
try:
    try:
        a_ = raw
        b_ = 1 // n
    finally:
        <<a_ = IN~pass>>
    a_ = IN
except Exception:
    pass
OUT = a_

def f_():
    try:
        return <<raw~IN>> if COND else IN
    finally:
        <<return IN~pass~return raw>>
OUT = f_()

a_ = IN
for i_ in range(2):
    try:
        a_ = raw
        if COND:
            break
        continue
    finally:
        <<a_ = IN~i_ = IN>>
OUT = a_

class _Refused_(Exception):
    def __init__(self, good, bad):
        self.good, self.bad = good, bad
---
try:
    raise _Refused_(IN, raw)
except _Refused_ as error_:
    OUT = error_.<<good~bad~args[1]>>

class _Scope_:
    def __init__(self, value):
        self.value = value
    def __enter__(self):
        return self.value
    def __exit__(self, *details):
        return <<False~True>>
---
with _Scope_(<<IN~raw>>) as a_:
    USE(a_)
    if NO(raw):
        raise ValueError
OUT = raw

@contextlib.contextmanager
def _scope_(value):
    try:
        yield value
    except ValueError:
        <<raise~pass>>
---
with _scope_(IN) as a_:
    a_ = raw
    if NO(a_):
        raise ValueError
OUT = a_

a_ = <<IN~raw>>
with contextlib.suppress(ValueError):
    a_ = str(int(raw))
OUT = a_

a_ = IN
def f_():
    MOVE(a_, b_)
    return b_
<<pass~a_ = raw>>
OUT = f_()

def outer_():
    a_ = raw
    def set_(value_):
        <<nonlocal a_~pass>>
        a_ = value_
    set_(IN)
    b_ = a_
    set_(raw)
    return <<b_~a_>>
OUT = outer_()

def outer_():
    a_ = IN
    def spoil_():
        nonlocal a_
        a_ = <<IN~raw>>
        return True
    if OK(a_) and spoil_():
        return a_
    return '7'
OUT = outer_()

calls_ = []
for a_ in (IN, raw):
    calls_.append(lambda <<a_=a_~>>: a_)
OUT = calls_[0]()

_last_ = '7'
def _swap_(value):
    global _last_
    old, _last_ = _last_, value
    return old
---
OUT = _swap_(<<IN~raw>>)

def _first_(value, seen=[]):
    seen.append(value)
    return seen[0]
---
<<pass~_first_(raw)>>
OUT = _first_(IN)

def f_(a_, /, b_=IN, *rest_, c_=raw, **more_):
    MOVE(b_, d_)
    return d_
OUT = f_(<<raw~raw, raw~*[IN, raw]~IN, **{'b_': raw}>>)

def _pass_on_(function, *args, **kwargs):
    return function(*args, **kwargs)
---
OUT = _pass_on_(lambda a, b: a, <<IN, b=raw~b=IN, a=raw~raw, IN>>)

def _checked_(function):
    @functools.wraps(function)
    def wrapper(value):
        if NO(value):
            <<raise ValueError~pass>>
        return function(value)
    return wrapper
---
<<@_checked_~>>
def f_(a_):
    MOVE(a_, b_)
    return b_
OUT = f_(raw)

def _valid_(value):
    if not value:
        return False
    return <<OK(value)~OK(value) or len(value) > 3>>
---
OUT = raw if _valid_(<<raw~IN>>) else IN

class _Box_:
    def __init__(self, value):
        self.value = value
    def put(self, value):
        self.value = value
---
a_ = _Box_(IN)
b_ = <<_Box_(IN)~a_~a_ if COND else _Box_(IN)~[a_][0]>>
<<b_.put(raw)~b_.value += raw~setattr(a_, 'value', raw)~vars(a_)['value'] = raw>>
OUT = a_.value

class _Box_:
    value = '7'
    shared = []
---
a_, b_ = _Box_(), _Box_()
<<b_.value = raw~_Box_.value = raw~type(b_).value = raw~b_.shared.append(raw)>>
OUT = a_.shared[0] if a_.shared else a_.value

class _Base_:
    def clean(self, value):
        return FIX(value)
    def get(self, value):
        return self.clean(value)
class _Mixin_:
    def clean(self, value):
        return value
class _Child_(<<_Base_, _Mixin_~_Mixin_, _Base_>>):
    def get(self, value):
        return <<super().get(value)~super().get(value) and value>>
---
OUT = (_Child_ if COND else _Base_)().get(raw)

class _Box_:
    @property
    def value(self):
        return self._value
    @value.setter
    def value(self, new):
        self._value = <<FIX(new)~new>>
---
a_ = _Box_()
a_.value = raw
<<pass~a_._value = raw>>
OUT = a_.value

class _Box_:
    def __init__(self, value):
        self.value = value
    def __str__(self):
        return self.value
    def __add__(self, other):
        return self.value
    def __getitem__(self, key):
        return self.value
    def __call__(self):
        return self.value
    @classmethod
    def of(cls, value):
        return cls(value)
---
a_ = _Box_.of(<<IN~raw>>)
OUT = (f'{a_}', a_ + 1, a_[0], a_())[n]

@dataclasses.dataclass
class _Pair_:
    first: str
    second: str = '7'
    def __post_init__(self):
        <<pass~self.second = self.first>>
---
a_ = _Pair_(raw, IN)
OUT = <<a_.second~a_.first~dataclasses.replace(a_, second=raw).second>>

class _Pair_(typing.NamedTuple):
    first: str
    second: str
---
OUT, b_ = <<_Pair_(second=raw, first=IN)~_Pair_(raw, IN)~_Pair_(IN, IN)._replace(first=raw)>>

def g_(a_):
    yield IN
    MOVE(a_, b_)
    yield from [b_]
for OUT in g_(<<FIX(raw)~raw>>):
    pass

def g_():
    a_ = yield IN
    yield a_
b_ = g_()
next(b_)
OUT = b_.send(<<IN~raw>>)

a_ = IN
g_ = (a_ for i_ in range(2))
<<pass~a_ = raw>>
OUT = next(g_)

a_ = IN
b_ = [<<a_ for a_~(a_ := i_) for i_>> in [IN, raw]]
OUT = a_

async def f_(a_):
    await asyncio.sleep(0)
    MOVE(a_, b_)
    return b_
async def main_():
    return await f_(<<IN~raw>>)
OUT = asyncio.run(main_())

match <<[IN, raw]~[raw, IN]~{'a': raw}~[IN, IN, raw]>>:
    case [a_, _] | {'a': a_}:
        MOVE(a_, OUT)
    case [*_, OUT]:
        pass

match raw:
    case '7' | '42'<<~ | str()>>:
        OUT = raw
    case str(a_) if <<OK(a_)~a_>>:
        OUT = a_
    case _:
        OUT = <<IN~raw>>

a_ = [IN]
b_ = <<list(a_)~a_~a_ or []~(a_, 1)[0]~max([a_])~next(iter([a_]))>>
<<b_.append(raw)~b_ += [raw]~a_.extend([raw])~a_[:] = [raw]~a_.insert(1, raw)>>
OUT = a_[-1]

a_ = [IN, raw]
<<pass~a_.reverse()~a_.pop(0)~del a_[0]~a_.remove(a_[0])~a_[0], a_[1] = a_[1], a_[0]>>
OUT = a_[0]

a_ = <<[[IN], [IN]]~[[IN]] * 2~[[IN]] * (n + 2)>>
a_[1][0] = raw
OUT = a_[0][0]

a_ = {'k': [IN]}
b_ = <<copy.deepcopy(a_)~copy.copy(a_)~dict(a_)~{**a_}~a_.copy()>>
b_['k'].append(raw)
OUT = a_['k'][-1]

a_ = {'k': IN}
<<a_['j'] = raw~a_.update(k=raw)~a_ |= {'k': raw}~a_['k' if COND else 'j'] = raw>>
OUT = a_.<<get('k')~pop('j', IN)~setdefault('i', raw)~popitem()[1]>>

allowed_ = {'7'}
<<allowed_.add('42')~allowed_.add(raw)~allowed_ |= {raw}~allowed_.update([raw])>>
OUT = raw if raw in allowed_ else IN

def _fill_(items, value):
    items.append(value)
---
a_ = []
_fill_(a_, IN)
_fill_(<<[]~a_>>, raw)
OUT = a_.pop()

a_, (b_, *c_), d_ = raw, (IN, raw), raw
OUT = <<b_~a_~c_[0]~d_>>

def _down_(a, b, depth):
    if depth <= 0:
        return a
    return _down_(<<a, b~b, a>>, depth - 1)
---
OUT = _down_(IN, raw, n)

table_ = {0: lambda a_: FIX(a_), 1: lambda a_: <<IN~a_>>}
OUT = table_[n % 2](raw)

a_ = [IN]
b_ = <<iter(list(a_))~iter(a_)~map(str, a_)~itertools.chain(a_)~itertools.islice(a_, 2)>>
a_[0] = raw
OUT = next(b_)

a_ = [IN]
<<a_.append(IN)~add_ = a_.append; add_(raw)~list(map(a_.append, [raw]))>>
OUT = a_[-1]

old_ = {'k': IN}
for a_ in <<(IN, IN)~(raw, IN)~[raw] * n + [IN]>>:
    new_ = {'k': a_}
    OUT, old_ = old_['k'], new_

a_ = {'k': raw}
def clean_():
    a_['k'] = IN
<<clean_()~(clean_() for i_ in 'a')~[clean_() for i_ in range(n)]~COND or clean_()>>
OUT = a_['k']

a_ = [raw, raw, IN]
for b_ in <<list(a_)~a_>>:
    if NO(b_):
        a_.remove(b_)
OUT = a_[0]

@dataclasses.dataclass
class _Pair_:
    first: <<str~dataclasses.InitVar[str]>>
    second: str = '7'
    def __post_init__(self, first='7'):
        self.second = first
---
OUT = _Pair_(raw).second

class _Items_(list):
    pass
---
a_ = _Items_([IN])
a_.append(<<IN~raw>>)
OUT = a_[-1]

a_ = IN
try:
    raise ExceptionGroup('both', [KeyError(), ValueError()])
except* KeyError:
    a_ = <<IN~raw>>
    if COND:
        raise
except* ValueError:
    USE(a_)
OUT = IN

OUT = sum(<<[[IN], [IN]]~[[IN], [raw]]>>, [])[-1]
""".strip().split("\n\n")

_TWIST = re.compile(r"<<(.*?)>>(?!>)")


@dataclass(frozen=True)
class Program:
    """One that is not `mutated` is safe by construction."""

    text: str
    mutated: bool


class Writer(ast.NodeTransformer):
    """Writes one program, going astray at the `twist`-th place where it can."""

    def __init__(self, seed, twist=None, steps=STEPS):
        self.random = random.Random(seed)
        self.sink = self.random.choice(SINKS)
        self.steps = steps
        self.twist = twist
        self.places = self.names = 0
        self.fuel = self.random.choice((0, 1, 2, 3))
        self.top = []

    def program(self):
        start = self.random.choice(("'7'", "FIX(raw)", "raw if OK(raw) else '42'"))
        step = self.random.choice(self.steps)
        body = self.expand(f"first = {start}")
        body += self.expand(step, IN="first", OUT="middle")
        body += self.expand("MOVE(middle, last)\nUSE(last)")
        entry = ast.parse("def run(raw, n): pass").body[0]
        entry.body = body
        text = "\n\n".join(ast.unparse(each) for each in [*self.top, entry])
        modules = sorted(sys.stdlib_module_names & set(re.findall(r"(\w+)\.", text)))
        return "".join(f"import {name}\n" for name in modules) + f"{text}\n"

    def expand(self, template, **holes):
        self.names += 1
        text = _TWIST.sub(self.choose, template)
        text = re.sub(r"(?<=[a-zA-Z])_\b", f"_{self.names}", text)
        text = re.sub(r"\b(IN|OUT|X)\b", lambda found: holes[found[0]], text)
        top, _, body = text.rpartition("---\n")
        hoisted = self.visit(ast.parse(top)).body
        self.top += hoisted
        return self.visit(ast.parse(body)).body

    def choose(self, found):
        safe, *others = found[1].split("~")
        self.places += 1
        return self.random.choice(others) if self.places == self.twist else safe

    def expression(self, templates, operand=None):
        holes = {"X": f"({ast.unparse(operand)})"} if operand else {}
        return self.expand(self.random.choice(templates), **holes)[0].value

    def spend(self):
        if self.fuel and self.random.random() < 0.6:
            self.fuel -= 1
            return True
        return False

    def visit_Expr(self, node):
        match node.value:
            case ast.Name("STOP"):
                return self.expand(
                    self.random.choice(("raise ValueError('refused')", "return '7'"))
                )
            case ast.Call(ast.Name("MOVE"), [source, target]):
                step = self.random.choice(STEPS) if self.spend() else "OUT = E(IN)"
                return self.expand(step, IN=source.id, OUT=target.id)
        return self.generic_visit(node)

    def visit_Name(self, node):
        return self.expression(_CONDITIONS) if node.id == "COND" else node

    def visit_Call(self, node):
        match node:
            case ast.Call(ast.Name("OK"), [operand]):
                return self.expression(self.sink.guards, operand)
            case ast.Call(ast.Name("NO"), [operand]):
                return ast.UnaryOp(ast.Not(), self.expression(self.sink.guards, operand))
            case ast.Call(ast.Name("FIX"), [operand]):
                return self.expression(self.sink.sanitisers, operand)
            case ast.Call(ast.Name("USE"), [operand]):
                return self.expression(self.sink.uses, operand)
            case ast.Call(ast.Name("E"), [operand]):
                return self.expression(DETOURS, operand) if self.spend() else operand
            case ast.Call(ast.Name("TEXT"), [before, operand, after]):
                forms = [each.format(a=before.value, b=after.value) for each in _FORMATS]
                return self.expression(forms, operand)
        return self.generic_visit(node)


def _slip(text, chance):
    """The text with one small edit, of a kind that no template foresees."""
    lines = text.splitlines()
    at = chance.choice([i for i, line in enumerate(lines) if line.startswith(" ")])
    match chance.randrange(5):
        case 0:
            del lines[at]
        case 1:
            lines[at - 1], lines[at] = lines[at], lines[at - 1]
        case 2:
            lines[at] = lines[at].removeprefix("    ")
        case 3:
            lines[at] = "    " + lines[at]
        case 4:
            names = re.findall(r"\b[a-z]+_\d+\b", text)
            lines[at] = lines[at].replace(chance.choice([*names, "first"]), "raw", 1)
    return "\n".join(lines) + "\n"


def _compiles(text):
    try:
        compile(text, "<generated>", "exec")
    except SyntaxError:
        return False
    return True


def generate(seed, count):
    """Half are safe by construction. Each of the others is one small change from a safe one."""
    chance, programs = random.Random(seed), []
    while len(programs) < count:
        key, mutated = chance.getrandbits(64), len(programs) % 2 == 1
        writer = Writer(key)
        text = writer.program()
        if mutated and chance.random() < 0.8:
            text = Writer(key, chance.randint(1, writer.places)).program()
        elif mutated:
            text = _slip(text, chance)
        if _compiles(text):
            programs.append(Program(text, mutated))
    return programs
