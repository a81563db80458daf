// Loop-heavy programs as models write them. Each has a twin of the same name in plain.py.

method PrefixSums(s: seq<int>) returns (sums: seq<int>)
  ensures |sums| == |s| + 1
{
  sums := [0];
  var i := 0;
  while i < |s| invariant i <= |s| && |sums| == i + 1 {
    sums := sums + [sums[i] + s[i]];
    i := i + 1;
  }
}

method CountPrimes(n: nat) returns (count: nat)
{
  var composite := new bool[n + 1](_ => false);
  count := 0;
  var p := 2;
  while p <= n {
    if !composite[p] {
      count := count + 1;
      var multiple := p + p;
      while multiple <= n invariant multiple >= 0 {
        composite[multiple] := true;
        multiple := multiple + p;
      }
    }
    p := p + 1;
  }
}

method CountPairs(s: seq<int>, target: int) returns (pairs: int)
{
  var seen: map<int, int> := map[];
  pairs := 0;
  for i := 0 to |s| {
    if target - s[i] in seen {
      pairs := pairs + seen[target - s[i]];
    }
    seen := seen[s[i] := if s[i] in seen then seen[s[i]] + 1 else 1];
  }
}

method Distinct(s: seq<int>) returns (kept: seq<int>)
{
  var seen: set<int> := {};
  kept := [];
  for i := 0 to |s| {
    if s[i] !in seen {
      seen := seen + {s[i]};
      kept := kept + [s[i]];
    }
  }
}

method InsertionSort(s: seq<int>) returns (sorted: seq<int>)
  ensures |sorted| == |s|
{
  sorted := s;
  var i := 1;
  while i < |s| invariant |sorted| == |s| {
    var j := i;
    while j > 0 && sorted[j - 1] > sorted[j] invariant |sorted| == |s| && 0 <= j <= i {
      sorted := sorted[j := sorted[j - 1]][j - 1 := sorted[j]];
      j := j - 1;
    }
    i := i + 1;
  }
}

function Max(a: int, b: int): int { if a < b then b else a }

method CommonSubsequence(a: string, b: string) returns (length: int)
{
  var table := new int[|a| + 1, |b| + 1]((_, _) => 0);
  for i := 1 to |a| + 1 {
    for j := 1 to |b| + 1 {
      if a[i - 1] == b[j - 1] {
        table[i, j] := table[i - 1, j - 1] + 1;
      } else {
        var up, left := table[i - 1, j], table[i, j - 1];
        table[i, j] := Max(up, left);
      }
    }
  }
  length := table[|a|, |b|];
}

method CoinWays(coins: seq<nat>, amount: nat) returns (count: int)
{
  var ways := seq(amount + 1, k => if k == 0 then 1 else 0);
  for i := 0 to |coins| invariant |ways| == amount + 1 {
    var total: nat := coins[i];
    while total <= amount invariant |ways| == amount + 1 && total >= coins[i] {
      ways := ways[total := (ways[total] + ways[total - coins[i]]) % 1000000007];
      total := total + 1;
    }
  }
  count := ways[amount];
}

function Gcd(a: nat, b: nat): nat decreases b { if b == 0 then a else Gcd(b, a % b) }

method GcdSum(n: nat) returns (total: int)
{
  total := 0;
  for k := 0 to n {
    total := total + Gcd(n, k);
  }
}

method DigitSums(n: nat) returns (total: int)
{
  total := 0;
  for k := 0 to n {
    var rest := k;
    while rest > 0 {
      total := total + rest % 10;
      rest := rest / 10;
    }
  }
}

method Balanced(text: string) returns (ok: bool)
{
  var stack: seq<char> := [];
  for i := 0 to |text| {
    if text[i] == '(' || text[i] == '[' {
      stack := stack + [text[i]];
    } else if |stack| == 0 || stack[|stack| - 1] != (if text[i] == ')' then '(' else '[') {
      return false;
    } else {
      stack := stack[..|stack| - 1];
    }
  }
  return |stack| == 0;
}

method BestRun(s: seq<int>) returns (best: int)
{
  best := 0;
  var current, i := 0, 0;
  while i < |s| {
    current := current + s[i];
    if current < 0 { current := 0; }
    if current > best { best := current; }
    i := i + 1;
  }
}

method Shifted(text: string) returns (result: string)
{
  result := "";
  for i := 0 to |text| {
    var c := text[i];
    if 'a' <= c <= 'z' {
      c := ((c as int - 'a' as int + 3) % 26 + 'a' as int) as char;
    }
    result := result + [c];
  }
}
