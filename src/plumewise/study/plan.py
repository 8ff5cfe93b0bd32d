"""The plan of a study: its route to a posterior, its response, its engine runs, and why."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TYPE_CHECKING

from plumewise.errors import StudyError
from plumewise.parameters.space import Block, Effect
from plumewise.responses.rounds import Rounds, training_rounds
from plumewise.site.record import can_be_tested, stopped_sources
from plumewise.site.releases import STEP_COUNT
from plumewise.study import capabilities

if TYPE_CHECKING:
    from plumewise.study.study import Study

TABLE = "table"
LEAKS = "to try a leak"  # These runs are the last to go under a tight budget.
MOST_BACKWARD_RUNS = 330  # Past this many, the runs that train a surrogate are fewer.
CORRECTING_RUNS, CHECKING_RUNS = 10, 6
# The counts of runs with the user's own model: as is usual, and within the tightest budget.
USUAL = {"training": 150, "testing": 30, "refining": 150, "correcting": 120, "realizations": 200}
LEAST = {"training": 20, "testing": 10, "refining": 0, "correcting": 40, "realizations": 20}


class Route(StrEnum):
    PRIORS = "priors"  # Nothing is sampled.
    FIELD = "field"  # Measurements of K inform the field's mean, variance and length.
    RESPONSE = "response"  # Chains run on a response table or on a surrogate.
    JOINT = "joint"  # Hamiltonian chains run on the engine itself.


@dataclass(frozen=True)
class Plan:
    route: Route
    why: str
    realizations: int
    emulator: str | None = None  # `TABLE` or a surrogate, for the chains or for the sensitivity
    surrogate: str | None = None  # the one that is trained, as the emulator or to compare with it
    field_patterns: bool = False  # A random field acts through its main patterns.
    carries_grid_error: bool = False
    backward_runs: int = 0  # of the user's own model
    training: int = 0
    testing: int = 0
    rounds: Rounds = Rounds()  # noqa: RUF009
    hindcast: bool = False  # The record is long enough to test the forecast on its last part.
    leak_runs: int = 0  # that try whether the sources which have stopped leak on

    @property
    def has_posterior(self) -> bool:
        return self.route != Route.PRIORS

    @property
    def improves_response(self) -> bool:
        return self.route == Route.RESPONSE and bool(self.rounds.number or self.carries_grid_error)

    @property
    def checking_runs(self) -> int:
        """The engine runs at the answer, which check what stood in for the engine."""
        approximate = self.emulator != TABLE or self.backward_runs
        checked = self.route == Route.RESPONSE and approximate and not self.field_patterns
        return max(CHECKING_RUNS, self.rounds.tests) * bool(checked)

    @property
    def has_exact_density(self) -> bool:
        """Whether a scenario's log-density can be taken at another scenario's draws."""
        on_whole_priors = not (self.field_patterns or self.rounds.training)
        return self.route == Route.FIELD or (self.route == Route.RESPONSE and on_whole_priors)


def make_plan(study: Study) -> Plan:
    """Plan a study. With the user's own model, open counts of runs shrink alike until all fit."""
    if not study.aquifer.model:
        return _plan(study, {})
    budget, share = study.file.aquifer.runs, 1.0
    while True:
        plan = _plan(study, {name: max(int(share * n), LEAST[name]) for name, n in USUAL.items()})
        counts = run_counts(study, plan)
        if budget is None or (needed := sum(counts.values())) <= budget:
            return plan
        if share < 0.02 and needed - counts.get(LEAKS, 0) <= budget:
            return replace(plan, leak_runs=0)
        if share < 0.02:
            parts = ", ".join(f"{count:,} {purpose}" for purpose, count in counts.items())
            message = f"the study needs {needed:,} runs ({parts}): allow more"
            raise StudyError(message, "aquifer", "runs")
        share *= 0.95


def run_counts(study: Study, plan: Plan) -> dict[str, int]:
    """Count the transport runs of the user's own model, by purpose."""
    each, space, model = len(study.scenarios), study.space, study.aquifer.own
    baseline = bool(plan.backward_runs and model.has_sources)
    alone = len(space.owners) - int((space.layout[:, STEP_COUNT] - 1).sum()) * model.steady
    a_point = 1 + alone * bool(plan.surrogate and space.has_history_or_suspect)
    counts = {
        "backward": plan.backward_runs,
        "to try them": bool(plan.backward_runs) + baseline,
        "to train a surrogate": a_point * (plan.training + plan.testing),
        "near the answer": each * (plan.rounds.runs * (a_point if plan.rounds.training else 1)),
        "of the model's own solute": each * baseline,
        "to check it": each * plan.checking_runs,
        LEAKS: each * plan.leak_runs,
        "for the forecast": each * plan.realizations * (1 + len(study.sharing_sources)),
        "for the maps": int(not plan.realizations),
    }
    return {purpose: count for purpose, count in counts.items() if count}


def _plan(study: Study, defaults: dict[str, int]) -> Plan:
    file, space = study.file, study.space

    def count(name: str) -> int | None:
        section = file.forecast if name == "realizations" else file.emulator
        if section is None:
            return 0
        stated = name in section.model_fields_set or name not in defaults
        return getattr(section, name) if stated else defaults[name]

    if file.fits_heads and not (study.field or _flow_priors(study)):
        raise capabilities.IDLE_HEADS.error()
    if file.sensitivity and not space.modelled:
        raise capabilities.IDLE_SENSITIVITY.error()
    uncertain = study.field or space.priors
    realizations = (count("realizations") or 0) if uncertain else int(bool(file.forecast))
    plan = Plan(*_route(study), realizations, field_patterns=file.has_field_patterns)
    if not study.sampling:
        return plan
    stated_error = study.results and not study.results.error_inferred
    plan = replace(plan, carries_grid_error=bool(stated_error and not study.aquifer.refine))
    if study.results:
        stopped = len(stopped_sources(space, study.sampling.time.max()))
        tested = can_be_tested(study.sampling, study.results)
        plan = replace(plan, hindcast=tested, leak_runs=stopped + bool(stopped))
    if plan.route == Route.JOINT and not file.sensitivity:
        return plan
    return _with_response(plan, study, {name: count(name) for name in USUAL})


def _route(study: Study) -> tuple[Route, str]:
    file = study.file
    if file.has_field_patterns:
        why = f"The random field acts through its main patterns, as {file.obstacle_to_joint}."
        return Route.RESPONSE, why
    if file.is_joint:
        data = ["samples"] * file.has_samples + ["heads"] * file.fits_heads
        what = "the whole field of K" if study.field else "the flow"
        why = f"Hamiltonian chains run on the engine, as the {' and '.join(data)} inform {what}."
        return Route.JOINT, why
    if study.sampling:
        return Route.RESPONSE, ""
    if study.field and study.field.space.priors:
        return Route.FIELD, "Chains run on the field's parameters, which only measured K informs."
    return Route.PRIORS, "No observation informs a prior, so the forecast draws from the priors."


def _with_response(plan: Plan, study: Study, counts: dict) -> Plan:
    settings, space, model = study.file.emulator, study.space, study.aquifer.model
    assert study.sampling
    visits = len(study.sampling.visits(model.steady)[0]) if model else 0
    obstacle = _obstacle_to_table(study)
    if obstacle and (settings.name == TABLE or settings.compare):
        raise capabilities.INVALID_TABLE.error(obstacle)
    if visits > MOST_BACKWARD_RUNS and not (space.has_history_or_suspect or obstacle):
        obstacle = f"a response table would take {visits:,} backward runs"
    emulator = settings.name or ("auto" if obstacle else TABLE)
    if emulator != TABLE and space.has_history_or_suspect and model and not model.proportional:
        raise capabilities.NO_SUPERPOSITION.error(obstacle or "a surrogate is asked for")

    inputs = sum(not space.is_linear_in(name) for name in space.modelled)
    if surrogate := settings.compare if emulator == TABLE else emulator:
        sizes = counts if inputs else LEAST
        plan = replace(plan, training=sizes["training"], testing=sizes["testing"])
    if plan.route == Route.JOINT:
        rounds = Rounds()
    elif plan.field_patterns:
        rounds = Rounds(2, counts["correcting"] // 2)
    elif emulator == TABLE:
        rounds = Rounds(2, CORRECTING_RUNS // 2) if model else Rounds()
    else:
        budget = _refining_runs(study, counts) * bool(settings.carry_error and inputs)
        rounds = training_rounds(budget, max(inputs, 1))

    why = "A response table, which stores the engine's own runs, stands in for the engine."
    if emulator != TABLE:
        reason = "the study asks for one" if settings.name else obstacle
        why = f"A surrogate approximates the engine, as {reason}. Its error is allowed for."
    return replace(
        plan,
        why=plan.why if plan.route == Route.JOINT else f"{why} {plan.why}".strip(),
        emulator=emulator,
        surrogate=surrogate,
        backward_runs=visits * (emulator == TABLE),
        rounds=rounds,
    )


def _refining_runs(study: Study, counts: dict) -> int:
    if counts["refining"] is not None:
        return counts["refining"]
    if len(study.scenarios) > 1:
        return 0
    return counts["training"] * 3 if study.engine.name == "builtin" else counts["training"] // 3


def _flow_priors(study: Study) -> list[str]:
    medium = study.space.priors_in(Block.MEDIUM)
    return [name for name in study.space.priors_with(Effect.FLOW) if name in medium]


def _obstacle_to_table(study: Study) -> str | None:
    model, space = study.aquifer.model, study.space
    if model and (fault := model.obstacle or study.backward_fault):
        return fault.rstrip(".")
    if study.engine.name != "builtin" and not model:
        return f"the engine is {study.engine.name}"
    if study.aquifer.holds_a_source:
        return "a source is held at a concentration"
    changes = {Effect.FLOW: "the flow", Effect.DISPERSION: "the dispersion"}
    changes |= (
        {Effect.RESCALING: "transport in your model's changing flow"}
        if model and not model.steady
        else {}
    )
    for effect, changed in changes.items():
        if names := space.priors_with(effect):
            return f"{changed} depends on {', '.join(names)}"
    return None
