! The convolver of the module `fftlift`. Sizes are in Fortran's order, and components come last.
module fftlift_convolution
  use, intrinsic :: iso_c_binding
  use fftlift_base
  use fftlift_views
  implicit none
  private

  integer, parameter :: i64 = c_int64_t

  type, bind(c) :: c_options
    integer(c_size_t) :: size = 0
    integer(c_int) :: rank = 0, precision = 0
    integer(c_int64_t) :: n(3) = 0
    integer(c_int) :: periodic(3) = 0, inputs = 0, outputs = 0, route = 0
  end type c_options

  type, public :: fftlift_convolver
    private
    type(c_ptr) :: handle = c_null_ptr
    type(c_options) :: options
  contains
    procedure :: create, destroy
    generic :: set_kernel => set_double, set_single, set_double_complex, set_single_complex, set_pointer
    generic :: set_spectrum => spectrum_double_complex, spectrum_single_complex, spectrum_pointer
    generic :: apply => apply_double, apply_single, apply_double_complex, apply_single_complex, apply_pointers
    procedure, private :: set_double, set_single, set_double_complex, set_single_complex, set_pointer
    procedure, private :: spectrum_double_complex, spectrum_single_complex, spectrum_pointer
    procedure, private :: apply_double, apply_single, apply_double_complex, apply_single_complex, apply_pointers
  end type fftlift_convolver

  interface
    integer(c_int) function c_create(handle, options) bind(c, name='fftlift_convolver_create')
      import
      type(c_ptr), intent(out) :: handle
      type(c_options), intent(in) :: options
    end function c_create

    subroutine c_destroy(handle) bind(c, name='fftlift_convolver_destroy')
      import
      type(c_ptr), value, intent(in) :: handle
    end subroutine c_destroy

    integer(c_int) function c_set_kernel(handle, kernel, sizes, centre, flags) &
      bind(c, name='fftlift_convolver_set_kernel')
      import
      type(c_ptr), value, intent(in) :: handle, kernel, centre
      integer(c_int64_t), intent(in) :: sizes(*)
      integer(c_int), value, intent(in) :: flags
    end function c_set_kernel

    integer(c_int) function c_apply(handle, input, input_strides, output, output_strides, flags) &
      bind(c, name='fftlift_convolver_apply_strided')
      import
      type(c_ptr), value :: handle, input, input_strides, output, output_strides
      integer(c_int), value, intent(in) :: flags
    end function c_apply
  end interface

contains

  ! `periodic` has a value for each axis. What the convolver held before is released.
  subroutine create(self, grid, precision, periodic, inputs, outputs, route, stat, errmsg)
    class(fftlift_convolver), intent(inout) :: self
    integer, intent(in) :: grid(:)
    integer, optional, intent(in) :: precision, inputs, outputs, route
    logical, optional, intent(in) :: periodic(:)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    type(c_options) :: options
    integer :: axes

    call self%destroy()
    axes = min(size(grid), 3)
    if (present(periodic)) then
      if (size(periodic) /= size(grid)) then
        call refuse('`periodic` needs a value for each axis of the grid', stat, errmsg)
        return
      end if
      options%periodic(:axes) = merge(1_c_int, 0_c_int, periodic(axes:1:-1))
    end if
    options%size = c_sizeof(options)
    options%rank = size(grid, kind=c_int)
    options%n(:axes) = grid(axes:1:-1)
    options%precision = c_option(precision)
    options%inputs = c_option(inputs)
    options%outputs = c_option(outputs)
    options%route = c_option(route)
    call conclude(c_create(self%handle, options), stat, errmsg)
    if (.not. c_associated(self%handle)) return
    options%inputs = max(options%inputs, 1_c_int)
    options%outputs = max(options%outputs, 1_c_int)
    self%options = options
  end subroutine create

  subroutine destroy(self)
    class(fftlift_convolver), intent(inout) :: self
    call c_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine destroy

  ! A block kernel has two more indices: the output, then the input. `centre` is the position of
  ! offset 0, counted from 1 whatever the array's bounds; the default is shape / 2 + 1.
  subroutine set_double(self, kernel, centre, stat, errmsg)
    class(fftlift_convolver), intent(inout) :: self
    real(c_double), contiguous, target, intent(in) :: kernel(..)
    integer, optional, intent(in) :: centre(:)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    if (usable(self, FFTLIFT_DOUBLE, stat, errmsg)) &
      call set_pointer(self, c_loc(kernel), shape(kernel), centre, stat, errmsg)
  end subroutine set_double

  subroutine set_single(self, kernel, centre, stat, errmsg)
    class(fftlift_convolver), intent(inout) :: self
    real(c_float), contiguous, target, intent(in) :: kernel(..)
    integer, optional, intent(in) :: centre(:)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    if (usable(self, FFTLIFT_SINGLE, stat, errmsg)) &
      call set_pointer(self, c_loc(kernel), shape(kernel), centre, stat, errmsg)
  end subroutine set_single

  subroutine set_double_complex(self, kernel, centre, stat, errmsg)
    class(fftlift_convolver), intent(inout) :: self
    complex(c_double_complex), contiguous, target, intent(in) :: kernel(..)
    integer, optional, intent(in) :: centre(:)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    if (usable(self, FFTLIFT_DOUBLE_COMPLEX, stat, errmsg)) &
      call set_pointer(self, c_loc(kernel), shape(kernel), centre, stat, errmsg)
  end subroutine set_double_complex

  subroutine set_single_complex(self, kernel, centre, stat, errmsg)
    class(fftlift_convolver), intent(inout) :: self
    complex(c_float_complex), contiguous, target, intent(in) :: kernel(..)
    integer, optional, intent(in) :: centre(:)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    if (usable(self, FFTLIFT_SINGLE_COMPLEX, stat, errmsg)) &
      call set_pointer(self, c_loc(kernel), shape(kernel), centre, stat, errmsg)
  end subroutine set_single_complex

  subroutine set_pointer(self, kernel, sizes, centre, stat, errmsg)
    class(fftlift_convolver), intent(inout) :: self
    type(c_ptr), intent(in) :: kernel
    integer, intent(in) :: sizes(:)
    integer, optional, intent(in) :: centre(:)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call set_any(self, kernel, sizes, .false., centre, stat, errmsg)
  end subroutine set_pointer

  ! The kernel's forward transform, as FFTW gives it, on the grid or on a padded one.
  subroutine spectrum_double_complex(self, spectrum, stat, errmsg)
    class(fftlift_convolver), intent(inout) :: self
    complex(c_double_complex), contiguous, target, intent(in) :: spectrum(..)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    if (usable(self, FFTLIFT_DOUBLE_COMPLEX, stat, errmsg)) &
      call spectrum_pointer(self, c_loc(spectrum), shape(spectrum), stat, errmsg)
  end subroutine spectrum_double_complex

  subroutine spectrum_single_complex(self, spectrum, stat, errmsg)
    class(fftlift_convolver), intent(inout) :: self
    complex(c_float_complex), contiguous, target, intent(in) :: spectrum(..)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    if (usable(self, FFTLIFT_SINGLE_COMPLEX, stat, errmsg)) &
      call spectrum_pointer(self, c_loc(spectrum), shape(spectrum), stat, errmsg)
  end subroutine spectrum_single_complex

  subroutine spectrum_pointer(self, spectrum, sizes, stat, errmsg)
    class(fftlift_convolver), intent(inout) :: self
    type(c_ptr), intent(in) :: spectrum
    integer, intent(in) :: sizes(:)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call set_any(self, spectrum, sizes, .true., stat=stat, errmsg=errmsg)
  end subroutine spectrum_pointer

  subroutine set_any(self, kernel, sizes, is_spectrum, centre, stat, errmsg)
    logical, intent(in) :: is_spectrum
    class(fftlift_convolver), intent(inout) :: self
    type(c_ptr), intent(in) :: kernel
    integer, intent(in) :: sizes(:)
    integer, optional, intent(in) :: centre(:)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    integer(c_int), parameter :: transposed_blocks = 2, spectrum = 4
    integer(i64), target :: offsets(3), blocks(2)
    integer :: axes
    logical :: fits

    if (.not. usable(self, int(self%options%precision), stat, errmsg)) return
    axes = self%options%rank
    blocks = [self%options%outputs, self%options%inputs]
    fits = size(sizes) == axes .and. all(blocks == 1)
    if (size(sizes) == axes + 2) fits = all(sizes(axes + 1:) == blocks)
    if (.not. fits) then
      call refuse('the kernel has the shape '//trim(shape_text(int(sizes, i64)))//', but needs a size for each '// &
                  'axis of the grid, then for a block the outputs and inputs '//trim(shape_text(blocks)), stat, errmsg)
      return
    end if

    offsets(:axes) = sizes(axes:1:-1) / 2
    if (present(centre)) then
      if (size(centre) /= axes) then
        call refuse('`centre` needs a value for each axis of the grid', stat, errmsg)
        return
      end if
      offsets(:axes) = centre(axes:1:-1) - 1
    end if
    call conclude(c_set_kernel(self%handle, kernel, int(sizes(axes:1:-1), i64), &
                               merge(c_null_ptr, c_loc(offsets), is_spectrum), &
                               transposed_blocks + merge(spectrum, 0_c_int, is_spectrum)), stat, errmsg)
  end subroutine set_any

  ! Each array has the grid's shape, or one index for all of its elements, and then one for any
  ! components. Sections are not copied.
  subroutine apply_double(self, input, output, add, stat, errmsg)
    class(fftlift_convolver), intent(inout) :: self
    real(c_double), target, intent(in) :: input(..)
    real(c_double), target, intent(inout) :: output(..)
    logical, optional, intent(in) :: add
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call apply_views(self, double_view(input), double_view(output), add, stat, errmsg)
  end subroutine apply_double

  subroutine apply_single(self, input, output, add, stat, errmsg)
    class(fftlift_convolver), intent(inout) :: self
    real(c_float), target, intent(in) :: input(..)
    real(c_float), target, intent(inout) :: output(..)
    logical, optional, intent(in) :: add
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call apply_views(self, single_view(input), single_view(output), add, stat, errmsg)
  end subroutine apply_single

  subroutine apply_double_complex(self, input, output, add, stat, errmsg)
    class(fftlift_convolver), intent(inout) :: self
    complex(c_double_complex), target, intent(in) :: input(..)
    complex(c_double_complex), target, intent(inout) :: output(..)
    logical, optional, intent(in) :: add
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call apply_views(self, double_complex_view(input), double_complex_view(output), add, stat, errmsg)
  end subroutine apply_double_complex

  subroutine apply_single_complex(self, input, output, add, stat, errmsg)
    class(fftlift_convolver), intent(inout) :: self
    complex(c_float_complex), target, intent(in) :: input(..)
    complex(c_float_complex), target, intent(inout) :: output(..)
    logical, optional, intent(in) :: add
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call apply_views(self, single_complex_view(input), single_complex_view(output), add, stat, errmsg)
  end subroutine apply_single_complex

  ! On dense grids, for arrays that no dummy argument here matches, such as CUDA Fortran's.
  subroutine apply_pointers(self, input, output, add, stat, errmsg)
    class(fftlift_convolver), intent(inout) :: self
    type(c_ptr), intent(in) :: input, output
    logical, optional, intent(in) :: add
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    if (usable(self, int(self%options%precision), stat, errmsg)) &
      call conclude(c_apply(self%handle, input, c_null_ptr, output, c_null_ptr, c_flag(add)), stat, errmsg)
  end subroutine apply_pointers

  subroutine apply_views(self, input, output, add, stat, errmsg)
    class(fftlift_convolver), intent(inout) :: self
    type(view), intent(in) :: input, output
    logical, optional, intent(in) :: add
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    integer(i64), target :: input_strides(4), output_strides(4)

    if (.not. usable(self, input%precision, stat, errmsg)) return
    if (.not. find_strides(input, 'input', self%options%inputs, input_strides)) return
    if (.not. find_strides(output, 'output', self%options%outputs, output_strides)) return
    call conclude(c_apply(self%handle, input%first, c_loc(input_strides), output%first, &
                          c_loc(output_strides), c_flag(add)), stat, errmsg)

  contains

    ! The sizes are in C's order.
    logical function find_strides(array, name, components, strides) result(fits)
      type(view), intent(in) :: array
      character(*), intent(in) :: name
      integer(c_int), intent(in) :: components
      integer(i64), intent(out) :: strides(4)
      integer(i64) :: wanted(4), steps(4)
      integer :: axes, used, a

      axes = self%options%rank
      wanted = 1
      wanted(:axes) = self%options%n(axes:1:-1)
      wanted(axes + 1) = components
      used = axes + merge(1, 0, components > 1)
      steps = array%stride
      fits = all(array%n == wanted)
      if (.not. fits .and. all(array%n == [product(wanted(:axes)), wanted(axes + 1), 1_i64, 1_i64])) then
        fits = .true.
        do a = 2, axes
          steps(a) = steps(a - 1) * wanted(a - 1)
        end do
        steps(axes + 1) = array%stride(2)
      end if
      strides(:used) = steps(used:1:-1)
      if (fits .and. c_associated(array%first)) return
      fits = .false.
      call refuse('the '//name//' has the shape '//trim(shape_text(array%n(:min(array%rank, 4))))// &
                  ', but the convolver needs '//trim(shape_text(wanted(:used))), stat, errmsg)
    end function find_strides

  end subroutine apply_views

  logical function usable(self, precision, stat, errmsg)
    class(fftlift_convolver), intent(in) :: self
    integer, intent(in) :: precision
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg

    usable = .false.
    if (.not. c_associated(self%handle)) then
      call refuse('the convolver has not been created', stat, errmsg)
    else if (precision / 2 /= self%options%precision / 2) then
      call refuse('the array is '//trim(merge('complex', 'real   ', precision >= FFTLIFT_DOUBLE_COMPLEX))// &
                  ', but the `precision` of the convolver is not', stat, errmsg)
    else if (precision /= self%options%precision) then
      call refuse('the array is in '//merge('double', 'single', mod(precision, 2) == FFTLIFT_DOUBLE)// &
                  ' precision, but the convolver was created for the other', stat, errmsg)
    else
      usable = .true.
    end if
  end function usable

end module fftlift_convolution
