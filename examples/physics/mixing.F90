module mixing
  implicit none
contains
  subroutine mix(klon, klev, pt)
    integer, intent(in) :: klon, klev
    real(8), intent(inout) :: pt(klon, klev)
    real(8) :: zflux(klon, 0:klev)
    integer :: jl, jk

    zflux = 0
    do jk = 1, klev - 1
      do jl = 1, klon
        zflux(jl, jk) = 0.25_8*(pt(jl, jk + 1) - pt(jl, jk))
      end do
    end do
    do jk = 1, klev
      do jl = 1, klon
        pt(jl, jk) = pt(jl, jk) + zflux(jl, jk) - zflux(jl, jk - 1)
      end do
    end do
  end subroutine mix
end module mixing
