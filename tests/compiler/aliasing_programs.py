"""Random methods that share, nest and update containers, in and around loops."""

import random

SEQUENCES, SETS, MAPS = ("a", "b", "c"), ("p", "q"), ("m", "n")
HEAD = """
datatype Box = Box(inside: seq<int>)
function Same<T>(x: T): T { if false then Same(x) else x }
function Cut(s: seq<int>): seq<int> { if |s| > 12 then s[..5] else s }
"""
STEPS = """
{s} := {s} + [{k}];
{s} := {s} + [{k}] + [|{t}|];
{s} := [{k}] + {s};
{s} := {s} + Cut({t});
{s} := {t};
{s} := Same({t});
{s} := Cut({t});
{s} := [];
{s} := if {k} % 2 == 0 then {t} else {s} + [1];
{s} := (var w := {t}; w);
{s} := [{t}][0];
{s} := box.inside;
{s}, k := {s} + [k], |{s}|;
a, b := b, a;
a, b := a + [1], a;
if |{s}| > 0 {{ {s} := {s}[{k} % |{s}| := {k}]; }}
if |{s}| > 1 {{ {s} := {s}[0 := {s}[1]][1 := {s}[0]]; }}
if |{s}| > 1 {{ {s} := {s}[0 := 1][{s}[0] % 2 := 5]; }}
if |{s}| > 1 {{ {s} := {s}[1..]; }}
if |{s}| > 1 {{ {s} := {s}[1..|{s}| - 1] + [{k}]; }}
if |rows| > 0 {{ {s} := rows[{k} % |rows|]; }}
if {k} in index {{ {s} := index[{k}]; }}
rows := rows + [{s}];
index := index[{k} := {s}];
box := Box({s});
cell[0] := {s};
{s} := cell[0];
later := () => |{s}| + |{p}|;
k := later() + {k};
{p} := {p} + {{{k}}};
{p} := {p} - {{{k}}} + {q};
{p} := {p} - {q};
{p} := {q};
{p} := {m}.Keys;
{m} := {m}[{k} := |{m}|];
{m} := {m} - {p};
{m} := {m} + {n};
{m} := Same({n});
bag := bag + multiset({s}) - multiset{{{k}}};
bags := bags + [bag];
""".strip().split("\n")


def program(seed, methods):
    dice = random.Random(seed)
    return HEAD + "".join(_method(f"M{number}", dice) for number in range(methods))


def _method(name, dice):
    # A few kinds of step in each method, so that they meet each other often.
    steps = [STEPS[0], *dice.sample(STEPS, 7)]
    return f"""
method {name}(given: seq<int>, start: nat) returns (
  a: seq<int>, b: seq<int>, c: seq<int>, p: set<int>, q: set<int>, m: map<int, int>,
  n: map<int, int>, rows: seq<seq<int>>, index: map<int, seq<int>>, box: Box,
  cell: array<seq<int>>, bags: seq<multiset<int>>, k: int)
{{
  a, b, c, p, q, m, n := given, [1], given, {{}}, {{2}}, map[], map[1 := 1];
  rows, index, box, bags, k := [], map[], Box([]), [], start;
  cell := new seq<int>[1];
  var later, bag := () => 0, multiset{{1}};
  {_block(dice, steps, [])}
  k := k + later() + |given| + |bag|;
}}"""


def _block(dice, steps, loops, depth=0):
    lines = []
    for _ in range(dice.randint(2, 5)):
        roll, number = dice.random(), dice.choice(["k", "start", "2", *loops])
        if roll < 0.25 and len(loops) < 2:
            counter = f"i{dice.randrange(10**6)}"
            body = _block(dice, steps, [*loops, counter], depth + 1)
            lines.append(f"label L{counter}: for {counter} := 0 to start % 4 {{ {body} }}")
        elif roll < 0.35 and depth < 3:
            then, otherwise = (_block(dice, steps, loops, depth + 1) for _ in range(2))
            lines.append(f"if {number} % 2 == 0 {{ {then} }} else {{ {otherwise} }}")
        elif roll < 0.45 and loops:
            jump = f"{dice.choice(['break', 'continue'])} L{dice.choice(loops)};"
            lines.append(f"if {number} % 3 == 1 {{ {jump} }}")
        else:
            names = [dice.choice(each) for each in (SEQUENCES, SETS, MAPS) for _ in range(2)]
            lines.append(
                dice.choice(steps).format(k=number, **dict(zip("stpqmn", names, strict=True)))
            )
    return "\n  ".join(lines)
