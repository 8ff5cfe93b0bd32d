rule sample_sources:
    """The posterior of the sources."""
    input:
        **STAND_IN,
    output:
        POSTERIOR,
    log:
        "results/{study}/logs/sample_sources-{scenario}.log",
    wildcard_constraints:
        study=studies_where(lambda s: s.plan.route == Route.RESPONSE),
    group:
        "sample"
    conda:
        "../../envs/core.yaml"
    threads: by_study(lambda s, w: division.sampling_threads(s))
    resources:
        **sized("chains"),
    params:
        **given("sample_sources", **INVERSION, **SAMPLER),
    script:
        "../../scripts/sample_sources.py"


rule compare_surrogate:
    """The same posterior on a surrogate, with and without its error, against the exact one."""
    input:
        **STAND_IN,
        exact=POSTERIOR,
        surrogate=by_study(lambda s, w: shared_response(s, w.scenario, surrogate=True)),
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
        **given("compare_surrogate", **INVERSION, **SAMPLER),
    script:
        "../../scripts/compare_surrogate.py"


rule verify_emulator:
    """A few engine runs at posterior draws, where a surrogate's error may differ from its tests'."""
    input:
        **STAND_IN,
        model=OWN_MODEL,
        posterior=POSTERIOR,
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
            **(INVERSION | MODEL),
            runs=lambda s, w: s.plan.checking_runs,
        ),
    script:
        "../../scripts/verify_emulator.py"
