rule table:
    """One table of the study, over all its scenarios."""
    input:
        stamp=STAMP,
        parts=by_study(lambda s, w: table_parts(s)[w.table]),
        posteriors=for_scenarios(has_posterior, POSTERIOR),
        cells=by_study(
            lambda s, w: (
                for_scenarios(resolves_receptors, rules.resolve_receptors.output)(w)
                if w.table == "receptors"
                else []
            )
        ),
    output:
        "results/{study}/{table}.csv",
    log:
        "results/{study}/logs/table-{table}.log",
    wildcard_constraints:
        table="|".join(name for name in ("summary", *OPTIONAL_TABLES) if name != "sensitivity"),
    group:
        "finish"
    conda:
        "../../envs/core.yaml"
    threads: 1
    resources:
        **sized("reduction"),
    params:
        **given(
            "table",
            **(AQUIFER | UNITS),
            spaces=lambda s, w: {name: each.space for name, each in s.scenarios.items()},
            has_samples=lambda s, w: bool(s.sampling),
            parameters=for_table("summary", lambda s: s.parameters),
            truth=for_table("summary", lambda s: s.truth or {}),
            threshold=for_table("metrics plume", lambda s: s.file.forecast.threshold),
            receptors=for_table("receptors plume", lambda s: s.receptors),
            samples=for_table("trends", lambda s: (s.sampling, s.results)),
            sharing=for_table("receptors", lambda s: s.sharing_sources),
            time=for_table("mass", lambda s: s.mass_time),
        ),
    script:
        "../../scripts/table.py"


rule export_maps:
    """GeoTIFF and GeoJSON, for a study that has a CRS."""
    input:
        stamp=STAMP,
        posterior=when(has_posterior, POSTERIOR),
        forecast=when(lambda s: s.plan.realizations, rules.reduce_forecast.output),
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
        **given("export_maps", **AQUIFER, **SPACE, **UNITS),
    script:
        "../../scripts/export_maps.py"


rule report:
    """The answer, the figures and the page."""
    input:
        posteriors=for_scenarios(has_posterior, POSTERIOR),
        forecasts=for_scenarios(lambda s: s.plan.realizations, rules.reduce_forecast.output),
        fields=for_scenarios(lambda s: s.field_count, rules.collect_fields.output),
        drilling=for_scenarios(lambda s: s.file.drilling, rules.drilling.output.map),
        maps=for_scenarios(lambda s: s.aquifer.grid.crs, rules.export_maps.output),
        compared=for_scenarios(
            lambda s: s.file.emulator.compare, rules.compare_surrogate.output.posterior
        ),
        tables=by_study(study_tables),
        emulator_checks=for_scenarios(lambda s: s.plan.checking_runs, rules.verify_emulator.output),
        reference_field=when(makes_field, rules.reference_field.output),
        reference=reference_on(lambda s: has_reference(s) and s.engine.name),
        cross_check=reference_on(lambda s: s.file.cross_check),
        resolution=RESOLUTION,
        improvements=for_scenarios(lambda s: s.plan.improves_response, IMPROVED),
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
