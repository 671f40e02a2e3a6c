"""Plants damaged copies of passages, and counts how many `match` finds. The tests use it too."""

from random import Random

from hyperbit.symbolic.substrings import match

SUBSTITUTIONS, MIXED, GAPS = "X", "XID", "ID"


def damage(random: Random, text: str, rate: float, kinds: str, evenly: bool = False) -> str:
    """Edit exactly `rate` of the letters. New letters come from the text, and always differ."""
    count = round(rate * len(text))
    spaced = [(2 * k + 1) * len(text) // (2 * count) for k in range(count)]
    letters = list(text)
    for place in spaced if evenly else random.sample(range(len(text)), count):
        old = text[place]
        new = random.choice(text.replace(old, ""))
        letters[place] = {"X": new, "I": old + new, "D": ""}[random.choice(kinds)]
    return "".join(letters)


def plant(host: str, passages: list[str]) -> tuple[str, list[int]]:
    """Return the host with the passages spread through it, and their offsets."""
    step = len(host) // (len(passages) + 1)
    planted, offsets = host[:step], []
    for number, passage in enumerate(passages, 1):
        offsets.append(len(planted))
        planted += passage + host[number * step : (number + 1) * step]
    return planted + host[(len(passages) + 1) * step :], offsets


def count_found(
    random: Random, source: str, host: str, count: int, length: int, *edits: object
) -> int:
    """Count the planted passages of which one match covers 80% or more, in both texts."""
    starts = random.sample(range(0, len(source) - length, length), count)
    copies = [damage(random, source[start : start + length], *edits) for start in starts]
    planted, offsets = plant(host, copies)
    found = match(source, planted).matches

    def covers(start: int, size: int, target: int) -> bool:
        return min(start + size, target + length) - max(start, target) >= 0.8 * length

    return sum(
        any(covers(p.a, p.length, i) and covers(p.b, p.b_length, j) for p in found)
        for i, j in zip(starts, offsets, strict=True)
    )
