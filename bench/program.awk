# Writes a made-up simulation of about `lines` lines into a folder, as C with OpenMP or as Fortran with OpenACC.
#
#   mawk -v language=c|fortran -v lines=N -v folder=DIR -f program.awk
#
# Each file is a package with arrays of its own, kernels that copy them at every launch, and routines for the CPU. All use
# one set of shared routines, and each calls two earlier packages. Odd packages are stages of the main time loop, and even
# ones are solvers with a loop of their own. In C, all include one header that declares every package.

function pick(low, high) { return low + int(rand() * (high - low)) }

function begin(name) { if (file) close(file); file = folder "/" name }

# A `|` separates lines, and `@` stands for the package's number.
function say(text,    count, part, i) {
    gsub(/@/, package, text)
    count = split(text, part, "|")
    for (i = 1; i <= count; i++) print part[i] >file
    written += count
}

function array(number) { return "q@_" (number % ARRAYS) }

function weight() { return "0." pick(10, 99) (language == "c" ? "" : "d0") }

function c_kernel(k,    from, other, to, i) {
    from = array(k); other = array(k + 1); to = array(k + 2)
    say("static void kernel@_" k "(const double *a, const double *b, double *c, int n, int m, double dt) {")
    say("#pragma omp target teams distribute parallel for collapse(2) \\|    map(to: a[0:n * m], b[0:n * m]) map(tofrom: c[0:n * m])")
    say("  for (int j = 1; j < m - 1; j++) {|    for (int i = 1; i < n - 1; i++) {|      double sum = a[AT(i, j)];")
    for (i = pick(4, 12); i > 0; i--)
        say("      sum += " weight() " * (a[AT(i - 1, j)] - b[AT(i, j + 1)]) * FACTOR_" pick(0, CONSTANTS) " / 4096;")
    say("      if (sum < 0) sum = -SQUARE(sum);|      c[AT(i, j)] += dt * sum;|    }|  }|}|")
    calls = calls "  kernel@_" k "(" from ", " other ", " to ", n, m, dt);|"
}

function c_helper(h,    i) {
    say("static double property@_" h "(double x, int order) {|  double table[8], result = 0;|  for (int i = 0; i < 8; i++) table[i] = x * i;")
    for (i = pick(2, 6); i > 0; i--)
        say("  if (order > " i ") {|    result += " weight() " * table[" i "];|  } else {|    result -= limited(x, " weight() ");|  }")
    say("  return result" (h ? " + property@_" (h - 1) "(result, order - 1)" : "") ";|}|")
}

function c_package(    i) {
    begin("package" package ".c")
    say("#include \"model.h\"|")
    for (i = 0; i < ARRAYS; i++) say("static double *" array(i) ";")
    for (i = 0; i < HELPERS; i++) c_helper(i)
    calls = ""
    for (i = 0; i < KERNELS; i++) c_kernel(i)
    say("double rate@(double x) {|  return property@_" (HELPERS - 1) "(x, 3);|}||void start@(const Grid *grid) {")
    for (i = 0; i < ARRAYS; i++) say("  " array(i) " = new_field(grid->n * grid->m, rate@(" weight() "));")
    say("}||void advance@(const Grid *grid, int step) {|  int n = grid->n, m = grid->m;")
    say("  double dt = limited(rate" pick(0, package + 1) "(step) + rate" pick(0, package + 1) "(grid->dt), 0.01);")
    say(calls "  relax(" array(0) ", " array(3) ", n * m);|#ifdef VERBOSE|  printf(\"package @: %g\\n\", dt);|#endif")
    say("  if (step % OUTPUT_PERIOD == 0) report(\"package @\", " array(2) ", n * m);|}|")
    say("void solve@(const Grid *grid, int steps) {|  for (int step = 0; step < steps; step++) advance@(grid, step);|}|")
    say("void finish@(const Grid *grid) {|  report(\"end of @\", " array(0) ", grid->n * grid->m);")
    for (i = 0; i < ARRAYS; i++) say("  free(" array(i) ");")
    say("}")
}

function c_rest(count,    i) {
    begin("model.h")
    say("#ifndef MODEL_H|#define MODEL_H|#include <math.h>|#include <stdio.h>|#include <stdlib.h>|")
    say("#define AT(i, j) ((j) * n + (i))|#define SQUARE(x) ((x) * (x))|#ifndef OUTPUT_PERIOD|#define OUTPUT_PERIOD 100|#endif")
    for (i = 0; i < CONSTANTS; i++) say("#define FACTOR_" i " " pick(1, 9))
    say("typedef struct {|  int n, m;|  double dt;|} Grid;|")
    say("static inline double limited(double x, double limit) {|  return fmin(fabs(x), limit);|}|")
    say("double *new_field(int size, double value);|void relax(double *x, const double *y, int size);")
    say("void report(const char *name, const double *x, int size);")
    for (package = 0; package < count; package++) {
        say("double rate@(double x);|void start@(const Grid *grid);|void advance@(const Grid *grid, int step);")
        say("void solve@(const Grid *grid, int steps);|void finish@(const Grid *grid);")
    }
    say("#endif")
    begin("shared.c")
    say("#include \"model.h\"||double *new_field(int size, double value) {|  double *x = malloc(size * sizeof(double));")
    say("  for (int i = 0; i < size; i++) x[i] = limited(value, 1) + i % 7;|  return x;|}|")
    say("void relax(double *x, const double *y, int size) {")
    say("#pragma omp target teams distribute parallel for map(tofrom: x[0:size]) map(to: y[0:size])")
    say("  for (int i = 0; i < size; i++) x[i] = 0.5 * (x[i] + y[i]);|}|")
    say("void report(const char *name, const double *x, int size) {|  double sum = 0;")
    say("  for (int i = 0; i < size; i++) sum += x[i];|  printf(\"%s %.15g\\n\", name, sum);|}")
    begin("main.c")
    say("#include \"model.h\"||int main(int argc, char **argv) {|  if (argc < 3) return 1;")
    say("  Grid grid = {atoi(argv[1]), atoi(argv[1]), 0.01};|  int steps = atoi(argv[2]);")
    for (package = 0; package < count; package++) say("  start@(&grid);")
    for (package = 0; package < count; package += 2) say("  solve@(&grid, steps);")
    say("  for (int step = 0; step < steps; step++) {")
    for (package = 1; package < count; package += 2) say("    advance@(&grid, step);")
    say("  }")
    for (package = 0; package < count; package++) say("  finish@(&grid);")
    say("  return 0;|}")
}

function fortran_kernel(k,    i) {
    say("  subroutine kernel@_" k "(a, b, c, n, m, dt)|    integer, intent(in) :: n, m")
    say("    real(8), intent(in) :: a(n, m), b(n, m), dt|    real(8), intent(inout) :: c(n, m)|    real(8) :: total|    integer :: i, j")
    say("    !$acc parallel loop collapse(2) private(total) &|    !$acc& copyin(a, b) copy(c)")
    say("    do j = 2, m - 1|      do i = 2, n - 1|        total = a(i, j)")
    for (i = pick(4, 12); i > 0; i--)
        say("        total = total + " weight() " * (a(i - 1, j) - b(i, j + 1)) * factor_" pick(0, CONSTANTS) " / 4096")
    say("        if (total < 0) total = -total**2|        c(i, j) = c(i, j) + dt * total|      end do|    end do|  end subroutine|")
    calls = calls "    call kernel@_" k "(" array(k) ", " array(k + 1) ", " array(k + 2) ", n, m, dt)|"
}

function fortran_helper(h,    i) {
    say("  real(8) function property@_" h "(x, order) result(y)|    real(8), intent(in) :: x|    integer, intent(in) :: order")
    say("    real(8) :: table(8)|    integer :: i|    table = [(x * i, i = 1, 8)]|    y = 0")
    for (i = pick(2, 6); i > 0; i--)
        say("    if (order > " i ") then|      y = y + " weight() " * table(" i ")|    else|      y = y - limited(x, " weight() ")|    end if")
    say((h ? "    y = y + property@_" (h - 1) "(y, order - 1)|" : "") "  end function|")
}

function fortran_package(    i, first, second) {
    begin(sprintf("package%04d.F90", package))
    first = pick(0, package + 1); second = pick(0, package + 1)
    say("module package@|  use model")
    if (first < package) say("  use package" first ", only: rate" first)
    if (second < package) say("  use package" second ", only: rate" second)
    say("  implicit none|  private|  public :: rate@, start@, advance@, solve@, finish@")
    for (i = 0; i < ARRAYS; i++) say("  real(8), allocatable :: " array(i) "(:, :)")
    say("contains")
    for (i = 0; i < HELPERS; i++) fortran_helper(i)
    calls = ""
    for (i = 0; i < KERNELS; i++) fortran_kernel(i)
    say("  real(8) function rate@(x)|    real(8), intent(in) :: x|    rate@ = property@_" (HELPERS - 1) "(x, 3)|  end function|")
    say("  subroutine start@(grid)|    type(grid_type), intent(in) :: grid")
    for (i = 0; i < ARRAYS; i++) say("    call new_field(" array(i) ", grid, rate@(" weight() "))")
    say("  end subroutine||  subroutine advance@(grid, step)|    type(grid_type), intent(in) :: grid|    integer, intent(in) :: step")
    say("    integer :: n, m|    real(8) :: dt|    n = grid%n|    m = grid%m")
    say("    dt = limited(rate" first "(real(step, 8)) + rate" second "(grid%dt), 0.01d0)")
    say(calls "    call relax(" array(0) ", " array(3) ")|#ifdef VERBOSE|    print *, 'package @', dt|#endif")
    say("    if (mod(step, output_period) == 0) call report('package @', " array(2) ")|  end subroutine|")
    say("  subroutine solve@(grid, steps)|    type(grid_type), intent(in) :: grid|    integer, intent(in) :: steps|    integer :: step")
    say("    do step = 1, steps|      call advance@(grid, step)|    end do|  end subroutine|")
    say("  subroutine finish@()|    call report('end of @', " array(0) ")")
    for (i = 0; i < ARRAYS; i++) say("    deallocate (" array(i) ")")
    say("  end subroutine|end module")
}

function fortran_rest(count,    i) {
    begin("model.f90")
    say("module model|  implicit none|  integer, parameter :: output_period = 100")
    for (i = 0; i < CONSTANTS; i++) say("  integer, parameter :: factor_" i " = " pick(1, 9))
    say("  type grid_type|    integer :: n, m|    real(8) :: dt|  end type|contains")
    say("  real(8) function limited(x, limit)|    real(8), intent(in) :: x, limit|    limited = min(abs(x), limit)|  end function|")
    say("  subroutine new_field(x, grid, value)|    real(8), allocatable, intent(out) :: x(:, :)|    type(grid_type), intent(in) :: grid")
    say("    real(8), intent(in) :: value|    allocate (x(grid%n, grid%m))|    x = limited(value, 1d0)|    x(:, 2) = 3|  end subroutine|")
    say("  subroutine relax(x, y)|    real(8), intent(inout) :: x(:, :)|    real(8), intent(in) :: y(:, :)")
    say("    !$acc kernels copy(x) copyin(y)|    x = 0.5d0 * (x + y)|    !$acc end kernels|  end subroutine|")
    say("  subroutine report(name, x)|    character(*), intent(in) :: name|    real(8), intent(in) :: x(:, :)")
    say("    print *, name, sum(x)|  end subroutine|end module")
    begin("simulation.f90")
    say("program simulation|  use model")
    for (package = 0; package < count; package++) say("  use package@")
    say("  implicit none|  type(grid_type) :: grid|  integer :: step, steps|  read *, grid%n, grid%m, steps|  grid%dt = 0.01d0")
    for (package = 0; package < count; package++) say("  call start@(grid)")
    for (package = 0; package < count; package += 2) say("  call solve@(grid, steps)")
    say("  do step = 1, steps")
    for (package = 1; package < count; package += 2) say("    call advance@(grid, step)")
    say("  end do")
    for (package = 0; package < count; package++) say("  call finish@()")
    say("end program")
}

BEGIN {
    srand(1)
    ARRAYS = 6; KERNELS = 10; HELPERS = 8; CONSTANTS = 200
    # The files that are written last have about this many lines, and this many more for each package.
    REST = CONSTANTS + 60; REST_PER_PACKAGE = language == "c" ? 8 : 4
    for (package = 0; written + REST + REST_PER_PACKAGE * package < lines; package++) {
        if (language == "c") c_package(); else fortran_package()
    }
    if (language == "c") c_rest(package); else fortran_rest(package)
}
