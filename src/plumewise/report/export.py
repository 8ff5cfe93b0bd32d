"""Maps for a GIS: GeoTIFF in the study's CRS, and GeoJSON in longitude and latitude."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import contourpy
import numpy as np
import rasterio.warp
import shapely
import xarray as xr

from plumewise.forecast.regions import SHARES, regions
from plumewise.forecast.stored import field_moments
from plumewise.inference.summary import LEAST_PRESENT_SHARE, given_presence
from plumewise.site.aquifer import Aquifer
from plumewise.site.grid import Grid
from plumewise.site.space import SiteSpace
from plumewise.site.units import Units
from plumewise.storage import whole_file

RASTERS = [
    "head_mean",
    *(f"concentration_{n}" for n in ("mean", "q05", "q50", "q95", "exceedance")),
]
CHANCES = (0.05, 0.5, 0.95)

Feature = tuple[Any, dict]


def export_maps(
    folder: Path,
    aquifer: Aquifer,
    space: SiteSpace,
    units: Units,
    forecast: xr.Dataset | None,
    fields: xr.Dataset | None,
    posterior: xr.DataTree | None,
) -> None:
    grid = aquifer.grid
    if forecast is not None:
        times = [units.when(time) for time in forecast.time.values]
        for name in filter(forecast.__contains__, RASTERS):
            bands = times if "time" in forecast[name].dims else [name]
            _write_layers(folder, name, aquifer, forecast[name].values, bands)
        if "concentration_exceedance" in forecast:
            _write_features(folder / "plume.geojson", grid, _plumes(forecast, aquifer, times))
    if fields is not None:
        for name, values in zip(("ln_k_mean", "ln_k_sd"), field_moments(fields)):
            _write_layers(folder, name, aquifer, values, [name])
    if posterior is not None and (found := list(_source_regions(posterior, space, aquifer))):
        _write_features(folder / "sources.geojson", grid, found)


def _plumes(forecast: xr.Dataset, aquifer: Aquifer, times: list[str]) -> Iterator[Feature]:
    """Outline the plume in the worst layer. The outer cells reach to the grid's edge."""
    grid = aquifer.grid
    columns, rows = (np.r_[0, np.arange(count) + 0.5, count] for count in (grid.nx, grid.ny))
    x, y = np.moveaxis(grid.on_map(*np.meshgrid(columns, rows)), -1, 0)
    limit = float(forecast.attrs["concentration_threshold"])
    for time, chances in zip(times, forecast.concentration_exceedance.values):
        for chance in CHANCES if forecast.attrs["realizations"] > 1 else [0.5]:
            shape = _above(
                x,
                y,
                np.pad(
                    np.nan_to_num(aquifer.cells.on_raster(chances)).max(axis=0).reshape(grid.shape),
                    1,
                    "edge",
                ),
                chance,
            )
            yield shape, {"time": time, "threshold": limit, "least_probability": chance}


def _source_regions(
    posterior: xr.DataTree, space: SiteSpace, aquifer: Aquifer
) -> Iterator[Feature]:
    draws = posterior["posterior"]
    for source in (name for name in space.sources if f"{name}.x" in draws and f"{name}.y" in draws):
        x, y = (given_presence(posterior, f"{source}.{axis}", source) for axis in "xy")
        if len(x) >= LEAST_PRESENT_SHARE * draws[f"{source}.x"].size:
            ess = float(posterior["diagnostics"].ess.sel(parameter=f"{source}.x"))
            found = regions(x, y, ess, *space.search_area(source, aquifer))
            for share, level in zip(SHARES, found.levels):
                yield _above(*found[:3], level), {"source": source, "probability": share}


def _above(x: np.ndarray, y: np.ndarray, values: np.ndarray, level: float) -> Any:
    contours = contourpy.contour_generator(x, y, values, fill_type="OuterOffset")
    rings = (np.split(points, ends[1:-1]) for points, ends in zip(*contours.filled(level, np.inf)))
    shape = shapely.MultiPolygon([(shell, holes) for shell, *holes in rings])
    return shapely.orient_polygons(
        shapely.make_valid(shape, method="structure", keep_collapsed=False)
    )


def _write_features(path: Path, grid: Grid, features: Iterator[Feature] | list[Feature]) -> None:
    listed = [
        {"type": "Feature", "properties": properties}
        | {"geometry": rasterio.warp.transform_geom(grid.crs, "EPSG:4326", shape, precision=8)}
        for shape, properties in features
        if not shape.is_empty
    ]
    with whole_file(path) as scratch:
        scratch.write_text(json.dumps({"type": "FeatureCollection", "features": listed}), "utf-8")


def _write_layers(
    folder: Path, name: str, aquifer: Aquifer, values: np.ndarray, bands: list[str]
) -> None:
    layers = np.stack(
        [aquifer.cells.on_raster(band) for band in values.reshape(len(bands), -1)], axis=1
    )
    for number, layer in enumerate(layers, 1):
        suffix = f"_layer{number}" * bool(aquifer.model)
        _write_raster(folder / f"{name}{suffix}.tif", aquifer.grid, layer, bands)


def _write_raster(path: Path, grid: Grid, values: np.ndarray, bands: list[str]) -> None:
    layout = {"width": grid.nx, "height": grid.ny, "count": len(bands), "dtype": "float32"}
    place = {"crs": grid.crs, "transform": rasterio.Affine(*grid.image_frame), "nodata": np.nan}
    with (
        whole_file(path) as scratch,
        rasterio.open(scratch, "w", "GTiff", compress="deflate", **layout, **place) as raster,
    ):
        raster.write(values.reshape(-1, *grid.shape)[:, ::-1].astype("float32"))
        raster.descriptions = bands
