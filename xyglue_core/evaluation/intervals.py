"""95% intervals, and a test of paired outcomes. All of them hold for very few tasks."""

from collections.abc import Sequence
from math import comb, sqrt
from statistics import NormalDist, fmean, stdev

Interval = tuple[float, float]

_Z = NormalDist().inv_cdf(0.975)
# Student's t for 1 to 9 degrees of freedom. From there on the series is within 0.003.
_T = (12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262)


def of_a_share(count: int, among: int) -> Interval:
    """Wilson's, which does not shrink to nothing at 0 or at all."""
    middle = (count + _Z**2 / 2) / (among + _Z**2)
    half = _Z * sqrt(count * (among - count) / among + _Z**2 / 4) / (among + _Z**2)
    return (middle - half if count else 0.0), (middle + half if count < among else 1.0)


def of_a_mean(values: Sequence[float]) -> Interval | None:
    """Student's, cut off at zero. One value says nothing of the spread."""
    if (free := len(values) - 1) < 1:
        return None
    series = _Z + (_Z**3 + _Z) / (4 * free) + (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / (96 * free**2)
    half = (_T[free - 1] if free <= len(_T) else series) * stdev(values) / sqrt(len(values))
    return max(0.0, fmean(values) - half), fmean(values) + half


def sign_test(wins: int, losses: int) -> float:
    """How often a fair coin would split at least this unevenly."""
    tosses = wins + losses
    tail = sum(comb(tosses, heads) for heads in range(min(wins, losses) + 1))
    return min(1.0, 2 * tail / (1 << tosses))
