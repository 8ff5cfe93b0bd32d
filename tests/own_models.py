"""Small MODFLOW 6 models as a user would write them, and samples made in them without Plumewise."""

import shutil
import subprocess

import flopy
import numpy as np
import pandas as pd
from flopy import mf6

from plumewise.engines.mf6_install import find_mf6

ROWS, COLUMNS, SIZE = 12, 20, 10.0
TRANSPORT = {
    "porosity": 0.25,
    "dispersivity": {"longitudinal": 12, "transverse": 3, "vertical": 0.5},
}


def brick_cells(size):
    """Every other row is shifted by half a cell, so each cell has six neighbours."""
    xs, vertices, cells = np.arange(2 * COLUMNS + 2) * size / 2, {}, []
    for row, column in np.ndindex(ROWS, COLUMNS):
        top, first = (ROWS - row) * size, 2 * column + row % 2
        ring = [(xs[first + n], top) for n in range(3)] + [
            (xs[first + n], top - size) for n in (2, 1, 0)
        ]
        numbers = [vertices.setdefault(point, len(vertices)) for point in ring]
        cells.append([len(cells), xs[first + 1], top - size / 2, 6, *numbers])
    return {
        "ncpl": len(cells),
        "vertices": [[n, *point] for point, n in vertices.items()],
        "cell2d": cells,
    }


def build(folder, disv=False, transient=False, transport=False, metre=1.0, day=1.0, **mst):
    """Two layers under a water table, turned and offset, with a river and a pumping well.

    `metre` and `day` are those sizes in the model's units. `mst` changes its transport.
    """
    simulation = mf6.MFSimulation(sim_ws=folder, verbosity_level=0)
    periods = [(250 * day, 25, 1.0)] * 4 if transient or transport else [(1.0, 1, 1.0)]
    mf6.ModflowTdis(
        simulation,
        nper=len(periods),
        perioddata=periods,
        time_units="days" if day == 1 else "hours",
    )
    closure = {"outer_dvclose": 1e-6, "inner_dvclose": 1e-7, "linear_acceleration": "bicgstab"}
    flow = mf6.ModflowGwf(simulation, modelname="site")
    solver = mf6.ModflowIms(simulation, filename="flow.ims", outer_maximum=100, **closure)
    simulation.register_ims_package(solver, ["site"])
    inside = np.ones((2, ROWS, COLUMNS), int)
    inside[:, 0, 8:12] = 0
    cells = {"nlay": 2, "top": 16 * metre, "botm": [4 * metre, -4 * metre], "angrot": 20}
    cells |= {
        "xorigin": 900 * metre,
        "yorigin": 300 * metre,
        "length_units": "meters" if metre == 1 else "feet",
    }
    cells |= (
        brick_cells(SIZE * metre)
        if disv
        else {"nrow": ROWS, "ncol": COLUMNS, "delr": SIZE * metre, "delc": SIZE * metre}
    )
    cells["idomain"] = inside.reshape(2, -1) if disv else inside
    (mf6.ModflowGwfdisv if disv else mf6.ModflowGwfdis)(flow, **cells)

    def at(layer, row, column):
        return (layer, row * COLUMNS + column) if disv else (layer, row, column)

    row, column = np.indices((ROWS, COLUMNS))
    k = (
        np.exp(2 + 0.5 * np.sin(column / 3) * np.cos(row / 2))
        * np.array([1, 2])[:, None, None]
        * metre
        / day
    )
    mf6.ModflowGwfnpf(flow, icelltype=[1, 0], k=k.reshape(cells["idomain"].shape), k33=metre / day)
    mf6.ModflowGwfic(flow, strt=11 * metre)
    heads = [11.4, 12, 11, 11.8] if transient else [11.4]
    held = {
        n: [(at(layer, r, 0), head * metre) for layer in (0, 1) for r in range(ROWS)]
        for n, head in enumerate(heads)
    }
    mf6.ModflowGwfchd(flow, stress_period_data=held)
    mf6.ModflowGwfriv(
        flow,
        stress_period_data=[
            (at(0, r, COLUMNS - 1), 10 * metre, 150 * metre**2 / day, 9 * metre)
            for r in range(ROWS)
        ],
    )
    mf6.ModflowGwfwel(flow, stress_period_data=[(at(1, 6, 15), -25 * metre**3 / day)])
    mf6.ModflowGwfrcha(flow, recharge=6e-4 * metre / day)
    if transient:
        mf6.ModflowGwfsto(
            flow, iconvert=[1, 0], ss=1e-4, sy=0.25, steady_state={0: True}, transient={1: True}
        )
    if transport:
        plume = mf6.ModflowGwt(simulation, modelname="plume")
        solver = mf6.ModflowIms(simulation, filename="plume.ims", outer_maximum=100, **closure)
        simulation.register_ims_package(solver, ["plume"])
        (mf6.ModflowGwtdisv if disv else mf6.ModflowGwtdis)(plume, **cells)
        mf6.ModflowGwtic(plume, strt=mst.pop("strt", 0.0))
        mf6.ModflowGwtadv(plume, scheme="utvd")
        mf6.ModflowGwtdsp(plume, alh=12 * metre, ath1=3 * metre, ath2=0.5 * metre, atv=3 * metre)
        mf6.ModflowGwtmst(plume, porosity=0.25, **mst)
        mf6.ModflowGwtssm(plume)
        mf6.ModflowGwfgwt(simulation, exgtype="GWF6-GWT6", exgmnamea="site", exgmnameb="plume")
    simulation.set_all_data_external(external_data_folder="arrays")
    simulation.write_simulation(silent=True)
    return folder


def planted_plume(folder, scratch, source, release):
    """The grid, the times and the concentrations with a source put into the model's transport.

    `source` is (layer, plan cell), and `release` is its start, end and rate, in the model's units.
    """
    shutil.copytree(folder, scratch)
    for name in sorted(scratch.rglob("mfsim.nam")):  # Flow comes before transport.
        simulation = mf6.MFSimulation.load(sim_ws=name.parent, verbosity_level=0)
        for model in (m for m in simulation.model_dict.values() if m.model_type == "gwt6"):
            grid, (start, end, rate) = model.modelgrid, release
            cell = (source[0], *np.unravel_index(source[1], grid.shape[1:]))
            loads = mf6.ModflowGwtsrc(
                model, stress_period_data=[(tuple(map(int, cell)), "rate")], filename="planted.src"
            )
            series = [(0.0, 0.0), (start, rate), (end, 0.0), (1e20, 0.0)]
            loads.ts.initialize(
                filename="planted.ts",
                timeseries=series,
                time_series_namerecord="rate",
                interpolation_methodrecord="stepwise",
            )
            if model.get_package("oc"):
                model.remove_package("oc")
            mf6.ModflowGwtoc(
                model, concentration_filerecord="planted.ucn", saverecord=[("CONCENTRATION", "ALL")]
            )
            simulation.write_simulation(silent=True)
        subprocess.run([find_mf6()], cwd=name.parent, check=True, capture_output=True)
    with flopy.utils.HeadFile(next(scratch.rglob("planted.ucn")), text="concentration") as file:
        return grid, file.times, file.get_alldata().reshape(len(file.times), grid.nlay, -1)


def sampled(grid, ends, saved, wells, times):
    x, y = np.ravel(grid.xcellcenters), np.ravel(grid.ycellcenters)
    rows = [
        (
            f"W{number}",
            x[cell],
            y[cell],
            layer + 1,
            time,
            np.interp(time, ends, saved[:, layer, cell]),
        )
        for number, (layer, cell) in enumerate(wells)
        for time in times
    ]
    columns = ["well", "x", "y", "layer", "time", "concentration"]
    return pd.DataFrame(rows, columns=columns)


def centre(grid, cell):
    return float(np.ravel(grid.xcellcenters)[cell]), float(np.ravel(grid.ycellcenters)[cell])
