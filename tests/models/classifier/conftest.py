import numpy as np
import pytest


@pytest.fixture(scope="session")
def blobs():
    """Make rows around one centre a class. Any `seed` draws from the same centres."""

    def make(rows, classes=4, columns=6, spread=0.6, seed=0):
        centres = np.random.default_rng(99).normal(size=(classes, columns))
        random = np.random.default_rng(seed)
        labels = np.arange(rows) % classes
        return centres[labels] + spread * random.normal(size=(rows, columns)), labels

    return make


@pytest.fixture(params=["margin", "ridge", "bundle"])
def learner(request):
    return request.param
