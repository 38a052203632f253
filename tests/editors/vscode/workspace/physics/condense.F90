module condense_mod
  implicit none
contains
  subroutine condense(ncol, nlev, vapour, rain)
    integer, intent(in) :: ncol, nlev
    real(8), intent(inout) :: vapour(ncol, nlev), rain(ncol, nlev)
    real(8) :: excess(ncol)
    integer :: i, k
    do k = 2, nlev
      do i = 1, ncol
        excess(i) = max(vapour(i, k) - 0.02d0, 0d0)
        vapour(i, k) = vapour(i, k) - excess(i)
        rain(i, k) = rain(i, k - 1) + excess(i)
      end do
    end do
  end subroutine condense
end module condense_mod
