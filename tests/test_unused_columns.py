"""A table of no known layout: what is read, what stops the run, and how a study answers."""

import re

import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from plumewise.errors import StudyError
from plumewise.report.samples_read import write_samples
from plumewise.study.load import load_study
from tests.lab_tables import DETECTED, NON_DETECTS, WELLS, as_read, lab_study, lab_table
from tests.studies import plumewise
from tests.test_reading import refusal

OVER_RANGE = ["120", "3.1", ">50", ">50"]
ORDINARY = {
    "Sampler": "JD,ND,MS,U",
    "Sampled by": "TB,FB,TB,FB",
    "Initials": "T,F,T,F",
    "Lab": "ALS,SGS,ALS,SGS",
    "Dilution": "1,,1,1",
    "Depth (m)": "5,6,7.5,8",
    "DO (mg/L)": "2.1,3,0.4,1",
    "Who": "AB,MS,AB,JD",
    "Season": "spring,fall,spring,fall",
    "Turbidity": "<1,3,5,<1",
    "Basis": "Wet,NA,Wet,",
    "Weather": "dry,wet,dry,rain",
    "Comment": "cloudy,,pump replaced,the trip blank for this round was clean",
    "Validated": "Y,Y,Y,Y",
    "Method": "8260B,8260C,8260B,8260B",
    "Zone": "source,plume,plume,background",
    "Matrix": "WG,GW,,Groundwater",
    "Fraction": "T,N,Total,",
    "Sample Type": "Grab,N,FD,Primary",
    "Flag": "NA,NA,J,NA",
}


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"ND Flag": "N,N,Y,Y"}, NON_DETECTS),
        ({"Detected": "TRUE,TRUE,FALSE,FALSE"}, NON_DETECTS),
        ({"Qualifier": ",J,,", "Review Flag": ",,Not detected,U"}, NON_DETECTS),
        ({"Flag": ",,U,U", "Hit": "1,1,0,0", "As text": "120,3.1,<50,<50"}, NON_DETECTS),
        ({"Sign": ",,>,>"}, OVER_RANGE),
        ({"censored": ",,>,>"}, OVER_RANGE),
    ],
)
def test_signs_and_flags_are_read(columns, expected, tmp_path):
    assert as_read(lab_study(tmp_path, lab_table(columns))) == expected


def test_a_result_over_the_range_is_censored_from_above(tmp_path):
    lab = lab_table({}, ["120", "3.1", "> 50", "≥50 E"])
    assert as_read(lab_study(tmp_path, lab)) == OVER_RANGE


@given(st.lists(st.sampled_from(list(ORDINARY)), unique=True), st.sampled_from(["Result", "TCE"]))
def test_ordinary_columns_change_nothing(tmp_path_factory, chosen, header):
    lab = lab_table({name: ORDINARY[name] for name in chosen}, NON_DETECTS, header)
    path = lab_study(tmp_path_factory.getbasetemp(), lab, columns={"concentration": header})
    assert as_read(path) == NON_DETECTS


@pytest.mark.parametrize("header", ["Result", "TCE"])
@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("Op", "=,=,<,<"),
        ("Vorzeichen", ",,>,"),
        ("Condition", ",,Not Detected,"),
        ("Reported", "120,3.1,<50,<50"),
        ("Hit", "1,1,0,0"),
        ("BelowLOQ", "no,no,yes,yes"),
        ("Operator", ",,<,<"),
        ("Det", "D,D,N,N"),
        ("Kind", "N,N,AB,SD"),
        ("Detected", "Y,Y,,"),
        ("Aquifer No", "1,2,1,1"),
        ("Mark", ",,x,x"),
        ("Cens", "0,0,-1,1"),
        ("Result status", "A,A,Q,A"),
        ("Review", "ok,ok,rejected,ok"),
        ("Reported in", "mg/L,mg/L,mg/L,mg/L"),
        ("Prep", "Dissolved,Total,Total,Total"),
        ("Part", "D,T,D,T"),
        ("Filtered", "Y,N,Y,N"),
        ("Fraction", "D,,D,D"),
        ("Form", "as N,as NO3,as N,as N"),
        ("Purpose", "routine,Field Blank,routine,routine"),
        ("Bottle", "MW-1,MW-2 MS,MW-3,MW-4"),
        ("Source", "well,surface water,well,well"),
        ("Matrix", "WG,WS,WG,WG"),
        ("Aquifer", ",deep,,"),
        ("Horizon", "shallow,deep,shallow,shallow"),
        ("Layer", "1,1,2,1"),
    ],
)
def test_a_column_that_could_change_a_result_stops_until_dismissed(header, column, cells, tmp_path):
    lab, keys = lab_table({column: cells}, header=header), {"columns": {"concentration": header}}
    assert f"`ignore: [{column}]`" in refusal(lab_study(tmp_path, lab, **keys))
    assert as_read(lab_study(tmp_path, lab, ignore=[column], **keys)) == DETECTED


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"Op": "=,=,<,<"}, NON_DETECTS),
        ({"Reported in": "ng/L,ug/L,ug/L,ug/L"}, ["0.12", "3.1", "50", "50"]),
        ({"Prep": "Dissolved,Total,Total,Dissolved"}, ["120", "50"]),
        ({"Purpose": "routine,Field Blank,routine,routine"}, ["120", "50", "50"]),
    ],
)
def test_the_mend_in_a_message_works(columns, expected, tmp_path):
    mend = re.search("`(.*?)`", refusal(lab_study(tmp_path, lab_table(columns))))[1]
    assert as_read(lab_study(tmp_path, lab_table(columns), **yaml.safe_load(mend))) == expected


def test_a_non_detect_with_no_result_is_not_dropped_unasked(tmp_path):
    lab = lab_table({"Condition": ",,Not Detected,Not Detected"}, ["120", "3.1", "", ""])
    assert "'Condition' seems to hold non-detect flags" in refusal(lab_study(tmp_path, lab))


def test_quality_controls_are_left_out_and_unknown_codes_are_asked_for(tmp_path):
    controls = ["MS", "MS_D", "Trip_B", "Field_B", "Trip_S", "MS1", "SD1", "LB1", "AB", "BD", "FS"]
    lab = lab_table({"Sample Type": "N,N,N,N"})
    lab += "".join(f"MW-1,2021-03-25,900,{code}\n" for code in controls)
    assert as_read(lab_study(tmp_path, lab)) == DETECTED
    lab = lab_table({"Sample Type": "FS,FS,FD,FS"})
    assert "the code 'FS' is not known" in refusal(lab_study(tmp_path, lab))
    assert as_read(lab_study(tmp_path, lab, codes={"Sample Type": {"FS": "keep"}})) == DETECTED


@pytest.mark.parametrize(
    ("columns", "results", "codes"),
    [
        ({"Flag": "H,J H,BD,BD H"}, DETECTED, {"Flag": {"BD": "below", "H": "keep"}}),
        ({"Hit": "x,x,,"}, DETECTED, {"Hit": {"x": "keep", "": "below"}}),
        ({"Lab note": "a,b,c,c"}, DETECTED, {"Lab note": {"c": "below", "otherwise": "keep"}}),
        (
            {"RL": "1,1,50,50"},
            ["120", "3.1", "n.n.", "50 K"],
            {"Result": {"n.n.": "below", "K": "below"}},
        ),
    ],
)
def test_a_study_maps_its_labs_own_codes(columns, results, codes, tmp_path):
    assert as_read(lab_study(tmp_path, lab_table(columns, results), codes=codes)) == NON_DETECTS


@pytest.mark.parametrize(
    "columns",
    [
        {"TCE qual": ",,U,U", "PCE": "<1,ND,4,5", "PCE qual": "U,U,R,", "VC": "ND,ND,ND,ND"},
        {"Q": ",,U,U", "PCE": "1,1,4,5", "Q ": "U,U,,"},
        {"cis-DCE": "1,1,4,5", "cis-DCE detected": "N,N,Y,Y", "TCE_detected": "Y,Y,N,N"},
    ],
)
def test_in_a_wide_table_each_analyte_has_its_own_flags(columns, tmp_path):
    lab = lab_table(columns, header="TCE")
    assert as_read(lab_study(tmp_path, lab, analyte="TCE")) == NON_DETECTS


def test_only_the_wells_in_use_must_share_an_aquifer(tmp_path):
    wells = "".join(f"{row},\n" for row in WELLS.splitlines()).replace("y,", "y,Aquifer")
    path = lab_study(tmp_path, lab_table({}), wells=wells + "MW-5,9,9,deep\n")
    assert as_read(path) == DETECTED
    path = lab_study(tmp_path, lab_table({}), wells=wells.replace("15,", "15,deep"))
    assert 'the aquifers "", deep' in refusal(path)


def test_the_odd_row_with_no_date_is_left_out_but_not_many(tmp_path):
    undated = "MW-1,,7\n"
    assert "line 6: '' is not a date" in refusal(lab_study(tmp_path, lab_table({}) + undated))
    s = load_study(lab_study(tmp_path, lab_table({}) + "MW-1,2021-04-25,5\n" * 100 + undated))
    assert "left out 1 row with no date" in s.tables_read[-1]


def test_check_names_the_analyte_and_writes_what_it_read(tmp_path):
    lab = lab_table({}, ["0.12", "0.0031", "<0.05", ">0.05"], "TCE (mg/L)")
    said = plumewise(tmp_path, "check", lab_study(tmp_path, lab, analyte="TCE"))
    assert re.search("Analyte +TCE", said)
    assert (tmp_path / "results/plain/samples.csv").read_text().splitlines() == [
        "well,x,y,time,solute,concentration,censored,date",
        "MW-1,90,50,44280,TCE,120,,2021-03-25",
        "MW-2,120,55,44280,TCE,3.1,,2021-03-25",
        "MW-3,150,85,44280,TCE,50,<,2021-03-25",
        "MW-4,180,15,44280,TCE,50,>,2021-03-25",
    ]


def test_samples_csv_reads_back_and_keeps_names_as_text(tmp_path):
    lab = lab_table({"Analyte": ",".join(["=TCE"] * 4)}, ["120", "-3.1", "<50", ">50"])
    write_samples(load_study(lab_study(tmp_path, lab)), tmp_path)
    assert set(pd.read_csv(tmp_path / "samples.csv").solute) == {"'=TCE"}
    assert as_read(lab_study(tmp_path, "", table="samples.csv")) == ["120", "-3.1", "<50", ">50"]


def test_results_that_are_minus_their_limits_stop_the_run(tmp_path):
    limits = {"PQL": "5,5,5,50"}
    counts = lab_study(tmp_path, lab_table(limits, ["120", "3.1", "-5", "-0.7"]))
    assert as_read(counts) == ["120", "3.1", "-5", "-0.7"]
    with pytest.raises(StudyError, match="-5 is minus its limit"):
        as_read(lab_study(tmp_path, lab_table(limits, ["120", "3.1", "-5", "-50"])))
