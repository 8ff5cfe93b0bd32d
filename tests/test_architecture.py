"""Imports point one way."""

import pytest

from plumewise.jobs.fingerprints import PACKAGE, imported_names

ORDER = [
    "study",
    "geostatistics",
    "engines",
    "emulators",
    "inference",
    "analysis",
    "report",
    "jobs",
    "cli",
]


@pytest.mark.parametrize("package", ORDER)
def test_a_package_imports_none_that_follows_it(package):
    later = [f"plumewise.{name}." for name in ORDER[ORDER.index(package) + 1 :]]
    forbidden = (*later, "snakemake") if later else ()
    for path in (PACKAGE / package).rglob("*.py"):
        assert [name for name in imported_names(path) if name.startswith(forbidden)] == [], path
