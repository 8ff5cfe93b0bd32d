"""How a study's work is divided into jobs."""

from dataclasses import replace

import numpy as np

from plumewise.batch import Batch
from plumewise.responses.rounds import PROBES
from plumewise.site.receptor import Watch
from plumewise.site.samples import Heads
from plumewise.site.space import SiteSpace
from plumewise.storage import RESULTS
from plumewise.study.plan import TABLE
from plumewise.study.study import Study

# Cells times realizations: enough work that a job's start-up does not dominate.
BUILTIN_BATCH_CELLS = 750_000
MODFLOW_BATCH_CELLS = 30_000
MOST_BATCH_VALUES = 20_000_000
MOST_THREADS = 5
BASE = "shared"


def batch_size(study: Study) -> int:
    forecast, grid = study.file.forecast, study.aquifer.cells
    if forecast and forecast.batch_size:
        return forecast.batch_size
    fitting = MOST_BATCH_VALUES // (grid.size * (len(study.forecast_times) + 2))
    return max(1, min(fitting, _runs_a_job(study)))


def design_batch_size(study: Study) -> int:
    alone = len(study.space.sources) * study.space.has_history_or_suspect
    return study.file.emulator.batch_size or max(_runs_a_job(study) // (1 + alone), 1)


def design_batches(study: Study) -> list[str]:
    return _batch_names(study.plan.training + study.plan.testing, design_batch_size(study), {})


def ensemble_batches(study: Study, scenario: str) -> list[str]:
    """Batches on disk keep their bounds, so that a larger ensemble adds to them."""
    size, count = batch_size(study), study.plan.realizations or study.field_count
    ends: dict[int, int] = {}
    stem = "fields" if study.field else "runs"
    for path in (RESULTS / study.name / scenario / "batches").glob(f"{stem}-*-*.nc"):
        batch = named_batch(study, scenario, path.stem.removeprefix(f"{stem}-"))
        if batch.end <= count and size / 10 <= batch.end - batch.first <= size:
            ends[batch.first] = max(batch.end, ends.get(batch.first, 0))
    return _batch_names(count, size, ends)


def _runs_a_job(study: Study) -> int:
    cells = BUILTIN_BATCH_CELLS if study.engine.name == "builtin" else MODFLOW_BATCH_CELLS
    return min(max(cells // solved_cells(study), 1 if study.aquifer.model else 4), 500)


def solved_cells(study: Study) -> int:
    return study.aquifer.cells.size * (study.aquifer.refine or 1) ** 2


def _batch_names(count: int, size: int, ends: dict[int, int]) -> list[str]:
    names, first = [], 0
    while first < count:
        end = ends.get(first, min(first + size, count))
        names.append(f"{first}-{end - 1}")
        first = end
    return names


def sampling_threads(study: Study) -> int:
    """DREAM's chains share out the cores, unless the study's other scenarios need those."""
    sampler = study.file.sampler
    alone = len(study.scenarios) == 1 and sampler.name in (None, "dream")
    return min(sampler.chains, MOST_THREADS) if alone else 1


def joint_chains(study: Study) -> int:
    sampler = study.file.sampler
    return sampler.chains if "chains" in sampler.model_fields_set else 4


def joint_cap(study: Study) -> int:
    sampler = study.file.sampler
    return sampler.max_steps if "max_steps" in sampler.model_fields_set else 3000


def chain_pairs(study: Study) -> int:
    return -(-joint_chains(study) // 2)


def most_resolved_cells(study: Study) -> int:
    """The budget for refining against grid error. Only a response table can afford any."""
    if study.plan.emulator != TABLE or study.field or not study.sampling:
        return 0
    return min(45_000, 400_000 // len(study.sampling.wells))


def watch(study: Study) -> Watch | None:
    if not study.receptors:
        return None
    # A new threshold must not run the model again.
    receptors = {name: replace(each, threshold=None) for name, each in study.receptors.items()}
    moments = np.union1d([study.first_release], study.forecast_times)
    return Watch(receptors, moments, bool(study.sharing_sources))


def probe_batch(study: Study, scenario: str) -> Batch:
    """The realizations on which the receptors' grid error is measured."""
    return Batch(study.file.seed, scenario, 0, min(PROBES, study.plan.realizations))


def probed_batches(study: Study, scenario: str) -> list[str]:
    names = ensemble_batches(study, scenario)
    return [name for name in names if named_batch(study, scenario, name).first < PROBES]


def mapped_scenario(study: Study) -> str | None:
    """In the user's own model, the reference run is of this scenario's best-fitting sources."""
    return next(iter(study.scenarios)) if study.aquifer.model and study.sampling else None


def drilling_receptor(study: Study) -> tuple[int, float | None] | None:
    name = study.file.drilling and study.file.drilling.receptor
    return (list(study.receptors).index(name), study.receptors[name].threshold) if name else None


def named_batch(study: Study, scenario: str, name: str) -> Batch:
    first, last = map(int, name.split("-"))
    return Batch(study.file.seed, scenario, first, last + 1)


def emulator_domain(study: Study, scenario: str) -> str:
    """Scenarios share an emulator, but for a prior set that reaches past the study's priors."""
    chosen, base = study.scenarios[scenario], study.space.priors
    inside = all(base[name].covers(prior) for name, prior in chosen.space.priors.items())
    return BASE if inside else str(chosen.prior_set)


def domain_space(study: Study, domain: str) -> SiteSpace:
    if domain == BASE:
        return study.space
    return next(each.space for each in study.scenarios.values() if each.prior_set == domain)


def fitted_heads(study: Study) -> Heads | None:
    return study.heads if study.file.fits_heads else None
