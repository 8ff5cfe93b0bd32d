rule sample_conductivity:
    """The posterior of ln K's mean, variance and length."""
    input:
        stamp=STAMP,
        field=when(makes_field, rules.reference_field.output),
    output:
        POSTERIOR,
    log:
        "results/{study}/logs/sample_conductivity-{scenario}.log",
    wildcard_constraints:
        study=studies_where(lambda s: s.plan.route == Route.FIELD),
    group:
        "sample"
    conda:
        "../../envs/geostatistics.yaml"
    threads: 1
    resources:
        **sized("chains"),
    params:
        **given("sample_conductivity", **FIELD, **SAMPLER),
    script:
        "../../scripts/sample_conductivity.py"


rule simulate_fields:
    """A batch of conditional fields."""
    input:
        stamp=STAMP,
        field=when(makes_field, rules.reference_field.output),
        posterior=when(has_posterior, POSTERIOR),
        members=when(lambda s: s.plan.field_patterns, MEMBERS),
    output:
        "results/{study}/{scenario}/batches/fields-{batch}.nc",
    log:
        "results/{study}/logs/simulate_fields-{scenario}-{batch}.log",
    group:
        "ensemble"
    conda:
        "../../envs/geostatistics.yaml"
    threads: 1
    resources:
        **sized("fields"),
    params:
        **given("simulate_fields", **CELLS, **KNOWN_K, **FIELD, **BATCH),
    script:
        "../../scripts/simulate_fields.py"


rule collect_fields:
    """All fields of a scenario in one file."""
    input:
        batches=for_batches(rules.simulate_fields.output),
        posterior=when(has_posterior, POSTERIOR),
    output:
        "results/{study}/{scenario}/fields.nc",
    log:
        "results/{study}/logs/collect_fields-{scenario}.log",
    group:
        "finish"
    conda:
        "../../envs/core.yaml"
    threads: 1
    resources:
        **sized("fields"),
    params:
        **given("collect_fields", **CELLS, active=lambda s, w: s.aquifer.cells.active.ravel()),
    script:
        "../../scripts/collect_fields.py"
