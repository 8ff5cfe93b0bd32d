import os
import re
import shlex
import sys
from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace

from plumewise.errors import BAD_INPUT, PlumewiseError
from plumewise.jobs import division, ownership, route
from plumewise.jobs.fingerprints import fingerprint, study_version
from plumewise.jobs.leftovers import OPTIONAL_TABLES
from plumewise.jobs.resources import request
from plumewise.jobs.studies import load_studies, print_answers
from plumewise.responses.reach import table_reach
from plumewise.study.plan import TABLE, Route


@contextmanager
def one_message():
    try:
        yield
    except PlumewiseError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)


with one_message():
    AS_WRITTEN = load_studies(config["studies"])
    # A job on a cluster reads the Snakefile anew, and must find the route that its run has taken.
    STUDIES = {name: route.routed(study) for name, study in AS_WRITTEN.items()}
    VERSIONS = {name: study_version(study) for name, study in AS_WRITTEN.items()}
    STAMP = f"results/{{study}}/shared/stamp-{ownership.records_id()}"

# Snakemake puts the interpreter's path into shell commands without quoting it.
if os.path.exists(sys.executable):
    sys.executable = shlex.quote(sys.executable)


wildcard_constraints:
    study="[^/]+",
    scenario="[^/]+",
    control="[^/]+",
    domain="[^/]+",
    pair=r"\d+",
    engine=r"\w+",
    batch=r"\d+-\d+",


def by_study(function):
    """Turn a function of a study and the wildcards into one of the wildcards."""
    return lambda wildcards: function(STUDIES[wildcards.study], wildcards)


def given(script, **parts):
    """A rule's params: the parts of the study that its script may see, and their fingerprint."""

    def values(study, wildcards):
        found = {name: part(study, wildcards) for name, part in parts.items()}
        return {"seed": study.file.seed, **found}

    path = Path(workflow.basedir, "scripts", f"{script}.py")
    return {
        "given": by_study(
            lambda s, w: SimpleNamespace(**values(s, w), study_version=VERSIONS[s.name])
        ),
        "fingerprint": by_study(lambda s, w: fingerprint(values(s, w), path)),
    }


def sized(kind):
    """A rule's resources."""
    return {
        "mem_mb": lambda w, attempt: request(kind, STUDIES[w.study], attempt)[0],
        "runtime": lambda w, attempt: request(kind, STUDIES[w.study], attempt)[1],
    }


def when(condition, path):
    """An input that only some studies have."""
    return by_study(lambda s, w: expand(path, **w) if condition(s) else [])


def for_scenarios(condition, path):
    return by_study(lambda s, w: expand(path, **w, scenario=s.scenarios) if condition(s) else [])


def for_batches(path):
    return by_study(lambda s, w: expand(path, **w, batch=division.ensemble_batches(s, w.scenario)))


def reference_on(engine_of):
    """The reference run on the engine that a study names, if it names one."""
    return by_study(
        lambda s, w: expand(rules.reference_run.output, study=s.name, engine=engine_of(s) or [])
    )


def once_routed(name, paths):
    """A study's final files. The jobs that make them depend on whether backward runs hold."""

    def settled(wildcards):
        checkpoints.choose_route.get(study=name)
        STUDIES[name] = route.routed(AS_WRITTEN[name])
        return expand(paths, study=name)

    return settled if AS_WRITTEN[name].plan.backward_runs else expand(paths, study=name)


def table_domains(study):
    return list(dict.fromkeys(division.emulator_domain(study, each) for each in study.scenarios))


def shared_response(study, scenario, surrogate=False):
    """The response over the priors that a scenario starts from."""
    table = rules.join_responses if study.aquifer.model else rules.response_table
    on_table = study.plan.emulator == TABLE and not surrogate
    path = table.output[0] if on_table else rules.train_surrogates.output.surrogate
    domain = division.emulator_domain(study, scenario) if scenario else division.BASE
    return path.format(study=study.name, domain=domain)


def is_resolved(study):
    return study.sampling and not study.aquifer.model


def resolves_receptors(study):
    return study.receptors and not study.aquifer.model


def scenario_and_control(path):
    return lambda w: expand(path, study=w.study, scenario=[w.scenario, w.control])


def refit_inputs(study, wildcards):
    """What a fit is carried on from: its first pair of chains, or its draws and their response."""
    if study.plan.route == Route.JOINT:
        chains = rules.joint_chains.output[0].format(**wildcards, pair=0)
        return {"chains": chains, "field": [], "resolution": RESOLUTION(wildcards)}
    inputs = {name: paths(wildcards) for name, paths in STAND_IN.items()}
    return inputs | {"posterior": POSTERIOR.format(**wildcards)}


def table_parts(study):
    """The stored results that each of the study's tables is made from, beside its posteriors."""
    name, plan, scenarios = study.name, study.plan, list(study.scenarios)
    domains = table_domains(study)

    def each(path, **others):
        return expand(path, study=name, scenario=scenarios, **others)

    parts = {"summary": []}
    if plan.realizations > 1:
        parts["metrics"] = each(rules.reduce_forecast.output)
    if plan.realizations:
        parts["plume"] = [
            rules.run_ensemble.output[0].format(study=name, scenario=scenario, batch=batch)
            for scenario in scenarios
            for batch in division.ensemble_batches(study, scenario)
        ]
    if study.receptors:
        parts["receptors"] = parts["plume"]
    if study.results:
        parts["trends"] = []
    if plan.hindcast:
        parts["hindcast"] = each(rules.hindcast.output)
    if plan.leak_runs:
        parts["leaks"] = each(rules.try_leaks.output)
    if study.mass_time is not None:
        parts["mass"] = []
    if any(source.history for source in study.file.sources):
        parts["history"] = []
    if study.file.drilling:
        parts["drilling"] = each(rules.drilling.output.best)
    if study.comparisons:
        parts["relative_entropy"] = [
            rules.relative_entropy.output[0].format(study=name, scenario=scenario, control=control)
            for scenario, control in study.comparisons
        ]
    if plan.surrogate:
        parts["surrogates"] = expand(
            rules.train_surrogates.output.errors, study=name, domain=domains
        )
    if study.file.emulator.compare:
        parts["surrogate_shift"] = each(rules.compare_surrogate.output.shift)
    return parts


def study_tables(study, wildcards):
    tables = [*table_parts(study)] + ["sensitivity"] * bool(study.file.sensitivity)
    return expand("results/{study}/{table}.csv", study=study.name, table=tables)


def for_table(names, part):
    """A part of the study that only these tables are given, so that no other reruns for it."""
    return lambda s, w: part(s) if w.table in names.split() else None


def studies_where(condition):
    return "|".join(re.escape(name) for name, s in STUDIES.items() if condition(s)) or "(?!)"


def engine_environment(wildcards):
    engine = wildcards.get("engine") or STUDIES[wildcards.study].engine.name
    name = "core" if engine == "builtin" else "modflow"
    name = "geostatistics" if STUDIES[wildcards.study].field and name == "core" else name
    return str(Path(workflow.basedir, "envs", f"{name}.yaml"))


def makes_field(study):
    return study.field is not None and study.truth is not None


def has_reference(study):
    if study.aquifer.model:
        return not study.plan.realizations
    return bool(study.space.sources) and (study.field is None or makes_field(study))


def informs_site(study):
    """Whether the posterior has more than the field's parameters."""
    return study.plan.route in (Route.RESPONSE, Route.JOINT)


def has_posterior(study):
    return study.plan.has_posterior


# Parts of a study that several rules are given.
AQUIFER = {"aquifer": lambda s, w: s.aquifer}
GRID = {"grid": lambda s, w: s.aquifer.grid}
KNOWN_K = {"k": lambda s, w: s.k}
MODEL = AQUIFER | KNOWN_K | {"engine": lambda s, w: s.engine}
SAMPLER = {"sampler": lambda s, w: s.sampler}
SAMPLING = {"sampling": lambda s, w: s.sampling}
REFERENCE_RELEASES = {"releases": lambda s, w: s.reference_releases()}
SPACE = {"space": lambda s, w: s.scenarios[w.scenario].space}
DOMAIN_SPACE = {"space": lambda s, w: division.domain_space(s, w.domain)}
REACH = {"reach": lambda s, w: table_reach(division.domain_space(s, w.domain))}
CELLS = {"cells": lambda s, w: s.aquifer.cells}
CARRY_ERROR = {"carry_error": lambda s, w: s.file.emulator.carry_error}
HEADS = {"heads": lambda s, w: division.fitted_heads(s)}
GRID_ERROR = {"carries_grid_error": lambda s, w: s.plan.carries_grid_error}
OBSERVATIONS = {"observations": lambda s, w: s.observations(w.scenario)}
INVERSION = AQUIFER | SPACE | SAMPLING | HEADS | CARRY_ERROR | OBSERVATIONS
FIELD = {
    "field": lambda s, w: s.scenarios[w.scenario].field,
    "measurements": lambda s, w: s.measurements,
}
BATCH = {"batch": lambda s, w: division.named_batch(s, w.scenario, w.batch)}

JOINT = INVERSION | FIELD | KNOWN_K | GRID_ERROR | {"cap": lambda s, w: division.joint_cap(s)}
UNITS = {"units": lambda s, w: s.units}
OWN_MODEL = when(lambda s: s.aquifer.model, "results/{study}/shared/model")
RESOLUTION = when(is_resolved, "results/{study}/shared/resolution.nc")
RECEPTOR_CELLS = when(resolves_receptors, "results/{study}/{scenario}/receptor-cells.nc")
POSTERIOR = "results/{study}/{scenario}/posterior.nc"
SITE_POSTERIOR = when(informs_site, POSTERIOR)
IMPROVED = "results/{study}/{scenario}/batches/improved.nc"
MEMBERS = "results/{study}/{scenario}/batches/members.nc"
STAND_IN = {
    "resolution": RESOLUTION,
    "response": by_study(lambda s, w: shared_response(s, w.scenario)),
    "improved": when(lambda s: s.plan.improves_response, IMPROVED),
}
