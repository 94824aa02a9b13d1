//! What MPI's routines do with their arguments, for all three languages.

use Role::{Background as B, Output as O, Read as R, Updated as U, Value as V, Written as W};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A number or a handle.
    Value,
    /// A buffer or an array that is read before the call returns.
    Read,
    /// One that may be written before the call returns.
    Written,
    /// One that may be read and written, as a collective's result is with `MPI_IN_PLACE`.
    Updated,
    /// A buffer that MPI goes on using after the call, or whose address it keeps.
    Background,
    /// One number, handle or status that the call sets.
    Output,
}

/// The roles of the arguments in C's order, for a name in lower case. Fortran has the error code after these, and does not
/// pass `mpi_init` and `mpi_init_thread` their first two.
pub fn routine(name: &str) -> Option<&'static [Role]> {
    Some(match name.strip_prefix("mpi_")? {
        "init" => &[O, O],
        "init_thread" => &[O, O, V, O],
        "finalize" | "wtime" | "wtick" => &[],
        "barrier" => &[V],
        "abort" | "comm_set_errhandler" | "win_fence" => &[V, V],
        "initialized" | "finalized" | "type_commit" | "type_free" | "comm_free" | "group_free" | "op_free"
        | "info_create" | "info_free" | "request_free" | "start" | "cancel" | "file_close" | "win_free" => &[O],
        "comm_rank" | "comm_size" | "comm_dup" | "comm_group" | "type_size" | "ibarrier" => &[V, O],
        "get_processor_name" => &[W, O],
        "get_version" | "wait" => &[O, O],
        "error_string" => &[V, W, O],
        "comm_split" => &[V, V, V, O],
        "comm_split_type" => &[V, V, V, V, O],
        "comm_create" | "type_contiguous" => &[V, V, O],
        "group_incl" | "group_excl" => &[V, V, R, O],

        "dims_create" => &[V, V, U],
        "cart_create" => &[V, V, R, R, V, O],
        "cart_coords" => &[V, V, V, W],
        "cart_rank" | "cart_sub" => &[V, R, O],
        "cart_shift" => &[V, V, V, O, O],
        "cart_get" => &[V, V, W, W, W],
        "type_vector" | "type_create_hvector" => &[V, V, V, V, O],
        "type_indexed" | "type_create_hindexed" => &[V, R, R, V, O],
        "type_create_struct" => &[V, R, R, R, O],
        "type_create_subarray" => &[V, R, R, R, V, V, O],
        "type_create_resized" => &[V, V, V, O],
        "get_address" => &[B, O],

        "send" | "ssend" | "bsend" | "rsend" => &[R, V, V, V, V, V],
        "recv" => &[W, V, V, V, V, V, O],
        "sendrecv" => &[R, V, V, V, V, W, V, V, V, V, V, O],
        "sendrecv_replace" => &[U, V, V, V, V, V, V, V, O],
        "probe" => &[V, V, V, O],
        "iprobe" => &[V, V, V, O, O],
        "get_count" => &[R, V, O],
        "bcast" => &[U, V, V, V, V],
        "reduce" => &[R, U, V, V, V, V, V],
        "allreduce" | "scan" | "exscan" | "reduce_scatter_block" => &[R, U, V, V, V, V],
        "reduce_scatter" => &[R, U, R, V, V, V],
        "gather" | "scatter" => &[R, V, V, U, V, V, V, V],
        "allgather" | "alltoall" | "neighbor_allgather" | "neighbor_alltoall" => &[R, V, V, U, V, V, V],
        "gatherv" => &[R, V, V, U, R, R, V, V, V],
        "allgatherv" => &[R, V, V, U, R, R, V, V],
        "scatterv" => &[R, R, R, V, U, V, V, V, V],
        "alltoallv" | "neighbor_alltoallv" => &[R, R, R, V, U, R, R, V, V],
        "pack" => &[R, V, V, W, V, U, V],
        "unpack" => &[R, V, U, W, V, V, V],

        "isend" | "issend" | "ibsend" | "irsend" | "irecv" | "send_init" | "ssend_init" | "bsend_init"
        | "rsend_init" | "recv_init" => &[B, V, V, V, V, V, O],
        "ibcast" => &[B, V, V, V, V, O],
        "ireduce" => &[B, B, V, V, V, V, V, O],
        "iallreduce" => &[B, B, V, V, V, V, O],
        "igather" | "iscatter" => &[B, V, V, B, V, V, V, V, O],
        "iallgather" | "ialltoall" => &[B, V, V, B, V, V, V, O],
        "ialltoallv" => &[B, B, B, V, B, B, B, V, V, O],
        "test" => &[O, O, O],
        "startall" => &[V, U],
        "waitall" => &[V, U, W],
        "waitany" => &[V, U, O, O],
        "testall" => &[V, U, O, W],
        "waitsome" | "testsome" => &[V, U, O, W, W],
        "buffer_attach" => &[B, V],
        "win_create" => &[B, V, V, V, V, O],
        "win_attach" => &[V, B, V],
        "put" | "get" => &[B, V, V, V, V, V, V, V],
        "accumulate" => &[B, V, V, V, V, V, V, V, V],

        "file_open" => &[V, R, V, V, O],
        "file_set_view" => &[V, V, V, V, R, V],
        "file_seek" => &[V, V, V],
        "file_write" | "file_write_all" | "file_write_ordered" => &[V, R, V, V, O],
        "file_write_at" | "file_write_at_all" => &[V, V, R, V, V, O],
        "file_read" | "file_read_all" | "file_read_ordered" => &[V, W, V, V, O],
        "file_read_at" | "file_read_at_all" => &[V, V, W, V, V, O],
        _ => return None,
    })
}

/// Where a buffer's count stands among the arguments, if the call touches no more than that many elements. The datatype
/// follows the count.
pub fn count_of_buffer(name: &str, buffer: usize) -> Option<usize> {
    match (name.strip_prefix("mpi_")?, buffer) {
        ("send" | "ssend" | "bsend" | "rsend" | "recv" | "sendrecv_replace" | "bcast" | "gather" | "allgather", 0)
        | ("sendrecv", 0 | 5) => Some(buffer + 1),
        // Only the root needs room for the result of `reduce`.
        ("reduce", 0) | ("allreduce" | "scan", 0 | 1) => Some(2),
        _ => None,
    }
}
