! What the contact examples solve, and how they give the answer.
module contact_case
  use, intrinsic :: ieee_arithmetic, only: ieee_is_finite
  use, intrinsic :: iso_fortran_env, only: int64
  use command_line, only: wall_clock
  use contact_options, only: dp, options, fail, rough_slope
  use contact_rough, only: rough_surface
  implicit none
  private
  public :: load_gap, print_solution, print_times, open_pressure_file, write_pressure, wall_clock

contains

  subroutine load_gap(chosen, gap)
    type(options), intent(in) :: chosen
    real(dp), allocatable, intent(out) :: gap(:, :)

    if (allocated(chosen%gap_file)) then
      call read_gap(chosen%gap_file, chosen%mx, chosen%my, gap)
    else if (chosen%rough) then
      call rough_surface(chosen%mx, chosen%my, chosen%spacing, rough_slope, gap)
    else
      gap = wheel_on_rail(chosen%mx, chosen%my, chosen%spacing)
    end if
    print '(a, i0, a, i0)', 'grid        ', chosen%mx, ' x ', chosen%my
  end subroutine load_gap

  ! A hollow-worn wheel on a rail whose crown curves more sharply towards the gauge corner.
  function wheel_on_rail(mx, my, spacing) result(gap)
    integer, intent(in) :: mx, my
    real(dp), intent(in) :: spacing
    real(dp), allocatable :: gap(:, :)
    real(dp), parameter :: wheel = 460, hollow = 900, crown = 300, corner = 80, corner_start = 2
    real(dp) :: x, y, across
    integer :: i, j

    allocate (gap(mx, my))
    do j = 1, my
      y = (j - (my + 1) / 2.0_dp) * spacing
      across = y**2 / 2 * (1 / crown - 1 / hollow) &
               + max(y - corner_start, 0.0_dp)**2 / 2 * (1 / corner - 1 / crown)
      do i = 1, mx
        x = (i - (mx + 1) / 2.0_dp) * spacing
        gap(i, j) = x**2 / (2 * wheel) + across
      end do
    end do
  end function wheel_on_rail

  subroutine read_gap(path, mx, my, gap)
    character(*), intent(in) :: path
    integer, intent(in) :: mx, my
    real(dp), allocatable, intent(out) :: gap(:, :)
    character(512) :: message
    integer(int64) :: bytes
    integer :: unit, status

    open (newunit=unit, file=path, access='stream', action='read', status='old', iostat=status, &
          iomsg=message)
    if (status /= 0) call fail(trim(message))
    inquire (unit, size=bytes)
    if (bytes /= 8_int64 * mx * my) then
      write (message, '(a, i0, a, i0, a, i0, a, i0)') ' has ', bytes, ' bytes, but a grid of ', &
        mx, ' x ', my, ' doubles needs ', 8_int64 * mx * my
      call fail(path//trim(message))
    end if
    allocate (gap(mx, my))
    read (unit, iostat=status, iomsg=message) gap
    if (status /= 0) call fail('cannot read '//path//': '//trim(message))
    close (unit)

    if (all(ieee_is_finite(gap))) return
    write (message, '(a, i0, ", ", i0, a)') ' has a value that is not finite at element (', &
      findloc(ieee_is_finite(gap), .false.), ')'
    call fail(path//trim(message))
  end subroutine read_gap

  subroutine print_solution(pressure, spacing, approach, iterations)
    real(dp), intent(in) :: pressure(:, :), spacing, approach
    integer, intent(in) :: iterations
    print '(a, i0)', 'elements    ', count(pressure > 0)
    print '(a, i0)', 'iterations  ', iterations
    print '(a, es16.9, a)', 'approach   ', approach, ' mm'
    print '(a, g0.11, a)', 'force       ', sum(pressure) * spacing**2, ' N'
    print '(a, g0.9, a)', 'peak        ', maxval(pressure), ' N/mm2'
  end subroutine print_solution

  subroutine print_times(set_up, solving)
    real(dp), intent(in) :: set_up, solving
    character(16) :: text(3)
    write (text, '(f16.5)') set_up, solving, set_up + solving
    print '(3a)', 'set-up      ', trim(adjustl(text(1))), ' s', 'solving     ', trim(adjustl(text(2))), ' s', &
      'time        ', trim(adjustl(text(3))), ' s'
  end subroutine print_times

  integer function open_pressure_file(path) result(unit)
    character(*), intent(in) :: path
    character(512) :: message
    integer :: status
    open (newunit=unit, file=path, access='stream', action='write', status='replace', &
          iostat=status, iomsg=message)
    if (status /= 0) call fail(trim(message))
  end function open_pressure_file

  subroutine write_pressure(unit, pressure)
    integer, intent(in) :: unit
    real(dp), intent(in) :: pressure(:, :)
    character(512) :: message
    integer :: status
    write (unit, iostat=status, iomsg=message) pressure
    if (status == 0) flush (unit, iostat=status, iomsg=message)
    if (status /= 0) call fail('cannot write the pressures: '//trim(message))
  end subroutine write_pressure

end module contact_case
