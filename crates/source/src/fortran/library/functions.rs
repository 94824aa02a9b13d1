//! The intrinsic functions.

use super::take;
use crate::{
    fortran::{
        lowering::{Actual, Located, Lowerer, Resolved, Value, after, any_scalar, binary, upper_bound},
        names::Base,
        syntax::tree::{Argument, find_argument},
    },
    program::{Expr, Hazard, Operator, Place},
};

/// More arguments of `min` or `max` would nest too deeply, so their value is not followed. Judged.
const MAX_FOLLOWED_ARGUMENTS: usize = 4;

#[derive(Clone, Copy)]
pub enum Class {
    /// Goes element by element.
    Elemental(Yields),
    /// Reads all of its arguments, and gives a scalar.
    Scalar(Yields),
    /// Gives a scalar, or with `dim` an array of one dimension less.
    Reduction(Yields),
    /// Gives a value of some other shape.
    Transformation,
    /// Asks about its arguments, and reads no element.
    Inquiry(Yields),
    /// `size`, `lbound`, `ubound` and `shape`.
    Bounds,
    /// Turns an address into a value that is not followed.
    Address,
    Null,
}

#[derive(Clone, Copy)]
pub enum Yields {
    /// The type of the first argument.
    Same,
    /// The same, but a real for a complex.
    Magnitude,
    Integer,
    Logical,
    Real,
    Double,
    Complex,
    Character,
}

#[rustfmt::skip]
pub fn class_of(name: &str) -> Option<Class> {
    Some(match name {
        "acos" | "acosd" | "acosh" | "asin" | "asind" | "asinh" | "atan" | "atand" | "atan2" | "atan2d" | "atanh"
        | "cos" | "cosd" | "cosh" | "cotan" | "sin" | "sind" | "sinh" | "tan" | "tand" | "tanh" | "exp" | "log"
        | "log10" | "sqrt" | "erf" | "erfc" | "erfc_scaled" | "gamma" | "log_gamma" | "hypot" | "bessel_j0"
        | "bessel_j1" | "bessel_y0" | "bessel_y1" | "alog" | "alog10" | "amax1" | "amin1" | "amod" | "dacos" | "dasin"
        | "datan" | "datan2" | "dcos" | "dcosh" | "dsin" | "dsinh" | "dtan" | "dtanh" | "dexp" | "dlog" | "dlog10"
        | "dsqrt" | "derf" | "derfc" | "dabs" | "dmax1" | "dmin1" | "dmod" | "dsign" | "ddim" | "dint" | "dnint"
        | "ccos" | "csin" | "cexp" | "clog" | "csqrt" | "cdexp" | "cdsqrt" | "zexp" | "zsqrt" | "conjg" | "dconjg"
        | "iabs" | "isign" | "idim" | "max0" | "min0" | "max" | "min" | "mod" | "modulo" | "sign" | "dim" | "merge"
        | "aint" | "anint" | "fraction" | "nearest" | "scale" | "spacing" | "rrspacing" | "set_exponent" | "iand"
        | "ior" | "ieor" | "and" | "or" | "xor" | "not" | "ibclr" | "ibits" | "ibset" | "ishft" | "ishftc" | "shifta"
        | "shiftl" | "shiftr" | "lshift" | "rshift" | "dshiftl" | "dshiftr" | "merge_bits" | "adjustl" | "adjustr"
        | "ieee_value" => Class::Elemental(Yields::Same),
        "abs" | "cabs" | "cdabs" | "zabs" | "aimag" | "dimag" | "imag" => Class::Elemental(Yields::Magnitude),
        "int" | "nint" | "idint" | "idnint" | "ifix" | "floor" | "ceiling" | "exponent" | "iachar" | "ichar" | "index"
        | "scan" | "verify" | "len_trim" | "lnblnk" | "leadz" | "trailz" | "popcnt" | "poppar" | "maskl" | "maskr"
        | "max1" | "min1" => Class::Elemental(Yields::Integer),
        "btest" | "bge" | "bgt" | "ble" | "blt" | "lge" | "lgt" | "lle" | "llt" | "logical" | "isnan" | "is_iostat_end"
        | "is_iostat_eor" | "ieee_is_nan" | "ieee_is_finite" | "ieee_is_normal" => Class::Elemental(Yields::Logical),
        "real" | "float" | "sngl" | "amax0" | "amin0" => Class::Elemental(Yields::Real),
        "dble" | "dfloat" | "dreal" | "dprod" => Class::Elemental(Yields::Double),
        "cmplx" | "dcmplx" | "complex" => Class::Elemental(Yields::Complex),
        "achar" | "char" => Class::Elemental(Yields::Character),

        "trim" | "repeat" | "compiler_version" | "compiler_options" => Class::Scalar(Yields::Character),
        "dot_product" => Class::Scalar(Yields::Same),
        "command_argument_count" | "iargc" | "irand" | "getpid" | "selected_int_kind" | "selected_real_kind"
        | "selected_char_kind" | "this_image" | "num_images" => Class::Scalar(Yields::Integer),
        "rand" | "secnds" => Class::Scalar(Yields::Real),
        "c_associated" => Class::Scalar(Yields::Logical),
        "sum" | "product" | "maxval" | "minval" | "norm2" | "any" | "all" | "parity" | "iall" | "iany" | "iparity" => {
            Class::Reduction(Yields::Same)
        }
        "count" => Class::Reduction(Yields::Integer),
        "matmul" | "transpose" | "reshape" | "pack" | "unpack" | "spread" | "cshift" | "eoshift" | "maxloc" | "minloc"
        | "findloc" | "transfer" | "bessel_jn" | "bessel_yn" => Class::Transformation,

        "huge" | "tiny" | "epsilon" | "new_line" => Class::Inquiry(Yields::Same),
        "kind" | "len" | "digits" | "precision" | "range" | "radix" | "maxexponent" | "minexponent" | "bit_size"
        | "storage_size" | "sizeof" | "c_sizeof" | "rank" => Class::Inquiry(Yields::Integer),
        "allocated" | "associated" | "present" | "is_contiguous" | "same_type_as" | "extends_type_of" => {
            Class::Inquiry(Yields::Logical)
        }
        "size" | "lbound" | "ubound" | "shape" => Class::Bounds,
        "c_loc" | "c_funloc" | "loc" => Class::Address,
        "null" => Class::Null,
        _ => return None,
    })
}

/// `kind` is `Some` if the call may name a kind.
fn result_base(yields: Yields, first: Option<&Base>, kind: Option<Option<u32>>) -> Base {
    match (yields, first) {
        (Yields::Magnitude | Yields::Real, Some(Base::Complex(own))) => Base::Real(kind.unwrap_or(*own)),
        (Yields::Same | Yields::Magnitude, Some(Base::Character(_))) | (Yields::Character, _) => Base::Character(None),
        (Yields::Same | Yields::Magnitude, _) => first.cloned().unwrap_or(Base::unknown()),
        (Yields::Integer, _) => Base::Integer(kind.unwrap_or(Some(4))),
        (Yields::Logical, _) => Base::Logical(None),
        (Yields::Real, Some(Base::Unknown(_))) => Base::Real(None),
        (Yields::Real, _) => Base::Real(kind.unwrap_or(Some(4))),
        (Yields::Double, _) => Base::Real(Some(8)),
        (Yields::Complex, _) => Base::Complex(None),
    }
}

fn loaded(lowerer: &Lowerer, actuals: Vec<Actual>) -> Vec<Value> {
    actuals.into_iter().map(|actual| actual.resolved.load(lowerer.names)).collect()
}

fn operands(lowerer: &Lowerer, actuals: Vec<Actual>) -> Vec<Expr> {
    loaded(lowerer, actuals).into_iter().map(|value| value.expr).collect()
}

pub fn lower(lowerer: &mut Lowerer, name: &str, class: Class, arguments: &[Argument], actuals: Vec<Actual>) -> Value {
    let is_in_order = actuals.first().is_some_and(|first| first.keyword.is_none());
    let first = actuals.first().filter(|_| is_in_order).map(|first| first.resolved.base().clone());
    let kind = match name {
        "real" | "int" | "nint" | "floor" | "ceiling" => {
            find_argument(arguments, 1, "kind").map(|kind| lowerer.kind(kind))
        }
        _ => (arguments.len() > 1).then_some(None),
    };
    let base = |yields| result_base(yields, first.as_ref(), kind.filter(|_| !matches!(yields, Yields::Magnitude)));
    let moves_records = matches!(class, Class::Transformation) || name == "merge";
    if moves_records && actuals.iter().any(|actual| leads_elsewhere(lowerer, &actual.resolved)) {
        return Value::unknown(lowerer.unreadable(&format!("`{name}` of records that contain arrays or pointers")));
    }
    match class {
        Class::Elemental(yields) => {
            let is_of_one_kind = actuals.iter().all(|actual| Some(actual.resolved.base()) == first.as_ref());
            let may_change_kind =
                matches!(yields, Yields::Same) && !is_of_one_kind && !first.as_ref().is_some_and(Base::is_followed);
            elemental(
                name,
                loaded(lowerer, actuals),
                if may_change_kind { without_kind(base(yields)) } else { base(yields) },
            )
        }
        Class::Scalar(Yields::Same) => Value::scalar(Expr::Scalar(operands(lowerer, actuals)), Base::unknown()),
        Class::Scalar(yields) => Value::scalar(Expr::Scalar(operands(lowerer, actuals)), base(yields)),
        Class::Reduction(yields) => reduction(lowerer, actuals, base(yields)),
        Class::Transformation => transformation(lowerer, name, actuals),
        Class::Inquiry(yields) => Value::scalar(inquiry(lowerer, actuals), base(yields)),
        Class::Bounds => bounds(lowerer, name, arguments, actuals),
        Class::Address => {
            let lose = |address| Expr::Endanger(Box::new(address), Hazard::AddressLost);
            let lost = lowerer.by_address(actuals).into_iter().map(lose).collect();
            let base = if name == "loc" { Base::Integer(None) } else { Base::Unknown("c_ptr".into()) };
            Value::scalar(after(lost, any_scalar()), base)
        }
        Class::Null => Value::unknown(Expr::Null),
    }
}

fn leads_elsewhere(lowerer: &Lowerer, argument: &Resolved) -> bool {
    lowerer.names.dynamic_types(argument.base()).iter().any(|derived| derived.holds_addresses)
}

fn without_kind(base: Base) -> Base {
    match base {
        Base::Real(_) => Base::Real(None),
        Base::Complex(_) => Base::Complex(None),
        other => other,
    }
}

fn elemental(name: &str, mut values: Vec<Value>, base: Base) -> Value {
    let is_followed = values.iter().all(Value::is_followed) && (1..=MAX_FOLLOWED_ARGUMENTS).contains(&values.len());
    let operator = match name {
        "mod" if is_followed => Operator::Remainder,
        "min" | "min0" if is_followed => Operator::Minimum,
        "max" | "max0" if is_followed => Operator::Maximum,
        // A conversion to a narrower integer may change the value.
        "int" if is_followed && base.kind().is_some_and(|kind| kind >= 4) => {
            return Value::scalar(values.remove(0).expr, base);
        }
        _ => return Value::elemental(values, base),
    };
    let folded = values.into_iter().map(|value| value.expr).reduce(|left, right| binary(operator, left, right));
    Value::scalar(folded.unwrap_or(any_scalar()), base)
}

fn reduction(lowerer: &Lowerer, actuals: Vec<Actual>, base: Base) -> Value {
    let may_be_dimension = |(position, actual): (usize, &Actual)| match &actual.keyword {
        Some(keyword) => keyword == "dim",
        None => position == 1 && !matches!(actual.resolved.base(), Base::Logical(_)),
    };
    let rank = match actuals.first() {
        _ if !actuals.iter().enumerate().any(may_be_dimension) => Some(0),
        Some(Actual { keyword: None, resolved })
            if actuals.iter().skip(1).all(|actual| actual.resolved.rank().is_some()) =>
        {
            resolved.rank().and_then(|rank| rank.checked_sub(1))
        }
        _ => None,
    };
    let operands = operands(lowerer, actuals);
    Value { expr: if rank == Some(0) { Expr::Scalar(operands) } else { Expr::ArrayValue(operands) }, base, rank }
}

fn transformation(lowerer: &Lowerer, name: &str, actuals: Vec<Actual>) -> Value {
    let is_in_order = actuals.first().is_some_and(|first| first.keyword.is_none());
    let first =
        actuals.first().filter(|_| is_in_order).map(|first| (first.resolved.base().clone(), first.resolved.rank()));
    let mold = actuals.get(1).filter(|mold| mold.keyword.is_none() && actuals.len() == 2).map(|mold| &mold.resolved);
    let (base, rank) = match (name, first) {
        ("cshift" | "eoshift", Some((base, _)))
            if actuals.iter().skip(1).all(|actual| actual.resolved.rank() == Some(0)) =>
        {
            return Value::elemental(loaded(lowerer, actuals), base);
        }
        ("transfer", _) => {
            mold.map_or((Base::unknown(), None), |mold| (mold.base().clone(), mold.rank().map(|rank| rank.min(1))))
        }
        ("maxloc" | "minloc" | "findloc", _) => (Base::Integer(None), None),
        ("transpose" | "cshift" | "eoshift", Some(first)) => first,
        ("reshape" | "pack" | "unpack" | "spread", Some((base, _))) => (base, None),
        _ => (Base::unknown(), None),
    };
    let operands = operands(lowerer, actuals);
    Value { expr: if rank == Some(0) { Expr::Scalar(operands) } else { Expr::ArrayValue(operands) }, base, rank }
}

/// Subscripts are evaluated, and no element is read.
fn inquiry(lowerer: &Lowerer, actuals: Vec<Actual>) -> Expr {
    let mut steps = Vec::new();
    for Actual { resolved, .. } in actuals {
        match resolved {
            Resolved::Located(Located { place: Place::Variable(_), before, .. }) => steps.extend(before),
            Resolved::Located(located) => steps.push(located.using(Expr::Address)),
            value => steps.push(value.load(lowerer.names).expr),
        }
    }
    after(steps, any_scalar())
}

fn bounds(lowerer: &Lowerer, name: &str, arguments: &[Argument], actuals: Vec<Actual>) -> Value {
    let dimension = find_argument(arguments, 1, "dim").filter(|_| name != "shape");
    let is_scalar = name == "size" || dimension.is_some();
    let base = if arguments.len() > 1 + usize::from(dimension.is_some()) || name == "shape" {
        Base::Integer(None)
    } else {
        Base::INTEGER
    };
    if let Some(Resolved::Located(array)) = take(&mut actuals.clone(), 0, "array")
        && let (Some(rank @ 1..), true) =
            (array.object.rank, is_scalar && !array.has_effects && array.before.is_empty())
    {
        let known =
            dimension.map(|dimension| lowerer.constant(dimension).and_then(|number| usize::try_from(number - 1).ok()));
        // A component of an array of records has the records' extents, but counts from 1.
        let counts_as_declared = array.is_contiguous || matches!(array.place, Place::Subscripted(..));
        let expr = match (name, known) {
            ("size", None) => Some(Expr::Extent(array.place, None)),
            (_, Some(Some(dimension))) if dimension >= rank => None,
            ("size", Some(Some(dimension))) => Some(Expr::Extent(array.place, Some(dimension))),
            ("lbound", Some(Some(dimension))) if counts_as_declared => Some(Expr::LowerBound(array.place, dimension)),
            ("ubound", Some(Some(dimension))) if counts_as_declared => Some(upper_bound(&array.place, dimension)),
            _ => None,
        };
        if let Some(expr) = expr {
            return Value::scalar(expr, base);
        }
    }
    let asked = inquiry(lowerer, actuals);
    if is_scalar {
        Value::scalar(asked, base)
    } else {
        Value { expr: Expr::ArrayValue(vec![asked]), base, rank: Some(1) }
    }
}
