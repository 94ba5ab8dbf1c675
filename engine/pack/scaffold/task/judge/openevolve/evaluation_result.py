import os
import sys


class EvaluationResult:
    def __init__(self, metrics, artifacts=None):
        self.metrics = metrics
        self.artifacts = {} if artifacts is None else artifacts

    @classmethod
    def from_dict(cls, metrics):
        return cls(metrics)

    def to_dict(self):
        return self.metrics

    def has_artifacts(self):
        return bool(self.artifacts)

    def get_artifact_keys(self):
        return list(self.artifacts)

    def get_artifact_size(self, key):
        value = self.artifacts.get(key, b"")
        return len(value if isinstance(value, bytes) else str(value).encode())

    def get_total_artifact_size(self):
        return sum(map(self.get_artifact_size, self.artifacts))


def extend(path, package):
    """Adds the installed package's folder to a stand-in's, at less cost than importing pkgutil."""
    folders = (os.path.join(entry, *package.split(".")) for entry in sys.path)
    path.extend([folder for folder in folders if folder not in path and os.path.isdir(folder)])
