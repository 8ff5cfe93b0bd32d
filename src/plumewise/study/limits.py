"""Sizes past which input is refused before anything is allocated."""

CELLS = 4_000_000
JOINT_CELLS = 60_000
FILE_BYTES = 100_000_000
STUDY_FILE_BYTES = 1_000_000
TABLE_ROWS = 200_000
MEASUREMENTS = 5_000
REALIZATIONS = 100_000
PERIODS = 2_000
FORECAST_TIMES = 500
FORECAST_VALUES = 50_000_000  # cells x times
TABLE_VALUES = 250_000_000  # wells x candidate cells x lags
