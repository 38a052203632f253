subroutine driver(nproma, nlev, nblocks, pt)
  use mixing, only: mix
  implicit none
  integer, intent(in) :: nproma, nlev, nblocks
  real(8), intent(inout) :: pt(nproma, nlev, nblocks)
  integer :: jb

  !$omp parallel do
  do jb = 1, nblocks
    call mix(nproma, nlev, pt(:, :, jb))
  end do
end subroutine driver
