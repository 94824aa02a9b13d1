//! Routines that allocate, free, copy or fill memory.

use super::{
    Lowered,
    invocation::{CHAR, INT, Invocation, LONG, binary, element, is_arithmetic, pointer_to, touch, unknown},
};
use crate::program::{Access, Expr, Hazard, Operator, Type};

pub fn lower(call: Invocation) -> Option<Lowered> {
    // HIP's routines are CUDA's under other names.
    let gpu_name = call.name.strip_prefix("cuda").or(call.name.strip_prefix("hip"));
    match (gpu_name.unwrap_or(call.name), call.arguments.len()) {
        ("malloc" | "alloca" | "valloc" | "fftw_malloc", 1) | ("_mm_malloc" | "mkl_malloc" | "omp_alloc", 2) => {
            allocate(call, 0, None)
        }
        ("aligned_alloc" | "memalign", 2) | ("omp_aligned_alloc", 3) => allocate(call, 1, None),
        ("acc_malloc", 1) | ("omp_target_alloc", 2) => allocate(call, 0, Some(Hazard::ManagedByHand)),
        ("posix_memalign", 3) => allocate_into(call, 2, None),
        ("MallocHost", 2) => allocate_into(call, 1, None),
        ("Malloc" | "MallocManaged" | "HostAlloc" | "HostMalloc", 2 | 3) if gpu_name.is_some() => {
            allocate_into(call, 1, Some(Hazard::ManagedByHand))
        }
        ("calloc", 2) => allocate_zeroes(call),
        ("realloc", 2) => reallocate(call),
        ("strdup", 1) | ("strndup", 2) => duplicate(call),
        ("free" | "_mm_free" | "mkl_free" | "fftw_free" | "acc_free" | "FreeHost" | "HostFree", 1)
        | ("omp_free" | "omp_target_free", 2) => free(call),
        ("Free", 1) if gpu_name.is_some() => free(call),
        ("memcpy" | "memmove", 3) => fill(call, Some(1), 2),
        ("memset", 3) => fill(call, None, 2),
        ("bzero", 2) => fill(call, None, 1),
        ("Memcpy", 4) if gpu_name.is_some() => transfer(call, &[(1, Access::Read), (0, Access::MayWrite)], &[2], INT),
        ("memcmp", 3) => transfer(call, &[(0, Access::Read), (1, Access::Read)], &[2], INT),
        ("fwrite", 4) => transfer(call, &[(0, Access::Read)], &[1, 2], LONG),
        ("fread", 4) => transfer(call, &[(0, Access::MayWrite)], &[1, 2], LONG),
        ("write", 3) | ("pwrite", 4) if takes_descriptor(&call) => transfer(call, &[(1, Access::Read)], &[2], LONG),
        ("read", 3) | ("pread", 4) if takes_descriptor(&call) => transfer(call, &[(1, Access::MayWrite)], &[2], LONG),
        _ => None,
    }
}

/// Programs have routines of their own that are called `read` and `write`.
fn takes_descriptor(call: &Invocation) -> bool {
    is_arithmetic(&call.arguments[0].ty) && call.pointee(1).is_some() && is_arithmetic(&call.arguments[2].ty)
}

fn fresh_memory(bytes: Expr, hazard: Option<Hazard>) -> Expr {
    let memory = Expr::Allocate { bytes: Box::new(bytes) };
    match hazard {
        Some(hazard) => Expr::Endanger(Box::new(memory), hazard),
        None => memory,
    }
}

fn allocate(mut call: Invocation, size: usize, hazard: Option<Hazard>) -> Option<Lowered> {
    call.evaluate_arguments(false);
    let memory = fresh_memory(call.integer(size), hazard);
    call.finish(memory, pointer_to(CHAR))
}

/// The first argument is the address of the pointer to set.
fn allocate_into(mut call: Invocation, size: usize, hazard: Option<Hazard>) -> Option<Lowered> {
    call.pointee(0)?;
    call.evaluate_arguments(false);
    let pointer = element(call.value(0), Expr::Integer(0), pointer_to(CHAR));
    call.push(Expr::Assign(pointer, Box::new(fresh_memory(call.integer(size), hazard))));
    call.finish(unknown(), INT)
}

fn allocate_zeroes(mut call: Invocation) -> Option<Lowered> {
    call.evaluate_arguments(false);
    let bytes = binary(Operator::Multiply, call.integer(0), call.integer(1));
    let memory = call.keep(fresh_memory(bytes.clone(), None), pointer_to(CHAR));
    call.push(touch(memory.clone(), Some(bytes), Access::Overwrite));
    call.finish(memory, pointer_to(CHAR))
}

fn reallocate(mut call: Invocation) -> Option<Lowered> {
    call.evaluate_arguments(false);
    let memory = call.keep(fresh_memory(call.integer(1), None), pointer_to(CHAR));
    call.touch(0, None, Access::Read);
    call.push(touch(memory.clone(), None, Access::MayWrite));
    call.push(Expr::Free(Box::new(call.value(0))));
    call.finish(memory, pointer_to(CHAR))
}

fn duplicate(mut call: Invocation) -> Option<Lowered> {
    call.evaluate_arguments(false);
    call.touch(0, None, Access::Read);
    let memory = call.keep(fresh_memory(unknown(), None), pointer_to(CHAR));
    call.push(touch(memory.clone(), None, Access::MayWrite));
    call.finish(memory, pointer_to(CHAR))
}

fn free(mut call: Invocation) -> Option<Lowered> {
    call.evaluate_arguments(false);
    call.push(Expr::Free(Box::new(call.value(0))));
    call.finish(unknown(), INT)
}

/// Overwrites what the first argument points to, and returns that argument.
fn fill(mut call: Invocation, source: Option<usize>, size: usize) -> Option<Lowered> {
    // Only memory that holds pointers can hold the first argument itself.
    call.evaluate_arguments(!call.pointee(0).is_some_and(is_arithmetic));
    if let Some(source) = source {
        call.touch(source, Some(call.integer(size)), Access::Read);
    }
    call.touch(0, Some(call.integer(size)), Access::Overwrite);
    let (target, ty) = (call.value(0), call.arguments[0].ty.clone());
    call.finish(target, ty)
}

/// Touches as many bytes of each buffer as the product of the `factors` says.
fn transfer(mut call: Invocation, buffers: &[(usize, Access)], factors: &[usize], result: Type) -> Option<Lowered> {
    call.evaluate_arguments(false);
    let bytes = factors.iter().map(|index| call.integer(*index)).reduce(|a, b| binary(Operator::Multiply, a, b));
    for (buffer, access) in buffers {
        call.touch(*buffer, bytes.clone(), *access);
    }
    call.finish(unknown(), result)
}
