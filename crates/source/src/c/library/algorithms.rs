//! `<algorithm>` and `<numeric>` over ranges of numbers, and C's `qsort`.
//!
//! A function that is passed along goes into a library call of its own. So it may be called any number of times, while
//! the range is only read or written, and its address is not lost.

use super::{
    Lowered,
    invocation::{INT, Invocation, LONG, binary, element, is_arithmetic, is_pure, pointer_to, unknown},
};
use crate::program::{Access, Expr, Operator, Place, Type};

#[derive(Clone, Copy)]
enum Gives {
    Nothing,
    Integer,
    /// A value of this argument's type.
    Like(usize),
    /// A pointer into what this argument points to.
    Into(usize),
}

/// The iterators after the first range, each with what happens to as many elements there.
type Others = &'static [(usize, Access)];

pub fn lower(call: Invocation) -> Option<Lowered> {
    use Access::{MayWrite, Overwrite, Read, ReadAndWrite};
    let has_more_iterators = call.arguments.iter().skip(3).any(|argument| is_range_of_numbers(&argument.ty));
    let (first, others, gives): (Access, Others, Gives) = match (call.name, call.arguments.len()) {
        ("qsort", 4) => return sort_bytes(call),
        ("distance", 2) => return distance(call),
        ("fill" | "iota", 3) => (Overwrite, &[], Gives::Nothing),
        ("fill_n", 3) => (Overwrite, &[], Gives::Into(0)),
        ("generate", 3) => (MayWrite, &[], Gives::Nothing),
        ("copy" | "copy_n" | "reverse_copy", 3)
        | ("partial_sum" | "adjacent_difference" | "inclusive_scan", 3 | 4)
        | ("exclusive_scan", 4 | 5) => (Read, &[(2, Overwrite)], Gives::Into(2)),
        ("transform", 4) => (Read, &[(2, Overwrite)], Gives::Into(2)),
        ("transform", 5) => (Read, &[(2, Read), (3, Overwrite)], Gives::Into(3)),
        ("swap_ranges", 3) => (ReadAndWrite, &[(2, ReadAndWrite)], Gives::Into(2)),
        ("sort" | "stable_sort", 2 | 3) | ("reverse", 2) | ("replace", 4) => (ReadAndWrite, &[], Gives::Nothing),
        ("unique", 2 | 3) | ("remove" | "remove_if" | "partition", 3) => (ReadAndWrite, &[], Gives::Into(0)),
        ("nth_element" | "partial_sort", 3 | 4) | ("rotate", 3) => return reorder(call),
        ("accumulate" | "reduce", 3 | 4) => (Read, &[], Gives::Like(2)),
        ("inner_product", 4 | 6) => (Read, &[(2, Read)], Gives::Like(3)),
        ("equal", 3 | 4) if !has_more_iterators => (Read, &[(2, Read)], Gives::Integer),
        ("count" | "count_if" | "all_of" | "any_of" | "none_of", 3)
        | ("is_sorted", 2 | 3)
        | ("binary_search", 3 | 4) => (Read, &[], Gives::Integer),
        ("min_element" | "max_element", 2 | 3) | ("find" | "find_if", 3) | ("lower_bound" | "upper_bound", 3 | 4) => {
            (Read, &[], Gives::Into(0))
        }
        _ => return None,
    };
    over_ranges(call, first, others, gives)
}

fn is_range_of_numbers(ty: &Type) -> bool {
    matches!(ty, Type::Pointer(target) if is_arithmetic(target))
}

fn over_ranges(mut call: Invocation, first: Access, others: Others, gives: Gives) -> Option<Lowered> {
    let ranges: Vec<(usize, Access)> = [(0, first)].into_iter().chain(others.iter().copied()).collect();
    if !ranges.iter().all(|(index, _)| is_range_of_numbers(&call.arguments[*index].ty)) {
        return None;
    }
    let is_counted = call.name.ends_with("_n");
    let measured = if is_counted { None } else { Some(length_of_range(&call, 1)?) };
    let is_plain = |index: &usize| {
        *index == 1 || is_arithmetic(&call.arguments[*index].ty) || ranges.iter().any(|range| range.0 == *index)
    };
    let functions: Vec<usize> = (0..call.arguments.len()).filter(|index| !is_plain(index)).collect();
    if matches!(gives, Gives::Like(index) if functions.contains(&index)) {
        return None;
    }

    call.evaluate_arguments(!functions.is_empty());
    // A count below zero is an empty range.
    let length = measured.unwrap_or_else(|| binary(Operator::Maximum, call.integer(1), Expr::Integer(0)));
    let is_length_stable = call.arguments[..2].iter().all(|argument| is_pure(&argument.value));
    let has_exact_length = functions.is_empty() && (is_counted || is_length_stable);
    for (index, access) in ranges {
        if has_exact_length {
            let size = Expr::SizeOf(call.pointee(index)?.clone());
            call.touch(index, Some(binary(Operator::Multiply, length.clone(), size)), access);
        } else if functions.is_empty() {
            call.touch(index, None, if access == Access::Overwrite { Access::MayWrite } else { access });
        } else {
            // A function may take the elements by reference.
            let may_write = access != Access::Read || matches!(call.name, "transform" | "accumulate");
            call.touch(index, None, if may_write { Access::ReadAndWrite } else { Access::Read });
        }
    }
    if !functions.is_empty() {
        call.push(call.library_call(functions.iter().map(|index| call.value(*index)).collect()));
    }
    let (result, ty) = match gives {
        Gives::Nothing => (unknown(), INT),
        Gives::Integer => (unknown(), LONG),
        Gives::Like(index) => (unknown(), call.arguments[index].ty.clone()),
        Gives::Into(index) => {
            let target = call.pointee(index)?.clone();
            (Expr::Address(element(call.value(index), unknown(), target.clone())), pointer_to(target))
        }
    };
    call.finish(result, ty)
}

/// How many elements lie between the first argument and this one, if both are written as offsets from one pointer.
/// That also tells the standard's routines from a program's own, which may have the same names.
fn length_of_range(call: &Invocation, last: usize) -> Option<Expr> {
    let target = call.pointee(0).filter(|target| call.pointee(last) == Some(target))?;
    let (first_base, first) = base_and_offset(&call.arguments[0].value, target);
    let (last_base, last) = base_and_offset(&call.arguments[last].value, target);
    if first_base != last_base {
        return None;
    }
    Some(if first == Expr::Integer(0) { last } else { binary(Operator::Subtract, last, first) })
}

fn base_and_offset<'e>(address: &'e Expr, target: &Type) -> (&'e Expr, Expr) {
    match address {
        Expr::Address(Place::Element { pointer, index, element }) if element == target => {
            let (base, offset) = base_and_offset(pointer, target);
            let index = (**index).clone();
            (base, if offset == Expr::Integer(0) { index } else { binary(Operator::Add, offset, index) })
        }
        _ => (address, Expr::Integer(0)),
    }
}

fn distance(mut call: Invocation) -> Option<Lowered> {
    let length =
        length_of_range(&call, 1).filter(|_| call.arguments.iter().all(|argument| is_pure(&argument.value)))?;
    call.evaluate_arguments(false);
    call.finish(length, LONG)
}

/// The routines whose range runs from the first argument to the third.
fn reorder(mut call: Invocation) -> Option<Lowered> {
    length_of_range(&call, 2).filter(|_| is_range_of_numbers(&call.arguments[0].ty))?;
    call.evaluate_arguments(false);
    call.touch(0, None, Access::ReadAndWrite);
    if call.arguments.len() == 4 {
        call.push(call.library_call(vec![call.value(3)]));
    }
    let target = call.pointee(0)?.clone();
    let inside = Expr::Address(element(call.value(0), unknown(), target.clone()));
    call.finish(inside, pointer_to(target))
}

fn sort_bytes(mut call: Invocation) -> Option<Lowered> {
    call.evaluate_arguments(false);
    let bytes = binary(Operator::Multiply, call.integer(1), call.integer(2));
    call.touch(0, Some(bytes), Access::ReadAndWrite);
    // Touching the elements exposes what they point to, so the comparison is taken to reach that.
    call.push(call.library_call(vec![call.value(3)]));
    call.finish(unknown(), INT)
}
