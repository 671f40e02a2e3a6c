"""The peers' programs for the languages race: text_peers.py PEER train|test FOLDER MODEL.

Each imports only its own library, since the whole process is timed.
"""

import pickle
import sys
from pathlib import Path


def examples(folder: str) -> tuple[list[str], list[str]]:
    files = sorted(Path(folder).glob("*.txt"))
    pairs = [(line, file.stem) for file in files for line in file.read_text("utf-8").splitlines()]
    return [text for text, _ in pairs], [label for _, label in pairs]


def fasttext(action: str, data: str, model: str) -> None:
    """`data` is a file of shuffled lines in fastText's own form."""
    import fasttext

    if action == "test":
        print(fasttext.load_model(model).test(data)[1])
        return
    settings = {"dim": 16, "minn": 2, "maxn": 4, "bucket": 200_000, "epoch": 1, "lr": 1.0}
    fasttext.train_supervised(data, thread=1, verbose=0, **settings).save_model(model)


def bayes(action: str, data: str, model: str) -> None:
    from sklearn.feature_extraction.text import HashingVectorizer
    from sklearn.naive_bayes import MultinomialNB

    texts, labels = examples(data)
    settings = {"n_features": 1 << 18, "alternate_sign": False, "norm": None}
    counts = HashingVectorizer(analyzer="char", ngram_range=(4, 4), **settings).transform(texts)
    if action == "test":
        print(pickle.loads(Path(model).read_bytes()).score(counts, labels))
    else:
        Path(model).write_bytes(pickle.dumps(MultinomialNB(alpha=0.1).fit(counts, labels)))


if __name__ == "__main__":
    {"fasttext": fasttext, "bayes": bayes}[sys.argv[1]](*sys.argv[2:])
