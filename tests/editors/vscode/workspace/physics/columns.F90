module columns_mod
  implicit none
contains
  subroutine step_columns(ncol, nlev, nblocks, vapour, rain)
    use condense_mod, only: condense
    integer, intent(in) :: ncol, nlev, nblocks
    real(8), intent(inout) :: vapour(ncol, nlev, nblocks), rain(ncol, nlev, nblocks)
    integer :: b
    do b = 1, nblocks
      call condense(ncol, nlev, vapour(:, :, b), rain(:, :, b))
    end do
  end subroutine step_columns
end module columns_mod
