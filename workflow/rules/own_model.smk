rule prepare_model:
    """A copy of the user's model, with its flow solved."""
    input:
        stamp=STAMP,
    output:
        directory("results/{study}/shared/model"),
    log:
        "results/{study}/logs/prepare_model.log",
    conda:
        "../../envs/modflow.yaml"
    threads: 1
    resources:
        **sized("runs"),
    params:
        **given("prepare_model", **MODEL),
    script:
        "../../scripts/prepare_model.py"


rule backward_run:
    """From one well, or in transient flow from one sample."""
    input:
        model=rules.prepare_model.output,
    output:
        "results/{study}/shared/emulators/{domain}/backward-{visit,\\d+}.nc",
    log:
        "results/{study}/logs/backward_run-{domain}-{visit}.log",
    conda:
        "../../envs/modflow.yaml"
    threads: 1
    resources:
        **sized("runs"),
    params:
        **given("backward_run", **MODEL, **SAMPLING, **REACH),
    script:
        "../../scripts/backward_run.py"


rule join_responses:
    """The backward runs as one response table."""
    input:
        lambda w: expand(
            rules.backward_run.output, **w, visit=range(AS_WRITTEN[w.study].plan.backward_runs)
        ),
    output:
        "results/{study}/shared/emulators/{domain}/backward-table.nc",
    log:
        "results/{study}/logs/join_responses-{domain}.log",
    conda:
        "../../envs/modflow.yaml"
    threads: 1
    resources:
        **sized("table"),
    params:
        **given("join_responses", **AQUIFER, **SAMPLING, **REACH),
    script:
        "../../scripts/join_responses.py"


checkpoint choose_route:
    """Whether the backward runs succeeded, and agree with a forward one."""
    input:
        model=rules.prepare_model.output,
        tables=by_study(
            lambda s, w: expand(rules.join_responses.output, **w, domain=table_domains(s))
        ),
    output:
        route.FINDING,
    log:
        "results/{study}/logs/choose_route.log",
    conda:
        "../../envs/modflow.yaml"
    threads: 1
    resources:
        **sized("runs"),
    params:
        **given(
            "choose_route",
            **MODEL,
            **SAMPLING,
            space=lambda s, w: division.domain_space(s, table_domains(s)[0]),
            obstacle=lambda s, w: route.obstacle_to_forward_route(AS_WRITTEN[s.name]),
        ),
    script:
        "../../scripts/choose_route.py"
