! Checks the arrays of the grid solvers, which come in either precision.
module fftlift_arrays
  use, intrinsic :: iso_c_binding
  use fftlift_base
  implicit none
  private
  public :: grid_array, doubles, singles, conforms

  ! A null address stands for an array that is absent.
  type :: grid_array
    type(c_ptr) :: address = c_null_ptr
    integer :: extent(2) = 0, precision = -1
  end type grid_array

contains

  ! The address lasts as long as the caller's own contiguous target does.
  type(grid_array) function doubles(values)
    real(c_double), optional, contiguous, target, intent(in) :: values(:, :)
    doubles = grid_array()
    if (present(values)) doubles = grid_array(c_loc(values), shape(values), FFTLIFT_DOUBLE)
  end function doubles

  type(grid_array) function singles(values)
    real(c_float), optional, contiguous, target, intent(in) :: values(:, :)
    singles = grid_array()
    if (present(values)) singles = grid_array(c_loc(values), shape(values), FFTLIFT_SINGLE)
  end function singles

  logical function conforms(array, name, extent, precision, stat, errmsg)
    type(grid_array), intent(in) :: array
    character(*), intent(in) :: name
    integer, intent(in) :: extent(2), precision
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg

    conforms = array%precision < 0 .or. (array%precision == precision .and. all(array%extent == extent))
    if (conforms) return
    if (array%precision /= precision) then
      call refuse('`'//name//'` is not of the precision that the solver was created with', stat, errmsg)
    else
      call refuse('`'//name//'` has the shape '//trim(shape_text(int(array%extent, c_int64_t)))// &
                  ', but the solver needs '//trim(shape_text(int(extent, c_int64_t))), stat, errmsg)
    end if
  end function conforms

end module fftlift_arrays
