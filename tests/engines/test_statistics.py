"""The tests behind `compare`, against SciPy."""

import numpy as np
import pytest
from helpers import rows, timed_report
from scipy import stats

SIZES = [(1, 4), (5, 1), (2, 2), (3, 9), (4, 4), (5, 8), (8, 30), (9, 9), (30, 25)]


def expected(a, b):
    """The p-value, and the interval of B / A where SciPy has one."""
    if min(len(a), len(b)) >= 4:
        return stats.mannwhitneyu(a, b).pvalue, None
    test = stats.ttest_ind(np.log(b), np.log(a), equal_var=min(len(a), len(b)) == 1)
    return test.pvalue, np.exp(test.confidence_interval())


def test_p_values_and_intervals_agree(tmp_path):
    rng, pairs, texts = np.random.default_rng(1), {}, {"a": "", "b": ""}
    for number in range(300):
        # With one decimal, times tie.
        decimals, shift = rng.choice([1, 2]), rng.choice([0, 0.03, 0.2])
        sizes = SIZES[number % len(SIZES)]
        sides = [np.round(rng.lognormal(4 + shift * at, 0.03, size), decimals) for at, size in enumerate(sizes)]
        pairs[f"n{number}"] = sides
        for name, side in zip(texts, sides, strict=True):
            texts[name] += "".join(
                timed_report(f"n{number}", 100 * ord(name) + at, wall) for at, wall in enumerate(side)
            )
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    found = rows("compare", tmp_path / "a", tmp_path / "b")
    assert len(found) == 300
    for pair in found:
        a, b = pairs[pair["hosts"]]
        p_value, interval = expected(a, b)
        assert pair["p_value"] == pytest.approx(p_value, rel=1e-6)
        assert pair["speedup"] == pytest.approx(np.median(a) / np.median(b))
        assert pair["speedup_low"] <= pair["speedup"] <= pair["speedup_high"]
        if interval is not None:
            assert [pair["speedup_high"], pair["speedup_low"]] == pytest.approx(1 / interval, rel=1e-6)
