//! Warnings about constant coordinates that do not mean on the globe what they seem to.

use super::Checked;
use super::operation::Operation;
use crate::Problem;

pub(crate) fn geography_warnings(checked: &Checked) -> Vec<Problem> {
    let constant = |node: usize| match checked.nodes[node].operation {
        Operation::Number(number) => Some(number),
        _ => None,
    };
    let warning = |operation: &Operation| match operation {
        Operation::InPolygon { corners, .. } => long_edge(corners).map(|(from, to)| {
            (
                format!("this polygon's edge from longitude {from} to {to} is over 180° long"),
                "polygons lie on the plane, so that edge goes the long way round: cut a polygon \
             that crosses the 180th meridian in two, and join the halves with `or`",
            )
        }),
        Operation::DistanceKm(points) | Operation::Bearing(points) => {
            let mut longitudes = [points[0], points[2]].into_iter().filter_map(constant);
            longitudes.find(|lon| lon.abs() > 180.0).map(|lon| (
                format!("the longitude {lon} is off the globe, so this is always missing"),
                "longitudes run from -180 to 180: subtract 360 from one that counts from 0 to 360",
            ))
        }
        _ => None,
    };
    (checked.nodes.iter().zip(&checked.excerpts))
        .filter_map(|(node, excerpt)| {
            let (message, help) = warning(&node.operation)?;
            Some(excerpt.problem(message).help(help))
        })
        .collect()
}

/// The longitudes at the ends of an edge over 180° long, if the corners could be degrees.
fn long_edge(corners: &[(f64, f64)]) -> Option<(f64, f64)> {
    let are_degrees = corners
        .iter()
        .all(|(lon, lat)| lon.abs() <= 360.0 && lat.abs() <= 90.0);
    let edges = corners.iter().zip(corners.iter().cycle().skip(1));
    (edges.map(|(from, to)| (from.0, to.0)))
        .find(|(from, to)| are_degrees && (from - to).abs() > 180.0)
}
