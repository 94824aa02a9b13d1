//! Allocation, pointers and the life of records.

use super::{assert_body, lower};

#[test]
fn arrays_are_allocated_moved_and_freed() {
    let program = lower(
        "
        subroutine s(a, n)
          real, allocatable, intent(out) :: a(:)
          real, allocatable :: b(:)
          real, pointer :: x
          allocate (a(0:n), x, stat=k)
          allocate (b, source=a)
          call move_alloc(to=a, from=b)
          x = a(1)
          deallocate (a, x)
        end",
    );
    assert_body(
        &program,
        "
        !free_array(a)
        (allocate_array(a, 0:n), x = allocate(sizeof(r4)), k = scalar(k))
        (allocate_array(b, lower(a, 0):((lower(a, 0) + extent(a, 0)) - 1)), b = a)
        move_array(b to a)
        x[0] = a(1)
        (free_array(a), (free(x), x = null))",
    );
}

#[test]
fn pointers_and_associate_names_keep_their_bounds() {
    let program = lower(
        "
        subroutine s(a)
          real, target :: a(0:8)
          real, pointer :: p(:), q(:, :)
          p(2:) => a
          q(1:3, 1:3) => a
          nullify (p)
          associate (whole => a, one => a(1), copy => a + 1)
            one = whole(0) + copy(1)
          end associate
        end",
    );
    assert_body(
        &program,
        "
        ({declare %1: AssumedShape(2:)r4 with %1 => &a}, p => &%1)
        ({declare %2: ExplicitDummy(1:3, 1:3)r4 with %2 => &a}, q => &%2)
        p => null
        block
          !declare whole: AssumedShape(lower(a, 0):)r4 with whole => &a
          !declare one: &r4 with one => &a(1)
          !declare copy: Allocatable(:)r4 with copy = elemental(a, 1)
          one = scalar(whole(0), copy(1))",
    );
}

#[test]
fn records_get_their_default_values() {
    let program = lower(
        "
        module m
          type t
            integer :: n = 4
            real :: fixed(3) = 0
            real, pointer :: p(:) => null()
            real, allocatable :: v(:)
          end type
        contains
          subroutine s(out, a)
            type(t), intent(out) :: out
            real, target :: a(3)
            out = t(p=a, v=a)
          end
        end",
    );
    assert_body(
        &program,
        "
        !(out.n = 4, out.fixed = scalar(), out.p => null, free_array(out.v))
        out = ({declare %1: t with (%1.n = 4, %1.fixed = scalar(), %1.p => null)}, %1.p => &a, %1.v = a, %1)",
    );
}

#[test]
fn a_final_procedure_is_never_ignored() {
    let program = lower(
        "
        module m
          type t
          contains
            final :: close
          end type
        contains
          subroutine close(x); type(t) x; end
          subroutine s(n)
            type(t) local
            if (n > 0) return
          end
        end",
    );
    assert_body(
        &program,
        "
        if (n > 0)
          block
            !unreadable<a `final` procedure that runs here>(local, n)
            !return
        !unreadable<a `final` procedure that runs here>(local, n)",
    );
}

#[test]
fn a_deep_copy_of_an_allocatable_scalar_is_unreadable() {
    let program = lower(
        "
        subroutine s
          type inner; real :: v(9); end type
          type outer; type(inner), allocatable :: part; end type
          type(outer) left, right
          left = right
        end",
    );
    assert_body(
        &program,
        "
        unreadable<an assignment that does more than copy a record's components>(left, right)",
    );
}

#[test]
fn the_length_of_a_string_is_evaluated() {
    let program = lower(
        "
        subroutine s(k)
          integer k(3)
          character(k(1)) first, second*(k(2))
          character(:), allocatable :: third
          allocate (character(k(3)) :: third)
        end",
    );
    assert_body(
        &program,
        "
        !k(1)
        !k(1)
        !k(2)
        (k(3), third = scalar(third))",
    );
}
