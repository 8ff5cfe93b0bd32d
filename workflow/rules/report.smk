rule summary:
    """Statistics of every sampled parameter, for all scenarios."""
    input:
        stamp=STAMP,
        posteriors=for_scenarios(has_posterior, POSTERIOR),
    output:
        "results/{study}/summary.csv",
    log:
        "results/{study}/logs/summary.log",
    group:
        "finish"
    conda:
        "../../envs/core.yaml"
    threads: 1
    resources:
        **sized("small"),
    params:
        **given("summary", **UNITS, truth=lambda s, w: s.truth or {}),
    script:
        "../../scripts/summary.py"


rule export_maps:
    """GeoTIFF and GeoJSON, for a study that has a CRS."""
    input:
        stamp=STAMP,
        posterior=when(has_posterior, POSTERIOR),
        forecast=when(lambda s: s.realizations, rules.reduce_forecast.output),
        fields=when(lambda s: s.field_count, rules.collect_fields.output),
    output:
        directory("results/{study}/{scenario}/maps"),
    log:
        "results/{study}/logs/export_maps-{scenario}.log",
    group:
        "finish"
    conda:
        "../../envs/report.yaml"
    threads: 1
    resources:
        **sized("reduction"),
    params:
        **given("export_maps", **AQUIFER, **SOURCES, **UNITS),
    script:
        "../../scripts/export_maps.py"


rule report:
    """The answer, the figures and the page."""
    input:
        summary=rules.summary.output,
        posteriors=for_scenarios(has_posterior, POSTERIOR),
        forecasts=for_scenarios(lambda s: s.realizations, rules.reduce_forecast.output),
        fields=for_scenarios(lambda s: s.field_count, rules.collect_fields.output),
        drilling=for_scenarios(lambda s: s.file.drilling, rules.drilling.output.map),
        maps=for_scenarios(lambda s: s.aquifer.grid.crs, rules.export_maps.output),
        compared=for_scenarios(
            lambda s: s.file.emulator.compare, rules.compare_surrogate.output.posterior
        ),
        tables=by_study(study_tables),
        emulator_checks=for_scenarios(lambda s: s.is_checked, rules.verify_emulator.output),
        reference_field=when(makes_field, rules.reference_field.output),
        reference=reference_on(lambda s: has_reference(s) and s.engine.name),
        cross_check=reference_on(lambda s: s.file.cross_check),
        resolution=RESOLUTION,
        receptor_cells=for_scenarios(resolves_receptors, rules.resolve_receptors.output),
    output:
        page=report("results/{study}/report.html", "../report/page.rst", category="{study}"),
        answer="results/{study}/answer.txt",
        figures=report(
            directory("results/{study}/figures"),
            "../report/figure.rst",
            category="{study}",
            patterns=["{figure}.png"],
        ),
    log:
        "results/{study}/logs/report.log",
    group:
        "finish"
    conda:
        "../../envs/report.yaml"
    threads: 2
    resources:
        **sized("reduction"),
    params:
        **given("report", study=lambda s, w: s),
    script:
        "../../scripts/report.py"
