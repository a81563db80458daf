// Each declaration is run through both emitters, on generated arguments.
datatype List<T> = Nil | Cons(head: T, tail: List<T>)
datatype Shape = Dot | Box(width: int, label': string, ghost why: int) {
  function Area(): int { if Box? then width * width else 0 }
}
datatype Row = Row(cells: seq<int>, tag: char)
type Odd = x: int | x % 2 == 1 witness 7
newtype Byte = x | 0 <= x < 256
const Primes := [2, 3, 5]
const Twice := Primes + Primes

function Euclid(a: int, b: int): (int, int) requires b != 0 { (a / b, a % b) }
function EuclidMixed(a: int, b: nat): seq<int> { [a / -3, a % -3, (a + 1) / (b + 1), -a / (-1 - b)] }
function Bits(a: bv8, b: bv8): seq<bv8> {
  [a + b, a - b, a * b * 9, !a, -a, a ^ b, a << 7, a >> 1, a.RotateLeft(3), a.RotateRight(1)]
}
function Reals(x: real, n: int): (int, real) { ((x / 3.0).Floor, x * 0.5 + n as real) }
function Letters(c: char): (int, bool, string) { (c as int, 'a' <= c < 'z', [c, '\n', '\U{1F600}']) }
function Narrow(b: Byte): Byte { if b < 255 then b + 1 else 0 }
function Sets(a: set<int>, b: set<int>): (set<int>, set<int>, seq<bool>) {
  (a * b + (a - b), set x | x in a && x > 1 :: x / 2, [a < b, a <= b, a !! b, a == b])
}
function Bags(a: seq<int>, b: multiset<int>): (multiset<int>, int, bool, int) {
  (multiset(a) - b + b[1 := 0][2 := 3] * multiset{2, 2}, |b|, multiset(a) <= b, b[3])
}
function Maps(m: map<int, string>, k: int): (map<int, string>, set<string>, map<int, int>) {
  (m[k := "x"] + map[1 := "y"] - {2}, m.Values, map x | x in m :: |m[x]|)
}
function Nested(rows: seq<seq<int>>): (set<seq<int>>, bool, seq<int>) {
  var all := set r | r in rows;
  (set r | r in all :: r + [1], [] in all, if rows == [] then [] else rows[0])
}
function Prefixes(a: string, b: string): seq<bool> { [a < b, a <= b, 'a' in a, a[..|a| / 2] == b] }
function Append<T>(a: List<T>, b: List<T>): List<T> {
  match a case Nil => b case Cons(x, rest) => Cons(x, Append(rest, b))
}
function Areas(s: Shape): int { s.Area() + match s case Box(1, _, _) | Dot => 5 case _ => 0 }
function Retag(r: Row, c: char): (Row, bool) { (r.(tag := c), r in {Row([], c)}) }
function Apply(f: int -> int, s: seq<int>): seq<int> { seq(|s|, i requires 0 <= i < |s| => f(s[i])) }
function Total(s: seq<int>): int { if s == [] then 0 else s[0] + Total(s[1..]) }
function Factorial(n: nat): int { if n == 0 then 1 else Factorial(n - 1) * n }
function Difference(n: nat): int { if n == 0 then 0 else n - Difference(n - 1) }
function Around(s: seq<int>): seq<int> {
  if |s| < 2 then s else if s[0] > 3 then Around(s[1..]) else [s[0]] + Around(s[2..]) + [s[1]] + [9]
}
function Reversed(s: string): string { if s == "" then "" else Reversed(s[1..]) + [s[0]] }
function Mixed(n: nat): int { if n < 2 then n + 2 else if n % 2 == 0 then 2 * Mixed(n / 2) else 1 + Mixed(n - 1) }
predicate AllPositive(s: seq<int>) { s == [] || (s[0] > 0 && AllPositive(s[1..])) }
predicate Sorted(s: seq<int>) { forall i, j :: 0 <= i < j < |s| ==> s[i] <= s[j] }
predicate Falling(s: seq<int>) { forall i, j :: 0 <= i <= j < |s| ==> s[j] <= s[i] }
predicate Never(s: seq<int>) { forall i, j :: 0 <= i <= j < |s| ==> s[i] < s[j] }
predicate Split(s: seq<int>) { forall i, j :: 0 <= i < j < |s| && 2 <= j && i < 2 ==> s[i] <= s[j] }
predicate Unique(s: seq<int>) { forall i, j :: 0 <= i < |s| && 0 <= j < |s| && i != j ==> s[i] != s[j] }
predicate Lonely(s: seq<int>) { forall i, j :: 0 <= i < j < |s| ==> s[i] != s[j] }
predicate HasPair(s: seq<int>, t: int) { exists i, j :: 0 <= i < j < |s| && s[i] + s[j] == t }
function max(a: int, b: int): int { if a < b then b else a }
function lambda(len: int, def: int := 3): int { max(len + 1, def) + |Twice| }

method Defaults(n: nat) returns (odds: seq<Odd>, rows: seq<Row>, grid: array2<bool>) {
  var a, b := new Odd[n % 4], new Row[2];
  odds, rows, grid := a[..], b[..], new bool[n % 3, 2];
}
method Targets(a: array<int>, i: nat) returns (j: int) requires 1 < a.Length modifies a {
  j := 0;
  a[0] := 1;
  j, a[j] := 1, 7;
  a[1], a[a[1] % 2] := a[0], a[0];
  forall k | 0 <= k < a.Length { a[k] := a[a.Length - 1 - k] + i; }
}
method Jumps(n: nat) returns (trail: seq<int>, i: int) {
  trail, i := [], 0;
  label outer: while i < n {
    for j := 5 downto 0 {
      if i + j == 11 { break outer; }
      if j == i { i := i + 1; continue outer; }
      if j == 3 { continue; }
      trail := trail + [j];
    }
    label part: { if i == 6 { break part; } trail := trail + [-1]; }
    i := i + 1;
  }
}
method Counters(from: int, to: int) returns (up: int, down: int, sum: int) {
  up, down, sum := from, to, 0;
  while up <= to { if sum > 60 { break; } sum := sum + up; up := up + 1; }
  while down > from { down := down - 1; sum := sum + 2; }
}
method Closures(n: nat) returns (results: seq<int>) {
  var fs: seq<int -> int>, s := [], [0];
  for i := 0 to n % 5 { fs := fs + [x => x + i + |s|]; s := s + [i]; }
  results := [];
  for i := 0 to |fs| { results := results + [fs[i](1)]; }
}
method Countdown(n: nat, seen: seq<int>) returns (all: seq<int>, ghost steps: int) {
  if n == 0 { return seen, 0; }
  all, steps := Countdown(n - 1, seen + [n]);
}
method Constants() returns (s: seq<int>) { s := Primes; for i := 0 to 3 { s := s[i := s[i] + 1]; } }
method Talk(n: int, s: string, x: real) { print n, s, [n], (true, 'c'), x, "\n"; expect n != 3; }
method Keep(a: array<seq<int>>, s: seq<int>) modifies a { if a.Length > 0 { a[0] := s; } }
method Escapes(a: array<seq<int>>) returns (s: seq<int>) modifies a {
  s := [];
  for i := 0 to 3 { s := s + [i]; if i == 1 { Keep(a, s); } }
}
