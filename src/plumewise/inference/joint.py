"""Joint inference in islands: each job tunes and runs two chains, and a last job compares all."""

from dataclasses import dataclass

import numpy as np
import xarray as xr
from scipy.special import chdtrc

from plumewise.errors import PlumewiseError
from plumewise.inference.fit import sample_fit
from plumewise.inference.infer import posterior_tree
from plumewise.inference.joint_target import JointTarget
from plumewise.progress import Progress
from plumewise.samplers.checkpoint import Checkpoint
from plumewise.samplers.diagnostics import converged, r_hat_and_ess
from plumewise.samplers.hamiltonian import Frame, Tuning, Walker, move, warm_up
from plumewise.samplers.sampling import Chains

# A trajectory costs some twenty model runs, so the limits are lower than for the other samplers.
# An ESS of 100 fixes a 5% quantile to about two percentage points.
LIMITS = (1.05, 100)
WARM_UP, FIRST_STRETCH, GROWTH = 40, 60, 0.2
CHAINS, START_ATTEMPTS = 2, 200


@dataclass
class Island:
    walkers: list[Walker]
    tuning: Tuning
    records: dict[str, np.ndarray]  # each is (chain, draw, ...)

    @property
    def length(self) -> int:
        return self.records["fit"].shape[1] if self.records else 0

    def extend(self, target: JointTarget, count: int, rng: np.random.Generator) -> None:
        chains, progress = [], Progress("trajectories")
        for number, walker in enumerate(self.walkers):
            draws = []
            for step in range(count):
                progress.update(number * count + step, CHAINS * count)
                walker, _ = move(target, walker, self.tuning, 1.0, rng)
                scores = walker.point[: len(target.places)]
                fit = walker.evaluation.log_likelihood
                draws.append(
                    walker.evaluation.record | {"fit": fit, "lp": fit - scores @ scores / 2}
                )
            self.walkers[number] = walker
            chains.append(draws)
        for name in chains[0][0]:
            new = np.array([[draw[name] for draw in draws] for draws in chains])
            self.records[name] = (
                np.hstack([self.records[name], new]) if name in self.records else new
            )

    def arrays(self) -> dict[str, np.ndarray]:
        points = np.array([walker.point for walker in self.walkers])
        tuning = self.tuning.frame._asdict() | {"step": np.array(self.tuning.step)}
        return self.records | tuning | {"points": points}


def run_island(
    target: JointTarget,
    islands: int,
    cap: int,
    rng: np.random.Generator,
    checkpoint: Checkpoint | None = None,
) -> Island:
    """Until it has its share of the effective draws that all islands need."""
    if resumed := _resume(target, checkpoint, rng):
        (island,) = resumed
    else:
        walkers = [_start(target, rng) for _ in range(CHAINS)]
        island = Island(*warm_up(target, walkers, WARM_UP, rng), {})
    while not island.length or (
        island.length < cap // 2
        and not r_hat_and_ess(_watched(island.records))[1].min() >= LIMITS[1] / islands
    ):
        _save([island], checkpoint, rng)
        island.extend(target, int(GROWTH * island.length) or min(FIRST_STRETCH, cap), rng)
    return island


def restore_island(target: JointTarget, arrays: dict[str, np.ndarray]) -> Island:
    walkers = [_walker(target, point) for point in arrays.pop("points")]
    frame = Frame(*(arrays.pop(name) for name in Frame._fields))
    return Island(list(filter(None, walkers)), Tuning(frame, float(arrays.pop("step"))), arrays)


def joint_posterior(
    target: JointTarget,
    islands: list[Island],
    cap: int,
    rng: np.random.Generator,
    checkpoint: Checkpoint | None = None,
) -> xr.DataTree:
    """Chains that began apart must agree. One that is stuck, or has collapsed, cannot."""
    islands = _resume(target, checkpoint, rng) or islands
    while True:
        length = min(island.length for island in islands)
        records = _pooled(islands, length)
        r_hat, ess = r_hat_and_ess(watched := _watched(records))
        if converged(r_hat, ess, LIMITS) or length >= cap:
            break
        wanted = min(int(np.ceil((1 + GROWTH) * length)), cap)
        for island in islands:
            if island.length < wanted:
                island.extend(target, wanted - island.length, rng)
        _save(islands, checkpoint, rng)
    site, chains = target.site, Chains(watched, 0, 1, length, r_hat, ess)
    posterior = posterior_tree(
        list(site.parameters.priors), chains, records["lp"], "hamiltonian", LIMITS
    )
    flat = {name: np.concatenate(values) for name, values in records.items()}
    posterior["fields"] = xr.Dataset({"ln_k": (("pooled_draw", "cell"), flat["ln_k"].astype("f4"))})
    if site.sampling and target.errors:
        unknown = site.sources.errors(flat["values"])
        posterior["fit"] = sample_fit(flat["samples"], unknown, target.errors, site.sampling, rng)
    if heads := site.heads:
        squares = (((flat["heads"] - heads.head) / heads.error) ** 2).sum(axis=1)
        count = len(heads.head)
        posterior["head_fit"] = xr.Dataset(
            {"observed": ("well", heads.head), "simulated": ("well", flat["heads"].mean(axis=0))},
            attrs={
                "misfit": np.sqrt(squares.mean() / count),
                "p_value": chdtrc(count, squares).mean(),
            },
        )
    return posterior


def _save(islands: list[Island], checkpoint: Checkpoint | None, rng: np.random.Generator) -> None:
    if checkpoint:
        arrays = {
            f"{n}:{key}": v for n, each in enumerate(islands) for key, v in each.arrays().items()
        }
        checkpoint.save_if_due(arrays, rng)


def _resume(
    target: JointTarget, checkpoint: Checkpoint | None, rng: np.random.Generator
) -> list[Island]:
    islands: dict[str, dict] = {}
    for name, values in ((checkpoint and checkpoint.restore(rng)) or {}).items():
        if ":" in name:
            number, key = name.split(":")
            islands.setdefault(number, {})[key] = values
    return [restore_island(target, arrays) for arrays in islands.values()]


def _pooled(islands: list[Island], length: int) -> dict[str, np.ndarray]:
    """Longer chains are thinned evenly to the length of the shortest."""
    picks = [np.linspace(0, island.length - 1, length).round().astype(int) for island in islands]
    return {
        name: np.concatenate(
            [island.records[name][:, pick] for island, pick in zip(islands, picks)]
        )
        for name in islands[0].records
    }


def _watched(records: dict[str, np.ndarray]) -> np.ndarray:
    """The parameters, then the fit and the field's average, which show a field that is stuck."""
    return np.dstack([records["values"], records["fit"], records["ln_k"].mean(axis=2)])


def _walker(target: JointTarget, point: np.ndarray) -> Walker | None:
    evaluation = target(point)
    return Walker(point, evaluation, evaluation.gradient()) if evaluation else None


def _start(target: JointTarget, rng: np.random.Generator) -> Walker:
    for _ in range(START_ATTEMPTS):
        walker = _walker(target, rng.standard_normal(target.size))
        if walker and walker.evaluation.allowed:
            return walker
    raise PlumewiseError(f"no draw from the priors could be run: {target.last_failure}")
