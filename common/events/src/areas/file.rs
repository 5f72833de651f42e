//! Reads a GeoJSON file into features, and says where and why it cannot be one of areas.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use geojson::{GeoJson, Geometry, GeometryValue, JsonValue, Position};

use super::{Feature, Point, Ring};
use crate::Error;
use crate::read::{DataError, Reading, printable};
use crate::recognise::geometry::on_globe;

const MOST_BYTES: u64 = 100_000_000;
/// Reprojected files overshoot the antimeridian and the poles by rounding. This is about 10 cm.
const OVERSHOOT: f64 = 1e-6;

/// A cause, and the way out.
type Fault = (String, String);

/// `table` is the name under `[areas]`, and `property` names a feature.
pub(super) fn read(
    path: &Path,
    table: &str,
    property: Option<&str>,
) -> Result<(Vec<Feature>, Reading), Error> {
    let file = path.display().to_string();
    let refuse = |(cause, help): Fault| {
        Error::Data(DataError {
            file: file.clone(),
            cause,
            help: Some(help),
            ..DataError::default()
        })
    };
    let text = text_of(path, table).map_err(refuse)?;
    let mut reading = Reading {
        files: vec![file.clone()],
        hash: blake3::hash(text.as_bytes()).to_hex().to_string(),
        ..Reading::default()
    };
    let (mut features, mut unlocated, mut wrapped) = (Vec::new(), None, None);
    for (position, source) in parse(&text).map_err(refuse)?.into_iter().enumerate() {
        let at = |place: &str, (cause, help): Fault| refuse((format!("{place}{cause}"), help));
        let mut place = format!("feature {position}");
        let name = match property {
            Some(property) => name_of(&source, property).map_err(|fault| at(&place, fault))?,
            None => position.to_string(),
        };
        if property.is_some() {
            place += &format!(" (\"{name:.60}\")");
        }
        let mut polygons = Vec::new();
        if let Some(geometry) = &source.geometry {
            add_polygons(geometry, &mut polygons).map_err(|fault| at(&place, fault))?;
        }
        if polygons.is_empty() {
            unlocated.get_or_insert(place);
        } else if polygons.iter().flatten().any(goes_the_long_way) {
            wrapped.get_or_insert(place);
        }
        features.push(Feature { name, polygons });
    }
    if features.iter().all(|feature| feature.polygons.is_empty()) {
        let help = "give a FeatureCollection or one Feature, of polygons or multipolygons";
        return Err(refuse(("there is no polygon in it".into(), help.into())));
    }
    let unlocated = unlocated.map(|place| format!("{place} has no geometry, so it holds no point"));
    let wrapped = wrapped.map(|place| {
        format!(
            "{place} has an edge over 180° long, which runs the long way round the globe. \
             If it should cross the antimeridian, cut it there into two polygons"
        )
    });
    let notes = unlocated.into_iter().chain(wrapped);
    reading
        .notes
        .extend(notes.map(|note| printable(&format!("{file}: {note}"))));
    Ok((features, reading))
}

fn text_of(path: &Path, table: &str) -> Result<String, Fault> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| {
            let help = format!("`path` under [areas.{table}] is relative to the experiment file");
            (format!("cannot read it: {error}"), help)
        })?;
    if bytes.len() as u64 > MOST_BYTES {
        let help = "keep only the areas that you need, or simplify them: ogr2ogr -simplify 0.001";
        return Err((
            "it is over the limit of 100 MB for areas".into(),
            help.into(),
        ));
    }
    let help = "GeoJSON is UTF-8 text: save it as that. Unpack an archive, and convert a \
                shapefile with ogr2ogr -t_srs EPSG:4326 areas.geojson areas.shp";
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(("it is not UTF-8 text".into(), help.into())),
    }
}

fn parse(text: &str) -> Result<Vec<geojson::Feature>, Fault> {
    match serde_json::from_str(text) {
        Ok(GeoJson::FeatureCollection(collection)) => Ok(collection.features),
        Ok(GeoJson::Feature(feature)) => Ok(vec![feature]),
        Ok(GeoJson::Geometry(geometry)) => Ok(vec![geometry.into()]),
        Err(error) => Err((
            format!("it is not GeoJSON: {:.300}", error.to_string()),
            "give a FeatureCollection or one Feature, as in RFC 7946. A polygon's coordinates are \
             a list of rings, and a ring is a list of [longitude, latitude]"
                .into(),
        )),
    }
}

fn name_of(feature: &geojson::Feature, property: &str) -> Result<String, Fault> {
    let name = match feature.property(property) {
        Some(JsonValue::String(text)) => text.trim().to_owned(),
        Some(value @ (JsonValue::Number(_) | JsonValue::Bool(_))) => value.to_string(),
        Some(_) => String::new(),
        None => {
            let others = Vec::from_iter(feature.properties_iter().map(|(other, _)| other));
            let help = match portent_pattern::nearest(property, &others) {
                Some(near) => format!("did you mean name = {near:?}?"),
                None => format!(
                    "its properties are {:.300}. Add this one, or set `name` to one of those, or \
                     leave `name` out to number the features",
                    format!("{others:?}")
                ),
            };
            return Err((format!(" has no property {property:?}"), help));
        }
    };
    if name.is_empty() {
        let help = "give every feature a name, or leave `name` out to number the features";
        return Err((
            format!(" has no text in its property {property:?}"),
            help.into(),
        ));
    }
    Ok(name)
}

fn add_polygons(geometry: &Geometry, polygons: &mut Vec<Vec<Ring>>) -> Result<(), Fault> {
    let sources = match &geometry.value {
        GeometryValue::Polygon { coordinates } => std::slice::from_ref(coordinates),
        GeometryValue::MultiPolygon { coordinates } => coordinates,
        GeometryValue::GeometryCollection { geometries } => {
            return geometries
                .iter()
                .try_for_each(|part| add_polygons(part, polygons));
        }
        other => {
            let help = "remove it, or make it a Polygon. For a point, there is distance_km()";
            let cause = format!(" is a {}, and an area is a polygon", other.type_name());
            return Err((cause, help.into()));
        }
    };
    for rings in sources.iter().filter(|rings| !rings.is_empty()) {
        let rings = rings.iter().enumerate().map(|(number, positions)| {
            let place = format!(", polygon {}, ring {number}", polygons.len());
            ring(positions).map_err(|(cause, help)| (place + &cause, help))
        });
        polygons.push(rings.collect::<Result<_, _>>()?);
    }
    Ok(())
}

fn ring(positions: &[Position]) -> Result<Ring, Fault> {
    let corner = |(number, position)| {
        corner(position).map_err(|(cause, help)| (format!(", position {number}: {cause}"), help))
    };
    let ring: Ring = positions
        .iter()
        .enumerate()
        .map(corner)
        .collect::<Result<_, _>>()?;
    match ring[..] {
        [first, _, .., last] if first != last => Err((
            format!(": the ring is not closed: it starts at {first:?} and ends at {last:?}"),
            "repeat its first position at its end".into(),
        )),
        [_, _, _, _, ..] => Ok(ring),
        _ => Err((
            format!(
                ": a ring needs four positions or more, and this has {}",
                ring.len()
            ),
            "give three corners or more, and then the first again".into(),
        )),
    }
}

fn corner(position: &Position) -> Result<Point, Fault> {
    let &[x, y, ..] = position.as_slice() else {
        let help = "write it as [longitude, latitude]";
        return Err(("it has fewer than two numbers".into(), help.into()));
    };
    let point @ [lon, lat] = [x.clamp(-180.0, 180.0), y.clamp(-90.0, 90.0)];
    if (x - lon).abs() <= OVERSHOOT && (y - lat).abs() <= OVERSHOOT {
        return Ok(point);
    }
    let (cause, help) = if on_globe(y, x) {
        (
            "has a latitude past 90",
            "GeoJSON puts the longitude first: swap the two",
        )
    } else if on_globe(x / 2.0, y) {
        (
            "has a longitude past 180",
            "longitudes run from -180 to 180 degrees, and a polygon is cut at the antimeridian: \
             ogr2ogr -wrapdateline does both",
        )
    } else {
        (
            "is not in degrees, so the coordinates seem to be projected",
            "convert them to longitude and latitude (WGS 84): \
             ogr2ogr -t_srs EPSG:4326 degrees.geojson projected.geojson",
        )
    };
    Err((format!("[{x}, {y}] {cause}"), help.into()))
}

/// An edge from one side of the map to the other is how a cap or a belt is drawn, and no slip.
fn goes_the_long_way(ring: &Ring) -> bool {
    let mut lengths = ring.array_windows().map(|[a, b]| (a[0] - b[0]).abs());
    lengths.any(|degrees| 180.0 < degrees && degrees < 359.99)
}
