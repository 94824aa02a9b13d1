//! Compares the transfer model with a sweep: `cargo run --example accuracy -- SWEEP.csv DEVICE [LINK]`.
//!
//! Prints a row of the table in `docs/model.md`. For the calibrated columns, every other size of the sweep calibrates
//! the model, which then predicts the sizes in between.

use std::{env, error::Error, fs};

use offlens_model::{Clock, DeviceHint, HardwareChoice, Operation, Sample, units::percent};
use offlens_roofline::{Machine, read_sweep};

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = env::args().skip(1);
    let (path, device) = args.next().zip(args.next()).ok_or("usage: accuracy SWEEP.csv DEVICE [LINK]")?;
    let choice = HardwareChoice { device: Some(device), link: args.next(), ..HardwareChoice::default() };
    let samples = read_sweep(&fs::read_to_string(&path)?)?;
    let (mut given, mut between) = (Vec::new(), Vec::new());
    for curve in samples.chunk_by(|one, next| one.operation == next.operation) {
        given.extend(curve.iter().step_by(2));
        between.extend(curve[..curve.len() - 1].iter().skip(1).step_by(2));
    }
    let named = Machine::resolve(&choice, &DeviceHint::default())?;
    println!("| {path} | {} | {} |", score(&named, &samples), score(&named.with_samples(&given), &between));
    Ok(())
}

/// The number of copies, the median error of the estimate, and the share of times inside the range.
fn score(machine: &Machine, samples: &[Sample]) -> String {
    let (mut errors, mut held) = (Vec::new(), 0_u32);
    for sample in samples {
        let Operation::Copy(direction, Some(memory)) = sample.operation else { continue };
        let range = machine.copy(sample.bytes, direction, memory, Clock::Wall);
        errors.push((range.estimate / sample.seconds - 1.0).abs());
        if (range.low..=range.high).contains(&sample.seconds) {
            held += 1;
        }
    }
    errors.sort_by(f64::total_cmp);
    let median = errors.get(errors.len() / 2).map_or("–".into(), |&error| percent(error));
    format!("{} | {median} | {}", errors.len(), percent(f64::from(held) / errors.len().max(1) as f64))
}
