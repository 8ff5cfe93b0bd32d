"""Tiny MODFLOW 6 models typed as text, so that a test can spell any file as a user might."""

import numpy as np

from plumewise.engines.own.preparation import prepare
from plumewise.engines.own.simulator import OwnSimulator
from plumewise.study.load import load_study
from tests.studies import write

SOLVER = """BEGIN OPTIONS\nCOMPLEXITY moderate\nEND OPTIONS
BEGIN NONLINEAR\nOUTER_DVCLOSE 1e-7\nOUTER_MAXIMUM 200\nEND NONLINEAR
BEGIN LINEAR\nINNER_DVCLOSE 1e-8\nINNER_RCLOSE 1e-6\nINNER_MAXIMUM 200
LINEAR_ACCELERATION bicgstab\nEND LINEAR\n"""
FLOW_PACKAGES = ("dis", "ic", "npf", "chd", "sto", "wel", "riv", "rch", "evt", "maw", "buy")


def block(heading, *lines):
    return "\n".join([f"BEGIN {heading}", *lines, f"END {heading.split()[0]}\n"])


def arrays(heading="GRIDDATA", **values):
    return block(heading, *(f"{name}\nCONSTANT {value}" for name, value in values.items()))


def listed(*periods, options=()):
    """A package of lists, with the lines of each period in turn."""
    most = max(map(len, periods))
    blocks = (block(f"PERIOD {n}", *lines) for n, lines in enumerate(periods, 1))
    return block("OPTIONS", *options) + block("DIMENSIONS", f"MAXBOUND {most}") + "".join(blocks)


def areal(options=(), **values):
    return block("OPTIONS", "READASARRAYS", *options) + arrays("PERIOD 1", **values)


def timing(*periods):
    counted = block("DIMENSIONS", f"NPER {len(periods)}")
    return block("OPTIONS", "TIME_UNITS days") + counted + block("PERIODDATA", *periods)


def storage(*states, convertible=0, ss=1e-4, sy=0.2):
    blocks = (block(f"PERIOD {n}", state) for n, state in enumerate(states, 1))
    return arrays(iconvert=convertible, ss=ss, sy=sy) + "".join(blocks)


def strip(*heads, rows=5, columns=20, size=10, levels=(10, 0), k=10, convertible=0):
    """The files of flow along the rows, with a western and an eastern head for each period."""
    layers = len(levels) - 1
    bottoms = "\n".join(f"CONSTANT {level}" for level in levels[1:])
    grid = block("OPTIONS", "LENGTH_UNITS meters")
    grid += block("DIMENSIONS", f"NLAY {layers}", f"NROW {rows}", f"NCOL {columns}")
    grid += arrays(delr=size, delc=size, top=levels[0]).replace(
        "END", f"botm LAYERED\n{bottoms}\nEND"
    )
    held = [
        [f"{layers} {row + 1} {c} {h}" for row in range(rows) for c, h in zip((1, columns), pair)]
        for pair in heads
    ]
    return {
        "m.tdis": timing("1 1 1"),
        "m.ims": SOLVER,
        "m.dis": grid,
        "m.ic": arrays(strt=max(map(max, heads))),
        "m.npf": arrays(icelltype=convertible, k=k),
        "m.chd": listed(*held),
    }


def own_transport(files, sources=(), **storage_arrays):
    """The files of a transport model for this flow, with the lines of SSM's SOURCES."""
    sorbs = ["SORPTION LINEAR"] * bool(storage_arrays)
    return {
        "t.dis": files["m.dis"],
        "t.ims": SOLVER,
        "t.ic": arrays(strt=0),
        "t.adv": block("OPTIONS", "SCHEME UTVD"),
        "t.dsp": arrays(alh=10, ath1=2),
        "t.mst": block("OPTIONS", *sorbs) + arrays(porosity=0.25, **storage_arrays),
        "t.ssm": block("SOURCES", *sources),
    }


def typed_study(folder, files, *changes, options=()):
    """Write the model and a study of it. Name files are made from the files that are given."""
    flow = [f"{kind}6 m.{kind} {kind}" for kind in FLOW_PACKAGES if f"m.{kind}" in files]
    transport = [f"{name[2:]}6 {name}" for name in files if name[:2] == "t." and name != "t.ims"]
    own = bool(transport)
    names = {
        "m.nam": block("OPTIONS", *options) + block("PACKAGES", *flow),
        "t.nam": block("PACKAGES", *transport),
        "t.exg": "",
        "mfsim.nam": block("TIMING", "TDIS6 m.tdis")
        + block("MODELS", "GWF6 m.nam flow", *["GWT6 t.nam salt"] * own)
        + block("EXCHANGES", *["GWF6-GWT6 t.exg flow salt"] * own)
        + block("SOLUTIONGROUP 1", "IMS6 m.ims flow", *["IMS6 t.ims salt"] * own),
    }
    for name, content in (names | files).items():
        (path := folder / "model" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    built = {"porosity": 0.25, "dispersivity": {"longitudinal": 10, "transverse": 1}}
    base = {
        "name": "typed",
        "aquifer": {"modflow6": "model"} | ({} if own else built),
        "sources": [{"name": "leak", "x": 45, "y": 25, "mass_rate": 100}],
        "forecast": {"times": [500]},
    }
    return write(folder, *changes, base=base)


def simulator_of(path):
    s = load_study(path)
    prepare(s.aquifer, s.engine, path.parent / "prepared", path.parent)
    return s, OwnSimulator(s.aquifer, s.engine, path.parent / "prepared", path.parent)


def forecast(path):
    """The maps as (time, layer, row, column), and the last heads."""
    s, simulator = simulator_of(path)
    maps, shape = simulator.maps(s.k, s.reference_releases(), s.key_times), s.aquifer.cells.shape
    return maps.concentration.reshape(-1, *shape), maps.head.reshape(shape)


def point(x, y, layer=1):
    return np.array([[x, y, layer, np.nan, np.nan]], float)
