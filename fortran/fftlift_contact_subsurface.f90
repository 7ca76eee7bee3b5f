! The call behind the contact solver's `find_stress`.
module fftlift_contact_subsurface
  use, intrinsic :: iso_c_binding
  use fftlift_base
  use fftlift_contact_types
  implicit none
  private
  public :: find_below

  type, bind(c) :: c_subsurface
    integer(c_size_t) :: size = 0
    type(c_ptr) :: pressure = c_null_ptr, traction = c_null_ptr
    integer(c_int64_t) :: count = 0
    type(c_ptr) :: depths = c_null_ptr, points = c_null_ptr
    real(c_double) :: centre(2) = 0
    type(c_ptr) :: stress = c_null_ptr, von_mises = c_null_ptr, displacement = c_null_ptr
  end type c_subsurface

  interface
    integer(c_int) function c_stress(handle, request, peak) bind(c, name='fftlift_contact_stress')
      import
      type(c_ptr), value, intent(in) :: handle
      type(c_subsurface), intent(in) :: request
      type(fftlift_contact_peak), intent(inout) :: peak
    end function c_stress
  end interface

contains

  ! `places` holds depths if its rank is 1, and otherwise points. All arrays are contiguous.
  subroutine find_below(handle, grid, pressure, places, traction, stress, von_mises, displacement, peak, centre, stat, errmsg)
    type(c_ptr), intent(in) :: handle
    integer(c_int64_t), intent(in) :: grid(2)
    real(c_double), target, intent(in) :: pressure(..), places(..)
    real(c_double), optional, target, intent(in) :: traction(..)
    real(c_double), optional, target, intent(inout) :: stress(..), von_mises(..), displacement(..)
    type(fftlift_contact_peak), optional, intent(out) :: peak
    real(c_double), optional, intent(in) :: centre(2)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    integer(c_int64_t), parameter :: two = 2, three = 3, six = 6
    real(c_double), parameter :: not_a_number = transfer(-1_c_int64_t, 1.0_c_double)
    type(c_subsurface) :: request
    type(fftlift_contact_peak) :: found
    character(:), allocatable :: fault
    integer(c_int64_t) :: count
    integer :: axes

    count = size(places, rank(places), c_int64_t)
    request = c_subsurface(c_sizeof(request), c_loc(pressure), count=count)
    if (.not. c_associated(handle)) fault = 'the solver has not been created'
    if (rank(places) == 1) then
      axes = 2
      request%depths = c_loc(places)
    else
      axes = 0
      request%points = c_loc(places)
      call shape_fault(fault, 'list of points', places, [three, count])
    end if
    call shape_fault(fault, 'pressure', pressure, grid)
    if (present(traction)) call take(request%traction, 'traction', traction, [grid, two])
    if (present(stress)) call take(request%stress, 'stress', stress, [grid(:axes), six, count])
    if (present(von_mises)) call take(request%von_mises, 'array `von_mises`', von_mises, [grid(:axes), count])
    if (present(displacement)) call take(request%displacement, 'displacement', displacement, [grid(:axes), three, count])
    if (present(centre)) request%centre = centre
    found = fftlift_contact_peak(c_sizeof(found), not_a_number, not_a_number)
    if (.not. refused(fault, stat, errmsg)) call conclude(c_stress(handle, request, found), stat, errmsg)
    if (present(peak)) peak = found

  contains

    subroutine take(address, name, array, wanted)
      type(c_ptr), intent(inout) :: address
      character(*), intent(in) :: name
      real(c_double), target, intent(in) :: array(..)
      integer(c_int64_t), intent(in) :: wanted(:)

      call shape_fault(fault, name, array, wanted)
      address = c_loc(array)
    end subroutine take

  end subroutine find_below

end module fftlift_contact_subsurface
