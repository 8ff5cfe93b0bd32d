"""The tables of docs/papers.md, after `make demo`: python -m validation.papers"""

import tempfile
import timeit
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from plumewise.batch import Batch
from plumewise.engines.settings import EngineSettings
from plumewise.engines.simulator import Simulator, make_engine
from plumewise.experiments.metrics import forecast_metrics
from plumewise.fields.batches import simulate_fields
from plumewise.fields.reference import reference_field
from plumewise.forecast.ensemble import run_batch
from plumewise.forecast.maps import reduce_ensemble
from plumewise.forecast.realizations import realizations
from plumewise.forecast.reference import run_reference
from plumewise.inference.conductivity import field_problem
from plumewise.inference.infer import infer
from plumewise.inference.posterior import draws_of
from plumewise.inference.summary import summarise
from plumewise.jobs.artifacts import load
from plumewise.jobs.responses import stored_response
from plumewise.responses.response import predict_all
from plumewise.responses.table import table_response
from plumewise.seeds import generator
from plumewise.study.load import load_study
from tests.studies import table_problem
from validation.calibration import CONFIG
from validation.pages import put

PAGE, RESULTS = "papers.md", Path("results")
REPEATS = 20
CASES = {"Case 1": "source-homogeneous", "Case 2": "source-zoned"}
STATISTICS = ["optimal", "mean", "sd", "kurtosis", "skew", "q05", "q50", "q95"]
# The first paper's Table 1, and its Table 2 for the head and 100, 200 and 300 days.
TABLE_1 = {
    ("uniform", "mean"): [0.959, 0.999, 0.518, 1.930, 0.010, 0.183, 0.996, 1.822],
    ("uniform", "variance"): [0.137, 0.730, 0.540, 2.326, 0.682, 0.092, 0.581, 1.793],
    ("uniform", "length"): [256.3, 166.8, 80.0, 1.955, -0.251, 29.4, 174.9, 281.5],
    ("gaussian", "mean"): [0.876, 0.988, 0.515, 1.968, 0.036, 0.174, 0.980, 1.819],
    ("gaussian", "variance"): [0.138, 0.692, 0.512, 2.460, 0.722, 0.083, 0.556, 1.701],
    ("gaussian", "length"): [118.8, 139.6, 69.6, 2.245, 0.154, 29.4, 136.4, 260.1],
}
TABLE_2 = {
    ("uniform", "I1"): [0.0059, 0.1679, 0.3887, 0.5807],
    ("uniform", "I2"): [0.3850, 0.0928, 0.2175, 0.3650],
    ("uniform", "I3"): [0.2041, 0.3317, 0.7483, 1.0908],
    ("gaussian", "I1"): [0.0010, 0.1320, 0.2508, 0.3315],
    ("gaussian", "I2"): [0.3799, 0.0893, 0.1987, 0.3052],
    ("gaussian", "I3"): [0.1993, 0.3117, 0.6969, 1.0653],
}


def pair(theirs: float, ours: float) -> str:
    return f"{theirs:.3g} / {ours:.3g}"


def first_papers_tables() -> None:
    summary = pd.read_csv(
        RESULTS / "prior-influence/summary.csv", index_col=["scenario", "parameter"]
    )
    rows = [
        [*key, *map(pair, theirs, summary.loc[(key[0], f"conductivity.{key[1]}"), STATISTICS])]
        for key, theirs in TABLE_1.items()
    ]
    put(PAGE, "table-1", pd.DataFrame(rows, columns=["Prior", "Parameter", *STATISTICS]))
    metrics = (
        pd.read_csv(RESULTS / "prior-influence/metrics.csv").groupby(["scenario", "metric"]).value
    )
    rows = [
        [
            prior,
            name,
            *map(pair, theirs, metrics.get_group((prior, name.replace("I2", "I2_absolute")))),
        ]
        for (prior, name), theirs in TABLE_2.items()
    ]
    put(
        PAGE,
        "table-2",
        pd.DataFrame(rows, columns=["Prior", "Metric", "Head", "100 d", "200 d", "300 d"]),
    )


def one_reference_field(seed: int) -> pd.DataFrame:
    """The prior-influence study under another seed: (measure, prior set)."""
    s, found = load_study(CONFIG / "prior-influence.yaml"), {}
    grid, simulator, times = s.aquifer.grid, Simulator(s.aquifer), s.forecast_times
    truth, rng = np.array(list(s.truth.values())), generator(seed, "reference field")
    ln_k, data = reference_field(grid, s.field.covariance, np.r_[truth, 0], (5, 4), rng)
    reference = run_reference(simulator, np.exp(ln_k), s.reference_releases(), times)
    for name, scenario in s.scenarios.items():
        posterior = infer(
            field_problem(scenario.field, data), s.sampler, generator(seed, name, "chains")
        )
        batch = Batch(seed, name, 0, s.plan.realizations)
        fields = simulate_fields(batch, grid, scenario.field, data, draws_of(posterior, s.priors))
        k = np.exp(fields.ln_k.values.astype(float))
        runs = run_batch(batch, realizations(batch, simulator, k, s.space, None), s.space, times)
        with tempfile.TemporaryDirectory() as folder:
            runs.to_netcdf(path := Path(folder, "runs.nc"))
            forecast = reduce_ensemble(
                [path], s.aquifer, {"head": None, "concentration": 5}, reference
            )
        metrics = forecast_metrics(name, forecast, 5, grid.dx * grid.dy)
        trace = posterior["diagnostics"].scale_reduction.max("parameter").to_pandas()
        found[name] = {
            "Steps until scale reduction stays below 1.2": trace.index[
                np.flatnonzero(trace > 1.2).max(initial=-1) + 1
            ]
        }
        for row in summarise({name: posterior}, s.parameters, s.units, s.truth).itertuples():
            key = row.parameter.split(".")[1]
            found[name] |= {
                f"sd of the {key}": row.sd,
                f"Error of the optimal {key}": abs(row.optimal - row.truth),
            }
        for row in metrics[
            metrics.metric.isin(["I1", "I2_absolute", "I3", "band_area"])
        ].itertuples():
            found[name][
                f"{row.metric}, {'head' if row.quantity == 'head' else f'{row.time:g} d'}"
            ] = row.value
        for quantity, maps in (("head", forecast), ("concentration", forecast.isel(time=-1))):
            spread = (maps[f"{quantity}_sd"] ** 2).mean() / maps[f"{quantity}_mean"].var()
            found[name][f"Ensemble sd over the map's own sd, {quantity}"] = float(spread) ** 0.5
    return pd.DataFrame(found)


def over_reference_fields() -> None:
    found = pd.concat(map(one_reference_field, range(1, REPEATS + 1)))
    table = found.groupby(level=0, sort=False).median()
    smaller = (found.gaussian < found.uniform).groupby(level=0, sort=False).sum()
    table["Gaussian is smaller"] = smaller.map(f"{{}} of {REPEATS}".format)
    put(PAGE, "fields", table.reset_index(names="Median over the fields"))


def map_errors() -> None:
    rows = []
    for case, name in CASES.items():
        s, shared = load_study(CONFIG / f"{name}.yaml"), RESULTS / name / "shared"
        table, _ = stored_response(shared / "emulators/shared/table.nc")
        exact = load(shared / "resolution.nc").reference_samples.values
        for scenario in s.scenarios:
            noise, errors = s.observations(scenario), []
            for draw in range(REPEATS if noise.level else 1):
                problem = table_problem(s, replace(noise, draw=draw).results(exact), table)
                posterior = infer(problem, s.sampler, generator(draw, scenario))
                best = draws_of(posterior, s.priors)[posterior["sample_stats"].lp.values.argmax()]
                errors.append(np.abs(best - [s.truth[key] for key in s.priors]))
            rows.append([case, noise.level, *np.median(errors, axis=0)])
    put(
        PAGE,
        "map",
        pd.DataFrame(rows, columns=["Case", "τ", "x (m)", "y (m)", "Start (d)", "Rate (g/d)"]),
    )


def second_papers_results() -> None:
    def stored(table: str) -> pd.DataFrame:
        parts = (
            pd.read_csv(RESULTS / name / f"{table}.csv").assign(Case=c) for c, name in CASES.items()
        )
        return pd.concat(parts)

    def wide(
        table: pd.DataFrame, rows: list[str], column: str, value: str, how: str = "median"
    ) -> pd.DataFrame:
        return table.pivot_table(value, ["Case", *rows], column, how, sort=False).reset_index()

    errors = stored("surrogates").query("time.isna()").eval("percent = 100 * mean")
    put(PAGE, "surrogates", wide(errors, [], "surrogate", "percent"))
    shifts = stored("surrogate_shift").eval("own = abs(shift) / sd_ratio")
    put(PAGE, "shift", wide(shifts, ["surrogate_error"], "scenario", "own", "max"))
    entropy = stored("relative_entropy").query("direction == 'forward' and error_floor == 0.01")
    put(PAGE, "entropy", wide(entropy, ["scenario"], "parameter", "value"))
    put(PAGE, "sensitivity", wide(stored("sensitivity"), ["method"], "parameter", "value"))


def evaluation_times() -> None:
    s, rows = load_study(CONFIG / "source-homogeneous.yaml"), []
    for title, engine in (("MODFLOW 6", "mf6"), ("Built-in engine", "builtin")):
        simulator = Simulator(s.aquifer, make_engine(EngineSettings(name=engine), RESULTS))
        run = partial(simulator.samples, s.k, s.reference_releases(), s.sampling)
        rows.append((title, min(timeit.repeat(run, number=1, repeat=3))))
    values = s.space.at(s.space.draw(s.aquifer, generator(1), 50_000))
    for title, file in (("The paper's MLP", "surrogate"), ("Response table", "table")):
        emulator, _ = stored_response(RESULTS / s.name / f"shared/emulators/shared/{file}.nc")
        emulator = table_response(emulator, s.space) if file == "table" else emulator
        run = partial(predict_all, emulator, values)
        rows.append((title, min(timeit.repeat(run, number=1, repeat=3)) / len(values)))
    put(PAGE, "times", pd.DataFrame(rows, columns=["Model", "Seconds an evaluation"]))


if __name__ == "__main__":
    first_papers_tables()
    second_papers_results()
    evaluation_times()
    over_reference_fields()
    map_errors()
