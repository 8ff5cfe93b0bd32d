from snakemake.utils import min_version

min_version("9.27")


configfile: Path(workflow.basedir, "config/config.yaml")


include: "workflow/rules/common.smk"
include: "workflow/rules/own_model.smk"
include: "workflow/rules/reference.smk"
include: "workflow/rules/conductivity.smk"
include: "workflow/rules/emulators.smk"
include: "workflow/rules/sources.smk"
include: "workflow/rules/joint.smk"
include: "workflow/rules/checks.smk"
include: "workflow/rules/forecast.smk"
include: "workflow/rules/analysis.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        [once_routed(name, [STAMP, rules.report.output.page]) for name in STUDIES],


rule stamp:
    """Without its records Snakemake takes any result for current. A new stamp outdates them."""
    output:
        touch(STAMP),
    localrule: True


onstart:
    with one_message():
        for study in STUDIES.values():
            ownership.claim(study, VERSIONS[study.name])


onsuccess:
    if config["print_answers"]:
        print_answers(STUDIES)
