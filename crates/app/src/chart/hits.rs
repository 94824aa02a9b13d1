//! Which mark a pointer or an arrow key means.

use offlens_drawing::{HitArea, PixelPoint};
use offlens_model::views::{Mark, Style};

/// How many pixels from a mark still count as on it. Judged: a block one pixel wide can then be hit.
const POINTER_REACH: f64 = 6.0;
/// A backdrop counts as this many pixels farther away. Judged: a thin mark on it then wins from half the reach.
const BACKDROP_HANDICAP: f64 = POINTER_REACH / 2.0;

#[derive(Clone, Copy, PartialEq)]
pub enum ArrowKey {
    Left,
    Right,
    Up,
    Down,
}

/// The nearest area within reach. Among those that are equally near, the one with the nearest centre wins.
pub fn area_at(areas: &[HitArea], marks: &[Mark], point: PixelPoint) -> Option<HitArea> {
    let distance = |area: &HitArea| {
        let handicap = if marks[area.mark].style == Style::Faint { BACKDROP_HANDICAP } else { 0.0 };
        area.rect.distance_to(point) + handicap
    };
    let [x, y] = point;
    let distance_to_centre = |area: &HitArea| (area.rect.centre_x() - x).abs() + (area.rect.centre_y() - y).abs();
    let within_reach = areas.iter().filter(|area| area.rect.distance_to(point) <= POINTER_REACH);
    let nearest = within_reach.min_by(|one, other| {
        distance(one).total_cmp(&distance(other)).then(distance_to_centre(one).total_cmp(&distance_to_centre(other)))
    });
    nearest.copied()
}

/// Left and right go through the areas in their order. Up and down go to the next lane, if the chart has several.
pub fn neighbour(areas: &[HitArea], current: Option<HitArea>, key: ArrowKey) -> Option<HitArea> {
    let Some(index) = areas.iter().position(|area| Some(*area) == current) else {
        return areas.first().copied();
    };
    let current = &areas[index];
    let has_other_lanes = areas.iter().any(|area| area.lane != current.lane);
    let next = match key {
        ArrowKey::Up if has_other_lanes => nearest_to(current, areas.iter().filter(|area| area.lane < current.lane)),
        ArrowKey::Down if has_other_lanes => nearest_to(current, areas.iter().filter(|area| area.lane > current.lane)),
        ArrowKey::Left | ArrowKey::Up => areas.get(index.saturating_sub(1)),
        ArrowKey::Right | ArrowKey::Down => areas.get(index + 1),
    };
    Some(*next.unwrap_or(current))
}

/// The first wanted area after the current one. After the last area comes the first again.
pub fn next_area_where(
    areas: &[HitArea],
    current: Option<HitArea>,
    is_wanted: &dyn Fn(&HitArea) -> bool,
) -> Option<HitArea> {
    let next_index = areas.iter().position(|area| Some(*area) == current).map_or(0, |index| index + 1);
    areas[next_index..].iter().chain(areas).copied().find(is_wanted)
}

/// Of the candidates in the nearest lane, the one that is nearest along the axis.
fn nearest_to<'a>(current: &HitArea, candidates: impl Iterator<Item = &'a HitArea>) -> Option<&'a HitArea> {
    let lanes_apart = |area: &HitArea| area.lane.abs_diff(current.lane);
    let pixels_apart = |area: &HitArea| area.rect.distance_to([current.rect.centre_x(), area.rect.top]);
    candidates.min_by(|one, other| {
        lanes_apart(one).cmp(&lanes_apart(other)).then(pixels_apart(one).total_cmp(&pixels_apart(other)))
    })
}
