! The command line of the contact examples.
module contact_options
  use, intrinsic :: ieee_arithmetic, only: ieee_is_finite
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use command_line
  implicit none
  private
  public :: dp, options, read_options, fail, rough_slope

  real(dp), parameter :: rough_slope = 0.02_dp

  ! Lengths are in mm and forces in N.
  type :: options
    integer :: mx = 0, my = 0
    real(dp) :: spacing = 0
    character(:), allocatable :: gap_file, pressure_file
    logical :: force_given = .true., rough = .false.
    real(dp), allocatable :: loads(:)
    real(dp) :: shear_modulus = 82000, poisson_ratio = 0.28_dp, tolerance = 1e-7_dp
  end type options

contains

  subroutine print_usage()
    print '(a)', &
      'Solves normal contact between two elastic half-spaces. Units are mm and N.', &
      'With no options it solves a built-in wheel on a rail.', &
      '', &
      '  --grid MX MY        elements in x and y (575 647 for the wheel)', &
      '  --spacing D         size of an element', &
      '  --gap FILE          undeformed distance: MX*MY little-endian doubles, x fastest', &
      '  --rough             or a built-in rough surface (512 512, spacing 0.001)', &
      '  --approach A [A..]  solve for each approach,', &
      '  --force F [F..]     or for each force (100000 for the wheel)', &
      '  --pressure FILE     write the pressures like the gap, one grid for each load', &
      '  --material G NU     shear modulus and Poisson''s ratio (82000 0.28)', &
      '  --tolerance T       relative size of the last update (1e-7)'
    call c_exit(0)
  end subroutine print_usage

  function read_options() result(chosen)
    type(options) :: chosen
    character(:), allocatable :: name
    integer :: at

    at = 0
    do while (at < command_argument_count())
      at = at + 1
      name = argument(at)
      select case (name)
      case ('--grid')
        chosen%mx = next_count()
        chosen%my = next_count()
        if (4.5_dp * chosen%mx * chosen%my > huge(0)) call fail('the grid is too large')
      case ('--spacing')
        chosen%spacing = next_positive()
      case ('--gap')
        chosen%gap_file = next_text()
      case ('--rough')
        chosen%rough = .true.
      case ('--pressure')
        chosen%pressure_file = next_text()
      case ('--approach', '--force')
        call read_loads()
      case ('--material')
        chosen%shear_modulus = next_positive()
        chosen%poisson_ratio = next_number()
        if (chosen%poisson_ratio <= -1 .or. chosen%poisson_ratio > 0.5_dp) &
          call fail('Poisson''s ratio must be above -1 and at most 0.5')
      case ('--tolerance')
        chosen%tolerance = next_positive()
      case ('--help', '-h')
        call print_usage()
      case default
        call fail('unknown option '//name//'; try --help')
      end select
    end do

    if (.not. allocated(chosen%gap_file)) then
      call complete_built_in(chosen)
      return
    end if
    if (chosen%rough) call fail('give --gap or --rough, not both')
    if (chosen%mx == 0) call fail('--gap needs --grid MX MY')
    if (chosen%spacing <= 0) call fail('--gap needs --spacing D')
    if (.not. allocated(chosen%loads)) call fail('--gap needs --approach A or --force F')

  contains

    subroutine read_loads()
      real(dp) :: load
      if (allocated(chosen%loads)) call fail('give --approach or --force, once')
      chosen%force_given = name == '--force'
      allocate (chosen%loads(0))
      do
        load = next_number()
        if (chosen%force_given .and. load < 0) call fail('a force cannot be negative')
        chosen%loads = [chosen%loads, load]
        if (.not. value_follows()) exit
      end do
    end subroutine read_loads

    logical function value_follows()
      value_follows = at < command_argument_count()
      if (value_follows) value_follows = index(argument(at + 1), '--') /= 1
    end function value_follows

    function next_text() result(text)
      character(:), allocatable :: text
      if (.not. value_follows()) call fail(name//' lacks a value; try --help')
      at = at + 1
      text = argument(at)
    end function next_text

    real(dp) function next_number() result(number)
      character(:), allocatable :: text
      integer :: status
      text = next_text()
      ! List-directed input would read "0,5" as 0.
      status = verify(text, '0123456789+-.eEdD')
      number = 0
      if (status == 0) read (text, *, iostat=status) number
      if (status /= 0 .or. .not. ieee_is_finite(number)) &
        call fail(name//' needs a number such as 0.05, not "'//text//'"')
    end function next_number

    real(dp) function next_positive() result(number)
      number = next_number()
      if (number <= 0) call fail(name//' needs a number above 0, not '//argument(at))
    end function next_positive

    integer function next_count() result(count)
      character(:), allocatable :: text
      text = next_text()
      count = count_in(text)
      if (count < 1) call fail(name//' needs whole numbers from 1, not "'//text//'"')
    end function next_count

  end function read_options

  subroutine complete_built_in(chosen)
    type(options), intent(inout) :: chosen
    real(dp) :: spacing, force

    if (chosen%mx == 0) then
      chosen%mx = merge(512, 575, chosen%rough)
      chosen%my = merge(512, 647, chosen%rough)
    end if
    spacing = merge(0.001_dp, max(16.0_dp / chosen%mx, 18.0_dp / chosen%my), chosen%rough)
    if (chosen%spacing <= 0) chosen%spacing = spacing
    ! This brings about a tenth of a rough surface into contact.
    force = 0.05_dp * rough_slope * chosen%shear_modulus / (1 - chosen%poisson_ratio) &
            * chosen%mx * chosen%my * chosen%spacing**2
    if (.not. allocated(chosen%loads)) chosen%loads = [merge(force, 1e5_dp, chosen%rough)]
  end subroutine complete_built_in

end module contact_options
