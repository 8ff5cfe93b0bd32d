"""How a study's work is divided into jobs."""

from plumewise.batch import Batch
from plumewise.study.sources import Sources
from plumewise.study.study import Study

# Cells times realizations: enough work that a job's start-up does not dominate.
BUILTIN_BATCH_CELLS = 750_000
MODFLOW_BATCH_CELLS = 30_000
MOST_BATCH_VALUES = 20_000_000
VERIFYING_BATCH = "0-5"
BASE = "shared"


def batch_size(study: Study) -> int:
    """It does not depend on the ensemble's size, so a larger one keeps the finished batches."""
    forecast, grid = study.file.forecast, study.aquifer.grid
    if forecast and forecast.batch_size:
        return forecast.batch_size
    fitting = MOST_BATCH_VALUES // (grid.size * (len(study.forecast_times) + 2))
    return max(1, min(fitting, _runs_a_job(study)))


def design_batches(study: Study) -> list[str]:
    settings = study.file.emulator
    size = settings.batch_size or _runs_a_job(study)
    return batch_names(settings.training + settings.testing, size)


def _runs_a_job(study: Study) -> int:
    cells = BUILTIN_BATCH_CELLS if study.engine.name == "builtin" else MODFLOW_BATCH_CELLS
    return min(max(cells // solved_cells(study), 4), 500)


def solved_cells(study: Study) -> int:
    return study.aquifer.grid.size * (study.aquifer.refine or 1) ** 2


def batch_names(count: int, size: int) -> list[str]:
    return [f"{first}-{min(first + size, count) - 1}" for first in range(0, count, size)]


def named_batch(study: Study, scenario: str, name: str) -> Batch:
    first, last = map(int, name.split("-"))
    return Batch(study.file.seed, scenario, first, last + 1)


def emulator_domain(study: Study, scenario: str) -> str:
    """Scenarios share an emulator, but for a prior set that reaches past the study's priors."""
    chosen, base = study.scenarios[scenario], study.sources.priors
    inside = all(base[name].covers(prior) for name, prior in chosen.sources.priors.items())
    return BASE if inside else str(chosen.prior_set)


def domain_sources(study: Study, domain: str) -> Sources:
    if domain == BASE:
        return study.sources
    return next(each.sources for each in study.scenarios.values() if each.prior_set == domain)
