"""The classifier, the forecaster and the fault monitor."""
