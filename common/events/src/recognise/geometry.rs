//! Distances on the globe, and polygons on the plane.

use super::values::MISSING;

const EARTH_RADIUS_KM: f64 = 6371.0;

/// The haversine of the angle between two points. It is missing where a coordinate is missing or off the globe.
#[inline(always)]
pub(super) fn haversine([lon, lat, lon0, lat0]: [f64; 4]) -> f64 {
    let cosine = |degrees: f64| sine(90.0 - degrees.abs());
    let half_way = (lon - lon0).abs() / 2.0;
    let north = sine((lat - lat0) / 2.0);
    let east = sine(half_way.min(180.0 - half_way));
    let is_known = on_globe(lon, lat) & on_globe(lon0, lat0);
    let parallels = cosine(lat) * cosine(lat0) * if is_known { 1.0 } else { MISSING };
    north * north + parallels * (east * east)
}

#[inline(always)]
pub(crate) fn on_globe(lon: f64, lat: f64) -> bool {
    (lon.abs() <= 180.0) & (lat.abs() <= 90.0)
}

/// A longitude and a latitude as a point on the unit sphere.
#[inline]
pub(crate) fn unit_vector([lon, lat]: [f64; 2]) -> [f64; 3] {
    let cosine = |degrees: f64| sine(90.0 - degrees.abs());
    let east = sine(lon.abs().min(180.0 - lon.abs())).copysign(lon);
    [cosine(lat) * cosine(lon), cosine(lat) * east, sine(lat)]
}

/// The initial great-circle course from the first point to the second, in degrees east of north.
pub(super) fn bearing([lon, lat, lon0, lat0]: [f64; 4]) -> f64 {
    if !(on_globe(lon, lat) && on_globe(lon0, lat0)) {
        return MISSING;
    }
    let [
        (from_sine, from_cosine),
        (to_sine, to_cosine),
        (turn_sine, turn_cosine),
    ] = [lat, lat0, lon0 - lon].map(|degrees| libm::sincos(degrees.to_radians()));
    let north = from_cosine * to_sine - from_sine * to_cosine * turn_cosine;
    (libm::atan2(turn_sine * to_cosine, north).to_degrees() + 360.0) % 360.0
}

#[inline]
pub(crate) fn arc_km(haversine: f64) -> f64 {
    // Rounding can take opposite points just past 1.
    2.0 * EARTH_RADIUS_KM * libm::asin(haversine.sqrt().clamp(0.0, 1.0))
}

/// The sine of -90 to 90 degrees, by Taylor's series up to the 21st power, past which an `f64` gains
/// nothing. It is as portable as libm's, but has no branch, so it runs on several rows at once.
#[inline(always)]
fn sine(degrees: f64) -> f64 {
    const TERMS: [f64; 10] = {
        let (mut terms, mut term, mut count) = ([0.0; 10], 1.0, 1);
        while count <= terms.len() {
            term /= -((2 * count * (2 * count + 1)) as f64);
            terms[count - 1] = term;
            count += 1;
        }
        terms
    };
    let angle = degrees.to_radians();
    let square = angle * angle;
    // In pairs, which need not wait for each other.
    let pair = |at: usize| TERMS[at] + TERMS[at + 1] * square;
    let (fourth, eighth) = (square * square, (square * square) * (square * square));
    let rest =
        pair(0) + pair(2) * fourth + (pair(4) + pair(6) * fourth + pair(8) * eighth) * eighth;
    angle + angle * square * rest
}

/// Whether a ray eastwards from the point crosses an odd number of edges.
pub(crate) fn in_polygon(x: f64, y: f64, corners: &[(f64, f64)]) -> Option<bool> {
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

    fn distance_km(points: [f64; 4]) -> f64 {
        arc_km(haversine(points))
    }

    #[test]
    fn the_sine_is_libm_s_but_for_the_last_bits() {
        for hundredths in -9000..=9000 {
            for degrees in [1e-2, 1e-7].map(|scale| f64::from(hundredths) * scale) {
                let exact = libm::sin(degrees.to_radians());
                let error = (sine(degrees) - exact).abs();
                assert!(error <= 2.0 * f64::EPSILON * exact.abs(), "{degrees}");
            }
        }
    }

    #[test]
    fn distances_are_arcs_of_the_globe() {
        for (points, half_turns) in [
            ([0.0, 0.0, 90.0, 0.0], 0.5),
            ([12.0, 90.0, -70.0, 0.0], 0.5),
            ([179.5, 0.0, -179.5, 0.0], 1.0 / 180.0),
            ([0.0, 60.0, 180.0, 60.0], 1.0 / 3.0),
            ([10.0, 45.0, -170.0, -45.0], 1.0),
            ([3.0, 4.0, 3.0, 4.0], 0.0),
        ] {
            let error = distance_km(points) - half_turns * PI * EARTH_RADIUS_KM;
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
            assert!(distance_km(points).is_nan());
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
