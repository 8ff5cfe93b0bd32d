"""Three tables of docs/verification.md: python -m validation.joint [SITES]"""

import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr

from plumewise.engines.mesh import split
from plumewise.engines.model import at_places
from plumewise.engines.simulator import Simulator
from plumewise.fields.simulation import FieldSimulator
from plumewise.forecast.drilling import about_parameters, information_gain
from plumewise.inference.infer import infer
from plumewise.inference.joint import joint_posterior, run_pair
from plumewise.inference.joint_field import JointField
from plumewise.inference.joint_target import JointTarget
from plumewise.inference.posterior import draws_of, has_converged
from plumewise.responses.probes import probe_runs
from plumewise.responses.resolution import resolve
from plumewise.samplers.diagnostics import r_hat_and_ess
from plumewise.samplers.settings import SamplerSettings
from plumewise.seeds import generator
from plumewise.site.conductivity import Covariance, Measurements
from plumewise.study.load import load_study
from plumewise.study.study import Study
from tests.studies import CASES, inversion_of, table_of, table_problem
from validation.pages import put

STUDY = load_study(CASES / "uncertain-aquifer/study.yaml")
AQUIFER, SPACE, FIELD = STUDY.aquifer, STUDY.space, STUDY.field.space.template()[0]
RECEPTOR, TIMES = np.array([[255.0, 75.0]]), np.array([1000.0, 1200.0])
NAMES = [*SPACE.priors, "receptor"]
FINER, REALIZATIONS, CAP, PCN_SITES = 4, 200, 3000, 6
SHORT = SamplerSettings(steps=4000, kept=3000, max_steps=4000)


def true_site(rng: np.random.Generator) -> tuple[Study, np.ndarray, np.ndarray]:
    """A site whose data come from finer cells, its true values, and its true plume."""
    grid, places = AQUIFER.grid, STUDY.measurements.places
    none = Measurements(np.empty((0, 2)), np.empty(0))
    k = np.exp(FieldSimulator(grid, Covariance(), none, rng).draw(FIELD, rng))
    values = SPACE.draw(AQUIFER, rng, 1)[0]
    fine, releases = Simulator(replace(AQUIFER, refine=FINER)), SPACE.releases(values)
    exact, results = fine.samples(k, releases, STUDY.sampling), STUDY.results
    noisy = rng.normal(exact, np.hypot(results.relative_error * exact, results.absolute_error))
    model = fine.model(k, releases)
    plume = fine.engine.solve(model, TIMES).concentration
    measured = Measurements(places, np.log(k[grid.cell_at(*places.T)]))
    site = replace(STUDY, measurements=measured, results=replace(results, concentration=noisy))
    return (
        site,
        np.r_[values, at_places(model.mesh, plume[1], RECEPTOR)],
        model.mesh.coarsened(plume[0]),
    )


def joint_target(site: Study, rng: np.random.Generator) -> JointTarget:
    """Pose a site as the workflow does, with its grid error carried."""
    aquifer, data, inversion = site.aquifer, site.measurements, inversion_of(site)
    probes, k = probe_runs(aquifer, site.space, None, site.field, data, rng)
    resolution = resolve(Simulator(aquifer), probes[0][:2], k, probes, site.sampling, 0)
    carried = inversion.error_in_samples(resolution.misses, inversion.observed)
    field = JointField(aquifer.grid, site.field, data, 1)
    inversion = replace(inversion, cell=aquifer.grid.dx / resolution.refine)
    return JointTarget(inversion, split(aquifer, resolution.refine), carried, field)


def sampled(target: JointTarget, rng: np.random.Generator, cap: int = CAP) -> xr.DataTree:
    return joint_posterior(target, [run_pair(target, 2, cap, rng) for _ in range(2)], cap, rng)


def forecast(fields: np.ndarray, draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The receptor's concentration at the second time, and the plumes at the first."""
    simulator = Simulator(AQUIFER)
    runs = zip(np.exp(fields.astype(float)), map(SPACE.releases, draws))
    plumes = np.array([simulator.maps(*run, TIMES).concentration for run in runs])
    return at_places(split(AQUIFER, 1), plumes[:, 1], RECEPTOR)[:, 0], plumes[:, 0]


def intervals(
    method: str, draws: np.ndarray, receptor: np.ndarray, truth: np.ndarray
) -> list[dict]:
    ends = [np.quantile(values, [0.05, 0.95]) for values in (*draws.T, receptor)]
    return [
        {"method": method, "name": name, "held": low <= true <= high, "width": high - low}
        for name, true, (low, high) in zip(NAMES, truth, ends)
    ]


def drilling_errors(
    site: Study,
    draws: np.ndarray,
    plumes: np.ndarray,
    truth: np.ndarray,
    plume: np.ndarray,
    rng: np.random.Generator,
) -> dict[str, float]:
    """The source's squared error, in prior variances, after reweighting by one more sample."""
    error, spread = site.results, SPACE.from_priors(rng, 10_000).var(axis=0)

    def after(cell: int) -> float:
        results = rng.normal(
            plume[cell], np.hypot(error.relative_error * plume[cell], error.absolute_error), 20
        )
        sd = np.hypot(error.relative_error * plumes[:, cell], error.absolute_error)
        logs = -(((results[:, None] - plumes[:, cell]) / sd) ** 2) / 2 - np.log(sd)
        weights = np.exp(logs - logs.max(axis=1, keepdims=True))
        means = weights @ draws / weights.sum(axis=1, keepdims=True)
        return ((means - truth[:-1]) ** 2 / spread).mean()

    gain = information_gain(plumes, about_parameters(draws), error, rng)
    in_plume = np.flatnonzero(plumes.mean(axis=0) > error.absolute_error)
    return {
        "No new well": ((draws.mean(axis=0) - truth[:-1]) ** 2 / spread).mean(),
        "A random well in the plume": np.mean([after(cell) for cell in rng.choice(in_plume, 30)]),
        "The proposed well": after(gain.argmax()),
    }


def plain_pcn(target: JointTarget, seconds: float, rng: np.random.Generator) -> tuple[float, float]:
    """The worst R-hat and least ESS of four tuned pCN chains that share `seconds` of CPU."""
    chains = []
    for _ in range(4):
        point, step, draws, began = (
            rng.standard_normal(len(target.glides)),
            0.1,
            [],
            time.process_time(),
        )
        here = target(point)
        while (spent := (time.process_time() - began) / (seconds / 4)) < 1:
            proposal = np.sqrt(1 - step**2) * point + step * rng.standard_normal(len(target.glides))
            there = target(proposal)
            accepted = np.log(rng.random()) < there.log_likelihood - here.log_likelihood
            point, here = (proposal, there) if accepted else (point, here)
            if spent < 0.3:
                step = min(step * np.exp(0.05 * (accepted - 0.25)), 1)
            else:
                draws.append(here.record["values"])
        chains.append(draws)
    r_hat, ess = r_hat_and_ess(np.array([draws[: min(map(len, chains))] for draws in chains]))
    return r_hat.max(), ess.min()


def one_site(number: int) -> tuple[list[dict], dict, dict]:
    rng = generator(1, "joint site", number)
    site, truth, plume = true_site(rng)
    began = time.process_time()
    target = joint_target(site, rng)
    posterior = sampled(target, rng)
    checks = posterior["diagnostics"].attrs
    cost = {"seconds": time.process_time() - began, "converged": has_converged(posterior)}
    cost |= {"r_hat": checks["worst_r_hat"], "ess": checks["least_ess"]}
    if number < PCN_SITES:
        cost["pcn_r_hat"], cost["pcn_ess"] = plain_pcn(target, cost["seconds"], rng)

    draws = draws_of(posterior, SPACE.priors)
    chosen = rng.integers(len(draws), size=REALIZATIONS)
    receptor, plumes = forecast(posterior["fields"].ln_k.values[chosen], draws[chosen])
    rows = intervals("Joint", draws, receptor, truth)
    drilled = drilling_errors(site, draws[chosen], plumes, truth, plume, rng)

    simulator = target.field.latent.simulator
    draws = SPACE.draw(AQUIFER, rng, REALIZATIONS)
    fields = np.array([simulator.draw(FIELD, rng) for _ in draws])
    rows += intervals("Prior", draws, forecast(fields, draws)[0], truth)

    kriged = simulator.kriged(FIELD)
    problem = table_problem(site, table=table_of(site, np.exp(kriged)))
    draws = draws_of(infer(problem, SHORT, rng), SPACE.priors)
    receptor = forecast(np.tile(kriged, (REALIZATIONS, 1)), rng.choice(draws, REALIZATIONS))[0]
    print(number, cost, flush=True)
    return rows + intervals("Kriged field", draws, receptor, truth), cost, drilled


def main(sites: int) -> None:
    with ProcessPoolExecutor(2) as pool:
        rows, costs, drilled = zip(*pool.map(one_site, range(sites)))
    found = pd.DataFrame([row for site in rows for row in site]).groupby(
        ["name", "method"], sort=False
    )
    cells = found.held.mean().map("{:.0%}".format) + found.width.median().map(
        lambda w: f", {float(f'{w:.3g}'):g}"
    )
    put(
        "verification.md",
        "joint",
        cells.unstack(sort=False).reset_index(names="Held, and median width"),
    )
    costs = pd.DataFrame(costs)
    compared = costs.dropna().median()
    ours = f"{compared.r_hat:.2f}, {compared.ess:.0f}"
    pcn = f"{compared.pcn_r_hat:.2f}, {compared.pcn_ess:.0f}"
    lines = {
        "Sites that converged": f"{costs.converged.sum()} of {sites}",
        "CPU seconds a site: median, 90th percentile, most": ", ".join(
            f"{s:.0f}" for s in costs.seconds.quantile([0.5, 0.9, 1])
        ),
        "Sites within 30 s": f"{(costs.seconds <= 30).sum()} of {sites}",
        f"Worst R-hat and least ESS, median of {PCN_SITES} sites": ours,
        "The same for plain pCN, given the same CPU time": pcn,
    }
    put("verification.md", "cost", pd.DataFrame(lines.items(), columns=["Measure", "Value"]))
    drilled = pd.DataFrame(drilled)
    gains = drilled.rsub(drilled["No new well"], axis=0)
    table = pd.DataFrame(
        {
            "Squared error": drilled.mean(),
            "Less than with none": gains.mean(),
            "Its standard error": gains.sem(),
        }
    )
    put("verification.md", "errors", table.reset_index(names="Mean over the sites"))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
