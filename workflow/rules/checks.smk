rule hindcast:
    """The fit without the last part of the record, and how well it forecasts that part."""
    input:
        unpack(by_study(refit_inputs)),
    output:
        "results/{study}/{scenario}/hindcast.csv",
    log:
        "results/{study}/logs/hindcast-{scenario}.log",
    conda:
        engine_environment
    threads: 1
    resources:
        **sized("refit"),
    params:
        **given("hindcast", **JOINT),
    script:
        "../../scripts/hindcast.py"


rule try_leaks:
    """Whether the samples would be fitted better if a source that has stopped leaked on."""
    input:
        model=OWN_MODEL,
        resolution=RESOLUTION,
        posterior=POSTERIOR,
    output:
        "results/{study}/{scenario}/leaks.csv",
    log:
        "results/{study}/logs/try_leaks-{scenario}.log",
    conda:
        engine_environment
    threads: 1
    resources:
        **sized("runs"),
    params:
        **given("try_leaks", **(INVERSION | MODEL)),
    script:
        "../../scripts/try_leaks.py"
