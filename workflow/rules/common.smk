import re
import sys
from types import SimpleNamespace

from plumewise.errors import PlumewiseError
from plumewise.jobs import plan
from plumewise.jobs.fingerprints import fingerprint
from plumewise.jobs.studies import claim_results, load_studies, print_answers

try:
    STUDIES = load_studies(config["studies"])
except PlumewiseError as error:
    print(f"Error: {error}", file=sys.stderr)
    sys.exit(2)


wildcard_constraints:
    study="[^/]+",
    scenario="[^/]+",
    domain="[^/]+",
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
        "given": by_study(lambda s, w: SimpleNamespace(**values(s, w))),
        "fingerprint": by_study(lambda s, w: fingerprint(values(s, w), path)),
    }


def when(condition, path):
    """An input that only some studies have."""
    return by_study(lambda s, w: expand(path, **w) if condition(s) else [])


def for_scenarios(condition, path):
    return by_study(lambda s, w: expand(path, **w, scenario=s.scenarios) if condition(s) else [])


def for_batches(path):
    return by_study(
        lambda s, w: expand(path, **w, batch=plan.batch_names(s.realizations, plan.batch_size(s)))
    )


def reference_on(engine_of):
    """The reference run on the engine that a study names, if it names one."""
    return by_study(
        lambda s, w: expand(rules.reference_run.output, study=s.name, engine=engine_of(s) or [])
    )


def studies_where(condition):
    return "|".join(re.escape(name) for name, s in STUDIES.items() if condition(s)) or "(?!)"


def engine_environment(wildcards):
    engine = wildcards.get("engine") or STUDIES[wildcards.study].file.engine.name
    name = "core" if engine == "builtin" else "modflow"
    return str(Path(workflow.basedir, "envs", f"{name}.yaml"))


def makes_field(study):
    return study.field is not None and study.truth is not None


def has_reference(study):
    return study.field is None or makes_field(study)


def has_posterior(study):
    return study.infers_field or study.infers_sources


# Parts of a study that several rules are given.
AQUIFER = {"aquifer": lambda s, w: s.aquifer}
GRID = {"grid": lambda s, w: s.aquifer.grid}
KNOWN_K = {"k": lambda s, w: s.k}
ENGINE = {"engine": lambda s, w: s.file.engine}
SAMPLER = {"sampler": lambda s, w: s.file.sampler}
SAMPLING = {"sampling": lambda s, w: s.sampling}
REFERENCE_RELEASES = {"releases": lambda s, w: s.reference_releases()}
SOURCES = {"sources": lambda s, w: s.scenarios[w.scenario].sources}
FIELD = {
    "field": lambda s, w: s.scenarios[w.scenario].field,
    "measurements": lambda s, w: s.measurements,
}
BATCH = {"batch": lambda s, w: plan.named_batch(s, w.scenario, w.batch)}

POSTERIOR = "results/{study}/{scenario}/posterior.nc"
