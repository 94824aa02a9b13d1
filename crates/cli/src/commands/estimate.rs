//! `offlens estimate`.

use anyhow::Result;
use offlens_export::{
    document::{DocumentBlock, Grid},
    json,
};
use offlens_model::{Clock, DeviceHint, HardwareUsed, Range, units};
use offlens_roofline::Machine;

use crate::{
    args::{DirectionArg, EstimateArgs, EstimateFormat, HostMemoryArg},
    output,
};

struct CopyEstimate {
    seconds: Range,
    bytes_per_second: Range,
    half_bandwidth_bytes: f64,
    hardware: HardwareUsed,
}

pub fn estimate(args: &EstimateArgs) -> Result<String> {
    let estimate = predict(args)?;
    Ok(match args.format {
        EstimateFormat::Text => output::text(&describe(args, &estimate)),
        EstimateFormat::Json => {
            let half_bandwidth_bytes = estimate.half_bandwidth_bytes.round() as u64;
            json::estimate(estimate.seconds, estimate.bytes_per_second, half_bandwidth_bytes, &estimate.hardware)
        }
    })
}

fn predict(args: &EstimateArgs) -> Result<CopyEstimate> {
    let machine = Machine::resolve(&args.copy_hardware.to_choice()?, &DeviceHint::default())?;
    let bytes = args.bytes as f64;
    let direction = args.direction.into();
    let memory = args.host_memory.into();
    let seconds = machine.copy(bytes, direction, memory, Clock::Wall);
    Ok(CopyEstimate {
        seconds,
        bytes_per_second: seconds.divided_into(bytes),
        half_bandwidth_bytes: machine.half_bandwidth_bytes(direction, memory),
        hardware: machine.used(true),
    })
}

fn describe(args: &EstimateArgs, estimate: &CopyEstimate) -> [DocumentBlock; 3] {
    let direction = match args.direction {
        DirectionArg::H2d => "to the GPU from",
        DirectionArg::D2h => "from the GPU to",
    };
    let memory = match args.host_memory {
        HostMemoryArg::Pinned => "pinned",
        HostMemoryArg::Pageable => "pageable",
    };
    let size = units::bytes(args.bytes as f64);
    let time = units::seconds_range(estimate.seconds);
    let rate = estimate.bytes_per_second;
    let [low, usual, high] = [rate.low, rate.estimate, rate.high].map(units::rate);
    let hardware = &estimate.hardware.account;
    [
        DocumentBlock::Lead(format!("Copying {size} {direction} {memory} memory takes {time}.")),
        DocumentBlock::Grid(Grid::of_labelled_values(vec![
            ("Rate", format!("{usual} ({low} to {high})")),
            ("Size that reaches half the best rate", units::bytes(estimate.half_bandwidth_bytes)),
        ])),
        DocumentBlock::Paragraph(format!("{hardware} This is the time that the CPU waits in one synchronous call.")),
    ]
}
