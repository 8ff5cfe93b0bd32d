rule relative_entropy:
    """Relative entropy of a scenario's posterior against a control's, over noise draws."""
    input:
        posteriors=scenario_and_control(POSTERIOR),
        field=when(makes_field, rules.reference_field.output),
        resolution=RESOLUTION,
        responses=by_study(
            lambda s, w: [
                shared_response(s, name)
                for name in (w.scenario, w.control)
                if s.plan.route == Route.RESPONSE
            ]
        ),
        improved=by_study(
            lambda s, w: scenario_and_control(IMPROVED)(w) if s.plan.improves_response else []
        ),
    output:
        "results/{study}/{scenario}/relative-entropy/{control}.csv",
    log:
        "results/{study}/logs/relative_entropy-{scenario}-{control}.log",
    conda:
        engine_environment
    threads: 1
    resources:
        **sized("repeated chains"),
    params:
        **given(
            "relative_entropy",
            **(AQUIFER | SAMPLER | SAMPLING | HEADS | CARRY_ERROR),
            measurements=lambda s, w: s.measurements,
            exact=lambda s, w: s.plan.has_exact_density,
            noise_draws=lambda s, w: s.file.synthetic.noise_draws if s.file.synthetic else 1,
            sides=lambda s, w: [
                (s.scenarios[name], s.observations(name)) for name in (w.scenario, w.control)
            ],
        ),
    script:
        "../../scripts/relative_entropy.py"


rule sensitivity:
    """LH-OAT and Sobol indices, over the study's own priors."""
    input:
        response=by_study(lambda s, w: shared_response(s, None)),
    output:
        "results/{study}/sensitivity.csv",
    log:
        "results/{study}/logs/sensitivity.log",
    group:
        "finish"
    conda:
        "../../envs/core.yaml"
    threads: 1
    resources:
        **sized("chains"),
    params:
        **given(
            "sensitivity",
            **AQUIFER,
            **SAMPLING,
            space=lambda s, w: s.space,
            settings=lambda s, w: s.file.sensitivity,
        ),
    script:
        "../../scripts/sensitivity.py"
