"""The exports that are read with no `columns:`. Each holds 120, 3.1, <50 and <50 µg/L."""

import datetime

import numpy as np
import openpyxl
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from plumewise.study.load import load_study
from tests.lab_tables import NON_DETECTS, WELLS, as_read, lab_study, lab_table
from tests.test_reading import refusal

PORTAL = """\
Sample-Routine,2021-03-25,MW-1,,TCE,Total,120,ug/l,,Accepted,,
Sample-Routine,2021-03-25,MW-2,,TCE,Recoverable,3.1,ug/l,J,Final,1,ug/l
Sample-Routine,2021-03-25,MW-3,Not Detected,TCE,Total,,,,Accepted,0.05,mg/l
Quality Control Sample-Field Replicate,2021-03-25,MW-4,Not Detected,TCE,,50,ug/l,,Accepted,50,ug/l
Quality Control Sample-Field Blank,2021-03-25,MW-1,,TCE,Total,0.2,ug/l,,Accepted,,
Sample-Routine,2021-03-25,MW-2,,TCE,Total,999,ug/l,,Rejected,,
Field Msr/Obs,2021-03-25,MW-2,,pH,,7,None,,Accepted,,
"""
EXPORTS = {
    "Water Quality Portal": "ActivityTypeCode,ActivityStartDate,MonitoringLocationIdentifier,"
    "ResultDetectionConditionText,CharacteristicName,ResultSampleFractionText,ResultMeasureValue,"
    "ResultMeasure/MeasureUnitCode,MeasureQualifierCode,ResultStatusIdentifier,"
    "DetectionQuantitationLimitMeasure/MeasureValue,"
    "DetectionQuantitationLimitMeasure/MeasureUnitCode\n" + PORTAL,
    "Water Quality Portal 3": "Activity_TypeCode,Activity_StartDate,Location_Identifier,"
    "Result_ResultDetectionCondition,Result_Characteristic,Result_SampleFraction,Result_Measure,"
    "Result_MeasureUnit,Result_MeasureQualifierCode,Result_MeasureStatusIdentifier,"
    "DetectionLimit_MeasureA,DetectionLimit_MeasureUnitA\n" + PORTAL,
    "EQuIS": """\
SYS_LOC_CODE,SAMPLE_DATE,SAMPLE_TYPE_CODE,FRACTION,CHEMICAL_NAME,RESULT_NUMERIC,RESULT_UNIT,\
REPORT_RESULT_TEXT,REPORT_RESULT_VALUE,REPORT_RESULT_UNIT,REPORT_RESULT_LIMIT,\
REPORTING_DETECTION_LIMIT,DETECTION_LIMIT_UNIT,DETECT_FLAG,VALIDATED_YN,REPORTABLE_RESULT
MW-1,3/25/2021,N,N,TCE,0.12,mg/L,120,120,ug/L,1,0.001,mg/L,Y,Y,Yes
MW-1,3/25/2021,N,N,TCE,0.1,mg/L,100,100,ug/L,1,0.001,mg/L,Y,Y,No
MW-2,3/25/2021,FD,T,TCE,0.0031,mg/L,3.1,3.1,ug/L,1,0.001,mg/L,Y,N,Yes
MW-3,3/25/2021,N,N,TCE,,mg/L,< 50,50,ug/L,50,0.05,mg/L,N,Y,Yes
MW-4,3/25/2021,N,N,TCE,,mg/L,< 50,,ug/L,50,0.05,mg/L,N,Y,Yes
,3/25/2021,TB,N,TCE,,mg/L,< 1,1,ug/L,1,0.001,mg/L,N,Y,Yes
""",
    "ESdat": """\
Location_Code,Field_ID,Sampled_Date_Time,Sample_Type,ChemName,Total_or_Filtered,Prefix,\
Concentration,Output Unit
MW-1,MW-1,25 Mar 2021,Normal,TCE,T,,120,µg/L
MW-2,QC01,25 Mar 2021,Field_D,TCE,T,,3.1,µg/L
MW-3,MW-3,25 Mar 2021,Normal,TCE,T,<,50,µg/L
MW-4,MW-4,25 Mar 2021,Normal,TCE,T,<,0.05,mg/L
,QC02,25 Mar 2021,Trip_B,TCE,T,<,1,µg/L
""",
    "GeoTracker": """\
FIELD_PT_NAME,LOGDATE,QCCODE,MODPARLIST,BASIS,PARLABEL,PARVAL,PARVQ,LABDL,REPDL,UNITS,QUALIFIER
MW-1,20210325,CS,T,N,TCE,120,=,0.1,0.5,UG/L,
MW-1,20210325,MS1,F,N,TCE,170,=,0.1,0.5,UG/L,
MW-2,20210325,CS,F,N,TCE,3.1,TR,1,5,UG/L,J
MW-3,20210325,CS,F,N,TCE,50,<,10,50,UG/L,
MW-4,20210325,CS,F,N,TCE,0,ND,10,50,UG/L,
QCTB,20210325,CS,F,N,TCE,0,ND,0.1,0.5,UG/L,
""",
    "AGS4": """\
"GROUP","SAMP"
"HEADING","LOCA_ID","SAMP_TOP","SAMP_TYPE","SAMP_ID","SAMP_DTIM"
"UNIT","","m","","","yyyy-mm-ddThh:mm"
"TYPE","ID","2DP","PA","ID","DT"
"DATA","MW-1","1.00","ES","S0","2020-01-02T00:00"
"DATA","MW-4","5.00","EW","S4","2021-03-25T00:00"
"DATA","MW-1","5.00","EW","S1","2021-03-25T00:00"
"DATA","MW-2","5.00","EW","S2","2021-03-25T00:00"
"DATA","MW-3","5.00","EW","S3","2021-03-25T00:00"

"GROUP","ERES"
"HEADING","LOCA_ID","SAMP_TOP","SAMP_TYPE","SAMP_ID","ERES_MATX","ERES_NAME","ERES_RVAL",\
"ERES_RUNI","ERES_RTXT","ERES_DETF","ERES_RDLM","ERES_DUNI","ERES_DTIM"
"UNIT","","m","","","","","","","","","","","yyyy-mm-dd"
"DATA","MW-1","1.00","ES","S0","SOLID","TCE","9","mg/kg","9","Y","1","mg/kg","2021-04-01"
"DATA","MW-1","5.00","EW","S1","LIQUID","TCE","120","ug/l","120","Y","1","ug/l","2021-04-01"
"DATA","MW-2","5.00","EW","S2","LIQUID","TCE","3.1","ug/l","3.1","Y","1","ug/l","2021-04-01"
"DATA","MW-3","5.00","EW","S3","LIQUID","TCE","","ug/l","<50","N","50","ug/l","2021-04-01"
"DATA","MW-4","5.00","EW","S4","LIQUID","TCE","","ug/l","ND","N","0.05","mg/l","2021-04-01"

"GROUP","LOCA"
"HEADING","LOCA_ID","LOCA_NATE","LOCA_NATN"
"UNIT","","km","km"
"DATA","MW-1","0.09","0.05"
"DATA","MW-2","0.12","0.055"
"DATA","MW-3","0.15","0.085"
"DATA","MW-4","0.18","0.015"
""",
    "GWSDAT": """\
WellName,Constituent,SampleDate,Result,Units,Flags
MW-1,TCE,44280,120,ug/l,E-acc
MW-2,TCE,44280,3.1,ug/l,NotInNAPL
MW-2,TCE,44280,999,ug/l,Omit
MW-3,TCE,44280,ND<50,ug/l,
MW-4,TCE,44280,ND<0.05,mg/l,
""",
    "ProUCL": """\
Well,Date,PCE,D_PCE,TCE,d_TCE
MW-1,2021-03-25,1,0,120,1
MW-2,2021-03-25,7,1,3.1,1
MW-2,2021-03-25,7,1,1E31,
MW-3,2021-03-25,8,1,50,0
MW-4,2021-03-25,1,0,50,0
Total,,24,3,223.1,2
""",
}


def assert_read_rightly(path):
    s = load_study(path)
    assert as_read(path) == NON_DETECTS
    assert s.analyte == "TCE"
    assert set(map(s.units.when, s.sampling.time)) == {"2021-03-25"}
    np.testing.assert_allclose(s.sampling.places, [[90, 50], [120, 55], [150, 85], [180, 15]])
    return s


@pytest.mark.parametrize("layout", EXPORTS)
def test_a_known_layout_needs_no_columns(layout, tmp_path):
    s = assert_read_rightly(lab_study(tmp_path, EXPORTS[layout], analyte="TCE"))
    assert f"in the layout of {layout}:" in s.tables_read[-1]


def test_an_ags_file_also_gives_the_wells(tmp_path):
    assert_read_rightly(lab_study(tmp_path, EXPORTS["AGS4"], {"wells": "lab.csv"}))


def test_a_result_that_the_study_names_keeps_its_own_unit(tmp_path):
    columns = {"concentration": "RESULT_NUMERIC", "limit": "REPORTING_DETECTION_LIMIT"}
    assert_read_rightly(lab_study(tmp_path, EXPORTS["EQuIS"], columns=columns))


@pytest.mark.parametrize(
    ("name", "results", "samples"),
    [
        (
            "site.Chemistry2e.csv",
            "SampleCode,OriginalChemName,Prefix,Result,Result_Unit,Result_Type",
            "SampleCode,Sampled_Date_Time,Field_ID,Sample_Type",
        ),
        (
            "site.TestResultsQC_v3.txt",
            "#sys_sample_code,chemical_name,lab_qualifiers,result_value,result_unit,result_type_code",
            "#sys_sample_code,sample_date,sys_loc_code,sample_type_code",
        ),
    ],
)
def test_results_are_joined_to_the_labs_file_of_samples(name, results, samples, tmp_path):
    results += "\nA,TCE,,120,ug/L,REG\nB,TCE,,3.1,ug/L,REG\nC,TCE,<,50,ug/L,REG\n"
    (tmp_path / name).write_text(results + "D,TCE,<,50,ug/L,REG\nE,TCE,,98,%,REG\n")
    path = lab_study(tmp_path, "", table=name)
    assert "with no dates: put their table of samples" in refusal(path)
    samples += "\nE,,,LCS\n" + "".join(
        f"{c},2021-03-25,MW-{n},N\n" for n, c in enumerate("ABCD", 1)
    )
    sibling = name.replace("Chemistry", "Sample").replace("TestResultsQC", "Sample")
    (tmp_path / sibling).write_text(samples)
    assert_read_rightly(path)


def test_gwsdats_workbook_has_its_wells_beside_its_results(tmp_path):
    book = openpyxl.Workbook()
    wells = [*WELLS.replace("well,x,y", "WellName,XCoord,YCoord").splitlines(), ""]
    book.active.append([None, "Historical Monitoring Data", *[None] * 6, "Well Coordinates"])
    for result, well in zip(EXPORTS["GWSDAT"].splitlines(), wells, strict=True):
        book.active.append(f",{result},,{well}".split(","))
    book.save(tmp_path / "site.xlsx")
    assert_read_rightly(lab_study(tmp_path, "", {"wells": "site.xlsx"}, table="site.xlsx"))


def test_two_tables_of_results_side_by_side_are_refused(tmp_path):
    lab = "".join(f"{row},,{row}\n" for row in lab_table({}).splitlines())
    assert "side by side" in refusal(lab_study(tmp_path, lab))


def test_serial_numbers_follow_the_workbooks_date_system(tmp_path):
    book = openpyxl.Workbook()
    book.epoch = CALENDAR_MAC_1904
    book.active.append(["Well", "Date", "Result"])
    book.active.append(["MW-1", 43548, 120])
    book.active.append(["MW-2", datetime.date(2023, 3, 25), 3])
    book.save(tmp_path / "lab.xlsx")
    s = load_study(lab_study(tmp_path, "", table="lab.xlsx"))
    assert set(map(s.units.when, s.sampling.time)) == {"2023-03-25"}


def test_the_portals_results_over_the_range_are_censored_from_above(tmp_path):
    lab = EXPORTS["Water Quality Portal"].replace(
        "Not Detected", "Present Above Quantification Limit"
    )
    assert as_read(lab_study(tmp_path, lab, analyte="TCE")) == ["120", "3.1", ">50", ">50"]
