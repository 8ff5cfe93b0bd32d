"""What the record says of the model and of itself: the hindcast, leaks, and each well's trend."""

from collections.abc import Iterator

from scipy.special import bdtr

from plumewise.inference.hindcast import MODEL, REPEATING, TREND
from plumewise.inference.stopping import CLEAR_GAIN
from plumewise.report.findings import Findings
from plumewise.report.numbers import listed
from plumewise.report.tables import Table, as_table

METHODS = {
    MODEL: "the model",
    REPEATING: "repeating each well's last samples",
    TREND: "a trend line at each well",
}
MOST_BEHIND = 1.25  # times the least error, which is about the noise of that comparison
LEAST_HELD = 0.75  # A well's samples miss together, so shares near 90% come by chance.


def hindcast_sentences(findings: Findings, scenario: str) -> list[str]:
    if (rows := findings.rows("hindcast", scenario)).empty:
        return []
    rows = rows.set_index("method")
    model, factors = rows.loc[MODEL], (10**rows.error).map("{:.2f}".format)
    cut = findings.study.units.when(model.time)
    sentences = [
        f"As a test, the model was fitted to the samples up to {cut} "
        f"and forecast the {model.samples:,} later ones. Its 90% ranges held {model.held:.0%} of "
        f"them and spanned a factor of {10**model.width:,.1f}. It missed by a factor of "
        f"{factors[MODEL]} on average, against {factors[REPEATING]} for {METHODS[REPEATING]} and "
        f"{factors[TREND]} for {METHODS[TREND]}."
    ]
    if better := [
        METHODS[n] for n in (REPEATING, TREND) if float(factors[n]) < float(factors[MODEL])
    ]:
        sentences.append(
            f"So here the model loses to {listed(better).replace(' and ', ' and to ')}."
        )
    return sentences


def passed_its_test(findings: Findings, scenario: str) -> bool:
    """Tell whether the hindcast's ranges held, and it came near the better of its rivals.

    A source that leaks on unknown to the study spoils later years, however well the next ones go.
    """
    if (rows := findings.rows("hindcast", scenario)).empty or _leaks(findings, scenario):
        return False
    model = rows.set_index("method").loc[MODEL]
    return bool(model.held >= LEAST_HELD and model.error <= MOST_BEHIND * rows.error.min())


def trend_sentences(findings: Findings) -> list[str]:
    trends = findings.tables.get("trends")
    if trends is None or not (tested := trends.trend.count()):
        return []
    rising, falling = ((trends.trend == name).sum() for name in ("increasing", "decreasing"))
    return [
        f"By the Mann-Kendall test, the samples rise at {rising} and fall at {falling} of {tested} "
        f"well{'s' * int(tested > 1)}."
    ]


def record_cautions(findings: Findings, scenario: str) -> list[str]:
    found = [
        f"The study says that {row.source} has stopped, but the samples say that it has not: they "
        f"are fitted far better if it leaks on at about {100 * row.fraction:.2g}% of its last "
        "rate. Clay that gives solute back looks the same. Give the source a `residual`, or the "
        "forecast may be far too low."
        for row in _leaks(findings, scenario)
    ]
    for row in findings.rows("hindcast", scenario).head(1).itertuples():
        if row.held < LEAST_HELD and bdtr(round(row.held * row.samples), row.samples, 0.9) < 0.01:
            found.append(
                f"The forecast is too sure: its 90% ranges held only {row.held:.0%} of the samples "
                "that were held back. Take its ranges as too narrow."
            )
    return found


def _leaks(findings: Findings, scenario: str) -> list:
    return [row for row in findings.rows("leaks", scenario).itertuples() if row.gain > CLEAR_GAIN]


def hindcast_tables(findings: Findings) -> Iterator[Table]:
    if (table := findings.tables.get("hindcast")) is not None and len(table):
        shown = table[["scenario"]].assign(forecast=table.method.map(METHODS))
        shown["mean error"] = table.error.round(3)
        shown["in the 90% range"] = table.held.map("{:.0%}".format, "ignore")
        shown["median width"] = table.width.round(2)
        cut = findings.study.units.when(table.time.iloc[0])
        yield as_table(
            shown,
            f"The {table.samples.iloc[0]:,} samples after {cut}, forecast from those before. "
            "Errors and widths are in powers of ten: 0.3 is a factor of 2.",
        )


def trend_tables(findings: Findings) -> Iterator[Table]:
    table, units = findings.tables.get("trends"), findings.study.units
    if table is not None and table.trend.count():
        shown = table[["well", "samples", "non_detects", "trend"]].assign(S=table.s)
        shown["p"] = table.p_value.map(lambda p: f"{p:.3f}" if p >= 0.001 else "<0.001", "ignore")
        shown["Sen slope"] = table.slope * 365.25 / units.days
        yield as_table(
            shown,
            "Each well's Mann-Kendall test, two-sided at 5%, and its Sen slope in "
            f"{units.concentration} a year. They rest on the samples alone.",
        )
