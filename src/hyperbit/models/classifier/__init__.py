"""Classification of tables, texts and series."""

from hyperbit.models.classifier.model import Classifier

__all__ = ["Classifier"]
