//! Distances on the globe, and polygons on the plane.

use super::registers::MISSING;

const EARTH_RADIUS_KM: f64 = 6371.0;

/// Measures distances. The second point is most often a fixed place, so its cosine is kept.
#[derive(Debug, Clone)]
pub(super) struct Sphere {
    latitude: f64,
    cosine: f64,
}

impl Default for Sphere {
    fn default() -> Self {
        Self {
            latitude: 0.0,
            cosine: 1.0,
        }
    }
}

impl Sphere {
    /// By the haversine formula. Missing where a coordinate is missing or off the globe.
    pub fn distance_km(&mut self, [lon, lat, lon0, lat0]: [f64; 4]) -> f64 {
        let on_globe = |lon: f64, lat: f64| lon.abs() <= 180.0 && lat.abs() <= 90.0;
        if !(on_globe(lon, lat) && on_globe(lon0, lat0)) {
            return MISSING;
        }
        if lat0 != self.latitude {
            self.latitude = lat0;
            self.cosine = libm::cos(lat0.to_radians());
        }
        let haversine = |degrees: f64| {
            let sine = libm::sin(degrees.to_radians() / 2.0);
            sine * sine
        };
        let parallels = libm::cos(lat.to_radians()) * self.cosine;
        let angle = haversine(lat - lat0) + parallels * haversine(lon - lon0);
        // Rounding can take opposite points just past 1.
        2.0 * EARTH_RADIUS_KM * libm::asin(angle.sqrt().min(1.0))
    }
}

/// Whether a ray eastwards from the point crosses an odd number of edges.
pub(super) fn in_polygon(x: f64, y: f64, corners: &[(f64, f64)]) -> Option<bool> {
    if x.is_nan() || y.is_nan() {
        return None;
    }
    let mut inside = false;
    let mut from = *corners.last()?;
    for &to in corners {
        let spans_ray = (from.1 > y) != (to.1 > y);
        inside ^= spans_ray && x < to.0 + (from.0 - to.0) * (y - to.1) / (from.1 - to.1);
        from = to;
    }
    Some(inside)
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use super::*;

    #[test]
    fn distances_are_arcs_of_the_globe() {
        let mut sphere = Sphere::default();
        for (points, half_turns) in [
            ([0.0, 0.0, 90.0, 0.0], 0.5),
            ([12.0, 90.0, -70.0, 0.0], 0.5),
            ([179.5, 0.0, -179.5, 0.0], 1.0 / 180.0),
            ([0.0, 60.0, 180.0, 60.0], 1.0 / 3.0),
            ([10.0, 45.0, -170.0, -45.0], 1.0),
            ([3.0, 4.0, 3.0, 4.0], 0.0),
        ] {
            let error = sphere.distance_km(points) - half_turns * PI * EARTH_RADIUS_KM;
            assert!(error.abs() < 1e-3, "{points:?} is off by {error} km");
        }
    }

    #[test]
    fn a_point_off_the_globe_has_no_distance() {
        for points in [
            [181.0, 0.0, 0.0, 0.0],
            [0.0, 91.0, 0.0, 0.0],
            [0.0, 0.0, -180.5, 0.0],
            [0.0, 0.0, 0.0, MISSING],
        ] {
            assert!(Sphere::default().distance_km(points).is_nan());
        }
    }

    #[test]
    fn the_middle_of_a_pentagram_is_outside_it() {
        let star = [(0., 10.), (6., -8.), (-10., 3.), (10., 3.), (-6., -8.)];
        assert_eq!(in_polygon(0.0, 0.0, &star), Some(false));
        assert_eq!(in_polygon(0.0, 7.0, &star), Some(true));
        assert_eq!(in_polygon(-11.0, 3.0, &star), Some(false));
        assert_eq!(in_polygon(MISSING, 7.0, &star), None);
    }
}
