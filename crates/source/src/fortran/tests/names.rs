//! Modules, hosts, `common`, kinds and scopes.

use super::{assert_body, lower, lower_files};
use crate::program::{Hazard, Lifetime, Program, Variable};

fn variable<'p>(program: &'p Program, name: &str) -> &'p Variable {
    program.variables.iter().find(|variable| variable.name == name).unwrap()
}

/// The declared name of what a patch would mean by `name` at the end of the routine `s`.
fn meant<'p>(program: &'p Program, name: &str) -> Option<&'p str> {
    let last = program.functions.iter().find(|function| function.name == "s")?.body.last()?;
    program.variable_named(name, last.scope, last.span).map(|variable| program[variable].name.as_str())
}

#[test]
fn modules_may_come_in_any_order_and_rename() {
    let program = lower_files(&[
        (
            "a.f90",
            "
        subroutine s
          use outer, heat => Temp
        #ifdef MORE
          real extra
        #endif
          heat = hidden + temp
        end",
        ),
        (
            "b.f90",
            "
        module outer
          use inner
          private :: hidden
        end
        module inner
          real :: Temp(9), hidden, shown
          real, private :: own
        end",
        ),
    ]);
    assert_body(
        &program,
        "
        Temp = scalar(hidden, temp)",
    );
    let names = ["heat", "shown", "hidden", "own", "extra"];
    assert_eq!(names.map(|name| meant(&program, name)), [Some("Temp"), Some("shown"), Some("hidden"), None, None]);
    assert_eq!(program.variables.iter().filter(|variable| variable.name == "hidden").count(), 2);
    assert_eq!(["Temp", "own"].map(|name| variable(&program, name).lifetime), [Lifetime::Global, Lifetime::Private]);
}

#[test]
fn a_name_from_a_missing_module_is_unknown() {
    let program = lower(
        "
        subroutine s(a)
          use elsewhere
          real, target :: a(9)
          u(1) = f(a) + v
          p => a
        end",
    );
    assert_body(
        &program,
        "
        (elemental(missing:f(&a), v), missing:u((1, &u)))
        (AddressLost(&a), ReadAndWrite(&p))",
    );
    assert_eq!(variable(&program, "v").lifetime, Lifetime::Global);
}

#[test]
fn common_blocks_are_shared_only_if_all_layouts_agree() {
    let program = lower(
        "
        subroutine t
          common /same/ a(9), n /other/ b(4), c(5)
        end
        subroutine s
          parameter (m = 3)
          common /same/ x(m * 3), k /other/ y(9)
          equivalence (z, w)
          x(k) = y(1)
        end",
    );
    assert_body(
        &program,
        "
        a(n) = y(1)",
    );
    let overlaid = ["a", "b", "y", "z"].map(|name| variable(&program, name).hazard == Some(Hazard::Overlaid));
    assert_eq!(overlaid, [false, true, true, true]);
    assert_eq!(meant(&program, "x"), Some("a"));
}

#[test]
fn kinds_give_sizes_where_all_builds_agree() {
    let program = lower(
        "
        subroutine s
          use iso_fortran_env, only: wide => int64
          implicit double precision (d)
          integer, parameter :: dp = selected_real_kind(15, 307)
        #ifdef SINGLE
          integer, parameter :: wp = 4
        #else
          integer, parameter :: wp = 8
        #endif
          real(dp) a
          real(wp) b
          complex*16 c
          integer(wide) e
          d = 0
        end",
    );
    let types = ["a", "b", "c", "d", "e"].map(|name| program.display_type(&variable(&program, name).ty));
    assert_eq!(types, ["r8", "r?", "r16", "r8", "i8"]);
}

#[test]
fn a_first_value_saves_a_variable() {
    let program = lower("subroutine s(n)\n integer :: calls = 2\n real a(3), b(n)\n data a /3*0./\n save\n k = 1\nend");
    let lifetimes = ["calls", "a", "k", "b"].map(|name| variable(&program, name).lifetime);
    assert_eq!(lifetimes, [Lifetime::Private, Lifetime::Private, Lifetime::Private, Lifetime::Local]);
    assert!(program.display_block(&program.startup).contains("declare calls: i4 with calls = 2"));
}

#[test]
fn directives_and_attributes_mark_variables_and_routines() {
    let program = lower(
        "
        module m
          real a(9), b(9), d(9)[*]
          real, volatile :: c
          !$acc declare create(A)
          !$omp threadprivate(b)
        contains
          subroutine on_device
            !$acc routine seq
          end
          pure subroutine without_effects
          end
          subroutine plain
          end
        end",
    );
    assert_eq!(variable(&program, "a").hazard, Some(Hazard::ManagedByHand));
    assert_eq!(["b", "c", "d"].map(|name| variable(&program, name).hazard), [Some(Hazard::UsedInBackground); 3]);
    assert_eq!(program.functions.iter().map(|function| function.is_frozen).collect::<Vec<_>>(), [true, true, false]);
}
