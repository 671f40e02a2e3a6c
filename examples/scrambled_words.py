"""Recall words whose letters are scrambled or replaced, as a reader does.

A word is one bundle of its letters, its two ends, its length and its pairs of neighbours. Damage
changes only some of these members, so the nearest item in memory is mostly still the word. The
vocabulary is every word in the help pages that come with Python, and one Russian sentence.
"""

import random
import re
import string
from pydoc_data.topics import topics

import hyperbit as hb

SENTENCES = {
    "a reader only needs the first and last letters in their proper places": (
        "a raeder olny nedes the fsrit and lsat lettres in tiehr pr0per pl4ces"
    ),
    "читать таким образом трудно только первые несколько секунд": (
        "чтитать ткаим орбзаом трднуо тльоко пверые нсеклокьо скенуд"
    ),
    "человеческая память ассоциативна": "члочевеес4кя п4ямть 4сцисо4ивтн4",
}

space = hb.Space()
chance = random.Random(0)


def encode(word):
    # A letter's second appearance is a member of its own, wherever it stands.
    letters = [f"{letter} {word[:place].count(letter)}" for place, letter in enumerate(word)]
    outline = [f"first {word[0]}", f"last {word[-1]}", f"length {len(word)}"]
    pairs = [word[place : place + 2] for place in range(len(word) - 1)]
    weights = [4] * len(letters + outline) + [1] * len(pairs)
    return hb.bundle(space[letters + outline + pairs], weights)


def scramble(word):
    return word[0] + "".join(chance.sample(word[1:-1], len(word) - 2)) + word[-1]


def replace(word):
    place = chance.randrange(len(word))
    other = chance.choice(string.ascii_lowercase.replace(word[place], ""))
    return word[:place] + other + word[place + 1 :]


english = sorted(set(re.findall(r"\b[a-z]+\b", " ".join(topics.values()))))
vocabulary = sorted({*english, *" ".join(SENTENCES).split()})
memory = hb.ItemMemory(space)
memory.add(vocabulary, map(encode, vocabulary))


def recall(words):
    return memory.nearest(hb.stack(map(encode, words))).names[:, 0]


for damaged in SENTENCES.values():
    print(damaged, " ".join(recall(damaged.split())), sep="\n", end="\n\n")

words = chance.sample([word for word in english if len(word) >= 5], 500)
damages = {
    "inner letters scrambled": scramble,
    "one letter replaced": replace,
    "both": lambda word: replace(scramble(word)),
}
print(f"Of {len(words)} words of five letters or more, among {len(memory):,}:")
for name, damage in damages.items():
    print(f"  {name}: {(recall(map(damage, words)) == words).mean():.1%} recalled")
