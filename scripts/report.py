from pathlib import Path

from plumewise.inference.posterior import open_posterior
from plumewise.jobs.artifacts import by_scenario, load, load_table, open_lazily
from plumewise.jobs.context import running
from plumewise.jobs.leftovers import remove_leftovers
from plumewise.report.findings import Findings
from plumewise.report.page import write_report
from plumewise.report.samples_read import write_samples

with running(snakemake) as job:
    stored = job.input
    tables = {Path(path).stem: load_table(path) for path in stored.tables}
    findings = Findings(
        study=job.given.study,
        summary=tables.pop("summary"),
        tables=tables,
        emulator_checks={n: load(path) for n, path in by_scenario(stored.emulator_checks).items()},
        posteriors={n: open_posterior(path) for n, path in by_scenario(stored.posteriors).items()},
        forecasts={n: open_lazily(path) for n, path in by_scenario(stored.forecasts).items()},
        fields={n: open_lazily(path) for n, path in by_scenario(stored.fields).items()},
        drilling={n: load(path) for n, path in by_scenario(stored.drilling).items()},
        reference_field=load(stored.reference_field),
        reference=load(stored.reference),
        cross_check=load(stored.cross_check),
        resolution=load(stored.resolution),
        receptor_cells={n: load(path) for n, path in by_scenario(stored.receptor_cells).items()},
        improvements={Path(path).parts[-3]: load(path) for path in stored.improvements},
    )
    folder = Path(job.output.page).parent
    remove_leftovers(folder, list(findings.study.scenarios), list(stored))
    write_samples(findings.study, folder)
    write_report(findings, folder, job.provenance(), snakemake.threads)
