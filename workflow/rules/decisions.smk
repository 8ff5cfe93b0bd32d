rule receptors:
    """The forecast at each receptor, and each source's share of it."""
    input:
        batches=for_batches(rules.run_ensemble.output),
        posterior=when(has_posterior, POSTERIOR),
    output:
        "results/{study}/{scenario}/receptors.csv",
    log:
        "results/{study}/logs/receptors-{scenario}.log",
    group:
        "finish"
    conda:
        "../../envs/core.yaml"
    threads: 1
    resources:
        **sized("reduction"),
    params:
        **given(
            "receptors", **AQUIFER, **RECEPTORS, **THRESHOLD, names=lambda s, w: s.sources.names
        ),
    script:
        "../../scripts/receptors.py"


rule drilling:
    """What one more sample would tell, in every cell, and the best places."""
    input:
        batches=for_batches(rules.run_ensemble.output),
        posterior=when(has_posterior, POSTERIOR),
        resolution=rules.resolve_grid.output,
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
            **RECEPTORS,
            **THRESHOLD,
            **SOURCES,
            observations=lambda s, w: s.observations(w.scenario),
            settings=lambda s, w: s.file.drilling,
        ),
    script:
        "../../scripts/drilling.py"
