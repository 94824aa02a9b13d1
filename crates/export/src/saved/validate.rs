//! Checks of an opened analysis what readers guarantee of a fresh one, so that nothing later need doubt it.

use offlens_model::{Event, NodeKind, Profile, Section, Step, limits};

/// What is wrong.
type Checked = Result<(), &'static str>;

/// Far outside any figure of a run, and far inside what sums, products and quotients of figures can hold.
const MAGNITUDES: std::ops::RangeInclusive<f64> = 1e-60..=1e40;
/// The most objects at each depth. An empty one takes three bytes of text and hundreds of memory.
const OBJECTS: [u32; 4] = [100, 100, 500_000, 2_000_000];

fn require(holds: bool, fault: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(fault) }
}

/// Looks at the JSON's text, and so at every field that there is or will be. Only a point in time may be negative.
pub fn text(json: &[u8]) -> Checked {
    let (mut rest, mut key): (&[u8], &[u8]) = (json, b"");
    let (mut depth, mut room) = (0_usize, OBJECTS);
    while let Some(first) = rest.first() {
        let mut length = 1;
        if *first == b'"' {
            while let Some(&byte) = rest.get(length).filter(|&&byte| byte != b'"') {
                length += if byte == b'\\' { 2 } else { 1 };
            }
            key = rest.get(1..length).unwrap_or_default();
            length += 1;
        } else if *first == b'{' {
            if let Some(left) = room.get_mut(depth) {
                *left = left.checked_sub(1).ok_or("it has over 500,000 sections and inputs, or 2,000,000 rows")?;
            }
            depth += 1;
        } else if *first == b'}' {
            depth = depth.saturating_sub(1);
        } else if matches!(first, b'-' | b'0'..=b'9') {
            length = rest.iter().take_while(|byte| b"+-.eE0123456789".contains(byte)).count();
            let value: f64 =
                str::from_utf8(&rest[..length]).ok().and_then(|text| text.parse().ok()).unwrap_or(f64::NAN);
            let size = if matches!(key, b"start" | b"extent") { value.abs() } else { value };
            require(size == 0.0 || MAGNITUDES.contains(&size), "a figure is negative or beyond all measure")?;
        }
        rest = rest.get(length..).unwrap_or_default();
    }
    Ok(())
}

pub fn profile(profile: &Profile) -> Checked {
    let starts = profile.sections.iter().flat_map(|section| [section.first, section.last]);
    let mut starts = starts.chain(profile.sources.iter().map(|source| source.first));
    require(starts.all(|at| (at.input as usize) < profile.inputs.len()), "a section belongs to no input")?;
    profile.sections.iter().try_for_each(section)
}

fn section(section: &Section) -> Checked {
    steps(&section.order.sequence.steps, section)?;
    section.order.timeline.spans.iter().try_for_each(|span| event(span.event, section))?;
    let mut linked = section.order.successions.iter().flat_map(|succession| [succession.from, succession.to]);
    linked.try_for_each(|index| event(Event::Copy(index), section))?;
    let mut bins = section.gpu.transfers.iter().flat_map(|transfer| &transfer.sizes);
    require(bins.all(|bin| bin.class <= 64 && bin.count > 0), "a size class is impossible")?;
    let (density, extent) = (&section.order.timeline.density, section.order.timeline.extent);
    require(density.bins.is_empty() || density.bin_seconds > 0.0, "the timeline has no scale")?;
    require(extent.is_none_or(|[first, last]| first <= last), "the timeline ends before it starts")?;
    tree(section)
}

/// The JSON reader has bounded the depth.
fn steps(sequence: &[Step], section: &Section) -> Checked {
    sequence.iter().try_for_each(|step| match step {
        Step::Once(one) => event(*one, section),
        Step::Repeat { times, body } => {
            require(*times > 0 && !body.is_empty(), "a repetition is empty")?;
            steps(body, section)
        }
    })
}

fn event(event: Event, section: &Section) -> Checked {
    let (index, count) = match event {
        Event::Copy(index) => (index, section.gpu.transfers.len()),
        Event::Launch(index) => (index, section.gpu.kernels.len()),
        Event::Allocate(index) | Event::Free(index) => (index, section.gpu.allocations.len()),
        Event::Wait | Event::Fill => return Ok(()),
    };
    require((index as usize) < count, "an event names a copy, kernel or allocation that is not there")
}

fn tree(section: &Section) -> Checked {
    let mut depths: Vec<usize> = Vec::new();
    for node in &section.host.tree {
        let depth = match node.parent {
            Some(parent) => depths.get(parent as usize).ok_or("a timer comes before its parent")? + 1,
            None => 0,
        };
        require(depth <= limits::TREE_DEPTH, "the tree is too deep")?;
        depths.push(depth);
        if let NodeKind::Kernel(index) = node.kind {
            event(Event::Launch(index), section)?;
        }
    }
    Ok(())
}
