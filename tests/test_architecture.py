"""Imports point one way."""

import pytest

from plumewise.jobs.fingerprints import PACKAGE, imported_names

ORDER = [
    *("parameters", "site", "fields", "engines", "responses", "samplers", "inference"),
    *("forecast", "experiments", "files", "study", "report", "jobs", "cli"),
]


@pytest.mark.parametrize("package", ORDER)
def test_a_package_imports_none_that_follows_it(package):
    later = [f"plumewise.{name}." for name in ORDER[ORDER.index(package) + 1 :]]
    forbidden = (*later, "snakemake") if later else ()
    for path in (PACKAGE / package).rglob("*.py"):
        assert [name for name in imported_names(path) if name.startswith(forbidden)] == [], path


@pytest.mark.parametrize("package", ORDER[: ORDER.index("files")])
def test_no_numerical_code_imports_pydantic(package):
    assert not any("pydantic" in imported_names(path) for path in (PACKAGE / package).rglob("*.py"))


def test_samplers_know_nothing_of_sites():
    known = {
        name.split(".")[1]
        for path in (PACKAGE / "samplers").glob("*.py")
        for name in imported_names(path)
        if name.startswith("plumewise.")
    }
    assert not known & set(ORDER[1 : ORDER.index("samplers")])
