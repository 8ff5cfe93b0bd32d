rule resolve_grid:
    """The refinement on which samples are simulated, and the reference sources' samples."""
    output:
        "results/{study}/shared/resolution.nc",
    log:
        "results/{study}/logs/resolve_grid.log",
    conda:
        engine_environment
    params:
        **given("resolve_grid", **AQUIFER, **KNOWN_K, **ENGINE, **SAMPLING, **REFERENCE_RELEASES),
    script:
        "../../scripts/resolve_grid.py"


rule response_table:
    """One backward run a well."""
    input:
        resolution=rules.resolve_grid.output,
    output:
        "results/{study}/shared/table-{domain}.nc",
    log:
        "results/{study}/logs/response_table-{domain}.log",
    conda:
        "../../envs/core.yaml"
    params:
        **given(
            "response_table",
            **AQUIFER,
            **KNOWN_K,
            **SAMPLING,
            **REFERENCE_RELEASES,
            spans=lambda s, w: plan.domain_sources(s, w.domain).spans(),
        ),
    script:
        "../../scripts/response_table.py"


rule sample_sources:
    """The posterior of the sources."""
    input:
        resolution=rules.resolve_grid.output,
        emulator=by_study(
            lambda s, w: expand(
                rules.response_table.output, **w, domain=plan.emulator_domain(s, w.scenario)
            )
        ),
    output:
        POSTERIOR,
    log:
        "results/{study}/logs/sample_sources-{scenario}.log",
    wildcard_constraints:
        study=studies_where(lambda s: s.infers_sources),
    conda:
        "../../envs/core.yaml"
    params:
        **given(
            "sample_sources",
            **AQUIFER,
            **SOURCES,
            **SAMPLING,
            **SAMPLER,
            results=lambda s, w: s.results,
            noise=lambda s, w: s.scenarios[w.scenario].noise,
            floor=lambda s, w: s.file.synthetic and s.file.synthetic.error_floor,
        ),
    script:
        "../../scripts/sample_sources.py"
