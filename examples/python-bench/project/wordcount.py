"""Word frequencies."""

import re


def top_words(text, limit):
    """The `limit` most frequent words as (word, count) pairs. Ties go in alphabetical order."""
    words = re.findall(r"[a-z]+", text.lower())
    counts = [(word, words.count(word)) for word in set(words)]
    return sorted(counts, key=lambda pair: (-pair[1], pair[0]))[:limit]
