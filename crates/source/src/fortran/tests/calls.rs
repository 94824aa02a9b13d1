//! Generic names, bindings, pointers, operators and libraries.

use super::{assert_body, lower, lower_files};

#[test]
fn a_generic_name_is_narrowed_by_type_kind_and_rank() {
    let program = lower(
        "
        module m
          interface show
            module procedure of_single, of_double, of_matrix
          end interface
        contains
          subroutine of_single(x); real x(:); end
          subroutine of_double(x); real(8) x(:); end
          subroutine of_matrix(x, n, k); real x(:, :); integer, optional :: n; integer, value :: k; end
          subroutine s(a, b)
            real(kind(1d0)) a(9)
            real(selected_real_kind(20)) b(9)
            real c(3, 3)
            call show(a)
            call show(b)
            call show(k=j, x=c)
          end
        end",
    );
    assert_body(
        &program,
        "
        of_double(&a)
        of_single|of_double(&b)
        of_matrix(&c, null, j)",
    );
}

#[test]
fn a_binding_reaches_its_overrides() {
    let program = lower(
        "
        module m
          type base
            procedure(first), pointer, nopass :: hook
          contains
            procedure, pass(this) :: run => first
          end type
          type, extends(base) :: child
          contains
            procedure, pass(this) :: run => second
          end type
        contains
          subroutine first(n, this); class(base) this; end
          subroutine second(n, this); class(child) this; end
          subroutine s(any, exact)
            class(base) any
            type(base) exact
            call any%run(1)
            call exact%run(2)
            any%hook => first
            call any%hook(3, exact)
          end
        end",
    );
    assert_body(
        &program,
        "
        first|second(1, &any)
        first(2, &exact)
        any.hook = @first
        (*any.hook)(3, &exact)",
    );
}

#[test]
fn defined_operators_and_assignment_are_calls() {
    let program = lower(
        "
        module m
          type t
            real, allocatable :: v(:)
          end type
          interface operator(.eq.)
            module procedure same
          end interface
          interface assignment(=)
            module procedure fill
          end interface
        contains
          logical function same(a, b); type(t) a, b; end
          subroutine fill(a, x); type(t) a; real x; end
          subroutine s(a, b)
            type(t) a, b
            if (a == b) a = 1.0
            a = b
          end
        end",
    );
    assert_body(
        &program,
        "
        if same(&a, &b)
          !fill(&a, scalar())
        a = b",
    );
}

#[test]
fn a_section_with_gaps_is_copied_around_the_call() {
    let program = lower(
        "
        subroutine s(a)
          real a(9, 9)
          call t(a(:, 2))
          call t(a(2, :))
          call t(a(1, 2))
          call t(a([1, 3], 2))
        end
        subroutine t(v)
          real v(9)
        end",
    );
    assert_body(
        &program,
        "
        t(&a(:, 2))
        (a(2, :), t(&a(2, :)), a(2, :) = elemental(a(2, :)), scalar())
        t(&a(1, 2))
        t(a(indices(array(1, 3)), 2))",
    );
}

#[test]
fn an_elemental_procedure_touches_whole_sections() {
    let program = lower(
        "
        subroutine s(a, b)
          real a(9), b(9)
          a = twice(b(2:5))
          call reset(a, b)
        contains
          elemental real function twice(x); intent(in) x; end
          elemental subroutine reset(x, y); intent(in) y; end
        end",
    );
    assert_body(
        &program,
        "
        a = elemental(b(2:5), {loop while scalar(); twice(scalar())})
        elemental(a = elemental(a), b, {loop while scalar(); reset(scalar(), scalar())})",
    );
}

#[test]
fn dummy_procedures_and_statement_functions() {
    let program = lower(
        "
        subroutine s(g, a)
          real a(9)
          external t
          f(i) = a(i) + 1
          call g(t, f(2))
        end
        subroutine t
        end",
    );
    assert_body(
        &program,
        "
        (*g)(@t, f(2))",
    );
    assert_eq!(program.display_function("f"), "!return scalar(scalar(a(i), 1))\n");
}

#[test]
fn a_function_may_return_an_array_pointer() {
    let program = lower(
        "
        subroutine s(a)
          real, target :: a(9)
          real, pointer :: p(:)
          p => half()
        contains
          function half()
            real, pointer :: half(:)
            half => a(1:4)
          end
        end",
    );
    assert_body(
        &program,
        "
        p => ({declare %1: Pointer(:)r4}, half(&%1), &%1)",
    );
}

#[test]
fn the_name_of_an_intrinsic_may_mean_something_else() {
    let program = lower(
        "
        subroutine s(a)
          use tools, only: norm2
          real a(9)
          call scale(a, 2)
          x = norm2(a)
        end",
    );
    assert_body(
        &program,
        "
        missing:scale(&a, 2)
        x = missing:norm2(&a)",
    );
}

#[test]
fn libraries_touch_their_buffers() {
    let program = lower(
        "
        subroutine s(a, b, n)
          use mpi
          use openacc
          use iso_c_binding
          real(8), target :: a(n, n), b(n)
          call mpi_send(a(1, 2), n, mpi_double, 1, 0, mpi_comm_world, ierr)
          call mpi_irecv(b, n, mpi_double, 1, 0, 0, k, ierr)
          call dcopy(n, a, 1, b, 1)
          call acc_copyin(b)
          call acc_set_device_num(0, acc_device_nvidia)
          call keep(c_loc(a))
          call random_number(b)
          call exit(1)
        end",
    );
    assert_body(
        &program,
        "
        (Read((&a(1, 2), &a)), n, mpi_double, mpi_comm_world, ierr = scalar(ierr), scalar())
        (ReadAndWrite(UsedInBackground(&b)), n, mpi_double, k = scalar(k), ierr = scalar(ierr), scalar())
        (Read(&n), Read(&a), ReadAndWrite(&b), scalar())
        (ReadAndWrite(ManagedByHand(&b)), scalar())
        (device_control(acc_set_device_num), scalar())
        missing:keep((AddressLost(&a), scalar()))
        b = scalar()
        stop",
    );
}

#[test]
fn a_submodule_takes_its_dummies_from_the_interface() {
    let program = lower_files(&[
        (
            "b.f90",
            "
        submodule (m) bodies
        contains
          module procedure s
            a = n
          end procedure
        end",
        ),
        (
            "a.f90",
            "
        module m
          interface
            module subroutine s(a, n)
              real a(n)
            end
          end interface
        end",
        ),
    ]);
    assert_body(
        &program,
        "
        a = scalar(n)",
    );
}

#[test]
fn each_entry_is_a_routine() {
    let program = lower("subroutine t(m)\n m = 1\n return\n entry s(n)\n n = 2\nend");
    assert_body(
        &program,
        "
        !jump L1
        m = 1
        return
        !L1:
        n = 2",
    );
    assert!(program.functions.iter().all(|function| function.is_frozen && function.parameters.len() == 1));
}
