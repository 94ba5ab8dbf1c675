"""Scores a program with an OpenEvolve or SkyDiscover evaluator, and prints Crucible's reading.

It starts once for each reading, so it imports only what it must. Even `json`, which brings `re`,
would double the time that Python takes to start.
"""

import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
TREE = os.path.dirname(HERE)
USUAL_SCORE = "combined_score"
OUTPUT_LENGTH = 4000
MOST_METRICS = 1000
JSON_WORDS = {"true": True, "false": False, "null": None}
JSON_ESCAPES = {code: f"\\u{code:04x}" for code in [*range(32), *b'"\\', *range(127, 160)]}


class Invalid(Exception):
    """The program has no score. `artifacts` may say why."""

    def __init__(self, note, artifacts=None):
        super().__init__(note)
        self.artifacts = artifacts or {}


class Result:
    """What an evaluator returned, sorted into numbers and texts."""

    def __init__(self, returned):
        if isinstance(returned, dict):
            nested = isinstance(returned.get("metrics"), dict)
            metrics = {**returned, **returned["metrics"]} if nested else dict(returned)
            artifacts = metrics.pop("artifacts", None)
            if nested:
                del metrics["metrics"]
        else:
            metrics = getattr(returned, "metrics", None)
            artifacts = getattr(returned, "artifacts", None)
        if not isinstance(metrics, dict):
            kind = type(returned).__name__
            raise Invalid(f"the evaluator returned {kind}, and not a dict or an EvaluationResult")
        self.given = metrics
        self.numbers = {}
        self.artifacts = dict(artifacts) if isinstance(artifacts, dict) else {}
        for name, value in metrics.items():
            number = number_of(value)
            if number is not None:
                self.numbers[str(name)] = number
            elif value is not None:
                self.artifacts.setdefault(name, value)

    def score(self, name, ignored=()):
        """The metric `name`; without one, the mean of those that are not flags or `ignored`."""
        # A failure often comes with a score of 0, which would beat every negative one.
        error = self.given.get("error")
        if isinstance(error, str) and error.strip():
            raise Invalid(f"the evaluator reports an error: {error.strip()}", self.artifacts)
        if self.given.get("timeout") is True:
            raise Invalid("the evaluator reports a timeout", self.artifacts)
        if name is None:
            counted = [
                value
                for key, value in self.numbers.items()
                if key not in ignored and not isinstance(self.given.get(key), bool)
            ]
            if not counted or self.numbers == {"error": 0}:
                raise Invalid("the evaluator returned no score", self.artifacts)
            return sum(counted) / len(counted)
        if name not in self.numbers:
            others = ", ".join(self.numbers) or "none"
            note = f"the evaluator returned no finite {name}; its numbers are: {others}"
            raise Invalid(note, self.artifacts)
        return self.numbers[name]


def number_of(value):
    """Also takes the scalars of numpy and torch. None for anything else, or if it is not finite."""
    if isinstance(value, (str, bytes)):
        return None
    try:
        number = float(value)
    except Exception:
        return None
    return number if number - number == 0 else None


class Task:
    def __init__(self, settings):
        self.settings = settings
        self.candidate = read(os.path.join(TREE, settings["name"]))
        self.original = read(os.path.join(TREE, settings["original"]))
        path = os.path.join(TREE, settings["evaluator"])
        source = read(path)
        self.expects_usual_score = USUAL_SCORE.encode() in source
        os.chdir(os.path.join(TREE, settings["cwd"]))
        self.evaluator = load(path, source)
        if not hasattr(self.evaluator, "evaluate"):
            raise Invalid(f"{os.path.basename(path)} has no function evaluate(program_path)")

    def call(self, function, program, **arguments):
        """The evaluator gets a copy, since it may change the file, or import the original."""
        folder = os.path.join(os.environ.get("TMPDIR") or "/tmp", "crucible-" + os.urandom(8).hex())
        os.mkdir(folder, 0o700)
        path = os.path.join(folder, "candidate" + os.path.splitext(self.settings["name"])[1])
        with open(path, "wb") as file:
            file.write(program)
        try:
            returned = function(path, **arguments)
            if hasattr(returned, "__await__"):
                import asyncio

                returned = asyncio.run(returned)
            return Result(returned)
        finally:
            remove(folder, path)

    def first_stage(self, program):
        result = self.call(self.evaluator.evaluate_stage1, program)
        name = USUAL_SCORE if USUAL_SCORE in result.given else None
        return result.score(name, ignored=["error"]), result

    def screen(self):
        """Turns down what is under the threshold, unless the original program is no better."""
        threshold = self.settings.get("threshold")
        has_stage = threshold is not None and hasattr(self.evaluator, "evaluate_stage1")
        if not has_stage or self.candidate == self.original:
            return
        score, result = self.first_stage(self.candidate)
        if score >= threshold:
            return
        try:
            bar = min(threshold, self.first_stage(self.original)[0])
        except Invalid:
            return
        if score < bar:
            raise Invalid(f"evaluate_stage1 gave {score:.6g}, under {bar:.6g}", result.artifacts)

    def evaluate(self, program):
        return self.call(self.evaluator.evaluate, program, **self.settings.get("arguments", {}))

    def score_name(self, result):
        """None stands for the mean, which must never be compared with a combined_score."""
        if self.settings.get("metric"):
            return self.settings["metric"]
        has_usual = USUAL_SCORE in result.given or (
            self.expects_usual_score
            and self.candidate != self.original
            and USUAL_SCORE in self.evaluate(self.original).given
        )
        return USUAL_SCORE if has_usual else None

    def reading(self):
        self.screen()
        result = self.evaluate(self.candidate)
        name = self.score_name(result)
        score = result.score(name, self.settings.get("features", []))
        others = [item for item in result.numbers.items() if item[0] != name]
        return {
            "valid": True,
            "score": score,
            "note": f"{name or 'the mean of the metrics'} = {score:.6g}",
            "metrics": dict(others[:MOST_METRICS]),
            "output": output_of(result.artifacts),
        }


def read(path):
    with open(path, "rb") as file:
        return file.read()


def remove(folder, path):
    try:
        os.remove(path)
        os.rmdir(folder)
    except OSError:
        import shutil

        shutil.rmtree(folder, ignore_errors=True)


def load(path, source):
    """Under its file's name, so that a process that it spawns can import it too."""
    name = os.path.splitext(os.path.basename(path))[0]
    sys.path.insert(0, os.path.dirname(path))
    module = sys.modules[name] = type(sys)(name)
    module.__file__ = path
    exec(compile(source, path, "exec"), vars(module))
    return module


def output_of(artifacts):
    """Every artifact gets a share of the room. A long one keeps its start and its end."""
    texts = [(str(name)[:60], text_of(value)) for name, value in list(artifacts.items())[:20]]
    room = OUTPUT_LENGTH - sum(len(name) + 3 for name, _ in texts)
    cut = {}
    for done, (name, text) in enumerate(sorted(texts, key=lambda item: len(item[1]))):
        share = room // (len(texts) - done)
        half = (share - 5) // 2
        cut[name] = text if len(text) <= share else f"{text[:half]} ... {text[-half:]}"
        room -= len(cut[name])
    return "\n".join(f"{name}: {cut[name]}" for name, _ in texts if cut[name])


def text_of(value):
    if not isinstance(value, bytes):
        return str(value).strip()
    try:
        return value.decode().strip()
    except UnicodeDecodeError:
        return f"({len(value)} bytes that are not text)"


def failure(error):
    if isinstance(error, Invalid):
        return {"valid": False, "note": str(error), "output": output_of(error.artifacts) or None}
    import traceback

    note = f"{type(error).__name__}: {error}"
    if isinstance(error, ModuleNotFoundError):
        note += f" (in the Python at {sys.executable})"
    frames = [it for it in traceback.extract_tb(error.__traceback__) if it.filename != __file__]
    lines = traceback.format_list(frames) + traceback.format_exception_only(type(error), error)
    return {"valid": False, "note": note, "output": output_of({"traceback": "".join(lines)})}


def json_text(value):
    if isinstance(value, dict):
        return "{%s}" % ", ".join(f"{json_text(key)}: {json_text(it)}" for key, it in value.items())
    if isinstance(value, str):
        return f'"{value.translate(JSON_ESCAPES)}"'
    return "null" if value is None else repr(value).lower()


def main():
    # What the evaluator and the program print goes to stderr, so none of it passes for the reading.
    out = os.fdopen(os.dup(1), "w", encoding="utf-8", errors="backslashreplace")
    os.dup2(2, 1)
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [HERE, os.environ.get("PYTHONPATH")]))
    try:
        settings = eval(read(os.path.join(HERE, "settings.json")), dict(JSON_WORDS))
        reading = Task(settings).reading()
    except BaseException as error:
        reading = failure(error)
    out.write(json_text(reading) + "\n")
    for stream in (out, sys.__stdout__, sys.__stderr__):
        if not stream.closed:
            stream.flush()
    # A thread that an evaluator gave up on would keep the process alive.
    os._exit(0)
