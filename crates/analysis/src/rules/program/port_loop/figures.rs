//! The sentences on a nest's arithmetic intensity and on its copies.

use offlens_model::{
    Prose, code,
    program::{Formula, LoopArray, LoopWork},
    units::{bytes, count, flops, plain, rate, seconds, seconds_range},
};

use crate::{
    program::{
        formula,
        loops::estimate::{CORE_BYTES_PER_SECOND, CORE_FLOP_PER_SECOND, Estimate, Payback},
    },
    rules::wording::phrases::{if_some, list, paragraph},
};

/// Judged: in double precision, the ridge of every data-centre GPU in the device table lies above this intensity.
const BELOW_USUAL_RIDGES: f64 = 4.0;
/// Judged: a count of operations that is so near a whole number is written as one.
const MAX_HIDDEN_FRACTION: f64 = 0.05;
/// Judged: a size with more terms is not read.
const MAX_TERMS: usize = 2;
/// Judged: the reader needs each name for a clause, but a longer list of arrays that are only read fills the screen.
const MAX_READ_ARRAYS: usize = 40;

pub fn describe_intensity(estimate: &Estimate, work: &LoopWork) -> Prose {
    let (least, most) = (estimate.least_intensity, estimate.most_intensity);
    if least == Some(0.0) || estimate.of_iteration.is_some_and(|own| own.flop == 0.0) {
        return "The loop does no arithmetic on real numbers, so the roofline does not apply to it.".into();
    }
    let mut sentences = Vec::from_iter(estimate.of_iteration.map(|own| {
        let is_whole = (own.flop - own.flop.round()).abs() < MAX_HIDDEN_FRACTION;
        let flop = if is_whole { count(own.flop.round() as u64) } else { plain(own.flop) };
        let index = if_some(work.iteration_index.as_ref(), |index| format!(" over {}", code(index)));
        format!("One iteration{index} does {flop} FLOP and uses {} of array elements.", bytes(own.used_bytes))
    }));
    let new_bytes =
        if_some(estimate.of_iteration, |own| format!(" One iteration then moves {}.", bytes(own.new_bytes)));
    sentences.push(match (least, most) {
        (Some(least), Some(most)) if plain(least) == plain(most) => {
            format!("The loop's arithmetic intensity is {} FLOP per byte.", plain(least))
        }
        (Some(least), Some(most)) => format!(
            "Without a cache, the loop's arithmetic intensity is {} FLOP per byte. If a cache lets each element move \
             only once, the intensity is {}.{new_bytes}",
            plain(least),
            plain(most)
        ),
        (Some(least), None) => format!(
            "Without a cache, the loop's arithmetic intensity is {} FLOP per byte. With a cache, the intensity depends \
             on the sizes of the arrays.",
            plain(least)
        ),
        _ if work.arrays.iter().all(stays_in_registers) => {
            "The loop does not step through any array, so arithmetic will limit the kernel.".into()
        }
        _ => "The loop's arithmetic intensity depends on counts that the source does not give.".into(),
    });
    sentences.extend(least.map(|least| compare_with_ridge(least, most, estimate.ridge)));
    if most.is_some() && work.arrays.iter().any(|array| array.is_indexed_indirectly && array.bytes.is_none()) {
        sentences.push(
            "One array takes its index from another array. These figures assume that such an array has one element for \
             each outer iteration."
                .into(),
        );
    }
    if work.calls_math_functions {
        sentences.push(
            "These figures count a function such as `exp` as one FLOP, but such a function needs many operations."
                .into(),
        );
    }
    sentences
        .extend(estimate.cpu_flop_per_second.map(|speed| format!("The CPU runs the loop at about {}.", flops(speed))));
    paragraph(sentences)
}

fn stays_in_registers(array: &LoopArray) -> bool {
    array.read_bytes.products.is_empty() && array.written_bytes.products.is_empty()
}

fn compare_with_ridge(least: f64, most: Option<f64>, ridge: Option<f64>) -> Prose {
    let most = most.unwrap_or(f64::INFINITY);
    let Some(ridge) = ridge else {
        let reading = if most < BELOW_USUAL_RIDGES { "Memory will limit the kernel on any usual GPU. " } else { "" };
        return format!(
            "{reading}Choose a GPU, so that offlens can compare the intensity with that GPU's ridge point."
        );
    };
    let limit = match (least >= ridge, most >= ridge) {
        (true, _) => "arithmetic will limit the kernel",
        (false, false) => "memory will limit the kernel",
        (false, true) => "the kernel's use of the caches decides what limits it",
    };
    format!("The GPU's ridge point is at {} FLOP per byte, so {limit}.", plain(ridge))
}

pub fn describe_copies(estimate: &Estimate) -> Prose {
    if estimate.arrays.is_empty() {
        return "No array needs to be copied.".into();
    }
    // An array that is only written goes up too, or its way back would destroy the elements that the loop leaves alone.
    let (mut needed, mut only_read) = (Vec::new(), 0);
    for entry in &estimate.arrays {
        only_read += usize::from(!entry.0.is_written);
        if entry.0.is_written || only_read <= MAX_READ_ARRAYS {
            needed.push(with_size(entry));
        }
    }
    if only_read > MAX_READ_ARRAYS {
        needed.push(format!("{} more that the loop only reads", count((only_read - MAX_READ_ARRAYS) as u64)));
    }
    let mut sentences = vec![format!("The program must copy {} to the GPU.", whole_list(&needed))];
    let written: Vec<Prose> =
        estimate.arrays.iter().filter(|(array, _)| array.is_written).map(|(array, _)| code(&array.name)).collect();
    if !written.is_empty() {
        sentences.push(format!("It must copy {} back to the CPU.", whole_list(&written)));
    }
    sentences.extend(estimate.payback.as_ref().map(describe_payback));
    if let Some(first) = estimate.unknown_sizes.first() {
        let what = if estimate.payback.is_some() {
            "For a better estimate"
        } else {
            "To learn when the GPU saves more time than these copies take"
        };
        let sizes = list(estimate.unknown_sizes.iter().map(|size| code(size)));
        let example = if first.contains(['(', '[', '>']) { format!("'{first}=1000'") } else { format!("{first}=1000") };
        sentences.push(format!(
            "{what}, give offlens a value for {sizes}. An example is {}.",
            code(&format!("--size {example}"))
        ));
    }
    paragraph(sentences)
}

fn whole_list(items: &[Prose]) -> Prose {
    match items {
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

fn with_size((array, known): &(LoopArray, Option<f64>)) -> Prose {
    let in_symbols = |size: &Formula| match size.terms.len() {
        ..=MAX_TERMS => format!("{} bytes", code(&formula::write(size))),
        _ => format!("about {} bytes", code(&formula::write(&formula::leading_terms(size)))),
    };
    let size = known.map(bytes).or_else(|| array.bytes.as_ref().map(in_symbols));
    format!("{}{}", code(&array.name), if_some(size, |size| format!(" ({size})")))
}

fn describe_payback(payback: &Payback) -> Prose {
    let runs = match payback.runs.map(|runs| runs.map(|runs| runs as u64)) {
        [None, _] => {
            "This loop alone is too small to be faster on a GPU. One launch takes longer than the whole loop takes on \
             the CPU."
                .into()
        }
        [Some(_), Some(1)] => "One run of the loop on the GPU already saves more time than these copies take.".into(),
        [Some(least), Some(most)] if least == most => format!(
            "To save more time than these copies take, the loop must run about {} times between one upload and one \
             download.",
            count(least)
        ),
        [Some(least), Some(most)] => format!(
            "To save more time than these copies take, the loop must run {} to {} times between one upload and one \
             download.",
            count(least),
            count(most)
        ),
        [Some(least), None] => format!(
            "The loop is so small that the GPU may be no faster. At best, the loop saves as much time as the copies \
             take after {} runs.",
            count(least)
        ),
    };
    let times = if_some(payback.seconds, |[copies, cpu, gpu]| {
        format!(
            " The copies take {}. One run of the loop takes about {} on the CPU{}. On the GPU, one run takes an \
             estimated {}, if the compiler makes a good kernel.",
            seconds_range(copies),
            seconds(cpu.estimate),
            if payback.is_cpu_measured { ", as the profile shows" } else { "" },
            seconds_range(gpu)
        )
    });
    if payback.is_cpu_measured {
        return format!("{runs}{times}");
    }
    format!(
        "{runs}{times} This estimate assumes {}one CPU core. That core reaches {} to {} and {} to {}.",
        if payback.seconds.is_some() { "" } else { "large arrays and " },
        rate(CORE_BYTES_PER_SECOND.low),
        rate(CORE_BYTES_PER_SECOND.high),
        flops(CORE_FLOP_PER_SECOND.low),
        flops(CORE_FLOP_PER_SECOND.high)
    )
}
