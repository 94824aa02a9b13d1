//! Mathematical functions, BLAS and LAPACK.

use super::{
    Lowered,
    invocation::{DOUBLE, INT, Invocation, LONG, binary, is_arithmetic, unknown},
    tables::is_among,
};
use crate::program::{Access, Expr, Operator, Type};

/// Each also comes with `f` and `l` at its end.
const REAL_FUNCTIONS: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh cospi erf erfc exp exp10 \
    exp2 expm1 fabs fdim floor fma fmax fmin fmod hypot j0 j1 jn ldexp lerp lgamma log log10 log1p log2 logb nearbyint \
    nextafter pow remainder rint round rsqrt scalbn sin sinh sinpi sqrt tan tanh tgamma trunc y0 y1 yn cabs carg creal \
    cimag";
const COMPLEX_FUNCTIONS: &str =
    "cacos casin catan ccos ccosh cexp clog conj cpow csin csinh csqrt ctan ctanh CMPLX polar";
const INTEGER_FUNCTIONS: &str = "isnan isinf isfinite isnormal signbit fpclassify ilogb isalnum isalpha isblank iscntrl \
    isdigit isgraph islower isprint ispunct isspace isupper isxdigit tolower toupper clz clzll ctz ctzll popcount \
    popcountll ffs gcd lcm htonl htons ntohl ntohs";
const LONG_FUNCTIONS: &str = "labs llabs lrint lrintf llrint lround lroundf llround";
/// LAPACK's, without the letter for the type. They may read and write all that they are given.
const LAPACK: &str = "gbsv gbtrf gbtrs geev gels gelsd geqrf gesdd gesv gesvd getrf getri getrs gtsv gttrf gttrs heev \
    heevd lacpy lange laset orgqr ormqr posv potrf potri potrs ptsv stev syev syevd sygv sysv sytrf trtri trtrs";

pub fn lower(call: Invocation) -> Option<Lowered> {
    if call.arguments.is_empty() {
        return None;
    }
    if call.arguments.iter().all(|argument| is_arithmetic(&argument.ty)) {
        return function(call);
    }
    linear_algebra(call)
}

fn function(call: Invocation) -> Option<Lowered> {
    let values = || call.arguments.iter().map(|argument| argument.value.clone());
    let first_real = call.arguments.iter().map(|argument| &argument.ty).find(|ty| matches!(ty, Type::Number { .. }));
    let own_type = first_real.unwrap_or(&call.arguments[0].ty).clone();
    let is_variant_of =
        |list: &str, suffix: char| call.name.strip_suffix(suffix).is_some_and(|name| is_among(name, list));
    let ty = match (call.name, call.arguments.len()) {
        ("min" | "max" | "MIN" | "MAX", 2) if first_real.is_none() => {
            let operator = if call.name.eq_ignore_ascii_case("min") { Operator::Minimum } else { Operator::Maximum };
            return Some(Lowered { value: values().reduce(|a, b| binary(operator, a, b))?, ty: own_type });
        }
        ("expect", 2) => return Some(Lowered { value: Expr::Sequence(values().rev().collect()), ty: own_type }),
        ("min" | "max" | "MIN" | "MAX", 2) | ("clamp", 3) => own_type,
        // Of a complex number, these are half as large.
        ("abs" | "real" | "imag" | "norm" | "arg", 1) if first_real.is_some() => Type::Number { bytes: None },
        ("abs", 1) => own_type,
        // C++ has them for each type, and C for `double` alone.
        (name, _) if is_among(name, REAL_FUNCTIONS) && first_real.is_none_or(|ty| *ty == DOUBLE) => DOUBLE,
        (name, _) if is_among(name, INTEGER_FUNCTIONS) => INT,
        (name, _) if is_among(name, LONG_FUNCTIONS) => LONG,
        _ if is_variant_of(REAL_FUNCTIONS, 'f') => Type::Number { bytes: Some(4) },
        (name, _)
            if [REAL_FUNCTIONS, COMPLEX_FUNCTIONS]
                .iter()
                .any(|list| is_among(name, list) || is_variant_of(list, 'f') || is_variant_of(list, 'l')) =>
        {
            Type::Number { bytes: None }
        }
        _ => return None,
    };
    Some(Lowered { value: Expr::Scalar(values().collect()), ty })
}

/// The arguments that a BLAS routine writes, in Fortran's order, and whether CBLAS puts the layout before them.
fn written_by_blas(name: &str) -> Option<(&'static [usize], bool)> {
    if matches!(name, "isamax" | "idamax" | "icamax" | "izamax" | "scnrm2" | "dznrm2" | "scasum" | "dzasum") {
        return Some((&[], false));
    }
    Some(match name.strip_prefix(['s', 'd', 'c', 'z'])? {
        "dot" | "nrm2" | "asum" => (&[], false),
        "scal" => (&[2], false),
        "copy" => (&[3], false),
        "axpy" => (&[4], false),
        "dotc_sub" | "dotu_sub" | "axpby" => (&[5], false),
        "swap" | "rot" => (&[1, 3], false),
        "trmv" | "trsv" => (&[6], true),
        "ger" | "geru" | "gerc" => (&[7], true),
        "symv" | "hemv" | "syrk" | "herk" => (&[8], true),
        "gemv" | "trmm" | "trsm" => (&[9], true),
        "symm" | "hemm" | "syr2k" | "her2k" => (&[10], true),
        "gemm" | "gbmv" => (&[11], true),
        _ => return None,
    })
}

fn linear_algebra(mut call: Invocation) -> Option<Lowered> {
    // Without a prefix or an underscore, a name such as `scopy` may be the program's own.
    let c_name = call.name.strip_prefix("cblas_").or(call.name.strip_prefix("LAPACKE_"));
    let name = c_name.or(call.name.strip_suffix('_'))?;
    let is_lapack = name.strip_prefix(['s', 'd', 'c', 'z']).is_some_and(|name| is_among(name, LAPACK));
    let (written, has_layout) = if is_lapack { (&[][..], false) } else { written_by_blas(name)? };
    let shift = usize::from(has_layout && c_name.is_some());
    call.evaluate_arguments(is_lapack || written.len() > 1);
    let (outputs, inputs): (Vec<usize>, Vec<usize>) =
        (0..call.arguments.len()).partition(|index| is_lapack || written.iter().any(|output| output + shift == *index));
    inputs.into_iter().for_each(|index| call.touch(index, None, Access::Read));
    outputs.into_iter().for_each(|index| call.touch(index, None, Access::ReadAndWrite));
    let is_integer = name.starts_with('i') || (is_lapack && !name.ends_with("lange"));
    call.finish(unknown(), if is_integer { INT } else { Type::Number { bytes: None } })
}
