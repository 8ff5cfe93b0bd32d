import os
import re
import shlex
import sys
from contextlib import contextmanager
from types import SimpleNamespace

from plumewise.errors import BAD_INPUT, PlumewiseError
from plumewise.jobs import ownership, plan, route
from plumewise.jobs.fingerprints import fingerprint, study_version
from plumewise.jobs.resources import request
from plumewise.jobs.studies import load_studies, print_answers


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
    island=r"\d+",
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
    return by_study(lambda s, w: expand(path, **w, batch=plan.ensemble_batches(s, w.scenario)))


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

    return settled if AS_WRITTEN[name].backward_runs else expand(paths, study=name)


def table_domains(study):
    return list(dict.fromkeys(plan.emulator_domain(study, each) for each in study.scenarios))


def shared_emulator(study, scenario, surrogate=False):
    table = rules.join_responses if study.aquifer.model else rules.response_table
    on_table = study.emulator == "table" and not surrogate
    path = table.output[0] if on_table else rules.train_surrogates.output.surrogate
    domain = plan.emulator_domain(study, scenario) if scenario else plan.BASE
    return path.format(study=study.name, domain=domain)


def emulator_of(study, scenario):
    """The one that a scenario is sampled on."""
    if study.correcting_runs or study.refining_runs:
        maker = rules.correct_emulator if study.correcting_runs else rules.refine_surrogate
        return maker.output[0].format(study=study.name, scenario=scenario)
    return shared_emulator(study, scenario)


def is_resolved(study):
    return study.infers_sources and not study.aquifer.model


def resolves_receptors(study):
    return study.receptors and not study.aquifer.model


def scenario_and_control(path):
    return lambda w: expand(path, study=w.study, scenario=[w.scenario, w.control])


def table_parts(study):
    """The files that each joined table is made of. A table that the study lacks has none."""
    name, trained = study.name, study.infers_sources and study.surrogate
    domains = dict.fromkeys(plan.emulator_domain(study, each) for each in study.scenarios)
    compared = study.scenarios if study.file.emulator.compare else []
    return {
        "relative_entropy": [
            ENTROPY.format(study=name, scenario=scenario, control=control)
            for scenario, control in study.comparisons
        ],
        "receptors": expand(
            rules.receptors.output, study=name, scenario=study.scenarios if study.receptors else []
        ),
        "mass": expand(
            rules.released_mass.output,
            study=name,
            scenario=[] if study.mass_time is None else study.scenarios,
        ),
        "drilling": expand(
            rules.drilling.output.best,
            study=name,
            scenario=study.scenarios if study.file.drilling else [],
        ),
        "surrogates": expand(
            rules.train_surrogates.output.errors, study=name, domain=domains if trained else []
        ),
        "surrogate_shift": expand(
            rules.compare_surrogate.output.shift, study=name, scenario=compared
        ),
    }


def study_tables(study, wildcards):
    tables = [table for table, parts in table_parts(study).items() if parts]
    tables += ["metrics"] * (study.realizations > 1) + ["sensitivity"] * bool(
        study.file.sensitivity
    )
    return expand("results/{study}/{table}.csv", study=study.name, table=tables)


def studies_where(condition):
    return "|".join(re.escape(name) for name, s in STUDIES.items() if condition(s)) or "(?!)"


def engine_environment(wildcards):
    engine = wildcards.get("engine") or STUDIES[wildcards.study].engine.name
    name = "core" if engine == "builtin" else "modflow"
    name = "geostatistics" if STUDIES[wildcards.study].joint and name == "core" else name
    return str(Path(workflow.basedir, "envs", f"{name}.yaml"))


def makes_field(study):
    return study.field is not None and study.truth is not None


def has_reference(study):
    if study.aquifer.model:
        return not study.realizations
    return bool(study.sources.names) and (study.field is None or makes_field(study))


def has_posterior(study):
    return study.infers_field or study.infers_sources or study.joint


# Parts of a study that several rules are given.
AQUIFER = {"aquifer": lambda s, w: s.aquifer}
GRID = {"grid": lambda s, w: s.aquifer.grid}
KNOWN_K = {"k": lambda s, w: s.k}
MODEL = AQUIFER | KNOWN_K | {"engine": lambda s, w: s.engine}
SAMPLER = {"sampler": lambda s, w: s.file.sampler}
SAMPLING = {"sampling": lambda s, w: s.sampling}
REFERENCE_RELEASES = {"releases": lambda s, w: s.reference_releases()}
SOURCES = {"sources": lambda s, w: s.scenarios[w.scenario].sources}
DOMAIN_SOURCES = {"sources": lambda s, w: plan.domain_sources(s, w.domain)}
SPANS = {"spans": lambda s, w: plan.domain_sources(s, w.domain).spans()}
CELLS = {"cells": lambda s, w: s.aquifer.cells}
CARRY_ERROR = {"carry_error": lambda s, w: s.file.emulator.carry_error}
SOURCE_PROBLEM = (
    AQUIFER
    | SOURCES
    | SAMPLING
    | CARRY_ERROR
    | {"observations": lambda s, w: s.observations(w.scenario)}
)
FIELD = {
    "field": lambda s, w: s.scenarios[w.scenario].field,
    "measurements": lambda s, w: s.measurements,
}
BATCH = {"batch": lambda s, w: plan.named_batch(s, w.scenario, w.batch)}

JOINT = (
    AQUIFER
    | FIELD
    | SOURCES
    | SAMPLING
    | {
        "observations": lambda s, w: s.observations(w.scenario),
        "heads": lambda s, w: s.heads,
        "cap": lambda s, w: plan.joint_cap(s),
    }
)
UNITS = {"units": lambda s, w: s.units}
THRESHOLD = {"threshold": lambda s, w: s.file.forecast.threshold}

OWN_MODEL = when(lambda s: s.aquifer.model, "results/{study}/shared/model")
RESOLUTION = when(is_resolved, "results/{study}/shared/resolution.nc")
RECEPTOR_CELLS = when(resolves_receptors, "results/{study}/{scenario}/receptor-cells.nc")
POSTERIOR = "results/{study}/{scenario}/posterior.nc"
ENTROPY = "results/{study}/{scenario}/relative-entropy/{control}.csv"
