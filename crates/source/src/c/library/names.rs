//! The constants and the types that the standard headers declare.

use super::{
    Lowered,
    invocation::{CHAR, DOUBLE, HANDLE, INT, LONG, pointer_to, unknown},
    tables::is_among,
};
use crate::program::{Expr, Type};

/// MPI's basic datatypes, with their sizes.
const DATATYPES: [(&str, i64); 16] = [
    ("MPI_BYTE", 1),
    ("MPI_CHAR", 1),
    ("MPI_UNSIGNED_CHAR", 1),
    ("MPI_SHORT", 2),
    ("MPI_INT", 4),
    ("MPI_UNSIGNED", 4),
    ("MPI_INT32_T", 4),
    ("MPI_FLOAT", 4),
    ("MPI_LONG", 8),
    ("MPI_UNSIGNED_LONG", 8),
    ("MPI_LONG_LONG", 8),
    ("MPI_UNSIGNED_LONG_LONG", 8),
    ("MPI_INT64_T", 8),
    ("MPI_UINT64_T", 8),
    ("MPI_DOUBLE", 8),
    ("MPI_C_DOUBLE_COMPLEX", 16),
];
/// The handle of a basic datatype is this plus its place in the table, so that a call can tell which one it was given.
const FIRST_DATATYPE: i64 = 0x4c00_0000;

const INTEGERS: &str = "RAND_MAX INT_MIN UINT_MAX LONG_MAX LONG_MIN ULONG_MAX LLONG_MAX LLONG_MIN ULLONG_MAX SHRT_MAX \
    SHRT_MIN CHAR_MAX UCHAR_MAX SIZE_MAX INT32_MAX INT32_MIN UINT32_MAX INT64_MAX INT64_MIN UINT64_MAX CLOCKS_PER_SEC \
    BUFSIZ PATH_MAX FILENAME_MAX SEEK_SET SEEK_CUR SEEK_END _IONBF _IOLBF _IOFBF RUSAGE_SELF TIME_UTC LC_ALL LC_NUMERIC \
    SIGINT SIGTERM SIGSEGV SIGFPE SIGABRT SIGALRM SIGUSR1 SIGUSR2 O_RDONLY O_WRONLY O_RDWR O_CREAT O_TRUNC O_APPEND errno \
    optind opterr optopt no_argument required_argument optional_argument ERANGE EINVAL ENOMEM DBL_DIG FLT_DIG _OPENMP \
    _OPENACC cudaSuccess hipSuccess";
const INTEGER_PREFIXES: [&str; 13] = [
    "MPI_",
    "CLOCK_",
    "_SC_",
    "Cblas",
    "LAPACK_",
    "acc_device_",
    "acc_async_",
    "acc_property_",
    "omp_sched_",
    "omp_pause_",
    "cudaMemcpy",
    "hipMemcpy",
    "cudaHostAlloc",
];
const REALS: &str = "M_PI M_PI_2 M_PI_4 M_1_PI M_2_PI M_2_SQRTPI M_E M_LN2 M_LN10 M_LOG2E M_LOG10E M_SQRT2 M_SQRT1_2 \
    DBL_MAX DBL_MIN DBL_EPSILON HUGE_VAL";
const FLOATS: &str = "FLT_MAX FLT_MIN FLT_EPSILON HUGE_VALF INFINITY NAN";
const MPI_HANDLES: &str = "MPI_Comm MPI_Datatype MPI_Op MPI_Request MPI_Group MPI_Info MPI_Win MPI_File MPI_Errhandler";
const OTHER_HANDLES: &str = "FILE omp_lock_t omp_nest_lock_t omp_allocator_handle_t pthread_t pthread_mutex_t \
    pthread_cond_t pthread_attr_t pthread_barrier_t sem_t cudaStream_t cudaEvent_t hipStream_t hipEvent_t";

/// A macro, an enumerator or a variable of a library. One whose value differs between systems has none here.
pub fn constant(name: &str) -> Option<Lowered> {
    let (value, ty) = match name {
        "NULL" | "nullptr" => (Expr::Null, pointer_to(CHAR)),
        "false" | "EXIT_SUCCESS" | "MPI_SUCCESS" => (Expr::Integer(0), INT),
        "true" | "EXIT_FAILURE" => (Expr::Integer(1), INT),
        "EOF" => (Expr::Integer(-1), INT),
        "CHAR_BIT" => (Expr::Integer(8), INT),
        "INT_MAX" => (Expr::Integer(i32::MAX.into()), INT),
        "stdin" | "stdout" | "stderr" => (unknown(), pointer_to(HANDLE)),
        "__func__"
        | "__FUNCTION__"
        | "__PRETTY_FUNCTION__"
        | "optarg"
        | "SIG_IGN"
        | "SIG_DFL"
        | "MPI_IN_PLACE"
        | "MPI_BOTTOM"
        | "MPI_STATUS_IGNORE"
        | "MPI_STATUSES_IGNORE" => (unknown(), pointer_to(CHAR)),
        "I" | "_Complex_I" => (unknown(), Type::Number { bytes: None }),
        _ if is_among(name, REALS) => (unknown(), DOUBLE),
        _ if is_among(name, FLOATS) => (unknown(), Type::Number { bytes: Some(4) }),
        _ => {
            let datatype = DATATYPES.iter().position(|datatype| datatype.0 == name);
            let has_prefix = INTEGER_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
            // `MPI_Send` is a routine, and `MPI_Comm` a type.
            let is_routine = name.starts_with("MPI_") && name.contains(|letter: char| letter.is_ascii_lowercase());
            let is_allocator = name.starts_with("omp_") && name.ends_with("_mem_alloc");
            if !(is_among(name, INTEGERS) || is_allocator || (has_prefix && !is_routine)) {
                return None;
            }
            (datatype.map_or_else(unknown, |place| Expr::Integer(FIRST_DATATYPE + place as i64)), INT)
        }
    };
    Some(Lowered { value, ty })
}

pub fn size_of_datatype(handle: &Expr) -> Option<i64> {
    let Expr::Integer(handle) = handle else { return None };
    Some(DATATYPES.get(usize::try_from(handle.checked_sub(FIRST_DATATYPE)?).ok()?)?.1)
}

/// A type that a library's header defines, with the size that it has on 64-bit Linux.
pub fn type_named(name: &str) -> Option<Type> {
    Some(match name {
        "bool" | "int8_t" | "uint8_t" | "u_char" => CHAR,
        "int16_t" | "uint16_t" | "ushort" => Type::Integer { bytes: 2 },
        "int32_t" | "uint32_t" | "uint" | "pid_t" | "wchar_t" | "acc_device_t" | "omp_sched_t" | "cudaError_t"
        | "hipError_t" | "MPI_Fint" => INT,
        "int64_t" | "uint64_t" | "ulong" | "size_t" | "ssize_t" | "ptrdiff_t" | "intptr_t" | "uintptr_t"
        | "intmax_t" | "uintmax_t" | "off_t" | "time_t" | "clock_t" | "MPI_Aint" | "MPI_Offset" | "MPI_Count" => LONG,
        "double_t" => DOUBLE,
        "float_t" => Type::Number { bytes: Some(4) },
        _ if is_among(name, MPI_HANDLES) || is_among(name, OTHER_HANDLES) => HANDLE,
        _ => return None,
    })
}
