from openevolve.evaluation_result import EvaluationResult, extend

extend(__path__, __name__)
