"""Lines, polygons and rasters from GIS files, in the study's coordinates."""

import contextlib
import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from plumewise import limits
from plumewise.errors import StudyError
from plumewise.files.conversion import factor
from plumewise.files.sections import ShapeSection
from plumewise.files.text import check_size
from plumewise.site.grid import Grid

VECTOR_FILES = (".geojson", ".json", ".shp", ".gpkg")
EARTH_RADIUS, MOST_STRETCH = 6_371_000, 0.02
MOST_PARTS = 16_000_000  # of all cells together, in averaging a raster
RASTER_DRIVERS = {".tif": "GTiff", ".tiff": "GTiff", ".asc": "AAIGrid"}


@contextlib.contextmanager
def gis_libraries(what: object) -> Iterator[Any]:
    """Yields rasterio. They are an extra, and have many kinds of error for a bad file."""
    try:
        import rasterio.warp

        with rasterio.Env():
            yield rasterio
    except ImportError:
        message = (
            f"{what} needs the GIS libraries: run `pip install '.[gis]'` in Plumewise's folder"
        )
        raise StudyError(message) from None
    except (OSError, RuntimeError, ValueError) as error:
        raise StudyError(f"cannot use {what} ({error}): correct it") from None


def check_crs(name: str, length: str) -> None:
    with gis_libraries(f"the CRS {name}") as rasterio:
        crs = rasterio.CRS.from_user_input(name)
        if not crs.is_projected:
            raise StudyError("this is in degrees: give a projected one, such as the UTM zone's")
        unit, metres = crs.linear_units_factor
    if not np.isclose(metres, factor(length, "m"), rtol=1e-4):
        raise StudyError(f"its unit is the {unit}, but units.length is {length}: change one")


def check_scale(grid: Grid) -> None:
    """Some systems, such as Web Mercator, stretch distances."""
    metres = metres_in_unit(str(grid.crs))
    places = grid.corners().mean(axis=0) + np.array([(0, 0), (100, 0), (0, 100)])
    east, north = np.radians(transformed(places, str(grid.crs), "EPSG:4326")).T
    true = EARTH_RADIUS * np.hypot((east[1:] - east[0]) * np.cos(north[0]), north[1:] - north[0])
    if (stretch := np.abs(100 * metres / true - 1).max()) > MOST_STRETCH:
        raise StudyError(f"it distorts distances here by {stretch:.0%}: use the site's UTM zone")


@functools.cache
def metres_in_unit(crs: str) -> float:
    """The length of a system's unit, or 0 for a system in degrees."""
    with gis_libraries(f"the CRS {crs[:60]}") as rasterio:
        system = rasterio.CRS.from_user_input(crs)
        return system.linear_units_factor[1] if system.is_projected else 0.0


def datum_name(crs: str) -> str:
    with gis_libraries(f"the CRS {crs[:60]}") as rasterio:
        text = rasterio.CRS.from_user_input(crs).to_wkt()
    return text.partition('GEOGCS["')[2].partition('"')[0]


def foot_of(crs: str) -> float:
    """The length of the foot in which a system in metres is also registered, or 0 if in none."""
    with gis_libraries(f"the CRS {crs[:60]}") as rasterio:
        projection = rasterio.CRS.from_user_input(crs).to_dict()
        twins = [rasterio.CRS.from_dict(projection | {"units": foot}) for foot in ("us-ft", "ft")]
        feet = [twin.linear_units_factor[1] for twin in twins if twin.to_epsg()]
    return feet[0] if len(feet) == 1 else 0.0


def look_like_degrees(places: np.ndarray, has_crs: bool) -> bool:
    """Whether places could be degrees, and make no sense as map coordinates."""
    sizes = np.abs(places).max(axis=0)
    if sizes.max() > 180 or sizes.min() > 90:
        return False
    extent = np.ptp(places, axis=0).max()
    # A site's own coordinates may be as small, but then span more than a unit, or start near 0.
    return bool(extent < 10 if has_crs else 0 < extent < min(1, sizes.max() / 10))


def transformed(places: np.ndarray, source: str, target: str) -> np.ndarray:
    with gis_libraries(f"the CRS {source[:60]}") as rasterio:
        try:
            return np.transpose(rasterio.warp.transform(source, target, *places.T))
        except rasterio._err.CPLE_BaseError as error:
            raise ValueError(error) from None


def read_polygon(section: ShapeSection, folder: Path, crs: str | None) -> Any:
    return shapely.union_all(read_polygons(section, folder, crs)[0])


def read_polygons(section: ShapeSection, folder: Path, crs: str | None) -> tuple[Any, dict]:
    fields: dict = {}
    if section.vertices:
        enough = len(section.vertices) > 2
        shapes = np.array([shapely.Polygon(section.vertices if enough else None)])
    else:
        shapes, fields = _features(section, folder, crs)
    shapes = shapely.make_valid(shapes, method="structure", keep_collapsed=False)
    if not (shapely.area(shapes) > 0).all():
        raise StudyError(f"{section.file or 'this'} must hold polygons alone: choose with `where`")
    return shapes, fields


def read_lines(section: ShapeSection, folder: Path, crs: str | None) -> list:
    """Joined end to end where they meet, and in the direction in which they were drawn."""
    if section.vertices:
        return [shapely.LineString(section.vertices)]
    shapes, _ = _features(section, folder, crs)
    shapes = np.where(shapely.area(shapes) > 0, shapely.boundary(shapes), shapes)
    if not (shapely.length(shapes) > 0).all():
        raise StudyError(f"{section.file} must hold lines or polygons: choose with `where`")
    joined = shapely.line_merge(shapely.multilinestrings(shapely.get_parts(shapes)), directed=True)
    return list(shapely.get_parts(joined))


def along(lines: list, grid: Grid, spacing: float) -> tuple[np.ndarray, ...]:
    """Points on and beside the grid: places, shares of their line's way, lengths and directions."""
    near, found = shapely.Polygon(grid.corners()).buffer(max(grid.dx, grid.dy)), []
    for line in lines:
        for part in shapely.get_parts(line.intersection(near)) if not near.covers(line) else [line]:
            if count := int(np.ceil(part.length / spacing)):
                points = part.interpolate((np.arange(count) + 0.5) / count, normalized=True)
                shares = line.project(points, normalized=True)
                ends = part.interpolate(np.arange(count + 1) / count, normalized=True)
                length = np.full(count, part.length / count)
                directions = np.diff(shapely.get_coordinates(ends), axis=0) / length[:, None]
                found.append(np.c_[shapely.get_coordinates(points), shares, length, directions])
    if not found:
        raise StudyError("this line does not touch the grid: check its place and the study's `crs`")
    table = np.vstack(found)
    return table[:, :2], table[:, 2], table[:, 3], table[:, 4:]


def sample_raster(path: Path, grid: Grid, average_logs: bool) -> np.ndarray:
    """Give each cell the nearest value or the geometric mean, or NaN where there is no data."""
    check_size(path, limits.FILE_BYTES)
    driver = RASTER_DRIVERS.get(path.suffix.lower(), "AAIGrid")
    with gis_libraries(path) as rasterio, rasterio.open(path, driver=driver) as raster:
        if raster.width * raster.height > limits.RASTER_CELLS or raster.count > 1:
            raise StudyError(f"{path} must have one band of at most {limits.RASTER_CELLS:,} cells")
        values = raster.read(1, masked=True, out_dtype="f8").filled(np.nan)
        values = np.where(
            np.abs(values) < 1e30, values * raster.scales[0] + raster.offsets[0], np.nan
        )
        if average_logs:
            values = np.log(np.where(values > 0, values, np.nan))
        local = raster.crs or grid.crs or "EPSG:3857"  # With one system, any will do.
        # GDAL averages over a box along the raster's axes, so a turned cell is taken in parts.
        turned = (
            grid.rotation or not raster.transform.is_rectilinear or local != (grid.crs or local)
        )
        parts = (
            int(np.clip(np.sqrt(MOST_PARTS / grid.size), 1, 32)) if turned and average_logs else 1
        )
        found = np.full((grid.ny * parts, grid.nx * parts), np.nan)
        rasterio.warp.reproject(
            values,
            found,
            src_transform=raster.transform,
            src_crs=local,
            src_nodata=np.nan,
            dst_transform=rasterio.Affine(*np.divide(grid.image_frame, [parts, parts, 1] * 2)),
            dst_crs=grid.crs or local,
            dst_nodata=np.nan,
            resampling=rasterio.warp.Resampling["average" if average_logs else "nearest"],
        )
    if np.isnan(found).all():
        raise StudyError(f"{path} has no value on the grid: check its place and the study's `crs`")
    by_cell = np.ma.masked_invalid(found).reshape(grid.ny, parts, grid.nx, parts)
    found = by_cell.mean(axis=(1, 3)).filled(np.nan)
    return (np.exp(found) if average_logs else found)[::-1].ravel()


def _features(section: ShapeSection, folder: Path, crs: str | None) -> tuple[Any, dict]:
    path = folder / str(section.file)
    check_size(path, limits.FILE_BYTES)
    if path.suffix.lower() not in VECTOR_FILES:
        raise StudyError(f"{path} must be one of {', '.join(VECTOR_FILES)}: export it as such")
    with gis_libraries(path):
        import pyogrio.raw

        layers = [name for name, kind in pyogrio.list_layers(path) if kind]
        if section.layer not in layers and (section.layer or len(layers) != 1):
            raise StudyError(f"{path} has the layers {', '.join(layers)}: choose with `layer:`")
        about, _, blobs, columns = pyogrio.raw.read(path, section.layer or layers[0], force_2d=True)
    try:
        shapes = shapely.from_wkb(blobs)
    except shapely.errors.GEOSException as error:
        raise StudyError(f"{path} has a broken shape ({error}): correct it") from None
    fields = {
        name.casefold(): np.array(
            [f"{v:g}" if isinstance(v, float) else " ".join(str(v).split()) for v in column]
        )
        for name, column in zip(about["fields"], columns)
    }
    kept = shapely.is_geometry(shapes) & ~shapely.is_empty(shapes)
    for name, wanted in section.where.items():
        kept &= np.char.lower(fields.get(name.casefold(), "")) == wanted.lower()
    if not kept.any():
        seen = "; ".join(f"{name}: {', '.join(sorted(set(v))[:12])}" for name, v in fields.items())
        raise StudyError(f"{path} has no such feature. It has {seen or 'no attributes'}")
    fields = {name: values[kept] for name, values in fields.items()}
    return _in_study_coordinates(shapes[kept], about["crs"], crs, path), fields


def _in_study_coordinates(shapes: Any, source: str | None, crs: str | None, path: Path) -> Any:
    bounds = shapely.total_bounds(shapes)
    small = (np.abs(bounds) <= [180, 90, 180, 90]).all()
    if source is None and look_like_degrees(bounds.reshape(2, 2), bool(crs)):
        raise StudyError(f"{path} seems to be in degrees, and names no system: add its .prj file")
    # GeoJSON counts as degrees unless it says otherwise, though many files hold map coordinates.
    if source is None or (source in ("EPSG:4326", "EPSG:4979", "OGC:CRS84") and not small):
        return shapes
    if crs:
        return shapely.transform(shapes, lambda places: transformed(places, source, crs))
    if small and (bounds[2:] - bounds[:2]).max() < 1:
        raise StudyError(f"{path} is in degrees: give the study a projected `crs`")
    return shapes
