import numpy as np
import pytest
from pyproj import Geod

from mobviz.core.geodesy import LocalPlane, centre, distance_m, offset_m


def test_distance_takes_the_short_way_over_the_antimeridian():
    assert distance_m(0, -179.5, 0, 179.5) == pytest.approx(111_195, abs=1)


def test_distance_is_close_to_the_ellipsoid():
    rng = np.random.default_rng(0)
    (lat_a, lat_b), (lon_a, lon_b) = (
        rng.uniform(-89, 89, (2, 500)),
        rng.uniform(-180, 180, (2, 500)),
    )
    exact = Geod(ellps="WGS84").inv(lon_a, lat_a, lon_b, lat_b)[2]
    np.testing.assert_allclose(distance_m(lat_a, lon_a, lat_b, lon_b), exact, rtol=0.006)


def test_centre_straddles_the_antimeridian():
    assert centre([1, 3], [179.0, -179.5]) == pytest.approx((2, 179.75))


def test_plane_round_trips_and_keeps_missing_positions():
    lat, lon = np.array([0.0, 0.1, np.nan]), np.array([179.5, -179.5, np.nan])
    plane = LocalPlane.around(lat, lon)
    metres = plane.to_metres(lat, lon)
    assert metres[1, 0] - metres[0, 0] == pytest.approx(111_195, abs=5)
    np.testing.assert_allclose(plane.to_degrees(metres), [lat, lon], atol=1e-9)


@pytest.mark.parametrize("lat", [0, -45, 89.9])
@pytest.mark.parametrize("spread", [1e-4, 0.04, 1, 359])
def test_the_kernels_distance_is_the_great_circle(lat, spread):
    for north, east in np.random.default_rng(0).uniform(-spread, spread, (20, 2)):
        other = np.clip(lat + north, -90, 90)
        cosines = np.cos(np.radians([lat, other])).prod()
        expected = distance_m(lat, 0, other, east)
        assert offset_m(other - lat, east, cosines) == pytest.approx(expected, rel=2e-7)
