"""Stands in for skydiscover, as the package beside it does for openevolve."""

from openevolve.evaluation_result import extend

extend(__path__, __name__)
