rule source_entropy:
    """Relative entropy of a scenario's sources against a control's, over noise draws."""
    input:
        posteriors=scenario_and_control(POSTERIOR),
        emulators=by_study(lambda s, w: [emulator_of(s, w.scenario), emulator_of(s, w.control)]),
        resolution=RESOLUTION,
    output:
        ENTROPY,
    log:
        "results/{study}/logs/source_entropy-{scenario}-{control}.log",
    wildcard_constraints:
        study=studies_where(lambda s: s.infers_sources),
    conda:
        "../../envs/core.yaml"
    threads: 1
    resources:
        **sized("repeated chains"),
    params:
        **given(
            "source_entropy",
            **AQUIFER,
            **SAMPLER,
            **SAMPLING,
            **CARRY_ERROR,
            noise_draws=lambda s, w: s.file.synthetic.noise_draws if s.file.synthetic else 1,
            sides=lambda s, w: [
                (name, s.scenarios[name].sources, s.observations(name))
                for name in (w.scenario, w.control)
            ],
        ),
    script:
        "../../scripts/source_entropy.py"


rule conductivity_entropy:
    """Relative entropy of a prior set's ln K parameters against the first set's."""
    input:
        posteriors=scenario_and_control(POSTERIOR),
        field=when(makes_field, rules.reference_field.output),
    output:
        ENTROPY,
    log:
        "results/{study}/logs/conductivity_entropy-{scenario}-{control}.log",
    wildcard_constraints:
        study=studies_where(lambda s: s.infers_field),
    group:
        "sample"
    conda:
        "../../envs/geostatistics.yaml"
    threads: 1
    resources:
        **sized("chains"),
    params:
        **given(
            "conductivity_entropy",
            **SAMPLER,
            measurements=lambda s, w: s.measurements,
            sides=lambda s, w: [(n, s.scenarios[n].field) for n in (w.scenario, w.control)],
        ),
    script:
        "../../scripts/conductivity_entropy.py"


rule sensitivity:
    """LH-OAT and Sobol indices, over the study's own priors."""
    input:
        emulator=by_study(lambda s, w: shared_emulator(s, None)),
    output:
        "results/{study}/sensitivity.csv",
    log:
        "results/{study}/logs/sensitivity.log",
    group:
        "finish"
    conda:
        "../../envs/core.yaml"
    threads: 1
    resources:
        **sized("chains"),
    params:
        **given(
            "sensitivity",
            **AQUIFER,
            sources=lambda s, w: s.sources,
            settings=lambda s, w: s.file.sensitivity,
        ),
    script:
        "../../scripts/sensitivity.py"


rule join_tables:
    """One table of the study from its parts."""
    input:
        by_study(lambda s, w: table_parts(s)[w.table]),
    output:
        "results/{study}/{table,relative_entropy|receptors|mass|drilling|surrogates|surrogate_shift}.csv",
    log:
        "results/{study}/logs/join_tables-{table}.log",
    group:
        "finish"
    conda:
        "../../envs/core.yaml"
    threads: 1
    resources:
        **sized("small"),
    params:
        **given("join_tables"),
    script:
        "../../scripts/join_tables.py"
