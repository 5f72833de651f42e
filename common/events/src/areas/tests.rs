use std::fs;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::recognise::geometry::in_polygon;

fn feature(polygons: Vec<Vec<Ring>>) -> Feature {
    let name = String::new();
    Feature { name, polygons }
}

fn rectangle(west: f64, south: f64, east: f64, north: f64) -> Ring {
    let first = [west, south];
    vec![first, [east, south], [east, north], [west, north], first]
}

fn edges(feature: &Feature) -> impl Iterator<Item = &[Point; 2]> {
    let rings = feature.polygons.iter().flatten();
    rings.flat_map(|ring| ring.array_windows())
}

fn naively_holds(feature: &Feature, [lon, lat]: Point) -> bool {
    let in_ring = |ring: &&Ring| {
        let corners = Vec::from_iter(ring.iter().map(|&[x, y]| (x, y)));
        in_polygon(lon, lat, &corners) == Some(true)
    };
    let mut polygons = feature.polygons.iter();
    polygons.any(|rings| rings.iter().filter(in_ring).count() % 2 == 1)
}

/// This is Vincenty's formula for a sphere, which is exact at every distance.
fn km(one: Point, other: Point) -> f64 {
    let (sin_east, cos_east) = (other[0] - one[0]).to_radians().sin_cos();
    let [(sin, cos), (sin2, cos2)] = [one, other].map(|point| point[1].to_radians().sin_cos());
    let across = (cos2 * sin_east).hypot(cos * sin2 - sin * cos2 * cos_east);
    6371.0 * across.atan2(sin * sin2 + cos * cos2 * cos_east)
}

/// Samples every edge, and then ever more finely around each sample that is nearer than its neighbours.
fn naive_km(feature: &Feature, point: Point) -> f64 {
    const STEPS: i32 = 64;
    let to_edge = |[a, b]: &[Point; 2]| {
        let at = |share: f64| {
            km(
                point,
                [0, 1].map(|i| a[i] + (b[i] - a[i]) * share.clamp(0., 1.)),
            )
        };
        let step = 1.0 / f64::from(STEPS);
        let samples = (0..=STEPS).map(|sample| f64::from(sample) * step);
        let dips = samples.filter(|&share| at(share) <= at(share - step).min(at(share + step)));
        let refine = |share: f64| {
            let (mut low, mut high) = ((share - step).max(0.0), (share + step).min(1.0));
            for _ in 0..60 {
                let third = (high - low) / 3.0;
                match at(low + third) < at(high - third) {
                    true => high -= third,
                    false => low += third,
                }
            }
            at(low)
        };
        dips.map(refine).fold(f64::INFINITY, f64::min)
    };
    edges(feature).map(to_edge).fold(f64::INFINITY, f64::min)
}

/// The poles and the antimeridian come up often.
fn anywhere() -> impl Strategy<Value = Point> {
    let lon = prop_oneof![3 => -180.0..180.0, 1 => 179.0..180.0, 1 => -180.0..-179.0];
    let lat = prop_oneof![3 => -90.0..90.0, 1 => 89.0..90.0, 1 => -90.0..-89.0];
    (lon, lat).prop_map(Point::from)
}

fn shifted(point: Point, (east, north): (f64, f64), size: f64) -> Point {
    let lon = (point[0] + east * size).clamp(-179.999_999_9, 179.999_999_9);
    [lon, (point[1] + north * size).clamp(-90.0, 90.0)]
}

/// A ring is from a metre to the globe across, and may cross itself.
fn any_feature(most_corners: usize) -> impl Strategy<Value = Feature> {
    let ring = prop::collection::vec((-1.0..1.0, -1.0..1.0), 3..most_corners);
    let polygon = (anywhere(), -5.0..2.5, prop::collection::vec(ring, 1..3));
    let polygon = polygon.prop_map(|(centre, size, rings)| {
        let ring = |offsets: Vec<_>| {
            let closed = offsets.iter().chain(offsets.first());
            Ring::from_iter(closed.map(|&offset| shifted(centre, offset, 10_f64.powf(size))))
        };
        Vec::from_iter(rings.into_iter().map(ring))
    });
    prop::collection::vec(polygon, 1..3).prop_map(feature)
}

/// Features, and points near their edges, opposite those, and anywhere.
fn scene(features: usize, corners: usize) -> impl Strategy<Value = (Vec<Feature>, Vec<Point>)> {
    let near = (
        any::<prop::sample::Index>(),
        0.0..1.0,
        (-1.0..1.0, -1.0..1.0),
        -6.0..1.0,
    );
    let points = prop::collection::vec((near, anywhere()), 4);
    (
        prop::collection::vec(any_feature(corners), 1..features),
        points,
    )
        .prop_map(|(features, points)| {
            let all = Vec::from_iter(features.iter().flat_map(edges));
            let points = points
                .into_iter()
                .flat_map(|((edge, share, offset, size), far)| {
                    let [a, b] = edge.get(&all);
                    let on_edge = [0, 1].map(|axis| a[axis] + (b[axis] - a[axis]) * share);
                    let [lon, lat] = shifted(on_edge, offset, 10_f64.powf(size));
                    [[lon, lat], [lon - 180_f64.copysign(lon), -lat], far]
                });
            // The judge has another rule for a point on an edge, where clamping would put it.
            let points = points.filter(|[lon, lat]| lon.abs() < 179.999_999 && lat.abs() < 90.0);
            let points = points.collect();
            (features, points)
        })
}

proptest! {
    #![proptest_config(portent_testing::seeded!(100))]

    #[test]
    fn the_first_feature_that_holds_a_point_is_found((features, points) in scene(40, 60)) {
        let areas = Areas::new(features);
        for point in points {
            let first = areas.features.iter().position(|feature| naively_holds(feature, point));
            prop_assert_eq!(areas.find(point[0], point[1]), first.map(|first| first as u32));
        }
    }

    #[test]
    fn distances_are_within_a_fifth_of_a_percent((features, points) in scene(6, 12)) {
        let areas = Areas::new(features);
        for point in points {
            let distance = |feature| if naively_holds(feature, point) { 0.0 } else { naive_km(feature, point) };
            let distances = Vec::from_iter(areas.features.iter().map(distance));
            let least = distances.iter().copied().fold(f64::INFINITY, f64::min);
            let (feature, km) = areas.nearest(point[0], point[1]).unwrap();
            let allowed = 0.002 * least + 1e-7;
            prop_assert!((km - least).abs() <= allowed, "{point:?}: {km} for {least}");
            prop_assert!(distances[feature as usize] - least <= 2.0 * allowed);
        }
    }
}

#[test]
fn edges_holes_the_antimeridian_and_the_poles() {
    let areas = Areas::new(vec![
        feature(vec![vec![
            rectangle(0., 0., 10., 10.),
            rectangle(4., 4., 6., 6.),
        ]]),
        feature(vec![vec![rectangle(10., 0., 20., 10.)]]),
        feature(vec![vec![rectangle(170., 0., 180., 10.)]]),
        feature(vec![vec![rectangle(-180., 80., 180., 90.)]]),
    ]);
    let degree = km([0., 0.], [0., 1.]);
    for (point, feature, degrees) in [
        ([10., 5.], 0, 0.),
        ([20., 10.], 1, 0.),
        ([5., 4.5], 0, 0.5),
        ([10., -3.], 0, 3.),
        ([-180., 5.], 2, 0.),
        ([-178., 0.], 2, 2.),
        ([33., 90.], 3, 0.),
        ([-77., 70.], 3, 10.),
        ([0., -90.], 0, 90.),
    ] {
        let (found, km) = areas.nearest(point[0], point[1]).unwrap();
        assert!(found == feature || point[1] == -90., "{point:?}: {found}");
        assert!(
            (km - degrees * degree).abs() <= 0.001 * km,
            "{point:?}: {km}"
        );
        assert_eq!(areas.find(point[0], point[1]).is_some(), degrees == 0.);
    }
    for (lon, lat) in [(f64::NAN, 5.), (5., f64::NAN), (181., 5.), (5., 91.)] {
        assert_eq!(
            (areas.find(lon, lat), areas.nearest(lon, lat)),
            (None, None)
        );
    }
}

fn load(bytes: impl AsRef<[u8]>) -> Result<(AreaTable, Reading), String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("ports.geojson"), bytes).unwrap();
    let mut table: AreaTable = toml::from_str("path = 'ports.geojson'\nname = 'name'").unwrap();
    match table.load("ports", folder.path()) {
        Ok(reading) => Ok((table, reading.unwrap())),
        Err(Error::Data(error)) => Err(format!("{error}; {}", error.help.as_ref().unwrap())),
        Err(error) => panic!("{error}"),
    }
}

/// A sound feature, and then this one.
fn collection(properties: Value, geometry: Value) -> String {
    let sound = json!({ "type": "Polygon", "coordinates": [rectangle(0., 0., 1., 1.)] });
    json!({ "type": "FeatureCollection", "features": [
        { "type": "Feature", "properties": { "name": 7 }, "geometry": sound },
        { "type": "Feature", "properties": properties, "geometry": geometry },
    ]})
    .to_string()
}

fn with_ring(ring: Value) -> String {
    let polygon = json!({ "type": "Polygon", "coordinates": [ring] });
    collection(json!({ "name": "Brest" }), polygon)
}

#[test]
fn a_fault_gives_the_file_the_place_and_the_way_out() {
    let brest = "feature 1 (\"Brest\")";
    let square = |x: f64, y: f64| with_ring(json!(rectangle(x, y, x + 1., y + 1.)));
    let point = json!({ "type": "Point", "coordinates": [1, 2] });
    for (text, words) in [
        (
            with_ring(json!([[0, 0], [1, 0], [1, 1], [0, 1]])),
            &[brest, "ring 0", "not closed", "repeat"][..],
        ),
        (
            with_ring(json!([[0, 0], [1, 0], [0, 0]])),
            &[brest, "four positions"],
        ),
        (with_ring(json!([])), &[brest, "four positions"]),
        (
            with_ring(json!([[0, 0], [1], [1, 1], [0, 0]])),
            &["[longitude, latitude]"],
        ),
        (
            with_ring(json!([[0, 0], ["1", "0"], [1, 1], [0, 0]])),
            &["line 1 column"],
        ),
        (
            square(145_000., 6_835_000.),
            &[brest, "position 0", "projected", "EPSG:4326"],
        ),
        (square(35., 139.), &[brest, "longitude first"]),
        (square(355., 48.), &[brest, "-180 to 180"]),
        (
            collection(json!({ "NAME": "a" }), Value::Null),
            &["feature 1", "name = \"NAME\""],
        ),
        (
            collection(json!({ "depth": 1 }), Value::Null),
            &["no property \"name\"", "depth"],
        ),
        (
            collection(json!({ "name": null }), Value::Null),
            &["feature 1", "no text"],
        ),
        (
            collection(json!({ "name": "Brest" }), point),
            &[brest, "is a Point"],
        ),
        (
            r#"{"type":"FeatureCollection","features":[]}"#.into(),
            &["no polygon"],
        ),
        ("lon,lat\n1,2\n".into(), &["not GeoJSON", "line 1"]),
        ("[".repeat(100_000), &["not GeoJSON"]),
    ] {
        let message = load(text).unwrap_err();
        let mut words = words.iter().chain(&["ports.geojson"]);
        assert!(words.all(|word| message.contains(word)), "{message}");
    }
}

#[test]
fn doubtful_features_are_warned_of() {
    for (text, words) in [
        (
            collection(json!({ "name": "a" }), Value::Null),
            "no geometry",
        ),
        (
            with_ring(json!(rectangle(170., 0., -170., 10.))),
            "over 180°",
        ),
    ] {
        assert!(load(text).unwrap().1.notes[0].contains(words));
    }
}

#[test]
fn a_stored_table_needs_no_file() {
    let text = with_ring(json!([
        [5, 5, 0],
        [180.000_000_01, 5, 0],
        [6, 6, 0],
        [5, 5, 0]
    ]));
    let (table, reading) = load(format!("\u{feff}{text}")).unwrap();
    assert!(reading.notes.is_empty());
    let mut stored: AreaTable = serde_json::from_value(json!(table)).unwrap();
    stored.load("ports", Path::new("absent")).unwrap();
    assert_eq!((&stored, &stored.path), (&table, &None));
    let areas = stored.areas().unwrap();
    let name = |lon, lat| areas.find(lon, lat).map(|feature| areas.name(feature));
    assert_eq!((name(0.5, 0.5), name(7., 5.5)), (Some("7"), Some("Brest")));
}
