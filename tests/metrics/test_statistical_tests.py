"""Against statsmodels and SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.multitest import multipletests

from gazeline.metrics.intervals import mean_with_interval
from gazeline.metrics.statistical_tests import mixed_anova, pairwise

RANDOM = np.random.default_rng(0)
DATA = RANDOM.normal(30, 4, (2, 50, 10)) + RANDOM.normal(0, 3, (2, 50, 1)) - np.arange(10) / 5
DATA[0] += 1.5


def test_the_mixed_anova():
    group, stimulus, fixation = np.indices(DATA.shape).reshape(3, -1)
    rows = pd.DataFrame({"y": DATA.ravel(), "g": group, "s": group * 50 + stimulus, "f": fixation})
    rows["interaction"] = rows.g * rows.f
    within = anova_lm(ols("y ~ C(s) + C(f) + C(interaction)", rows).fit())
    between = stats.f_oneway(*DATA.mean(axis=2))
    expected = {
        "fixation": (9, 882, *within.loc["C(f)", ["F", "PR(>F)"]]),
        "distribution": (1, 98, *between),
        "interaction": (9, 882, *within.loc["C(interaction)", ["F", "PR(>F)"]]),
    }
    for test in mixed_anova(DATA):
        found = [test[name] for name in ("df1", "df2", "statistic", "p")]
        assert found == pytest.approx(expected[test["term"]])


def test_pairwise_comparisons():
    tests = pairwise(DATA, range(1, 11))
    across, at_each = tests[:45], tests[45:]
    assert across[0]["term"] == "fixation 1 - fixation 2"
    assert across[0]["p"] == pytest.approx(stats.ttest_rel(*DATA.reshape(100, 10).T[:2]).pvalue)
    assert [it["p"] for it in at_each] == pytest.approx(stats.ttest_ind(*DATA).pvalue)
    corrected = multipletests([it["p"] for it in across], method="holm")[1]
    assert [it["p_holm"] for it in across] == pytest.approx(corrected)


def test_the_bootstrap_interval_is_near_that_of_theory():
    values = DATA.ravel()
    expected = stats.norm.interval(0.95, values.mean(), stats.sem(values))
    assert mean_with_interval(values)[1:] == pytest.approx(expected, abs=0.03)
    assert mean_with_interval(values[:1]) == (values[0], None, None)
