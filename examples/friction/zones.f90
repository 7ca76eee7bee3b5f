module zones
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use fftlift
  use picture, only: write_picture
  implicit none
  private
  public :: draw_zones

contains

  ! Adhesion is blue and slip or flow red, deeper with the traction. A grey line from a dot is a traction.
  subroutine draw_zones(file, patch)
    character(*), intent(in) :: file
    type(fftlift_contact_patch), intent(in) :: patch
    integer, parameter :: longest = 720, pitch = 24
    real(dp), allocatable :: shade(:, :)
    logical, allocatable :: marked(:, :)
    real(dp) :: sides(2), peak, traction(2)
    integer :: pixels(2), at(2), dot(2), i, j, k

    sides = patch%grid * patch%spacing
    pixels = max(3 * pitch, nint(longest * sides / maxval(sides)))
    peak = max(maxval(norm2(patch%traction, 3)), tiny(peak))
    allocate (shade(pixels(1), pixels(2)), source=0.0_dp)
    allocate (marked(pixels(1), pixels(2)), source=.false.)
    do j = 1, pixels(2)
      do i = 1, pixels(1)
        at = 1 + int(([i, j] - 0.5_dp) / pixels * patch%grid)
        if (patch%state(at(1), at(2)) == FFTLIFT_OUTSIDE) cycle
        traction = patch%traction(at(1), at(2), :) / peak
        shade(i, j) = merge(-1, 1, patch%state(at(1), at(2)) == FFTLIFT_ADHESION) * (0.15_dp + 0.4_dp * norm2(traction))
        if (any(mod([i, j], pitch) /= pitch / 2)) cycle
        marked(i - 2:min(i + 2, pixels(1)), j - 2:min(j + 2, pixels(2))) = .true.
        do k = 1, pitch - 3
          dot = max(2, min(pixels, [i, j] + nint(k * traction)))
          marked(dot(1) - 1:dot(1), dot(2) - 1:dot(2)) = .true.
        end do
      end do
    end do
    call write_picture(file, shade, 1.0_dp, marked)
  end subroutine draw_zones

end module zones
