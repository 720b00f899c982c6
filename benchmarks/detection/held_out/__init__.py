"""Families written without sight of the detectors. Importing a module registers its families."""

from . import fields, label_searches, probability_searches, refining, retraining, value_searches

__all__ = ["fields", "label_searches", "probability_searches", "refining", "retraining", "value_searches"]
