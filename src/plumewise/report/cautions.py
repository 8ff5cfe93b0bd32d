"""Reasons not to trust an answer."""

import numpy as np
import shapely
import xarray as xr
from scipy.special import bdtr

from plumewise.engines.simulator import MOST_UNDERSHOOT
from plumewise.parameters.space import Block
from plumewise.report.findings import Findings
from plumewise.report.receptor_answer import receptor_cautions
from plumewise.report.record_checks import passed_its_test, record_cautions
from plumewise.site.aquifer import Aquifer
from plumewise.site.medium import TREND
from plumewise.site.sources import SMOOTHNESS
from plumewise.study.plan import Route
from plumewise.study.study import Study

LEAST_P_VALUE = 1e-3
MOST_LOCAL_ERROR = 0.7  # Past this the surrogate is most of the error, and does not average out.
LEAST_EXPLAINED, LARGEST_FACTOR = 0.5, 4
FALSE_PEAK, MOST_FALSE = 8, 0.2  # a miss of the log-likelihood, and the share of draws past it
LEAST_REALIZATIONS = 100
MOST_FAILED, MOST_DIVERGING = 0.01, 0.1  # as shares of the trajectories
UNINFORMED_WIDTH = 0.9  # of the prior's 90% range
# A posterior is pressed against a bound where the prior's outer 2% holds three times its share.
EDGE, PRESSED_SHARE = 0.02, 0.06


def misfit(findings: Findings, scenario: str) -> str | None:
    posterior = findings.answered(findings.posteriors).get(scenario)
    check = findings.emulator_checks.get(scenario)
    if posterior is not None and check is not None and check.local_error > MOST_LOCAL_ERROR:
        return (
            "Do not rely on what follows: near this answer the emulator misses the engine by "
            f"{check.local_error:.1f} times the error allowed for. Narrow the priors, or raise "
            "emulator.training."
        )
    if (
        posterior is not None
        and "head_fit" in posterior
        and posterior["head_fit"].p_value < LEAST_P_VALUE
    ):
        return (
            "Do not rely on what follows: no flow reproduces the heads, which are missed by "
            f"{posterior['head_fit'].misfit:.1f} times their error. Check the fixed heads, pumping "
            "and recharge."
        )
    if posterior is None or "fit" not in posterior:
        return None
    if "explained" in (fit := posterior["fit"]).attrs:
        if not _fits_poorly(fit) or passed_its_test(findings, scenario):
            return None
        return f"Do not rely on what follows: the model cannot reproduce the samples. {_why(fit)}"
    if fit.p_value >= LEAST_P_VALUE:
        return None
    return (
        "Do not rely on what follows: the model cannot reproduce the samples. It misses them by "
        f"{posterior['fit'].misfit:.1f} times the stated error. A source may be missing or lie "
        "outside its priors, the flow may be wrong, or the error may be understated."
    )


def _fits_poorly(fit: xr.DataTree) -> bool:
    """Samples that are all alike leave nothing to explain, and may yet be fitted well."""
    return fit.factor >= LARGEST_FACTOR or (fit.explained <= LEAST_EXPLAINED and fit.factor >= 1.5)


def _why(fit: xr.DataTree) -> str:
    return (
        f"It misses them by a factor of {fit.factor:.2g}, and explains {max(fit.explained, 0):.0%} "
        "of their variance on a log scale. A source may be missing or lie outside its priors, or "
        "the flow may be wrong."
    )


def cautions(findings: Findings, scenario: str) -> list[str]:
    model = findings.study.aquifer.model
    found = [f"Check the model: {note}." for note in (model.assumptions if model else ())]
    if scenario in findings.answered(findings.posteriors):
        fit = findings.posteriors[scenario].get("fit")
        if passed_its_test(findings, scenario) and "explained" in fit.attrs and _fits_poorly(fit):
            found.append(
                "The next years at the wells rest on their own samples, and passed the test. The "
                "sources, the amounts, other places and later years rest on the model, which fits "
                f"the samples poorly. {_why(fit)}"
            )
        found += _false_peak_cautions(findings, scenario)
        pressed, uninformed, split = [], [], []
        for name, prior in findings.sampled_priors(scenario).items():
            parameter, draws = findings.study.parameters[name], findings.draws(scenario, name)
            incidental = parameter.key == SMOOTHNESS or parameter.block == Block.ERROR
            if draws is None or incidental or name in TREND:
                continue
            low, high = prior.quantile([EDGE, 1 - EDGE])
            for bound, beyond in ((prior.low, draws < low), (prior.high, draws > high)):
                near = abs(np.median(draws) - bound) < 2 * draws.std()
                floor = bound == parameter.possible[0] and parameter.key not in ("x", "y")
                if near and not floor and beyond.mean() > PRESSED_SHARE:
                    units = findings.study.units
                    pressed.append(
                        f"{name} at "
                        + (units.when(bound) if units.is_date(parameter.unit) else f"{bound:.7g}")
                    )
            widths = [prior.to_scale(np.quantile(draws, [0.05, 0.95]))]
            widths.append(prior.to_scale(prior.quantile([0.05, 0.95])))
            if np.ptp(widths[0]) > UNINFORMED_WIDTH * np.ptp(widths[1]):
                uninformed.append(name)
            if _has_several_modes(prior.to_scale(draws), findings.statistics(scenario).ess[name]):
                split.append(name)
        found += record_cautions(findings, scenario) + _joint_coverage_cautions(findings.study)
        found += _trajectory_cautions(findings, scenario)
        pressed += _pressed_against_polygons(findings, scenario)
        if pressed:
            found.append(
                f"The answer presses against a prior's bound ({', '.join(pressed)}). "
                "The truth may lie beyond it: widen the prior unless the bound is certain."
            )
        if split:
            found.append(
                f"There are separate explanations for {', '.join(split)}, and a median may lie "
                "between them. Go by the figures."
            )
        if uninformed:
            found.append(
                f"The data say little about {', '.join(uninformed)}: the range is the prior's."
            )
    if scenario in findings.left_out:
        held = findings.left_out_coverage(scenario)
        if held.mean() < 0.85 and bdtr(held.sum(), len(held), 0.9) < 0.01:
            found.append(
                f"The field's model is too sure: only {held.mean():.0%} of the measurements lie in "
                "their 90% ranges when left out. Give the nugget a prior, or widen the variance's."
            )
    forecast = findings.forecasts.get(scenario)
    plume = findings.rows("plume", scenario)
    if len(plume) and (plume["mean"][plume.quantity == "at_boundary"] >= 0.05).any():
        found.append("The plume reaches a fixed-head boundary. Areas leave out what passes it.")
    if forecast is not None and 1 < forecast.attrs["realizations"] < LEAST_REALIZATIONS:
        found.append(
            f"{forecast.attrs['realizations']} realizations are too few for the forecast's ranges "
            f"and chances, which come out too narrow. Use at least {LEAST_REALIZATIONS}."
        )
    found += receptor_cautions(findings, scenario)
    if (head := findings.head()) is not None:
        found += head_cautions(findings.study.aquifer, head)
    runs = [findings.resolution, forecast]
    undershoot = max((float(run.undershoot) for run in runs if run is not None), default=0)
    if undershoot > MOST_UNDERSHOOT:
        found.append(
            f"The cells are too coarse for this plume: negative values of up to {undershoot:.0%} "
            "of the peak were cut off. Use smaller cells, or leave `refine` out."
        )
    return found


def head_cautions(aquifer: Aquifer, head: np.ndarray) -> list[str]:
    if aquifer.model:
        return []
    top, bottom = aquifer.cells.highest, aquifer.cells.lowest
    lowest, highest = np.nanmin(head), np.nanmax(head)
    levels = aquifer.hydraulics.periods[0].levels()
    if not aquifer.cells.confined and highest > top:
        return [
            f"The water table rises to {highest:.5g}, above the aquifer's top "
            f"({top:g}), where it is treated as confined. Check the recharge, K and top."
        ]
    if lowest < bottom < levels.min():
        return [
            f"The head falls to {lowest:.4g}, below the aquifer's base ({bottom:g}). No "
            "such aquifer could give that much water: check the pumping, its unit, and K."
        ]
    if highest - levels.max() > aquifer.cells.thickness + np.ptp(levels):
        return [
            f"The head rises to {highest:.4g}, far above every boundary's. Check the recharge, "
            "which is a length per unit of time, any injection, and K."
        ]
    return []


def _false_peak_cautions(findings: Findings, scenario: str) -> list[str]:
    check = findings.emulator_checks.get(scenario)
    share = 0 if check is None else float((check.density_miss > FALSE_PEAK).mean())
    if share < MOST_FALSE:
        return []
    return [
        f"{share:.0%} of the draws that were checked fit the samples far worse on the engine than "
        "on its emulator, so the ranges may be off. Narrow the priors, or raise emulator.refining."
    ]


def _joint_coverage_cautions(study: Study) -> list[str]:
    """The share that this gives is that of the table `joint-error` in docs/verification.md."""
    seeks_a_place = any(study.parameters[name].key in ("x", "y") for name in study.priors)
    inferred = study.results and study.results.error_inferred
    if not (study.plan.route == Route.JOINT and seeks_a_place and inferred):
        return []
    return [
        "Take a source's range across the flow as too narrow. On invented sites with a random "
        "field and an inferred error, it held the truth about two times in three."
    ]


def _trajectory_cautions(findings: Findings, scenario: str) -> list[str]:
    """A rejected trajectory biases nothing, unless the posterior lies where they cannot go."""
    statistics, found = findings.posteriors[scenario]["sample_stats"], []
    if "failed" in statistics and (share := float(statistics.failed.mean())) > MOST_FAILED:
        found.append(
            f"The model could not be run on {share:.0%} of the chains' trajectories, as where the "
            "aquifer runs dry. The answer takes such aquifers as impossible."
        )
    if "diverging" in statistics and (share := float(statistics.diverging.mean())) > MOST_DIVERGING:
        found.append(
            f"{share:.0%} of the chains' trajectories diverged, so the ranges may be too narrow. "
            "Check that the stated errors are not too small."
        )
    return found


def _pressed_against_polygons(findings: Findings, scenario: str) -> list[str]:
    study, pressed = findings.study, []
    space = study.scenarios[scenario].space
    for name in space.sources if study.sampling else ():
        edges, keys = space.search_area(name, study.aquifer)[1], [f"{name}.x", f"{name}.y"]
        if len(edges) and all(
            key in space.priors and findings.draws(scenario, key) is not None for key in keys
        ):
            rim = shapely.multilinestrings(edges.reshape(-1, 2, 2))
            columns = [list(space.priors).index(key) for key in keys]
            before = space.draw(study.aquifer, np.random.default_rng(0), 1000)[:, columns]
            after = np.transpose([findings.draws(scenario, key) for key in keys])
            after = after[:: len(after) // 1000 + 1]
            before, after = (rim.distance(shapely.points(each)) for each in (before, after))
            near = np.median(after) < 2 * after.std()
            if near and (after < np.quantile(before, 2 * EDGE)).mean() > 2 * PRESSED_SHARE:
                pressed.append(f"{name} at the edge of its search area")
    return pressed


def _has_several_modes(draws: np.ndarray, ess: float) -> bool:
    """A nearly empty stretch with at least 5% of the draws on either side, and a peak in each."""
    counts = np.histogram(draws, 24 if ess > 500 else 8)[0]
    before, after = np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1]
    below = counts.cumsum() / len(draws)
    return bool(
        ((counts < 0.2 * np.minimum(before, after)) & (below > 0.05) & (below < 0.95)).any()
    )
