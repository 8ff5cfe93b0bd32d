"""Joint inference in pairs of chains: each job tunes and runs one pair, and a last job compares."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import xarray as xr

from plumewise.errors import PlumewiseError
from plumewise.inference.fit import add_fit
from plumewise.inference.infer import posterior_tree
from plumewise.inference.inversion import add_apparent, suspects_blocks
from plumewise.inference.joint_target import JointTarget
from plumewise.inference.relabel import relabeller
from plumewise.progress import Progress
from plumewise.samplers.checkpoint import Checkpoint
from plumewise.samplers.convergence import run_until_converged
from plumewise.samplers.hamiltonian import (
    Frame,
    Tuning,
    Walker,
    move,
    observe,
    retune,
    walker_at,
    warm_up,
)
from plumewise.samplers.sampling import Chains
from plumewise.samplers.target import to_points, to_values

# A trajectory costs some twenty model runs, so the limits are lower than for the other samplers.
# An ESS of 100 fixes a 5% quantile to about two percentage points.
LIMITS = (1.05, 100)
WARM_UP, FIRST_STRETCH, GROWTH = 40, 60, 0.2
RETUNED_AFTER = 5  # draws, times 1, 4, 9 and so on
CHAINS, START_ATTEMPTS = 2, 200


@dataclass
class Pair:
    """Two chains that share their tuning."""

    walkers: list[Walker]
    tuning: Tuning
    records: dict[str, np.ndarray]  # each is (chain, draw, ...)

    @property
    def length(self) -> int:
        return self.records["fit"].shape[1] if self.records else 0

    def extend(self, target: JointTarget, count: int, rng: np.random.Generator) -> None:
        progress, first = Progress("trajectories"), self.length
        while self.length < first + count:
            progress.update(CHAINS * (self.length - first), CHAINS * count)
            stretch = math.isqrt(self.length // RETUNED_AFTER)
            begin, end = (RETUNED_AFTER * n**2 for n in (stretch, stretch + 1))
            wanted = min(end, first + count) - self.length
            self._keep([self._step(target, rng) for _ in range(wanted)])
            if self.length == end:
                retune(self.tuning, self.records["acceptance_rate"][:, begin:].mean())

    def arrays(self) -> dict[str, np.ndarray]:
        tuning, points = self.tuning, [walker.point for walker in self.walkers]
        state = {"points": points, **vars(tuning), **tuning.frame._asdict()}
        del state["frame"]
        return self.records | {name: np.array(values) for name, values in state.items()}

    def _step(self, target: JointTarget, rng: np.random.Generator) -> list[dict]:
        """Move each chain once, and give what is kept of its draw."""
        draws = []
        for number, walker in enumerate(self.walkers):
            walker, trajectory = move(target, walker, self.tuning, 1.0, rng)
            observe(target, walker, self.tuning, rng)
            self.walkers[number] = walker
            scores, fit = walker.point[: target.count], walker.evaluation.log_likelihood
            densities = {"fit": fit, "lp": fit - scores @ scores / 2}
            draws.append(walker.evaluation.record | densities | trajectory._asdict())
        return draws

    def _keep(self, steps: list[list[dict]]) -> None:
        for name in steps[0][0]:
            new = np.array([[draw[name] for draw in chain] for chain in zip(*steps)])
            old = [self.records[name]] if name in self.records else []
            self.records[name] = np.hstack([*old, new])


def run_pair(
    target: JointTarget,
    pairs: int,
    cap: int,
    rng: np.random.Generator,
    checkpoint: Checkpoint | None = None,
) -> Pair:
    """Run one pair until it has its share of the effective draws that all pairs need."""
    if resumed := _resume(target, checkpoint, rng):
        (pair,) = resumed
    else:
        walkers = [_start(target, rng) for _ in range(CHAINS)]
        pair = Pair(*warm_up(target, walkers, WARM_UP, rng), {})
        _save([pair], checkpoint, rng)
    if not pair.length:
        pair.extend(target, min(FIRST_STRETCH, cap), rng)
    rounds = _rounds(target, [pair], cap // 2, rng, checkpoint)
    run_until_converged(rounds, suspects_blocks(target.space), (np.inf, LIMITS[1] / pairs))
    return pair


def restore_pair(target: JointTarget, arrays: dict[str, np.ndarray]) -> Pair:
    walkers = [walker_at(target, point) for point in arrays.pop("points")]
    frame = Frame(*(arrays.pop(name) for name in Frame._fields))
    seen = list(arrays.pop("probes")), list(arrays.pop("visited"))
    tuning = Tuning(frame, float(arrays.pop("step")), *seen)
    return Pair(list(filter(None, walkers)), tuning, arrays)


def joint_posterior(
    target: JointTarget,
    pairs: list[Pair],
    cap: int,
    rng: np.random.Generator,
    checkpoint: Checkpoint | None = None,
) -> xr.DataTree:
    """Run on until chains that began apart agree. One that is stuck, or has collapsed, cannot."""
    pairs = _resume(target, checkpoint, rng) or pairs
    verdict = run_until_converged(
        _rounds(target, pairs, cap, rng, checkpoint), suspects_blocks(target.space), LIMITS
    )
    records = _pooled(pairs)
    chains = Chains(_watched(target, records), 0, 1, records["lp"].shape[1], *verdict)
    names = list(target.space.priors)
    posterior = posterior_tree(names, chains, records["lp"], "hamiltonian", LIMITS)
    for name in ("diverging", "failed"):
        posterior["sample_stats"][name] = xr.Variable(("chain", "draw"), records[name].astype(bool))
    flat = {name: np.concatenate(values) for name, values in records.items()}
    if target.field:
        ln_k = flat["ln_k"].astype("f4")
        posterior["fields"] = xr.Dataset({"ln_k": (("pooled_draw", "cell"), ln_k)})
    values, sampling = target.space.at(flat["values"])[:, target.first :], target.inversion.sampling
    add_apparent(posterior, target.site, target.bend)
    add_fit(posterior, target.observations, sampling, values, flat["predicted"], rng)
    return posterior


def _rounds(
    target: JointTarget,
    pairs: list[Pair],
    cap: int,
    rng: np.random.Generator,
    checkpoint: Checkpoint | None,
) -> Iterator[np.ndarray]:
    while True:
        _save(pairs, checkpoint, rng)
        yield _watched(target, _pooled(pairs))
        if (length := min(pair.length for pair in pairs)) >= cap:
            return
        wanted = min(int(np.ceil((1 + GROWTH) * length)), cap)
        for pair in pairs:
            if pair.length < wanted:
                pair.extend(target, wanted - pair.length, rng)


def _save(pairs: list[Pair], checkpoint: Checkpoint | None, rng: np.random.Generator) -> None:
    if checkpoint:
        arrays = {
            f"{n}:{key}": v for n, pair in enumerate(pairs) for key, v in pair.arrays().items()
        }
        checkpoint.save_if_due(arrays, rng)


def _resume(
    target: JointTarget, checkpoint: Checkpoint | None, rng: np.random.Generator
) -> list[Pair]:
    pairs: dict[str, dict] = {}
    for name, values in ((checkpoint and checkpoint.restore(rng)) or {}).items():
        if ":" in name:
            number, key = name.split(":")
            pairs.setdefault(number, {})[key] = values
    return [restore_pair(target, arrays) for arrays in pairs.values()]


def _pooled(pairs: list[Pair]) -> dict[str, np.ndarray]:
    """Join the pairs' records. Longer chains are thinned evenly to the length of the shortest."""
    length = min(pair.length for pair in pairs)
    picks = [np.linspace(0, pair.length - 1, length).round().astype(int) for pair in pairs]
    return {
        name: np.concatenate([pair.records[name][:, pick] for pair, pick in zip(pairs, picks)])
        for name in pairs[0].records
    }


def _watched(target: JointTarget, records: dict[str, np.ndarray]) -> np.ndarray:
    """Give the parameters, then the fit and the field's average, which show a stuck field."""
    values, priors = records["values"].copy(), target.site.priors
    if priors and (relabel := relabeller(target.site)):
        own = values[..., -len(priors) :]
        points = relabel(to_points(priors, np.concatenate(own)), records["lp"].ravel())
        own[:] = to_values(priors, points).reshape(own.shape)
    averages = [records["ln_k"].mean(axis=2)] if target.field else []
    return np.dstack([values, records["fit"], *averages])


def _start(target: JointTarget, rng: np.random.Generator) -> Walker:
    for _ in range(START_ATTEMPTS):
        walker = walker_at(target, target.start(rng))
        if walker and walker.evaluation.allowed:
            return walker
    raise PlumewiseError(f"no draw from the priors could be run: {target.last_failure}")
