-- The tests' source files, by path.

local M = {}

-- The name `é𐌰` has another length in each position encoding.
M.GTSCRIPT = {
  ['haloscope.toml'] = '',
  ['helpers.py'] = [[
from gt4py.cartesian import gtscript


@gtscript.function
def level():
    return 2.0
]],
  ['stencils.py'] = [[
from gt4py.cartesian.gtscript import IJ, PARALLEL, Field, computation, interval
from helpers import level


def smooth(é𐌰: Field[float], out: Field[float], mask: Field[IJ, float]):
    with computation(PARALLEL), interval(...):
        out = é𐌰[-1, 0, 0] + é𐌰[2, 1, 0]


def fill(out: Field[float], *, gain: float = 1.0):
    with computation(PARALLEL), interval(...):
        out = gain * level()
]],
}

M.FORTRAN = {
  ['haloscope.toml'] = '',
  ['dynamics/driver_mod.F90'] = [[
module driver_mod
  implicit none
contains
  subroutine driver(nlon, nlev, nblocks, t)
    use column_mod, only: column
    integer, intent(in) :: nlon, nlev, nblocks
    real(8), intent(inout) :: t(nlon, nlev, nblocks)
    integer :: jb
    !$omp parallel do
    do jb = 1, nblocks
      call column(nlon, nlev, t(:, :, jb)) ! à 🌍
    end do
  end subroutine driver
end module driver_mod
]],
  ['physics/column_mod.F90'] = [[
module column_mod
  implicit none
contains
  subroutine column(nlon, nlev, t)
    integer, intent(in) :: nlon, nlev
    real(8), intent(inout) :: t(nlon, nlev)
    real(8) :: above(nlon, nlev)
    integer :: jl, jk
    do jk = 2, nlev
      do jl = 1, nlon
        above(jl, jk) = t(jl, jk - 1)
        t(jl, jk) = t(jl, jk) + above(jl, jk)
      end do
    end do
  end subroutine column
end module column_mod
]],
}

return M
