! Where the elements of an array or a section lie, for the convolver.
module fftlift_views
  use, intrinsic :: iso_c_binding
  use fftlift_base
  implicit none
  private
  public :: view, double_view, single_view, double_complex_view, single_complex_view

  integer, parameter :: element_bytes(0:3) = [8, 4, 16, 8]

  ! An array of rank 1 to 4, or any section of one, as addresses. Its elements are never touched,
  ! since they may be on a GPU.
  type :: view
    type(c_ptr) :: first = c_null_ptr
    integer :: precision, rank
    integer(c_int64_t) :: n(4) = 1, stride(4) = 0
  end type view

contains

  type(view) function double_view(a) result(found)
    real(c_double), target, intent(in) :: a(..)
    type(c_ptr) :: corners(0:4)
    integer :: i(4), d

    do d = 0, 4
      if (.not. corner(shape(a), d, i)) exit
      select rank (a)
      rank (1); i(:1) = i(:1) + lbound(a); corners(d) = c_loc(a(i(1)))
      rank (2); i(:2) = i(:2) + lbound(a); corners(d) = c_loc(a(i(1), i(2)))
      rank (3); i(:3) = i(:3) + lbound(a); corners(d) = c_loc(a(i(1), i(2), i(3)))
      rank (4); i(:4) = i(:4) + lbound(a); corners(d) = c_loc(a(i(1), i(2), i(3), i(4)))
      end select
    end do
    found = view_of(FFTLIFT_DOUBLE, shape(a), corners(:d - 1))
  end function double_view

  type(view) function single_view(a) result(found)
    real(c_float), target, intent(in) :: a(..)
    type(c_ptr) :: corners(0:4)
    integer :: i(4), d

    do d = 0, 4
      if (.not. corner(shape(a), d, i)) exit
      select rank (a)
      rank (1); i(:1) = i(:1) + lbound(a); corners(d) = c_loc(a(i(1)))
      rank (2); i(:2) = i(:2) + lbound(a); corners(d) = c_loc(a(i(1), i(2)))
      rank (3); i(:3) = i(:3) + lbound(a); corners(d) = c_loc(a(i(1), i(2), i(3)))
      rank (4); i(:4) = i(:4) + lbound(a); corners(d) = c_loc(a(i(1), i(2), i(3), i(4)))
      end select
    end do
    found = view_of(FFTLIFT_SINGLE, shape(a), corners(:d - 1))
  end function single_view

  type(view) function double_complex_view(a) result(found)
    complex(c_double_complex), target, intent(in) :: a(..)
    type(c_ptr) :: corners(0:4)
    integer :: i(4), d

    do d = 0, 4
      if (.not. corner(shape(a), d, i)) exit
      select rank (a)
      rank (1); i(:1) = i(:1) + lbound(a); corners(d) = c_loc(a(i(1)))
      rank (2); i(:2) = i(:2) + lbound(a); corners(d) = c_loc(a(i(1), i(2)))
      rank (3); i(:3) = i(:3) + lbound(a); corners(d) = c_loc(a(i(1), i(2), i(3)))
      rank (4); i(:4) = i(:4) + lbound(a); corners(d) = c_loc(a(i(1), i(2), i(3), i(4)))
      end select
    end do
    found = view_of(FFTLIFT_DOUBLE_COMPLEX, shape(a), corners(:d - 1))
  end function double_complex_view

  type(view) function single_complex_view(a) result(found)
    complex(c_float_complex), target, intent(in) :: a(..)
    type(c_ptr) :: corners(0:4)
    integer :: i(4), d

    do d = 0, 4
      if (.not. corner(shape(a), d, i)) exit
      select rank (a)
      rank (1); i(:1) = i(:1) + lbound(a); corners(d) = c_loc(a(i(1)))
      rank (2); i(:2) = i(:2) + lbound(a); corners(d) = c_loc(a(i(1), i(2)))
      rank (3); i(:3) = i(:3) + lbound(a); corners(d) = c_loc(a(i(1), i(2), i(3)))
      rank (4); i(:4) = i(:4) + lbound(a); corners(d) = c_loc(a(i(1), i(2), i(3), i(4)))
      end select
    end do
    found = view_of(FFTLIFT_SINGLE_COMPLEX, shape(a), corners(:d - 1))
  end function single_complex_view

  ! The first element for d = 0, and otherwise its neighbour along that axis, as offsets from the
  ! lower bounds. Those should be 1, but gfortran makes them 0 for an expression.
  logical function corner(sizes, d, indices) result(exists)
    integer, intent(in) :: sizes(:), d
    integer, intent(out) :: indices(4)
    exists = size(sizes) >= max(d, 1) .and. size(sizes) <= 4 .and. all(sizes > 0)
    indices = 0
    if (exists .and. d > 0) indices(d) = min(1, sizes(d) - 1)
  end function corner

  type(view) function view_of(precision, sizes, corners) result(found)
    integer, intent(in) :: precision, sizes(:)
    type(c_ptr), intent(in) :: corners(0:)
    integer :: d

    found = view(precision=precision, rank=size(sizes))
    found%n(:min(size(sizes), 4)) = sizes(:min(size(sizes), 4))
    if (size(corners) > 0) found%first = corners(0)
    do d = 1, size(corners) - 1
      found%stride(d) = (transfer(corners(d), 0_c_intptr_t) - transfer(corners(0), 0_c_intptr_t)) &
                        / element_bytes(precision)
    end do
  end function view_of

end module fftlift_views
