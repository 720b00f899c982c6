"""The formulas, against independent libraries, enumeration and simulation."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from statsmodels.formula.api import ols
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from oracle.reports.statistics.differences import difference
from oracle.reports.statistics.intervals import student
from oracle.reports.statistics.means import ANY, SHARE, Sample, summarize
from oracle.reports.statistics.passes import pass_curve
from oracle.reports.statistics.variance import effect_size, repeat_share


def sample(values, task=0, lineage=None, bounds=ANY):
    rows = np.arange(len(values))
    lineage = rows if lineage is None else np.array(lineage)
    return Sample(rows, np.array(values, float), np.zeros_like(rows) + task, lineage, bounds)


def figure(values, **options):
    return summarize(sample(values, **options), np.zeros(len(values), int))[0]


def compared(values, in_b, task=0, stratum=None, **options):
    data = sample(values, task, **options)
    return difference(data, data.task if stratum is None else np.array(stratum), np.array(in_b, bool))


def ends(result):
    return approx((result["low"], result["high"]))


def unbalanced(seed, tasks):
    """Configurations with 1 to 7 repeats on each task."""
    rng = np.random.default_rng(seed)
    cells = [(task, level, 3 * task + level / 2 + rng.normal()) for task in range(tasks) for level in range(5)]
    rows = [(task, level, rng.normal(mean)) for task, level, mean in cells for _ in range(rng.integers(1, 8))]
    return pd.DataFrame(rows, columns=["task", "level", "y"])


@pytest.mark.parametrize("freedom", [1, 1.001, 1.3, 2, 2.7, 4, 9, 29.5, 1000, 200_000])
def test_critical_values_agree_with_scipy(freedom):
    assert student(freedom) == approx(stats.t.ppf(0.975, freedom), rel=1e-7)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(-1000, 1000)), min_size=1, max_size=40))
def test_each_group_of_one_task_gets_students_interval_and_numpys_quantiles(pairs):
    group, values = np.array(pairs).T
    for code, found in summarize(sample(values), group).items():
        own = values[group == code]
        assert (found["n"], found["total"], found["mean"]) == approx((len(own), own.sum(), own.mean()))
        quantiles = [found[name] for name in ("min", "q1", "median", "q3", "max")]
        assert quantiles == approx(np.quantile(own, [0, 0.25, 0.5, 0.75, 1]))
        if len(own) == 1:
            assert found["low"] is found["high"] is found["sd"] is None
        elif own.std():
            assert stats.t.interval(0.95, len(own) - 1, own.mean(), stats.sem(own)) == ends(found)


def test_a_mean_over_tasks_has_statsmodels_clustered_interval():
    task = np.repeat(np.arange(8), 5)
    values = np.random.default_rng(0).normal(task)
    fit = sm.OLS(values, np.ones(40)).fit(cov_type="cluster", cov_kwds={"groups": task}, use_t=True)
    assert tuple(fit.conf_int()[0]) == ends(figure(values, task=task))


def test_unequal_tasks_get_the_jackknife_interval():
    data = unbalanced(1, tasks=6)
    shifts = np.array([data.y[data.task != task].mean() - data.y.mean() for task in range(6)])
    error = np.sqrt(5 / 6 * (shifts**2).sum())
    assert stats.t.interval(0.95, 5, data.y.mean(), error) == ends(figure(data.y, task=data.task.to_numpy()))


def test_repeating_trials_of_a_task_or_lineage_does_not_narrow_an_interval():
    values, owner = np.repeat([0.1, 0.5, 0.6, 0.9], 50), np.repeat(np.arange(4), 50)
    once = figure([0.1, 0.5, 0.6, 0.9])
    assert (once["low"], once["high"]) == ends(figure(values, task=owner))
    assert (once["low"], once["high"]) == ends(figure(values, lineage=owner))


def test_tasks_whose_means_happen_to_agree_leave_an_interval_open():
    found = figure([1, 3, 1, 3], task=np.array([0, 0, 1, 1]))
    assert found["low"] < 1 and found["high"] > 3


@pytest.mark.parametrize("passes", [0, 1, 7, 20])
def test_a_rate_of_independent_trials_has_wilsons_interval(passes):
    values = [1] * passes + [0] * (20 - passes)
    assert proportion_confint(passes, 20, method="wilson") == ends(figure(values, bounds=SHARE))


@pytest.mark.parametrize(("tasks", "rate"), [(4, 0.5), (12, 0.9), (50, 0.4)])
def test_intervals_cover_the_truth_when_tasks_differ_and_repeats_are_unequal(tasks, rate):
    rng, covered = np.random.default_rng(tasks), np.zeros(2)
    for _ in range(400):
        task = np.repeat(np.arange(tasks), rng.integers(2, 12, tasks))
        in_b = np.arange(len(task)) % 2
        chance = rng.beta(2 * rate, 2 * (1 - rate), tasks)[task]
        mean = figure(rng.random(len(task)) < chance, task=task, bounds=SHARE)
        change = compared(rng.random(len(task)) < chance * (1 - 0.2 * in_b), in_b, task, bounds=SHARE)
        covered += mean["low"] <= rate <= mean["high"], change["low"] <= -0.2 * rate <= change["high"]
    assert all(covered / 400 >= 0.93)


def test_a_comparison_over_tasks_is_scipys_paired_test_on_task_means():
    data = unbalanced(2, tasks=7).query("level in (0, 4)")
    means = data.groupby(["task", "level"]).y.mean().unstack()
    found = compared(data.y, data.level == 4, data.task.to_numpy())
    assert (found["mean_a"], found["mean_b"]) == approx(tuple(means.mean()))
    assert tuple(stats.ttest_rel(means[4], means[0]).confidence_interval()) == ends(found)


def test_a_comparison_on_one_task_is_welchs_or_newcombes():
    a, b = [1, 2, 4, 4.5], [3, 9, 4, 12, 7, 5, 5]
    assert tuple(stats.ttest_ind(b, a, equal_var=False).confidence_interval()) == ends(
        compared(a + b, [0] * 4 + [1] * 7)
    )
    rates = compared([0] * 5 + [1] * 6 + [0], [0] * 5 + [1] * 7, bounds=SHARE)
    assert confint_proportions_2indep(6, 7, 0, 5, method="newcomb") == ends(rates)


def test_one_trial_or_one_lineage_a_side_gives_a_difference_without_an_interval():
    for found in (compared([1, 3], [0, 1]), compared([0, 2, 2, 4], [0, 0, 1, 1], lineage=[0, 0, 1, 1])):
        assert (found["difference"], found["low"], found["high"]) == (2, None, None)


def test_verdicts_that_all_agree_do_not_prove_that_there_is_no_difference():
    found = compared([1] * 40, [0, 1] * 20, np.repeat(np.arange(20), 2), bounds=SHARE)
    assert found["low"] < -0.1 and found["high"] > 0.1


def share_by_statsmodels(data, formula, earlier):
    """From the ANOVA's table, with the weight of the between variance taken from the design's projections."""
    table = sm.stats.anova_lm(ols(formula, data).fit())
    cells = pd.get_dummies(data.cell).to_numpy(float)
    left = cells - earlier @ np.linalg.lstsq(earlier, cells)[0]
    squares, freedom, within = table.sum_sq["C(cell)"], table.df["C(cell)"], table.mean_sq["Residual"]
    return within / (within + (squares - freedom * within) / (left**2).sum())


@pytest.mark.parametrize("tasks", [1, 4])
def test_the_share_of_repeats_agrees_with_statsmodels_on_unbalanced_data(tasks):
    data = unbalanced(3, tasks).eval("cell = 5 * task + level")
    found = repeat_share(sample(data.y, data.task.to_numpy()), data.level.to_numpy())
    data["centred"] = data.y - data.groupby("task").y.transform("mean")
    one_way = share_by_statsmodels(data, "centred ~ C(cell)", np.ones((len(data), 1)))
    assert found["paper_repeat_share"] == approx(one_way)

    by_task, by_cell = (ols(f"y ~ C({name})", data).fit() for name in ("task", "cell"))
    weight = sum(ols("z ~ C(task)", data.assign(z=1.0 * (data.cell == cell))).fit().ssr for cell in set(data.cell))
    between = (by_task.ssr - by_cell.ssr - (by_task.df_resid - by_cell.df_resid) * by_cell.mse_resid) / weight
    assert found["repeat_share"] == approx(by_cell.mse_resid / (by_cell.mse_resid + between))
    assert 0.1 < found["repeat_share"] < 0.9


def test_the_share_of_repeats_is_recovered_from_two_configurations_on_many_tasks():
    rng = np.random.default_rng(4)
    cell = np.repeat(np.arange(4000), rng.integers(2, 6, 4000))
    values = 10 * rng.normal(size=2000)[cell // 2] + rng.normal(size=4000)[cell] + rng.normal(size=len(cell))
    assert repeat_share(sample(values, cell // 2), cell % 2)["repeat_share"] == approx(0.5, abs=0.03)


@pytest.mark.parametrize(
    ("values", "configuration"), [([1, 2, 3], [0, 0, 0]), ([1, 2, 3], [0, 1, 2]), ([0.1] * 6, [0, 1] * 3), ([], [])]
)
def test_there_is_no_share_without_repeats_a_contrast_and_variance(values, configuration):
    assert repeat_share(sample(values), np.array(configuration, int)) is None
    assert effect_size(sample(values), np.array(configuration, int)) is None


def test_a_keys_effect_size_agrees_with_statsmodels():
    data = unbalanced(5, tasks=1)
    fit, found = ols("y ~ C(level)", data).fit(), effect_size(sample(data.y), data.level.to_numpy())
    assert found["eta_squared"] == approx(fit.rsquared)
    assert found["omega_squared"] == approx(4 * (fit.fvalue - 1) / (4 * (fit.fvalue - 1) + len(data)))


@given(st.lists(st.lists(st.booleans(), min_size=1, max_size=7), min_size=1, max_size=5))
def test_pass_estimators_are_the_means_over_all_choices_of_k_trials(tasks):
    curve = pass_curve((len(task), sum(task)) for task in tasks)
    assert len(curve) == max(map(len, tasks))
    for point in curve:
        choices = [list(combinations(task, point["k"])) for task in tasks if len(task) >= point["k"]]
        assert point["tasks"] == len(choices)
        for name, rule in (("pass_at_k", any), ("pass_hat_k", all)):
            assert point[name] == approx(np.mean([np.mean([rule(each) for each in task]) for task in choices]))
