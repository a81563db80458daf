"""The algorithms of programs.dfy, written directly in Python."""

from __future__ import annotations

import random
from typing import Any


def prefix_sums(s: list[int]) -> list[int]:
    sums, total = [0], 0
    for item in s:
        total += item
        sums.append(total)
    return sums


def count_primes(n: int) -> int:
    composite, count = [False] * (n + 1), 0
    for p in range(2, n + 1):
        if not composite[p]:
            count += 1
            for multiple in range(p + p, n + 1, p):
                composite[multiple] = True
    return count


def count_pairs(s: list[int], target: int) -> int:
    seen: dict[int, int] = {}
    pairs = 0
    for item in s:
        pairs += seen.get(target - item, 0)
        seen[item] = seen.get(item, 0) + 1
    return pairs


def distinct(s: list[int]) -> list[int]:
    seen, kept = set(), []
    for item in s:
        if item not in seen:
            seen.add(item)
            kept.append(item)
    return kept


def insertion_sort(s: list[int]) -> list[int]:
    s = list(s)
    for i in range(1, len(s)):
        j = i
        while j > 0 and s[j - 1] > s[j]:
            s[j - 1], s[j] = s[j], s[j - 1]
            j -= 1
    return s


def common_subsequence(a: str, b: str) -> int:
    table = [[0] * (len(b) + 1) for _ in range(len(a) + 1)]
    for i, x in enumerate(a, 1):
        row, above = table[i], table[i - 1]
        for j, y in enumerate(b, 1):
            row[j] = above[j - 1] + 1 if x == y else max(above[j], row[j - 1])
    return table[-1][-1]


def coin_ways(coins: list[int], amount: int) -> int:
    ways = [1] + [0] * amount
    for coin in coins:
        for total in range(coin, amount + 1):
            ways[total] = (ways[total] + ways[total - coin]) % 1_000_000_007
    return ways[amount]


def gcd_sum(n: int) -> int:
    total = 0
    for k in range(n):
        a, b = n, k
        while b:
            a, b = b, a % b
        total += a
    return total


def digit_sums(n: int) -> int:
    total = 0
    for rest in range(n):
        while rest:
            total += rest % 10
            rest //= 10
    return total


def balanced(text: str) -> bool:
    stack = []
    for c in text:
        if c in "([":
            stack.append(c)
        elif not stack or stack.pop() != ("(" if c == ")" else "["):
            return False
    return not stack


def best_run(s: list[int]) -> int:
    best = current = 0
    for item in s:
        current += item
        if current < 0:
            current = 0
        if current > best:
            best = current
    return best


def shifted(text: str) -> str:
    return "".join([chr((ord(c) - 94) % 26 + 97) if "a" <= c <= "z" else c for c in text])


def cases() -> dict[str, tuple[Any, list[Any]]]:
    """By Dafny's name: the plain function, and its arguments."""
    dice = random.Random(0)
    numbers = [dice.randint(-3000, 3000) for _ in range(3000)]
    text = "".join(dice.choices("abcdefgh ", k=3000))
    return {
        "PrefixSums": (prefix_sums, [numbers]),
        "CountPrimes": (count_primes, [30_000]),
        "CountPairs": (count_pairs, [numbers, 7]),
        "Distinct": (distinct, [numbers]),
        "InsertionSort": (insertion_sort, [numbers[:200]]),
        "CommonSubsequence": (common_subsequence, [text[:200], text[-200:]]),
        "CoinWays": (coin_ways, [[1, 2, 5, 10, 20, 50], 1000]),
        "GcdSum": (gcd_sum, [5000]),
        "DigitSums": (digit_sums, [10_000]),
        "Balanced": (balanced, [("([" * 50 + "])" * 50) * 15]),
        "BestRun": (best_run, [numbers]),
        "Shifted": (shifted, [text]),
    }
