//! Source forms, `include` and the preprocessor.

use super::{assert_body, body, lower, lower_files};
use crate::program::{Program, Slot, Span, StatementKind};

#[test]
fn continuation_lines_strings_and_letter_case() {
    let program = lower(
        "
        SUBROUTINE s(Total, n)
          CHARACTER(20) :: text
          text = 'a ! b; c &
            &d'  ! not ; a statement
          TOT&
          ! between
          &al = n + & ! more
            2; n = 0
        END",
    );
    assert_body(
        &program,
        "
        text = scalar()
        block
          !Total = scalar((n + 2))
          !n = 0",
    );
}

#[test]
fn fixed_form_ignores_blanks_and_shares_terminals() {
    let program = lower_files(&[(
        "a.f",
        "
      subroutine s(a, n)
      dimension a(n, n)
call  is a comment
      do 10 j = 1, n
      d o 1 0 i = 1,
     $   n
      if (i .eq. j) go to 10
      a(i, j) = 0
   10 continue
      do 20 k = 1.5
\tn = n +
\t1 1
c$    n = 2
      end",
    )]);
    assert_body(
        &program,
        "
        loop j from 1 to n by 1
          !loop i from 1 to n by 1
            if (i == j)
              jump L1
            a(i, j) = 0
            !L1:
        do20k = scalar()
        n = (n + 1)
        build
          !n = 2
        build",
    );
}

#[test]
fn numbered_cards_end_at_column_72() {
    let program = lower_files(&[(
        "a.f",
        "
      subroutine s(n)                                                   SUB00010
      n = n + 1                                                         SUB00020
      end",
    )]);
    assert_body(
        &program,
        "
        n = (n + 1)",
    );
}

#[test]
fn an_included_file_has_no_room_for_directives() {
    let program = lower_files(&[
        (
            "a.f90",
            "
        subroutine s
          include 'grid.inc'
          n = 1
          include 'step.inc'
        end",
        ),
        (
            "grid.inc",
            "
        integer n
        common /grid/ n",
        ),
        (
            "step.inc",
            "
        n = n + 1",
        ),
    ]);
    assert_body(
        &program,
        "
        n = 1
        !n = (n + 1)",
    );
}

#[test]
fn a_missing_file_may_hold_the_actions() {
    let program = lower(
        "
        subroutine s(a)
          real a(9)
          include 'body.inc'
        end",
    );
    assert_body(
        &program,
        "
        !unreadable<the missing file `body.inc`>(a)",
    );
}

#[test]
fn an_if_may_choose_the_directive_of_a_loop() {
    let program = lower(
        "
        subroutine s(a)
          real a(9)
        #ifdef GPU
          !$acc parallel loop copy(a)
        #else
          !$omp parallel do
        #endif
          do i = 1, 9
            a(i) = 0
          end do
        #if defined(GPU)
          !$acc end parallel
        #endif
          a = 1
        end",
    );
    assert_body(
        &program,
        "
        build
          !#Kernel tofrom(a)
            !loop i from 1 to 9 by 1
              !a(i) = 0
        build
          !#parallel do
            !loop i from 1 to 9 by 1
              !a(i) = 0
        a = 1",
    );
}

#[test]
fn an_if_inside_a_statement_gives_both_statements() {
    let program = lower(
        "
        subroutine s(m, n)
          n = n &
        #ifdef MORE
            + m &
        #endif
            + 1
        end",
    );
    assert_body(
        &program,
        "
        build
          !n = ((n + m) + 1)
        build
          !n = (n + 1)",
    );
}

#[test]
fn an_if_may_hold_whole_cases() {
    let program = lower(
        "
        subroutine s(n)
          select case (n)
          case (1)
            n = 2
        #ifdef MORE
          case (2)
            n = 3
        #endif
          end select
        end",
    );
    assert_body(
        &program,
        "
        if (n == 1)
          n = 2
        else
          !if scalar((n == 2))
            n = 3",
    );
}

fn text_at(program: &Program, span: Span) -> &str {
    std::str::from_utf8(&program[span.file].bytes[span.start as usize..span.end as usize]).unwrap()
}

#[test]
fn spans_are_exact_in_files_as_people_save_them() {
    let clean = "subroutine s(a, n)\n\treal a(n)\n\t!$acc kernels\n\ta = 0\n\t!$acc end kernels ! é\n\
        \tif (n > 1) a(1) = 2\nend";
    let program = lower(&format!("\u{feff}{}", clean.replace('\n', "\r\n")));
    assert_eq!(body(&program), body(&lower(clean)));
    let [.., kernel, short_if] = program.functions[0].body.as_slice() else { panic!("two statements") };
    assert_eq!(text_at(&program, kernel.span), "!$acc kernels\r\n\ta = 0\r\n\t!$acc end kernels");
    assert_eq!((kernel.span.line, kernel.slot), (3, Slot::InList));
    let StatementKind::If { then, .. } = &short_if.kind else { panic!("an `if`") };
    let Slot::AfterCondition(condition) = then[0].slot else { panic!("a slot after the condition") };
    assert_eq!([condition, then[0].span].map(|span| text_at(&program, span)), ["n > 1", "a(1) = 2"]);
}

#[test]
fn a_misspelt_sentinel_is_listed() {
    let program = lower("subroutine s\n  ! $acc parallel loop\n  do i = 1, 9\n  end do\nend");
    assert_eq!(program.ignored_lines.len(), 1);
    assert_eq!(text_at(&program, program.ignored_lines[0].span), "! $acc parallel loop");
}

#[test]
fn columns_after_72_count_unless_they_are_numbering() {
    let lowered = |code: &str, rest: &str| {
        body(&lower_files(&[("a.f", &format!("      subroutine s(n)\n      {code:66}{rest}\n      end"))]))
    };
    assert_eq!(lowered("n = m", "A 10"), "n = m\n");
    assert_eq!(lowered("n = m +", "k2"), "n = (m + k2)\n");
    assert_eq!(lowered("print *, 'done!',", "n, m"), "(n, m)\n");
}
