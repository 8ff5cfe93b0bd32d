rule resolve_receptors:
    """The refinement on which receptors are followed, and the grid error that is left there."""
    input:
        stamp=STAMP,
        resolution=RESOLUTION,
        fields=by_study(
            lambda s, w: expand(
                rules.simulate_fields.output,
                **w,
                batch=division.probed_batches(s, w.scenario) if s.field else [],
            )
        ),
        posterior=SITE_POSTERIOR,
    output:
        "results/{study}/{scenario}/receptor-cells.nc",
    log:
        "results/{study}/logs/resolve_receptors-{scenario}.log",
    conda:
        engine_environment
    threads: 1
    resources:
        **sized("resolution"),
    params:
        **given(
            "resolve_receptors",
            **MODEL,
            **SPACE,
            batch=lambda s, w: division.probe_batch(s, w.scenario),
            watch=lambda s, w: division.watch(s),
        ),
    script:
        "../../scripts/resolve_receptors.py"


rule run_ensemble:
    """A batch of flow and transport runs."""
    input:
        model=OWN_MODEL,
        stamp=STAMP,
        resolution=RESOLUTION,
        receptor_cells=RECEPTOR_CELLS,
        fields=when(lambda s: s.field, rules.simulate_fields.output),
        posterior=SITE_POSTERIOR,
    output:
        "results/{study}/{scenario}/batches/runs-{batch}.nc",
    log:
        "results/{study}/logs/run_ensemble-{scenario}-{batch}.log",
    group:
        "ensemble"
    conda:
        engine_environment
    threads: 1
    resources:
        **sized("ensemble"),
    params:
        **given(
            "run_ensemble",
            **MODEL,
            **SPACE,
            **BATCH,
            **SAMPLING,
            results=lambda s, w: s.results,
            times=lambda s, w: s.forecast_times,
            present=lambda s, w: s.present,
            watch=lambda s, w: division.watch(s),
        ),
    script:
        "../../scripts/run_ensemble.py"


rule reduce_forecast:
    """Means, spreads, quantiles and exceedance."""
    input:
        batches=for_batches(rules.run_ensemble.output),
        posterior=when(has_posterior, POSTERIOR),
        reference=reference_on(lambda s: s.truth is not None and s.engine.name),
    output:
        "results/{study}/{scenario}/forecast.nc",
    log:
        "results/{study}/logs/reduce_forecast-{scenario}.log",
    group:
        "finish"
    conda:
        "../../envs/core.yaml"
    threads: 1
    resources:
        **sized("reduction"),
    params:
        **given(
            "reduce_forecast",
            **AQUIFER,
            **UNITS,
            thresholds=lambda s, w: {
                "head": s.file.forecast.head_threshold,
                "concentration": s.file.forecast.threshold,
            },
        ),
    script:
        "../../scripts/reduce_forecast.py"


rule drilling:
    """What one more sample would tell, in every cell, and the best places."""
    input:
        batches=for_batches(rules.run_ensemble.output),
        posterior=when(has_posterior, POSTERIOR),
        resolution=RESOLUTION,
    output:
        map="results/{study}/{scenario}/drilling.nc",
        best="results/{study}/{scenario}/drilling.csv",
    log:
        "results/{study}/logs/drilling-{scenario}.log",
    group:
        "finish"
    conda:
        "../../envs/core.yaml"
    threads: 1
    resources:
        **sized("reduction"),
    params:
        **given(
            "drilling",
            **AQUIFER,
            **SPACE,
            receptor=lambda s, w: division.drilling_receptor(s),
            observations=lambda s, w: s.observations(w.scenario),
            settings=lambda s, w: s.file.drilling,
        ),
    script:
        "../../scripts/drilling.py"
