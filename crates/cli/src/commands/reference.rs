//! `offlens devices`: the hardware that offlens knows.

use anyhow::{Result, anyhow};
use offlens_export::document::{DocumentBlock, Grid, GridColumn};
use offlens_model::{code, units};
use offlens_roofline::{Device, Link, Preset};

use crate::output;

pub fn devices(id: Option<&str>) -> Result<String> {
    if let Some(id) = id {
        return figures_with_sources(id);
    }
    Ok(output::wide_text(&[
        DocumentBlock::Heading("Devices, for --device".into()),
        DocumentBlock::Grid(device_grid()),
        DocumentBlock::Heading("Machines, for --device".into()),
        DocumentBlock::Grid(machine_grid()),
        DocumentBlock::Heading("Links, for --link".into()),
        DocumentBlock::Grid(link_grid()),
        DocumentBlock::Paragraph("`offlens devices ID` gives the source of each figure.".into()),
    ]))
}

fn device_grid() -> Grid {
    let mut columns = Vec::from(["Id", "Name", "Usual link"].map(GridColumn::text));
    columns.extend(["Memory", "FP64", "FP32"].map(GridColumn::figures));
    let row = |device: &Device| {
        let mut cells = Vec::from([device.id, device.label, device.link].map(String::from));
        let roofs = [device.memory.map(units::rate), device.fp64.map(units::flops), device.fp32.map(units::flops)];
        cells.extend(roofs.map(|roof| roof.unwrap_or_else(|| "unknown".into())));
        cells
    };
    Grid::new(columns, offlens_roofline::devices().iter().map(row).collect())
}

fn machine_grid() -> Grid {
    let columns = Vec::from(["Id", "Name", "Device", "Link"].map(GridColumn::text));
    let row = |preset: &Preset| Vec::from([preset.id, preset.label, preset.device, preset.link].map(String::from));
    Grid::new(columns, offlens_roofline::presets().iter().map(row).collect())
}

fn link_grid() -> Grid {
    let mut columns = Vec::from(["Id", "Name"].map(GridColumn::text));
    columns.extend(["Datasheet", "Pinned, up", "Pinned, down"].map(GridColumn::figures));
    let row = |link: &Link| {
        let [pinned_up, pinned_down] = link.pinned;
        let mut cells = Vec::from([link.id, link.label].map(String::from));
        cells.extend([link.peak, pinned_up, pinned_down].map(units::rate));
        cells
    };
    Grid::new(columns, offlens_roofline::links().iter().map(row).collect())
}

fn figures_with_sources(id: &str) -> Result<String> {
    let figures = offlens_roofline::sources(&id.to_ascii_lowercase());
    if figures.is_empty() {
        return Err(unknown_id("device, machine or link", id, &hardware_ids(), "devices"));
    }
    let items = figures.iter().map(|figure| format!("{} = {}. {}", code(figure.field), figure.value, figure.source));
    let explanation = "Rates are in bytes or FLOP per second. In a pair of figures, the first is for uploads and the \
                       second for downloads.";
    Ok(output::text(&[
        DocumentBlock::Heading(id.into()),
        DocumentBlock::List(items.collect()),
        DocumentBlock::Paragraph(explanation.into()),
    ]))
}

fn hardware_ids() -> Vec<&'static str> {
    let devices = offlens_roofline::devices().iter().map(|device| device.id);
    let machines = offlens_roofline::presets().iter().map(|preset| preset.id);
    let links = offlens_roofline::links().iter().map(|link| link.id);
    devices.chain(machines).chain(links).collect()
}

/// `command` is the one that lists the `known` ids.
pub(super) fn unknown_id(kind: &str, typed: &str, known: &[&str], command: &str) -> anyhow::Error {
    let nearest = offlens_roofline::nearest(typed, known);
    let guess = if nearest.is_empty() { String::new() } else { format!(" Did you mean {}?", nearest.join(" or ")) };
    anyhow!("There is no {kind} {}.{guess} `offlens {command}` lists them all.", code(typed))
}
