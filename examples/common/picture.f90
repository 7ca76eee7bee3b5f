module picture
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use output_file, only: output
  implicit none
  private
  public :: write_picture

contains

  ! A PPM file with y upwards: red above 0 and blue below, fully so at `scale`, and grey where solid.
  subroutine write_picture(file, values, scale, solid)
    character(*), intent(in) :: file
    real(dp), intent(in) :: values(:, :), scale
    logical, optional, intent(in) :: solid(:, :)
    character :: pixels(3, size(values, 1))
    character(40) :: header
    real(dp) :: level
    type(output) :: picture_file
    integer :: i, j

    call picture_file%create(file)
    write (header, '(a, i0, 1x, i0, a)') 'P6 ', shape(values), ' 255'
    call picture_file%put_line(trim(header))
    do j = size(values, 2), 1, -1
      do i = 1, size(values, 1)
        level = max(-1.0_dp, min(1.0_dp, values(i, j) / scale))
        pixels(:, i) = char(nint(255 - abs(level) * merge([75, 230, 210], [220, 150, 80], level > 0)))
        if (.not. present(solid)) cycle
        if (solid(i, j)) pixels(:, i) = char(110)
      end do
      call picture_file%put(transfer(pixels, repeat(' ', size(pixels))))
    end do
    call picture_file%finish()
    print '(2a)', 'wrote ', file
  end subroutine write_picture

end module picture
