"""Importing this does once what most jobs would do first."""

import gc
from importlib import import_module

MODULES = [
    "netCDF4",
    "snakemake.iocontainers",
    "snakemake.logging",
    "plumewise.cli.forks",
    "plumewise.forecast.reference",
    "plumewise.responses.table",
    "plumewise.jobs.inversions",
    "plumewise.jobs.responses",
    "plumewise.jobs.context",
]

gc.disable()
for name in MODULES:
    import_module(name)
import_module("numba.core.registry").cpu_target.target_context.refresh()
gc.freeze()
gc.enable()
