"""Where all the fixes of a dataset lie, counted on the server."""

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.plots import theme
from mobviz.plots.maps import Map

HEXAGONS, HEAT_MAP = "Hexagons", "Heat map"

_FEW_TO_CROP = 200


def dataset_map(data: Dataset, style: str = HEXAGONS) -> Map | None:
    """Every fix counts, however many there are. None if there are none."""
    if data.fixes.empty:
        return None
    lat, lon = data.fixes["lat"].to_numpy(), data.fixes["lon"].to_numpy()
    view = Map(lat, lon, coverage=0.97 if len(lat) > _FEW_TO_CROP else 1.0, height_px=470)
    if style == HEXAGONS:
        view.hexagons(lat, lon, colors=theme.DENSITY_COLORS, nouns=("fix", "fixes"))
    else:
        view.density(*view.pooled(lat, lon), colors=theme.DENSITY_COLORS, name="fixes")
        view.ramp("Fixes (log scale)", theme.DENSITY_COLORS, "few", "most in view")
    view.note(f"The map counts {phrases.count(len(lat), 'fix', 'fixes')}.")
    return view
