"""The families on which the detectors were tuned. Importing a module registers its families."""

from benchmarks.detection.families import fields, finishing, label_searches, number_searches, sweeps, training

__all__ = ["fields", "finishing", "label_searches", "number_searches", "sweeps", "training"]
