rule receptors:
    """The forecast at each receptor, and each source's share of it."""
    input:
        batches=for_batches(rules.run_ensemble.output),
        posterior=when(has_posterior, POSTERIOR),
        receptor_cells=RECEPTOR_CELLS,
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
            "receptors",
            **UNITS,
            receptors=lambda s, w: s.receptors,
            sharing=lambda s, w: s.sharing_sources,
        ),
    script:
        "../../scripts/receptors.py"


rule released_mass:
    """The mass that each source has released."""
    input:
        stamp=STAMP,
        posterior=when(lambda s: s.infers_sources, POSTERIOR),
    output:
        "results/{study}/{scenario}/mass.csv",
    log:
        "results/{study}/logs/released_mass-{scenario}.log",
    group:
        "finish"
    conda:
        "../../envs/core.yaml"
    threads: 1
    resources:
        **sized("small"),
    params:
        **given("released_mass", **AQUIFER, **SOURCES, **UNITS, time=lambda s, w: s.mass_time),
    script:
        "../../scripts/released_mass.py"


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
            **SOURCES,
            receptor=lambda s, w: plan.drilling_receptor(s),
            observations=lambda s, w: s.observations(w.scenario),
            settings=lambda s, w: s.file.drilling,
        ),
    script:
        "../../scripts/drilling.py"
