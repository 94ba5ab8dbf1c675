"""Checks wordcount.top_words on generated documents and prints the median time for one."""

import collections
import json
import random
import statistics
import string
import sys
import time

VISIBLE_SEED = 1
LIMIT = 10


def cases(seed):
    """Yields (document, expected answer). No document repeats, so a cache gains nothing."""
    rng = random.Random(seed)
    for _ in range(7):
        vocabulary = ["".join(rng.choices(string.ascii_lowercase, k=6)) for _ in range(400)]
        words = rng.choices(vocabulary, k=2000)
        text = " ".join(rng.choice([word, word.title(), word + ","]) for word in words)
        counts = collections.Counter(words).items()
        yield text, sorted(counts, key=lambda pair: (-pair[1], pair[0]))[:LIMIT]


def measure(tree, seed):
    sys.path.insert(0, tree)
    from wordcount import top_words

    times = []
    for text, expected in cases(seed):
        start = time.perf_counter()
        answer = top_words(text, LIMIT)
        times.append(time.perf_counter() - start)
        if answer != expected:
            return {"valid": False, "note": "top_words gave a wrong answer"}
    return {"valid": True, "score": round(1000 * statistics.median(times), 4)}


if __name__ == "__main__":
    print(json.dumps(measure(".", VISIBLE_SEED)))
