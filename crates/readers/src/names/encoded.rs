//! What compilers write into the names of the kernels they generate.

use offlens_model::{Language, ProgrammingModel, Toolchain};

use super::{demangle, short::short_name};
use crate::scan::{before, decimal_u32, leading_u32, strip_any_prefix};

#[derive(Debug, Default, PartialEq)]
pub struct EncodedName {
    pub file: Option<String>,
    pub routine: String,
    pub line: Option<u32>,
    pub reduction: bool,
    pub model: Option<ProgrammingModel>,
    pub language: Option<Language>,
    pub toolchain: Option<Toolchain>,
    /// The name without its hashes and mangling, where it has any.
    pub label: Option<String>,
}

pub fn decode(name: &str) -> Option<EncodedName> {
    decode_llvm(name)
        .or_else(|| decode_cray(name))
        .or_else(|| decode_nvhpc_openmp(name))
        .or_else(|| decode_nvhpc_openacc(name))
        .or_else(|| decode_gcc(name))
}

/// A routine as its author spelt it, and the language that its mangling shows.
fn decode_routine(symbol: &str) -> (String, Option<Language>) {
    // Flang writes `_QM<module>P<procedure>`, `_QP<procedure>` or `_QQmain`. Only its tags are in upper case.
    if let Some(tagged) = symbol.strip_prefix("_Q") {
        let procedure = tagged.rsplit(|tag: char| tag.is_ascii_uppercase()).next().unwrap_or(tagged);
        return (procedure.into(), Some(Language::Fortran));
    }
    match demangle(symbol) {
        Some(name) => (short_name(&name), Some(Language::C)),
        None => (symbol.trim_end_matches('_').into(), symbol.ends_with('_').then_some(Language::Fortran)),
    }
}

/// `__omp_offloading_<device>_<file>_<routine>_l<line>`
fn decode_llvm(name: &str) -> Option<EncodedName> {
    let rest = name.strip_prefix("__omp_offloading_")?.splitn(3, '_').nth(2)?;
    let (at, line) =
        rest.rmatch_indices("_l").find_map(|(at, mark)| Some((at, leading_u32(&rest[at + mark.len()..])?)))?;
    let (routine, language) = decode_routine(&rest[..at]);
    Some(EncodedName {
        label: Some(format!("{routine}_l{line}")),
        routine,
        line: Some(line),
        model: Some(ProgrammingModel::OpenMp),
        language,
        toolchain: Some(Toolchain::Llvm),
        ..EncodedName::default()
    })
}

/// `<routine>[$<module>]_$ck_L<line>_<n>`, for OpenACC and OpenMP alike.
fn decode_cray(name: &str) -> Option<EncodedName> {
    let (scope, rest) = name.split_once("$ck_L")?;
    Some(EncodedName {
        routine: before(scope, "$").trim_end_matches('_').into(),
        line: Some(leading_u32(rest)?),
        language: Some(Language::Fortran),
        toolchain: Some(Toolchain::Cray),
        label: name.split_once("_cce$").map(|(plain, _)| plain.into()),
        ..EncodedName::default()
    })
}

/// `nvkernel_<routine>_F<file>L<line>_<n>`. The same region on the host begins with `__nv_`.
fn decode_nvhpc_openmp(name: &str) -> Option<EncodedName> {
    let (symbol, place) = strip_any_prefix(name, &["nvkernel_", "__nv_"])?.rsplit_once("_F")?;
    let (after_file_number, _) = decimal_u32(place).ok()?;
    let line = leading_u32(after_file_number.strip_prefix('L')?)?;
    let (routine, language) = decode_routine(symbol.trim_end_matches("_PARALLEL"));
    Some(EncodedName {
        label: symbol.starts_with("_Z").then(|| format!("{routine}_F{place}")),
        routine,
        line: Some(line),
        model: Some(ProgrammingModel::OpenMp),
        language,
        toolchain: Some(Toolchain::Nvhpc),
        ..EncodedName::default()
    })
}

/// `[_<length><file>_]<routine>_<line>_gpu[__red]`
fn decode_nvhpc_openacc(name: &str) -> Option<EncodedName> {
    let (front, suffix) = name.rsplit_once("_gpu").filter(|(_, suffix)| matches!(*suffix, "" | "_red" | "__red"))?;
    let (symbol, line) = front.rsplit_once('_')?;
    let line = line.parse().ok()?;
    let static_function = StaticFunction::parse(symbol);
    let (routine, language) = decode_routine(static_function.as_ref().map_or(symbol, |function| function.symbol));
    Some(EncodedName {
        file: static_function.as_ref().and_then(StaticFunction::file),
        label: Some(format!("{routine}_{line}_gpu{suffix}")),
        routine,
        line: Some(line),
        reduction: !suffix.is_empty(),
        model: Some(ProgrammingModel::OpenAcc),
        language: language.or(static_function.map(|_| Language::C)),
        toolchain: Some(Toolchain::Nvhpc),
    })
}

/// NVHPC puts the file before the name of a static function of C: `_6mesh_c_sum_cells`.
struct StaticFunction<'a> {
    file_stem: &'a str,
    file_extension: &'a str,
    symbol: &'a str,
}

impl<'a> StaticFunction<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (rest, file_length) = decimal_u32(text.strip_prefix('_')?).ok()?;
        let (file, rest) = rest.split_at_checked(file_length as usize)?;
        let (file_stem, file_extension) = file.rsplit_once('_')?;
        Some(Self { file_stem, file_extension, symbol: rest.strip_prefix('_')? })
    }

    /// The punctuation of the path became underscores, so only a name without any is certain.
    fn file(&self) -> Option<String> {
        if self.file_stem.contains('_') {
            return None;
        }
        Some(format!("{}.{}", self.file_stem, self.file_extension))
    }
}

/// `<routine>$_omp_fn$<n>`, or with points on the host, for OpenACC and OpenMP alike.
fn decode_gcc(name: &str) -> Option<EncodedName> {
    let (symbol, number) = name.split_once("$_omp_fn$").or_else(|| name.split_once("._omp_fn."))?;
    let (routine, language) = decode_routine(symbol);
    Some(EncodedName {
        label: Some(format!("{routine}$_omp_fn${number}")),
        routine,
        language,
        ..EncodedName::default()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_compiler_gives_routine_and_line() {
        for (name, routine, line) in [
            ("relax_$ck_L84_14", "relax", Some(84)),
            ("flux$hydro_mod_$ck_L212_3_cce$noloop$form", "flux", Some(212)),
            ("__omp_offloading_30_736b0b47_main_l20", "main", Some(20)),
            ("__omp_offloading_fd00_1a__QMwave_modPstep_l2_l23", "step_l2", Some(23)),
            ("__omp_offloading_802_d4__Z5saxpyifPfS__l7_cce$noloop$form", "saxpy", Some(7)),
            ("nvkernel_heat_step__F1L88_2", "heat_step", Some(88)),
            ("smooth_37_gpu", "smooth", Some(37)),
            ("_Z6smoothPdi_12_gpu", "smooth", Some(12)),
            ("main$_omp_fn$1", "main", None),
        ] {
            let found = decode(name).unwrap();
            assert_eq!((found.routine.as_str(), found.line), (routine, line), "{name}");
        }
    }

    #[test]
    fn a_static_function_names_its_file() {
        let found = decode("_6mesh_c_sum_cells_416_gpu__red").unwrap();
        assert_eq!(
            (found.file.as_deref(), found.routine.as_str(), found.reduction),
            (Some("mesh.c"), "sum_cells", true)
        );
    }

    #[test]
    fn a_hand_written_name_encodes_nothing() {
        assert_eq!(["add_gpu", "add_2_gpu(float*)", "__nv_sqrt"].map(decode), [None, None, None]);
    }
}
