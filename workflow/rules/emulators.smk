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
            space=lambda s, w: s.space,
            field=lambda s, w: s.field,
            measurements=lambda s, w: s.measurements,
            most_cells=lambda s, w: division.most_resolved_cells(s),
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
            **SAMPLING,
            **REFERENCE_RELEASES,
            **REACH,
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
            **HEADS,
            **DOMAIN_SPACE,
            batch=lambda s, w: division.named_batch(s, w.domain, w.batch),
            sizes=lambda s, w: (s.plan.training, s.plan.testing),
        ),
    script:
        "../../scripts/run_design.py"


rule train_surrogates:
    """MLP, kriging and SVR, their errors, and the one that is used."""
    input:
        by_study(
            lambda s, w: expand(rules.run_design.output, **w, batch=division.design_batches(s))
        ),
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
            **DOMAIN_SPACE,
            surrogate=lambda s, w: s.plan.surrogate,
            training=lambda s, w: s.plan.training,
            mlp=lambda s, w: s.file.emulator.mlp,
        ),
    script:
        "../../scripts/train_surrogates.py"


rule improve_response:
    """Engine runs near a scenario's posterior, which correct its response and measure its error."""
    input:
        model=OWN_MODEL,
        resolution=RESOLUTION,
        field=when(makes_field, rules.reference_field.output),
        response=STAND_IN["response"],
        design=by_study(
            lambda s, w: expand(
                rules.run_design.output,
                study=s.name,
                domain=division.emulator_domain(s, w.scenario),
                batch=division.design_batches(s) if s.plan.rounds.training else [],
            )
        ),
    output:
        improved=IMPROVED,
        members=MEMBERS,
    log:
        "results/{study}/logs/improve_response-{scenario}.log",
    conda:
        engine_environment
    threads: 1
    resources:
        **sized("improving"),
    params:
        **given(
            "improve_response",
            **(INVERSION | MODEL | FIELD | GRID_ERROR),
            emulator=lambda s, w: s.plan.emulator,
            mlp=lambda s, w: s.file.emulator.mlp,
            rounds=lambda s, w: s.plan.rounds,
        ),
    script:
        "../../scripts/improve_response.py"
