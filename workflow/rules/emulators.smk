rule resolve_grid:
    """The refinement on which samples are simulated, the grid error left, and the true samples."""
    input:
        stamp=STAMP,
        field=when(makes_field, rules.reference_field.output),
    output:
        "results/{study}/shared/resolution.nc",
    log:
        "results/{study}/logs/resolve_grid.log",
    group:
        "prepare"
    conda:
        engine_environment
    threads: 1
    resources:
        **sized("resolution"),
    params:
        **given(
            "resolve_grid",
            **MODEL,
            **SAMPLING,
            **REFERENCE_RELEASES,
            sources=lambda s, w: s.sources,
            field=lambda s, w: s.field,
            measurements=lambda s, w: s.measurements,
            most_cells=lambda s, w: plan.most_resolved_cells(s),
        ),
    script:
        "../../scripts/resolve_grid.py"


rule response_table:
    """One backward run a well."""
    input:
        resolution=RESOLUTION,
    output:
        "results/{study}/shared/emulators/{domain}/table.nc",
    log:
        "results/{study}/logs/response_table-{domain}.log",
    group:
        "prepare"
    conda:
        "../../envs/core.yaml"
    threads: 1
    resources:
        **sized("table"),
    params:
        **given(
            "response_table",
            **AQUIFER,
            **KNOWN_K,
            **SAMPLING,
            **REFERENCE_RELEASES,
            **SPANS,
        ),
    script:
        "../../scripts/response_table.py"


rule run_design:
    """A batch of the runs that train and test surrogates."""
    input:
        model=OWN_MODEL,
        resolution=RESOLUTION,
    output:
        "results/{study}/shared/emulators/{domain}/design-{batch}.nc",
    log:
        "results/{study}/logs/run_design-{domain}-{batch}.log",
    conda:
        engine_environment
    threads: 1
    resources:
        **sized("design"),
    params:
        **given(
            "run_design",
            **MODEL,
            **SAMPLING,
            **DOMAIN_SOURCES,
            batch=lambda s, w: plan.named_batch(s, w.domain, w.batch),
            sizes=lambda s, w: (s.file.emulator.training, s.file.emulator.testing),
        ),
    script:
        "../../scripts/run_design.py"


rule train_surrogates:
    """MLP, kriging and SVR, their errors, and the one that is used."""
    input:
        by_study(lambda s, w: expand(rules.run_design.output, **w, batch=plan.design_batches(s))),
    output:
        surrogate="results/{study}/shared/emulators/{domain}/surrogate.nc",
        errors="results/{study}/shared/emulators/{domain}/surrogates.csv",
    log:
        "results/{study}/logs/train_surrogates-{domain}.log",
    conda:
        "../../envs/core.yaml"
    threads: 1
    resources:
        **sized("training"),
    params:
        **given(
            "train_surrogates",
            **SAMPLING,
            **DOMAIN_SOURCES,
            surrogate=lambda s, w: s.surrogate,
            training=lambda s, w: s.file.emulator.training,
            mlp=lambda s, w: s.file.emulator.mlp,
        ),
    script:
        "../../scripts/train_surrogates.py"


rule refine_surrogate:
    """The surrogate, trained again on runs near a scenario's posterior."""
    input:
        model=OWN_MODEL,
        resolution=RESOLUTION,
        surrogate=by_study(lambda s, w: shared_emulator(s, w.scenario, surrogate=True)),
        design=by_study(
            lambda s, w: expand(
                rules.run_design.output,
                study=s.name,
                domain=plan.emulator_domain(s, w.scenario),
                batch=plan.design_batches(s),
            )
        ),
    output:
        "results/{study}/{scenario}/batches/surrogate.nc",
    log:
        "results/{study}/logs/refine_surrogate-{scenario}.log",
    conda:
        engine_environment
    threads: 1
    resources:
        **sized("refining"),
    params:
        **given(
            "refine_surrogate",
            **(SOURCE_PROBLEM | MODEL),
            settings=lambda s, w: s.file.emulator,
            budget=lambda s, w: s.refining_runs,
        ),
    script:
        "../../scripts/refine_surrogate.py"
