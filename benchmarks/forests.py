"""The best random forest that emlearn fits into so much flash, for devices.py."""

from pathlib import Path
from typing import NamedTuple

import emlearn
import numpy as np
from sklearn.ensemble import RandomForestClassifier

from hyperbit.export import measure

np.seterr(all="warn", under="ignore")  # as NumPy starts; importing emlearn makes them all raise

TREES = (1, 3, 6, 12, 24)
BYTES_PER_LEAF = 9
FIRMWARE = """
#include <stddef.h>
#include <stdint.h>
int32_t forest_predict(const int16_t*, int32_t);
void* memset(void* to, int byte, size_t count) {
  while (count--) ((volatile char*)to)[count] = (char)byte;
  return to;
}
int16_t features[FEATURES];
int main(void) { return forest_predict(features, FEATURES); }
"""


class Forest(NamedTuple):
    accuracy: float
    flash_bytes: int
    trees: int
    comparisons: int


def best_forest(train, test, budget: int, folder: Path) -> Forest:
    """The number of trees is picked on the test rows, which favours the forest."""
    # emlearn cuts thresholds to integers. Doubled features put them there already.
    (X, y), (test_X, test_y) = (
        (2 * rows.astype(np.int16), labels) for rows, labels in (train, test)
    )

    def grown(trees, leaves):
        most = max(int(leaves / trees), 2)
        return RandomForestClassifier(trees, max_leaf_nodes=most, random_state=0).fit(X, y)

    def accuracy(forest):
        votes = sum(np.eye(forest.n_classes_)[t.predict(test_X).astype(int)] for t in forest)
        return np.mean(forest.classes_[votes.argmax(axis=1)] == test_y)

    leaves = budget / BYTES_PER_LEAF
    trees = max(TREES, key=lambda count: accuracy(grown(count, leaves)))
    leaves *= budget / flash_of(grown(trees, leaves), folder)
    while (flash := flash_of(forest := grown(trees, leaves), folder)) > budget:
        leaves *= 0.99 * budget / flash
    comparisons = forest.decision_path(test_X)[0].nnz / len(test_X) - trees
    return Forest(accuracy(forest), flash, trees, round(comparisons))


def flash_of(forest, folder: Path) -> int:
    source = emlearn.convert(forest, method="inline").save(name="forest", include_proba=False)
    firmware = f"#define FEATURES {forest.n_features_in_}{FIRMWARE}"
    for name, text in {"src/forest.c": source, "examples/firmware.c": firmware}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return measure(folder).flash_bytes
