//! What keeps a loop from being parallel, and what to do about it.

use offlens_model::{
    Prose, code,
    program::{LoopObstacle, LoopObstacleKind as Kind},
};

use crate::program::{files::Paths, remarks::printable_prose};

/// Parts of the names of routines that draw random numbers.
const SIGNS_OF_RANDOM_NUMBERS: [&str; 2] = ["rand", "distribution"];

fn draws_random_numbers(obstacle: &LoopObstacle) -> bool {
    SIGNS_OF_RANDOM_NUMBERS.iter().any(|sign| obstacle.name.contains(sign))
}

fn name_or(obstacle: &LoopObstacle, unnamed: &str) -> Prose {
    if obstacle.name.is_empty() { unnamed.into() } else { code(&obstacle.name) }
}

/// Completes a title.
pub fn in_brief(obstacle: &LoopObstacle) -> Prose {
    let name = name_or(obstacle, "a variable");
    match &obstacle.kind {
        Kind::CarriedDependence if obstacle.is_certain => format!("its iterations depend on each other through {name}"),
        Kind::CarriedDependence => format!("its iterations may share elements of {name}"),
        Kind::SharedElements => format!("its iterations share {name}"),
        Kind::SharedSum => format!("several iterations update one element of {name}"),
        Kind::Recurrence => format!("an iteration can pass {name} to the next"),
        Kind::ConvertedReduction => format!("it converts a value as it updates {name}"),
        Kind::Scatter { .. } => format!("it writes {name} at a computed index"),
        Kind::Overlap(other) => format!("{name} may overlap {}", code(other)),
        Kind::UnknownTarget => "it uses a pointer whose target is unknown".into(),
        Kind::LastValue => format!("later code may read {name}"),
        Kind::SideEffect => format!("its iterations share {name}"),
        Kind::UnknownCall | Kind::LibraryCall => format!("it calls {}", name_or(obstacle, "a routine indirectly")),
        Kind::InputOutput => "it reads or writes a file".into(),
        Kind::EarlyExit => "it can end early".into(),
        Kind::NoTripCount => "its number of iterations is unknown".into(),
        Kind::Allocation => "it allocates or frees memory".into(),
        Kind::OtherNames => format!("{name} may have other names"),
        Kind::Unreadable => "offlens cannot read a part of it".into(),
        Kind::TooComplex => "it is too large for offlens".into(),
    }
}

pub fn describe(obstacle: &LoopObstacle, paths: &Paths) -> Prose {
    let (name, place) = (name_or(obstacle, "a variable"), paths.place(obstacle.at));
    match &obstacle.kind {
        Kind::CarriedDependence if obstacle.is_certain => {
            format!(
                "At {place}, an iteration writes an element of {name} that another iteration uses. So the order of the \
                 iterations matters."
            )
        }
        Kind::CarriedDependence => {
            format!(
                "The loop writes an element of {name} at {place}. The indices do not prove that no other iteration \
                 uses that element."
            )
        }
        Kind::SharedElements => {
            format!(
                "At {place}, the iterations write the same elements of {name}. So threads would overwrite each other's \
                 values."
            )
        }
        Kind::SharedSum => {
            format!(
                "At {place}, several iterations update the same element of {name}. So threads would lose each other's \
                 updates."
            )
        }
        Kind::Recurrence => {
            format!(
                "An iteration sets {name} at {place}, and the next iteration can read that value. A reduction cannot \
                 do this."
            )
        }
        Kind::ConvertedReduction => {
            format!(
                "At {place}, the update of {name} converts a number to a type that may not represent it exactly. A \
                 `reduction` clause combines the threads' values without that conversion, so it could give a different \
                 result."
            )
        }
        Kind::Scatter { index_array, .. } => {
            let origin = index_array
                .as_ref()
                .map_or("that offlens cannot compute".into(), |array| format!("that comes from {}", code(array)));
            format!(
                "At {place}, the loop writes {name} at an index {origin}. Two iterations may then write the same \
                 element."
            )
        }
        Kind::Overlap(other) => {
            format!(
                "The loop writes {name} at {place}. A call or an assignment in the program may make that array share \
                 memory with {}.",
                code(other)
            )
        }
        Kind::UnknownTarget => {
            format!("offlens cannot tell which memory {} points to at {place}.", name_or(obstacle, "the pointer"))
        }
        Kind::LastValue => {
            format!(
                "The loop sets {name} at {place}, and later code may read the last value. If each thread had its own \
                 copy of the variable, that value would be lost."
            )
        }
        Kind::SideEffect => {
            format!(
                "The iterations change {name}. At {place}, a called routine or a pointer uses that variable. A \
                 `private` or `reduction` clause on the loop does not apply to that use."
            )
        }
        Kind::UnknownCall if obstacle.name.is_empty() => {
            format!(
                "At {place}, the loop calls a virtual method, or a routine through a pointer. The CPU's address of a \
                 routine is not valid on the GPU."
            )
        }
        Kind::UnknownCall => {
            format!("At {place}, the loop calls {name}, which is not among the files or is recursive.")
        }
        Kind::LibraryCall if draws_random_numbers(obstacle) => {
            format!("At {place}, the loop calls {name}. Each random number depends on the one before it.")
        }
        Kind::LibraryCall => {
            format!(
                "At {place}, the loop calls the library routine {name}. That routine may keep values between calls, \
                 and it may not exist on the GPU."
            )
        }
        Kind::InputOutput => {
            format!(
                "At {place}, the loop reads or writes a file or the screen. So the order of the iterations matters."
            )
        }
        Kind::EarlyExit => {
            format!(
                "At {place}, an iteration can end the loop early. But a GPU starts many iterations at the same time, \
                 in no fixed order."
            )
        }
        Kind::NoTripCount => {
            "A directive needs a loop that counts up to a fixed limit. This loop has no such limit, or its body may \
             change the limit."
                .into()
        }
        Kind::Allocation => {
            format!("At {place}, the loop allocates or frees memory. That is slow or impossible in a kernel.")
        }
        Kind::OtherNames => {
            format!(
                "At {place}, the loop uses {name}. The same memory may also be used through an `equivalence`, a \
                 `union`, a Cray pointer or a `common` block with two layouts. Another thread may use it too."
            )
        }
        Kind::Unreadable => format!("offlens cannot read {} at {place}.", printable_prose(&obstacle.name)),
        Kind::TooComplex => format!("The code at {place} is too large for offlens to analyse."),
    }
}

pub fn advise(obstacle: &LoopObstacle) -> Prose {
    let name = name_or(obstacle, "the variable");
    match &obstacle.kind {
        Kind::CarriedDependence if obstacle.is_certain => {
            format!(
                "Do not put a directive on this loop. To run on the GPU, the loop needs another numerical method, and \
                 that changes the results. For example, write to a second array instead of {name}, use a red-black \
                 order, or use a library's solver."
            )
        }
        Kind::CarriedDependence => {
            format!("Check by hand that no iteration uses an element of {name} that another iteration writes.")
        }
        Kind::SharedElements => {
            format!(
                "Check that each iteration writes every element of {name} before it reads that element. Also check \
                 that no later code needs the array. Then give each iteration its own array: declare the array inside \
                 the loop, or add a dimension."
            )
        }
        Kind::SharedSum => {
            format!(
                "If {name} is one number, accumulate it in a local scalar with a `reduction` clause. Otherwise, \
                 exchange the loops so that only one thread updates each element, or make the update `atomic`."
            )
        }
        Kind::Recurrence => {
            format!(
                "Compute {name} from the loop's index, if that is possible. A running sum needs a parallel prefix sum \
                 (a scan). In all other cases, this loop must stay serial."
            )
        }
        Kind::ConvertedReduction => {
            format!(
                "First check that the conversion changes no value. If it changes none, store each term in a variable \
                 of the same type as {name}. Then update {name} from that variable, without a cast. If the conversion \
                 does change a value, leave this loop serial."
            )
        }
        Kind::Scatter { is_sum: true, .. } => {
            format!(
                "Make the update of {name} `atomic`. Or rewrite the loop so that each iteration collects all the terms \
                 of one element."
            )
        }
        Kind::Scatter { .. } => {
            format!(
                "Check by hand that no iteration reads or writes an element of {name} that another iteration writes."
            )
        }
        Kind::Overlap(other) => {
            format!("Check by hand that {name} and {} never share an element in this loop.", code(other))
        }
        Kind::UnknownTarget => {
            "Use one array with an index that comes from the loop's variable, instead of a pointer that moves.".into()
        }
        Kind::LastValue => {
            format!(
                "If no later code needs that value, replace {name} with a new variable inside the loop. Otherwise, \
                 compute the value again after the loop."
            )
        }
        Kind::SideEffect => format!("Make {name} a local variable, or pass it as an argument."),
        Kind::UnknownCall if obstacle.name.is_empty() => "Call the routine directly.".into(),
        Kind::UnknownCall => {
            format!(
                "Give offlens the file that defines {name}. If it is a macro that depends on the build, give the \
                 build's macros with `-D`."
            )
        }
        Kind::LibraryCall if draws_random_numbers(obstacle) => {
            "Generate the random numbers before the loop, or give each iteration its own generator, such as Philox."
                .into()
        }
        Kind::LibraryCall => format!("Move the call of {name} out of the loop, or use the library's version for GPUs."),
        Kind::InputOutput => "Store the values in an array, and read or write the file outside the loop.".into(),
        Kind::EarlyExit => {
            "Let all iterations run, but only if those after the exit are safe to run and change no result. Collect \
             the exit condition with a `reduction` clause, and test that condition after the loop."
                .into()
        }
        Kind::NoTripCount => {
            "If the number of iterations is known at the start, write the loop with an index that counts them.".into()
        }
        Kind::Allocation => "Allocate the memory before the loop, or use an array of fixed size.".into(),
        Kind::OtherNames => format!("Check by hand that the loop uses the memory of {name} under one name only."),
        Kind::Unreadable | Kind::TooComplex => "Check by hand that the iterations do not depend on each other.".into(),
    }
}
