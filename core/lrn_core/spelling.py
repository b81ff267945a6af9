"""What someone may have meant to type."""

from collections.abc import Iterable

_LEAST_SIMILARITY = 0.6


def near(word: str, choices: Iterable[str], limit: int = 3, least: float = _LEAST_SIMILARITY) -> list[str]:
    """Returns the choices that `word` may be a misspelling of, the closest first."""
    from rapidfuzz import process  # which most commands never need
    from rapidfuzz.distance import OSA

    found = process.extract(
        word,
        list(choices),
        scorer=OSA.normalized_similarity,
        processor=str.casefold,
        score_cutoff=least,
        limit=limit,
    )
    return [choice for choice, _, _ in found]


def did_you_mean(word: str, choices: Iterable[str], otherwise: str = "") -> str:
    found = near(word, choices)
    return f"Did you mean {' or '.join(found)}?" if found else otherwise
