rule sample_sources:
    """The posterior of the sources."""
    input:
        resolution=RESOLUTION,
        emulator=by_study(lambda s, w: emulator_of(s, w.scenario)),
    output:
        POSTERIOR,
    log:
        "results/{study}/logs/sample_sources-{scenario}.log",
    wildcard_constraints:
        study=studies_where(lambda s: s.infers_sources and not s.joint),
    group:
        "sample"
    conda:
        "../../envs/core.yaml"
    threads: 1
    resources:
        **sized("chains"),
    params:
        **given("sample_sources", **SOURCE_PROBLEM, **SAMPLER),
    script:
        "../../scripts/sample_sources.py"


rule compare_surrogate:
    """The same posterior on a surrogate, with and without its error, against the exact one."""
    input:
        exact=POSTERIOR,
        resolution=RESOLUTION,
        surrogate=by_study(lambda s, w: shared_emulator(s, w.scenario, surrogate=True)),
    output:
        posterior="results/{study}/{scenario}/posterior-surrogate.nc",
        shift="results/{study}/{scenario}/surrogate_shift.csv",
    log:
        "results/{study}/logs/compare_surrogate-{scenario}.log",
    group:
        "sample"
    conda:
        "../../envs/core.yaml"
    threads: 1
    resources:
        **sized("repeated chains"),
    params:
        **given("compare_surrogate", **SOURCE_PROBLEM, **SAMPLER),
    script:
        "../../scripts/compare_surrogate.py"


rule verify_emulator:
    """A few engine runs at posterior draws, where a surrogate's error may differ from its tests'."""
    input:
        model=OWN_MODEL,
        posterior=POSTERIOR,
        resolution=RESOLUTION,
        emulator=by_study(lambda s, w: emulator_of(s, w.scenario)),
    output:
        "results/{study}/{scenario}/surrogate-check.nc",
    log:
        "results/{study}/logs/verify_emulator-{scenario}.log",
    group:
        "sample"
    conda:
        engine_environment
    threads: 1
    resources:
        **sized("runs"),
    params:
        **given(
            "verify_emulator",
            **(SOURCE_PROBLEM | MODEL),
            batch=lambda s, w: plan.named_batch(s, w.scenario, plan.VERIFYING_BATCH),
        ),
    script:
        "../../scripts/verify_emulator.py"
