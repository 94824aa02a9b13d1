//! Control flow, array statements, I/O and directives.

use super::{assert_body, body, lower};

#[test]
fn named_constructs_can_be_left() {
    let program = lower(
        "
        subroutine s(n)
          outer: do i = 1, n, 2
            do while (n > 0)
              if (n == 3) cycle outer
              test: if (n == 4) then
                exit test
              else if (n == 5) then
                exit outer
              else
                exit
              end if test
            end do
          end do outer
        end",
    );
    assert_body(
        &program,
        "
        loop i from 1 to n by 2 next L1 end L2
          loop while (n > 0) end L3
            if (n == 3)
              jump L1
            block
              !if (n == 4)
                jump L4
              else
                !if (n == 5)
                  jump L2
                else
                  jump L3
              !L4:",
    );
}

#[test]
fn all_kinds_of_goto_are_jumps() {
    let program = lower(
        "
        subroutine s(n, x)
          10 n = n + 1
          goto (10, 20), n
          if (x) 10, 20, 30
          20 read (5, *, end=30) x
          call t(*10)
          30 continue
        end",
    );
    assert_body(
        &program,
        "
        !L1:
        !n = (n + 1)
        block
          !n
          !if scalar()
            !jump L1
          !if scalar()
            !jump L2
        block
          !x
          !if scalar()
            !jump L1
          !if scalar()
            !jump L2
          !jump L3
        !L2:
        !block
          !x = scalar(x)
          !if scalar()
            !jump L3
        block
          !missing:t()
          !if scalar()
            !jump L1
        !L3:",
    );
}

#[test]
fn a_jump_into_a_construct_makes_the_routine_unreadable() {
    let program = lower(
        "
        subroutine s(n)
          goto 10
          if (n > 0) then
            10 n = 0
          end if
        end",
    );
    assert_body(
        &program,
        "
        !unreadable<a jump into a construct>(n)",
    );
}

#[test]
fn a_condition_with_a_call_cannot_be_copied() {
    let program = lower(
        "
        subroutine s(n)
          logical f
          if (n > 0) n = 1
          if (n > 0 .and. f(n)) n = 2
        end",
    );
    assert_body(
        &program,
        "
        if (n > 0)
          n = 1
        if scalar((n > 0), (scalar() ? missing:f(&n) : scalar()))
          !n = 2",
    );
}

#[test]
fn where_keeps_some_elements_and_forall_reads_first() {
    let program = lower(
        "
        subroutine s(a, b)
          real a(9), b(9)
          where (a > 0)
            b = 0
          elsewhere
            a = b
          end where
          forall (i = 2:9) a(i) = a(i - 1)
        end",
    );
    assert_body(
        &program,
        "
        block
          !elemental(a, 0)
          !b = elemental(0, b)
          !a = elemental(b, a)
        block
          !start
          loop i from 2 to 9 by 1
            !a((i - 1))
          !start
          loop i from 2 to 9 by 1
            !a(i) = a((i - 1))",
    );
}

#[test]
fn do_concurrent_has_no_room_for_directives() {
    let program = lower(
        "
        subroutine s(a)
          real a(9, 9), t(2)
          do concurrent (i = 1:9, j = 1:9, i /= j) local(t)
            a(i, j) = t(1)
          end do
        end",
    );
    assert_body(
        &program,
        "
        start
        loop i from 1 to 9 by 1
          !start
          loop j from 1 to 9 by 1
            !if (i != j)
              !a(i, j) = t(1)",
    );
}

#[test]
fn input_and_output_touch_their_items() {
    let program = lower(
        "
        subroutine s(a, n, line)
          real a(n)
          character(80) line
          namelist /all/ a, n
          write (line, '(f5.1)', iostat=k) (a(i), i = 1, n, 2)
          read (7) a(2:n)
          read (7, nml=all)
          inquire (unit=n, number=k)
          line(1:2) = 'ab'
          write (7, asynchronous='yes') a
        end",
    );
    assert_body(
        &program,
        "
        (line = scalar(line), k = scalar(k), {loop i from 1 to n by 2; a(i)})
        a(2:n) = elemental(a(2:n))
        (a = elemental(a), n = scalar(n))
        (n, k = scalar(k))
        (scalar(1, 2), line = scalar(scalar(), line))
        ReadAndWrite(UsedInBackground(&a))",
    );
}

#[test]
fn inquiries_read_no_elements() {
    let program = lower(
        "
        subroutine s(a, z, n)
          real, allocatable :: a(:, :), z(:)
          if (allocated(a)) n = size(a) + ubound(a, 2) + max(n, 1, mod(n, 3))
          z = sum(a) + z
          z = sum(a, dim=1)
          z = cshift(z, 1)
        end",
    );
    assert_body(
        &program,
        "
        if scalar()
          n = ((extent(a) + ((lower(a, 1) + extent(a, 1)) - 1)) + ((n max 1) max (n % 3)))
        z = elemental(scalar(a), z)
        z = array(a, 1)
        z = elemental(z, 1)",
    );
}

#[test]
fn directives_run_to_their_ends() {
    let program = lower(
        "
        subroutine s(a, p, n)
          real a(n, n)
          real, pointer :: p
          !$omp target data map(to: a(:, 2:n), p) if(n > 9)
          !$omp target
          !$omp teams distribute
          do i = 1, n
            !$omp atomic
            p = p + 1
          end do
          !$omp end target nowait
          !$omp target update from(a)
          !$omp end target data
        end",
    );
    assert_body(
        &program,
        "
        #DataRegion to(a(:, 2:n)) to(p[0]) if((n > 9))
          #Kernel
            #teams distribute
              !loop i from 1 to n by 1
                #atomic
                  !p[0] = scalar(p[0], 1)
          #Update download(a)",
    );
    let printed = format!("{:?}", program.functions[0].body);
    assert!(printed.contains("nowait"));
}

#[test]
fn many_concurrent_loops_may_run_on_the_gpu() {
    let lowered = |count: usize| {
        let loops = "do concurrent (i = 1:9)\n a(i) = 0\n end do\n".repeat(count);
        body(&lower(&format!("subroutine s(a)\n real a(9)\n {loops} end")))
    };
    assert!(!lowered(2).contains("ManagedByHand"));
    assert!(lowered(20).contains("ManagedByHand(&a)"));
}
