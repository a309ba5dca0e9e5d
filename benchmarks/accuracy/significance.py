"""The thesis's two tests for comparing samples (section 4.3.1)."""

from collections.abc import Sequence

from scipy.stats import mannwhitneyu  # type: ignore[import-untyped]


def compare(first: Sequence[float], second: Sequence[float]) -> tuple[float, float]:
    """Vargha-Delaney A, the chance that a run of the first beats one of the second, and Mann-Whitney p."""
    test = mannwhitneyu(first, second, alternative="two-sided")
    return float(test.statistic) / (len(first) * len(second)), float(test.pvalue)
