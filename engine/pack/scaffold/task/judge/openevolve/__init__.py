"""Stands in for openevolve, of which evaluators need one class. If it is installed, its other
modules are still found."""

from .evaluation_result import EvaluationResult, extend

extend(__path__, __name__)
