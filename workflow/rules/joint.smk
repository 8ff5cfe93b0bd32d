rule joint_chains:
    """Two chains over the field, its parameters and the sources."""
    input:
        stamp=STAMP,
        field=when(makes_field, rules.reference_field.output),
        resolution=RESOLUTION,
    output:
        "results/{study}/{scenario}/batches/chains-{pair}.nc",
    log:
        "results/{study}/logs/joint_chains-{scenario}-{pair}.log",
    conda:
        "../../envs/geostatistics.yaml"
    threads: 1
    resources:
        **sized("joint"),
    params:
        **given("joint_chains", **JOINT, pairs=lambda s, w: division.chain_pairs(s)),
    script:
        "../../scripts/joint_chains.py"


rule joint_posterior:
    """All chains together, run on if they do not yet agree."""
    input:
        field=when(makes_field, rules.reference_field.output),
        resolution=RESOLUTION,
        chains=by_study(
            lambda s, w: expand(
                rules.joint_chains.output, **w, pair=range(division.chain_pairs(s))
            )
        ),
    output:
        POSTERIOR,
    log:
        "results/{study}/logs/joint_posterior-{scenario}.log",
    wildcard_constraints:
        study=studies_where(lambda s: s.plan.route == Route.JOINT),
    conda:
        "../../envs/geostatistics.yaml"
    threads: 1
    resources:
        **sized("joint"),
    params:
        **given("joint_posterior", **JOINT),
    script:
        "../../scripts/joint_posterior.py"
