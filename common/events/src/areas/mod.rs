//! `[areas]`: named outlines from GeoJSON, and where a point lies among them.
//!
//! As RFC 7946 has it, an edge is straight in longitude and latitude. So `inside` works on the
//! plane, while `nearest` measures on the globe to those same lines.

mod file;
mod grid;
mod inside;
mod nearest;
#[cfg(test)]
mod tests;
mod tree;

use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use portent_pattern::Problem;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::read::Reading;
use crate::recognise::geometry::on_globe;
use inside::Polygons;
use nearest::Outlines;

/// A longitude and a latitude, in degrees.
type Point = [f64; 2];
/// Its last corner is its first.
type Ring = Vec<Point>;

/// Areas from a GeoJSON file, for area(), in_area(), nearest_area() and km_to_area().
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AreaTable {
    /// A GeoJSON file of polygons, relative to the experiment file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The property that names a feature. Without it, a feature's position from 0 does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// What the file held. A model has this in place of the path.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde(default, with = "crate::attached::shared")]
    #[schemars(skip)]
    features: Option<Arc<Areas>>,
}

impl AreaTable {
    /// `table` is this table's name.
    pub(crate) fn check(&self, table: &str) -> Result<(), Problem> {
        if self.path.is_some() || self.features.is_some() {
            return Ok(());
        }
        let problem = Problem::new(&["areas", table], format!("[areas.{table}] needs `path`"));
        Err(problem.help(format!("add path = \"{table}.geojson\"")))
    }

    /// Replaces the path, if there still is one, with what the file holds.
    pub(crate) fn load(&mut self, table: &str, folder: &Path) -> Result<Option<Reading>, Error> {
        let Some(path) = self.path.take() else {
            return Ok(None);
        };
        let (features, reading) = file::read(&folder.join(path), table, self.name.as_deref())?;
        self.features = Some(Arc::new(Areas::new(features)));
        Ok(Some(reading))
    }

    /// The areas, once they are loaded.
    pub(crate) fn areas(&self) -> Option<&Arc<Areas>> {
        self.features.as_ref()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Feature {
    name: String,
    /// Each polygon is its outer ring and then its holes.
    #[serde(serialize_with = "crate::attached::on_one_line")]
    polygons: Vec<Vec<Ring>>,
}

/// The features of one file, numbered in its order. Each index is built when it is first needed.
#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Areas {
    features: Vec<Feature>,
    #[serde(skip)]
    polygons: OnceLock<Polygons>,
    #[serde(skip)]
    outlines: OnceLock<Outlines>,
}

impl Areas {
    fn new(features: Vec<Feature>) -> Self {
        Self {
            features,
            ..Self::default()
        }
    }

    /// The name of a feature.
    pub fn name(&self, feature: u32) -> &str {
        &self.features[feature as usize].name
    }

    /// The names of all features, in order.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.features.iter().map(|feature| feature.name.as_str())
    }

    /// The first feature that holds the point. A point on an edge is held.
    pub fn find(&self, lon: f64, lat: f64) -> Option<u32> {
        let polygons = self.polygons.get_or_init(|| Polygons::new(&self.features));
        if lon.abs() == 180.0 {
            let sides = [lon, -lon].map(|lon| polygons.first_holding([lon, lat]));
            return sides.into_iter().flatten().min();
        }
        polygons.first_holding([lon, lat])
    }

    /// The nearest feature, and the kilometres to its edge, which are 0 inside. There is none for
    /// a point that is missing or off the globe.
    pub fn nearest(&self, lon: f64, lat: f64) -> Option<(u32, f64)> {
        if !on_globe(lon, lat) {
            return None;
        }
        if let Some(feature) = self.find(lon, lat) {
            return Some((feature, 0.0));
        }
        let outlines = self.outlines.get_or_init(|| Outlines::new(&self.features));
        outlines.nearest([lon, lat])
    }
}

impl PartialEq for Areas {
    fn eq(&self, other: &Self) -> bool {
        self.features == other.features
    }
}

impl fmt::Debug for Areas {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} areas", self.features.len())
    }
}
