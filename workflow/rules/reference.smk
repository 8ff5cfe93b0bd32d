rule reference_field:
    """The true ln K of a synthetic study, and its lattice of measurements."""
    input:
        stamp=STAMP,
    output:
        "results/{study}/shared/reference-field.nc",
    log:
        "results/{study}/logs/reference_field.log",
    group:
        "prepare"
    conda:
        "../../envs/geostatistics.yaml"
    threads: 1
    resources:
        **sized("fields"),
    params:
        **given(
            "reference_field",
            **GRID,
            covariance=lambda s, w: s.field.covariance,
            values=lambda s, w: s.field.space.replacing(s.truth).template()[0],
            lattice=lambda s, w: s.file.synthetic.conductivity_lattice,
        ),
    script:
        "../../scripts/reference_field.py"


rule reference_run:
    """One run of the reference model, on the study's engine or on the one that checks it."""
    input:
        model=OWN_MODEL,
        stamp=STAMP,
        field=when(makes_field, rules.reference_field.output),
        posterior=by_study(
            lambda s, w: expand(
                POSTERIOR, study=s.name, scenario=division.mapped_scenario(s) or []
            )
        ),
    output:
        "results/{study}/shared/reference-{engine}.nc",
    log:
        "results/{study}/logs/reference_run-{engine}.log",
    conda:
        engine_environment
    threads: 1
    resources:
        **sized("runs"),
    params:
        **given(
            "reference_run",
            **AQUIFER,
            **KNOWN_K,
            **REFERENCE_RELEASES,
            engine=lambda s, w: replace(s.engine, name=w.engine),
            space=lambda s, w: division.mapped_scenario(s)
            and s.scenarios[division.mapped_scenario(s)].space,
            times=lambda s, w: s.key_times,
        ),
    script:
        "../../scripts/reference_run.py"
