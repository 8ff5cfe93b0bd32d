"""Any amount in a volume, wherever a table names it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plumewise.files.conversion import factor
from plumewise.study.load import load_study
from tests.lab_tables import DETECTED, as_read, lab_study, lab_table
from tests.studies import study
from tests.test_reading import refusal

MILLIGRAMS_A_LITRE = ["mg/L", "MG/L", "ppm", "g/m3", "g/m³", "g m-3", "mg L-1", "mg·L⁻¹", "mg_l"]
MILLIGRAMS_A_LITRE += ["milligrams per liter", "ug/mL", "mg/dm3", "g/m**3", "mg N/L", "mg/l asNO3"]


@pytest.mark.parametrize(
    ("units", "rate", "total"),
    [
        ({"concentration": "pCi/L"}, "nCi/d", "2 mCi"),
        ({"concentration": "Bq/L"}, "kBq/d", "2 GBq"),
        ({"concentration": "mmol/L", "time": "y"}, "mol/y", "2000 kmol"),
        ({"concentration": "µM"}, "mmol/d", "2 kmol"),
        ({"concentration": "ppt"}, "µg/d", "2 g"),
        ({"concentration": "mg/L as N"}, "g N/d", "2000 kg N"),
        ({"concentration": "pCi/L", "length": "ft"}, "(pCi/L)·ft³/d", "56.63 µCi"),
        ({"concentration": "CFU/100 mL"}, "(CFU/100 mL)·m³/d", "2e+10 CFU"),
    ],
)
def test_rates_and_released_amounts_follow_the_unit(units, rate, total):
    found = study({"units": units}).units
    unit, size = found.mass_for(2e6)
    assert (found.spelt("{mass}/{time}"), f"{2e6 / size:.4g} {unit}") == (rate, total)


@pytest.mark.parametrize(
    ("unit", "target", "expected"),
    [
        ("Bq/L", "pCi/L", 27.027),
        ("PCI/L", "mBq/L", 37),
        ("MBq/m3", "Bq/L", 1000),
        ("pCi/mL", "pCi/L", 1000),
        ("TU", "Bq/L", 0.118),
        ("M", "ft", 3.2808),
        ("mM", "umol/L", 1000),
        ("lb/ft3", "kg/m3", 16.018),
        *((spelling, "ug/L", 1000) for spelling in MILLIGRAMS_A_LITRE),
    ],
)
def test_a_unit_converts_however_it_is_spelt(unit, target, expected):
    assert factor(unit, target) == pytest.approx(expected, rel=1e-4)


@given(
    st.sampled_from(["TCE", "Nitrate", "Result", "Benzo(a)pyrene", "Chromium (VI)", "NO3-N"]),
    st.sampled_from(
        ["{} {}", "{} ({})", "{} [{}]", "{}_{}", "{} in {}", "{} ({}) final", "{1} {0}"]
    ),
    st.sampled_from(
        ["mg/L", "MG/L", "PPM", "MGL", "mg/L as N", "mg N/L", "mg L-1", "mgL", "mg.l", "g/m3"]
    ),
)
def test_a_unit_counts_anywhere_in_a_header(tmp_path_factory, name, form, unit):
    header = form.format(name, unit)
    lab = lab_table({}, header=header)
    path = lab_study(tmp_path_factory.getbasetemp(), lab, columns={"concentration": header})
    assert as_read(path) == ["120000", "3100", "50000", "50000"]


@pytest.mark.parametrize(
    ("column", "cell"), [("UOM", "ppt"), ("Units", "ng/l as N"), ("Analyte", "PFOA (ng/L)")]
)
def test_a_unit_counts_in_a_column(column, cell, tmp_path):
    lab = lab_table({column: ",".join([cell] * 4)})
    assert as_read(lab_study(tmp_path, lab)) == ["0.12", "0.0031", "0.05", "0.05"]


def test_brackets_may_belong_to_an_analytes_name(tmp_path):
    path = lab_study(tmp_path, lab_table({}, header="Chromium (VI)"), analyte="Chromium (VI)")
    assert (as_read(path), load_study(path).analyte) == (DETECTED, "Chromium (VI)")


@pytest.mark.parametrize("header", ["TCE (PPM)", "TCE (MGL)", "NO3_mgN_L"])
def test_a_unit_is_not_taken_for_part_of_a_name(header, tmp_path):
    assert as_read(lab_study(tmp_path, lab_table({}, header=header), analyte=header))[0] == "120000"


def test_an_activity_may_be_negative(tmp_path):
    lab = lab_table({"Unit": "pCi/L,pCi/L"}, ["21000", "-40"])
    path = lab_study(tmp_path, lab, {"units.concentration": "pCi/L"})
    assert as_read(path) == ["21000", "-40"]


@pytest.mark.parametrize(
    ("header", "columns", "unit", "message"),
    [
        ("Result", {"Unit": "mg/L as N,mg/L as NO3"}, "mg/L", "results as N and as NO3"),
        ("Result", {"Unit": "mg/L as N,mg/L"}, "mg/L", "results with no basis and as N"),
        ("Result", {"Speciation": "as N,as NO3"}, "mg/L", "`where: {Speciation: as N}`"),
        ("Result", {"Speciation": "as NO3,as NO3"}, "mg/L as N", "give both one basis"),
        ("Nitrate as NO3 (mg/L)", {}, "mg/L as N", "give both one basis"),
        ("Result (pCi/L)", {}, "ug/L", "make it the study's `units.concentration`"),
        ("Result (mg/L)", {"Unit": "ug/L,ug/L"}, "ug/L", "and the header mg/L"),
        ("Result", {"RL (mg/L)": "1,1"}, "ug/L", "mentions mg/L"),
        ("Result", {}, "mg/kg", "is not an amount in a volume"),
    ],
)
def test_units_that_disagree_stop_the_run(header, columns, unit, message, tmp_path):
    lab, named = lab_table(columns, header=header), {"concentration": header}
    assert message in refusal(
        lab_study(tmp_path, lab, {"units.concentration": unit}, columns=named)
    )
