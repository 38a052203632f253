//! Each construct means what it means to a compiler.

use super::agree_with_gfortran;
use crate::run::executors;

fn agree(shared: &str, bodies: &[&str]) {
    agree_with_gfortran(shared, bodies, [13, 7], &executors());
}

#[test]
fn arithmetic_and_the_numeric_intrinsics() {
    agree("", &[
        "do i = 1, n
           b(i, 1) = 0.1 * a(i, 1) + 1/3 + 7/2*w - 1d0/3 + real(i)/7
           b(i, 2) = k(i)/3 + 10*mod(k(i), 3) + 100*modulo(k(i), -3) + 1000*(-k(i)/2)
           b(i, 3) = mod(a(i, 2), 2.5d0) + 10*modulo(a(i, 2), -2.5d0) + sign(w, a(i, 3)) + sign(3, k(i)) + dim(k(i), 2)
           b(i, 4) = -a(i, 1)**2 + w**(-3) + a(i, 2)**5 + 2**3**2 + 2**(-1) + (-1)**k(i) + (-w)**k(i) + b(i, 4)**1.5
           b(i, 5) = nint(v(i)*2) + 10*floor(v(i)) + 100*ceiling(v(i)) + 1000*int(v(i)) + aint(v(i)) + anint(2*v(i))
           b(i, 6) = exp(w*k(i)) + log(b(i, 6)) + log10(b(i, 6)) + sqrt(b(i, 6)) + atan2(w, a(i, 1)) + hypot(w, a(i, 1))
           b(i, 7) = tanh(w*i) + sin(w*i)*cos(w) + erf(w*i) + dmax1(w, a(i, 1), -1d0) + min(k(i), 2, i) + dabs(a(i, 2))
           v(i) = v(i)/3 + sqrt(real(i)) + epsilon(v) * 1e6
           k(i) = a(i, 1)*0.7d0 + iand(k(i), 5) + ior(k(i), 8)*ieor(i, 3) + ishft(k(i), -28) + ibset(i, 5) + not(i)
         end do
         a(0, :) = [huge(1)*1d0, epsilon(w)*1d16, tiny(1.0)*1d38, dble(digits(w)), dble(kind(v)), dble(range(k)), &
                    merge(1d0, 2d0, btest(n, 0) .neqv. w > 1), 1d0*huge(1_2), dble(2_8**40), dprod(0.1, 0.1), dble(0.1)]",
    ]);
}

#[test]
fn loops_and_jumps() {
    agree("", &[
        "do j = m, 1, -2\n do i = 2, n, j\n b(i, j) = b(i-1, j) + i\n end do\n k(j) = i\n end do
         do l = 5, 2\n k(1) = 0\n end do\n k(8) = j\n k(9) = l
         l = 3\n do i = 1, l\n l = l + 1\n v(i) = l\n end do",
        "rows: do j = 1, m\n do i = 1, n
           if (k(i) > 5) cycle\n if (a(i, j) > 10) cycle rows\n if (i + j > 17) exit rows\n if (b(i, j) > 18) exit
           b(i, j) = 0
         end do\n v(j) = i\n end do rows\n k(1) = i\n k(2) = j
         if (w > 0) return\n k = 0",
        "do i = 1, n\n l = abs(k(i)) + 1\n j = 0
           do while (l /= 1)\n l = merge(l/2, 3*l + 1, mod(l, 2) == 0)\n j = j + 1\n end do\n k(i) = j
         end do
         do while (maxval(b) > 1)\n b = b/2\n end do
         i = 1\n do\n if (i > n .or. v(min(i, n)) > 1.5) exit\n i = i + 1\n end do\n v(1) = i",
        "do concurrent (j = 1:m, i = n:1:-2, a(i, j) > 0)\n b(i, j) = i - j\n end do
         do i = 1, n
           select case (k(i))\n case default\n v(i) = 0\n case (:-5, 0)\n v(i) = 1\n case (2:4)\n v(i) = 2\n case (7:)\n cycle
           end select
           if (i == 1) then\n l = n\n else if (i > 1 .and. k(max(i - 1, 1)) > 0) then\n l = i - 1\n else\n l = p(i)\n end if
           a(i, 0) = b(l, 1)
           if (i > 1) a(i, 1) = b(i - 1, 2)
         end do
         associate (row => a(2:n:2, 3), x => k(2) + 1)\n k(2) = 0\n row(2:) = row(1) + x + size(row)\n end associate
         block\n real(8) :: z(-1:m)\n z = 2\n a(n+1, -1:m) = z + lbound(z, 1)\n end block",
    ]);
}

#[test]
fn sections_read_their_right_side_first() {
    agree("", &[
        "a(1:n+1, :) = a(0:n, :) + 1\n b = b(n:1:-1, :)\n v = v/v(3)\n k(2:n:2) = k(1:n-1:2)\n k(5:4) = 99
         b(:, 2:) = b(:, :m-1) - a(1:n, 1:m-1)\n b(:m, 1) = b(1, :)\n b(1:m, :) = transpose(b(1:m, :))",
        "v = v(p)\n k(p) = k\n b(:, 1) = a(p, 2)\n a([1, 3], [0, 2]) = b(1:2, 3:4)\n k(k(1)/8+2:4) = 1
         do j = 1, m\n b(j:n, j) = b(n:j:-1, j) + sum(a(:j, j))\n end do",
        "where (b > 9) b = b(n:1:-1, :)
         where (k > 0)\n k = -k\n v = 1\n elsewhere (k < -4)\n v = 2\n where (p > 5) k = 0\n elsewhere\n v = 3\n end where
         where (a(1:n, 1) > 0)\n b(:, 1) = sum(b(:, 1))\n a(1:n, 1) = a(0:n-1, 1) - 9\n elsewhere (a(2:, 1) > 0)
           b(:, 2) = log(b(:, 2))\n elsewhere\n b(:, 3) = b(1, 3) + 1\n end where",
    ]);
}

#[test]
fn intrinsics_of_whole_arrays() {
    agree("", &[
        "a(0, 1:m) = [sum(b), product(b(1:3, 1)), maxval(b, b < 7), minval(b(3:2, :))/1d300, dot_product(k, b(:, 1)), &
                      norm2(b), sum(b, mask=a(1:n, 1:m) > 0)]
         a(1:n, 0) = sum(b, dim=2) + maxval(a(1:n, :), 2) + count(b > 9, 2)
         k = [count(k > 0), maxval(k), minval(k, mask=p > 4), maxval(k, k > 99), maxloc(k), minloc(b), maxloc(v, 1), &
              merge(1, 0, any(k == 3)), merge(1, 0, all(b > 0)), size(a), shape(b)]
         v(1:8) = [real :: lbound(a), ubound(a), lbound(a(:, 1:)), size(a(::2, :), 1), ubound(b(3:1, :), 1)]
         b = b - sum(b)/size(b)",
        "b = cshift(b, 1) + cshift(b, -1, 2) + cshift(b, 17, dim=2) + eoshift(b, 2) + eoshift(b, -1, w, 2)
         a(1:m, 1:m) = matmul(transpose(b), b)\n v = matmul(b, a(0, 1:m))/64\n a(0, 1:m) = matmul(k, b)
         b = b*spread(k, 2, m) + reshape(a, [n, m])",
        "k = [(i*i, i = 1, n - 3), [1, 2], n]\n v(1:4) = (/ (1.5*i, -1.0, i = 1, 2) /)",
    ]);
}

#[test]
fn deeply_nested_shifts_and_reshapes_do_not_double_their_subscripts() {
    let shifts = format!("b = {}b{}", "cshift(".repeat(40), ", 1)".repeat(40));
    let reshapes = format!("b = {}b{}", "reshape(transpose(".repeat(25), "), [n, m])".repeat(25));
    agree_with_gfortran("", &[shifts, reshapes], [13, 7], &["interp".to_owned(), "cpu".to_owned()]);
}

#[test]
fn constants_and_statement_functions() {
    agree(
        "integer, parameter :: wp = kind(1d0), radius = 2, counts(2) = [radius, radius + 1]
         real(wp), parameter :: pi = 4*atan(1.0_wp), third = 1./3, weights(-radius:radius) = [1, -8, 0, 8, -1]/12.0_wp
         real(wp), parameter :: table(2, 3) = reshape([real(wp) :: 1, 2, 3, 4, 5, 0.1], [2, 3]), ones(*) = [1, 1]
         logical, parameter :: debug = .false.",
        &["real(wp) :: x, y, half, mixed, z(counts(2))\n integer :: whole\n real(wp) :: gain = 3
           half(x) = x/2 + w\n whole(x) = x*third\n mixed(x, y) = half(x)*half(y + x) + whole(y)
           z = pi
           do i = 3, n - 2
             x = 5
             b(i, 1) = sum(weights*a(i-2:i+2, 1)) + weights(1)*gain + table(mod(i, 2) + 1, 3) + mixed(b(i, 2), x) + sum(z)
             if (debug) print *, i
           end do\n b(1:2, 1) = ones + third"],
    );
}

const CALLEES: &str = "
 interface twice\n module procedure twice_real, twice_integer\n end interface
contains
 subroutine ramp(count, x)\n integer, intent(in) :: count\n real(8), intent(inout) :: x(count)\n integer :: i
  do i = 1, count\n x(i) = x(i) + i\n end do\n end subroutine
 subroutine corner(lead, x)\n integer :: lead\n real(8) :: x(0:lead-1, *)\n x(1, 2) = x(0, 1) - 1\n call ramp(3, x(2, 2))\n end subroutine
 subroutine shaped(x, first, scale)\n real(8), intent(inout) :: x(0:, :)\n integer, value :: first
  real(8), intent(in), optional :: scale\n real(8) :: work(size(x, 1))
  first = first + 1\n work = x(:, first)\n if (present(scale)) work = work*scale
  x(:, ubound(x, 2)) = work(size(work):1:-1) + lbound(x, 1)\n end subroutine
 subroutine swap(x, y)\n real(8) :: x, y, kept\n kept = x\n x = y\n y = kept\n end subroutine
 subroutine advance(i, x)\n integer :: i\n real(8) :: x\n i = i + 1\n x = i\n end subroutine
 subroutine sweep(count, x)\n integer, intent(in) :: count\n real(8), intent(inout) :: x(count)\n real(8) :: sums(0:count)
  integer :: i\n sums(0) = 0\n do i = 1, count\n sums(i) = sums(i-1) + x(i)\n end do\n x = sums(count:1:-1)\n end subroutine
 elemental real(8) function limited(x, most)\n real(8), intent(in) :: x, most\n limited = most\n if (x > most) return
  limited = x\n end function
 elemental subroutine raise(x, by)\n integer, intent(inout) :: x\n integer, intent(in) :: by\n x = x + by\n end subroutine
 pure function gaps(x) result(gap)\n real(8), intent(in) :: x(:)\n real(8) :: gap(size(x) - 1)\n gap = x(2:) - x(:size(gap))\n end function
 real function twice_real(x)\n real :: x\n twice_real = 2*x + 0.5\n end function
 integer function twice_integer(x)\n integer :: x\n twice_integer = 2*x\n end function";

#[test]
fn calls_are_inlined() {
    agree(CALLEES, &[
        "call ramp(n*m, b)\n call ramp(n + 3, b(4, 2))\n call ramp(m, b(2, :))\n call ramp(6, a(1:6:2, 1:2))
         call corner(n + 2, a(1, 1))\n call corner(3, b(2:4, 3:))\n do j = 1, m\n call ramp(n, b(1, j))\n end do",
        "call shaped(a(n:1:-2, :), 1)\n l = 2\n call shaped(scale=w, x=b, first=l)\n call swap(a(l, 1), b(1, l))
         call advance(l, b(l, 4))\n k(1) = l\n s = 1\n call swap(s, a(0, 0))\n a(0, 1) = s",
        "do i = 1, n\n call sweep(m, b(i, :))\n end do\n do j = 1, m\n call sweep(j + 2, a(1, j))\n end do
         do j = 1, m\n call sweep(p(j), a(:, 0))\n end do",
        "b = limited(b, limited(9d0, a(1:n, 1:m)))\n call raise(k, p)\n call raise(k(2:3), 1)\n a(1:, 1) = gaps(a(:, 1))
         do i = 1, n\n v(i) = twice(v(i)) + twice(twice(k(i)))\n call inner(i)\n end do
         contains\n subroutine inner(at)\n integer :: at, i\n do i = 1, 2\n b(at, i) = b(at, i) + w*m\n end do\n end subroutine",
    ]);
}
