//! The modules and include files that come with compilers and with MPI.

/// What the names in a module start with.
fn prefixes(module: &str) -> Option<&'static [&'static str]> {
    Some(match module {
        "iso_c_binding" => &["c_"],
        "ieee_arithmetic" | "ieee_exceptions" | "ieee_features" => &["ieee_", "operator("],
        "mpi" | "mpi_f08" => &["mpi_", "pmpi_", "operator("],
        "omp_lib" | "omp_lib_kinds" => &["omp_", "openmp_version"],
        "openacc" | "openacc_kinds" | "accel_lib" => &["acc_", "openacc_version"],
        "iso_fortran_env" => &[
            "int8",
            "int16",
            "int32",
            "int64",
            "real16",
            "real32",
            "real64",
            "real128",
            "input_unit",
            "output_unit",
            "error_unit",
            "iostat_end",
            "iostat_eor",
            "iostat_inquire",
            "compiler_",
            "atomic_int_kind",
            "atomic_logical_kind",
            "character_kinds",
            "integer_kinds",
            "logical_kinds",
            "real_kinds",
            "character_storage_size",
            "numeric_storage_size",
            "file_storage_size",
            "stat_locked",
            "stat_unlocked",
            "stat_stopped_image",
            "stat_failed_image",
        ],
        _ => return None,
    })
}

pub fn is_known(module: &str) -> bool {
    prefixes(module).is_some()
}

/// Whether a module that is not among the files may declare a name.
pub fn may_declare(module: &str, name: &str) -> bool {
    prefixes(module).is_none_or(|prefixes| prefixes.iter().any(|prefix| name.starts_with(prefix)))
}

/// The module that declares the same names as an include file.
pub fn of_include_file(name: &str) -> Option<&'static str> {
    match name.to_ascii_lowercase().as_str() {
        "mpif.h" => Some("mpi"),
        "omp_lib.h" => Some("omp_lib"),
        "openacc_lib.h" => Some("openacc"),
        _ => None,
    }
}

/// The kinds that are the same on all 64-bit systems.
pub fn kind_constant(name: &str) -> Option<i64> {
    Some(match name {
        "int8" | "c_int8_t" | "c_signed_char" | "c_bool" | "c_char" => 1,
        "int16" | "c_int16_t" | "c_short" => 2,
        "int32" | "real32" | "c_int32_t" | "c_int" | "c_float" | "c_float_complex" => 4,
        "int64" | "real64" | "c_int64_t" | "c_long_long" | "c_size_t" | "c_intptr_t" | "c_ptrdiff_t" | "c_double"
        | "c_double_complex" | "mpi_address_kind" | "mpi_offset_kind" => 8,
        "real128" => 16,
        _ => return None,
    })
}

/// Whether a name from outside the files is one of these modules' constants.
pub fn is_constant(name: &str) -> bool {
    kind_constant(name).is_some()
        || ["input_unit", "output_unit", "error_unit", "iostat_end", "iostat_eor"].contains(&name)
        || ["mpi_", "acc_device_", "acc_async_"].iter().any(|prefix| name.starts_with(prefix))
}
