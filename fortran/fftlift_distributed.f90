! Pencils, for the module `fftlift`. A program that uses them links -lfftlift_mpi.
module fftlift_distributed
  use, intrinsic :: iso_c_binding
  use fftlift_base
  implicit none
  private

  type, bind(c) :: c_options
    integer(c_size_t) :: size = 0
    integer(c_int64_t) :: n(3) = 0
    integer(c_int) :: ranks(2) = 0, precision = 0, is_real = 0, transposed = 0, measure = 0
  end type c_options

  type, bind(c) :: c_layout
    integer(c_size_t) :: size = 0
    integer(c_int64_t) :: field_start(3) = 0, field_count(3) = 0, spectrum_start(3) = 0, spectrum_count(3) = 0
    integer(c_int) :: ranks(2) = 0
  end type c_layout

  ! Indices count from 1. This rank holds field(field_first(1):field_last(1), ...), and so on.
  type, public :: fftlift_pencils
    integer :: field_first(3) = 1, field_last(3) = 0, spectrum_first(3) = 1, spectrum_last(3) = 0
    integer :: ranks(2) = 0
    type(c_ptr), private :: handle = c_null_ptr
    type(c_options), private :: options
  contains
    procedure :: create, destroy
    procedure, private :: forward_d, forward_z, forward_s, forward_c, backward_d, backward_z, backward_s, backward_c
    generic :: forward => forward_d, forward_z, forward_s, forward_c
    generic :: backward => backward_d, backward_z, backward_s, backward_c
  end type fftlift_pencils

  interface
    integer(c_int) function c_create(handle, options, comm) bind(c, name='fftlift_pencils_create_f')
      import
      type(c_ptr), intent(out) :: handle
      type(c_options), intent(in) :: options
      integer(c_int), value, intent(in) :: comm
    end function c_create

    subroutine c_destroy(handle) bind(c, name='fftlift_pencils_destroy')
      import
      type(c_ptr), value, intent(in) :: handle
    end subroutine c_destroy

    integer(c_int) function c_layout_of(handle, layout) bind(c, name='fftlift_pencils_layout_of')
      import
      type(c_ptr), value, intent(in) :: handle
      type(c_layout), intent(inout) :: layout
    end function c_layout_of

    integer(c_int) function c_run(handle, sign, from, to, complaint) bind(c, name='fftlift_pencils_private_run')
      import
      type(c_ptr), value, intent(in) :: handle, from, to
      integer(c_int), value, intent(in) :: sign
      character(kind=c_char), optional, intent(in) :: complaint(*)
    end function c_run
  end interface

contains

  ! `comm` is a handle of the module `mpi`, or comm%mpi_val of `mpi_f08`.
  subroutine create(self, grid, comm, ranks, real_field, transposed, precision, measure, stat, errmsg)
    class(fftlift_pencils), intent(inout) :: self
    integer, intent(in) :: grid(3), comm
    integer, optional, intent(in) :: ranks(2), precision
    logical, optional, intent(in) :: real_field, transposed, measure
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    type(c_layout) :: layout
    integer(c_int) :: status

    call self%destroy()
    self%options = c_options(size=c_sizeof(self%options), n=grid, precision=c_option(precision), &
                             is_real=c_flag(real_field), transposed=c_flag(transposed), measure=c_flag(measure))
    if (present(ranks)) self%options%ranks = int(ranks, c_int)
    layout%size = c_sizeof(layout)
    status = c_create(self%handle, self%options, int(comm, c_int))
    if (status == FFTLIFT_OK) status = c_layout_of(self%handle, layout)
    self%field_first = int(layout%field_start) + 1
    self%field_last = int(layout%field_start + layout%field_count)
    self%spectrum_first = int(layout%spectrum_start) + 1
    self%spectrum_last = int(layout%spectrum_start + layout%spectrum_count)
    self%ranks = layout%ranks
    call conclude(status, stat, errmsg)
  end subroutine create

  subroutine destroy(self)
    class(fftlift_pencils), intent(inout) :: self
    call c_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine destroy

  ! A mistake on one rank must reach all, so the library is told of it.
  subroutine run(self, sign, field, field_shape, spectrum, spectrum_shape, precision, real_field, stat, errmsg)
    class(fftlift_pencils), intent(in) :: self
    integer, intent(in) :: sign, field_shape(3), spectrum_shape(3), precision
    type(*), target :: field(*), spectrum(*)  ! One of them is written, so neither has an intent.
    logical, intent(in) :: real_field
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    character(:, kind=c_char), allocatable :: complaint
    type(c_ptr) :: from, to

    if (.not. c_associated(self%handle)) then
      call refuse('the pencils have not been created', stat, errmsg)
      return
    end if
    call compare('spectrum', spectrum_shape, self%spectrum_last - self%spectrum_first + 1)
    call compare('field', field_shape, self%field_last - self%field_first + 1)
    if (precision /= self%options%precision .or. c_flag(real_field) /= self%options%is_real) &
      complaint = 'the arrays are not of the type that the pencils were created for'//c_null_char
    from = merge(c_loc(field), c_loc(spectrum), sign < 0)
    to = merge(c_loc(spectrum), c_loc(field), sign < 0)
    if (allocated(complaint)) then
      call conclude(c_run(self%handle, int(sign, c_int), from, to, complaint), stat, errmsg)
    else
      call conclude(c_run(self%handle, int(sign, c_int), from, to), stat, errmsg)
    end if

  contains

    subroutine compare(name, given, wanted)
      character(*), intent(in) :: name
      integer, intent(in) :: given(3), wanted(3)
      if (all(given == wanted) .or. (any(given == 0) .and. any(wanted == 0))) return
      complaint = 'the '//name//' has the shape '//trim(shape_text(int(given, c_int64_t)))// &
                  ', but its box is '//trim(shape_text(int(wanted, c_int64_t)))//c_null_char
    end subroutine compare

  end subroutine run

  subroutine forward_d(self, field, spectrum, stat, errmsg)
    class(fftlift_pencils), intent(inout) :: self
    real(c_double), contiguous, target, intent(in) :: field(:, :, :)
    complex(c_double), contiguous, target, intent(inout) :: spectrum(:, :, :)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call run(self, -1, field, shape(field), spectrum, shape(spectrum), FFTLIFT_DOUBLE, .true., stat, errmsg)
  end subroutine forward_d

  subroutine forward_z(self, field, spectrum, stat, errmsg)
    class(fftlift_pencils), intent(inout) :: self
    complex(c_double), contiguous, target, intent(in) :: field(:, :, :)
    complex(c_double), contiguous, target, intent(inout) :: spectrum(:, :, :)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call run(self, -1, field, shape(field), spectrum, shape(spectrum), FFTLIFT_DOUBLE, .false., stat, errmsg)
  end subroutine forward_z

  subroutine forward_s(self, field, spectrum, stat, errmsg)
    class(fftlift_pencils), intent(inout) :: self
    real(c_float), contiguous, target, intent(in) :: field(:, :, :)
    complex(c_float), contiguous, target, intent(inout) :: spectrum(:, :, :)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call run(self, -1, field, shape(field), spectrum, shape(spectrum), FFTLIFT_SINGLE, .true., stat, errmsg)
  end subroutine forward_s

  subroutine forward_c(self, field, spectrum, stat, errmsg)
    class(fftlift_pencils), intent(inout) :: self
    complex(c_float), contiguous, target, intent(in) :: field(:, :, :)
    complex(c_float), contiguous, target, intent(inout) :: spectrum(:, :, :)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call run(self, -1, field, shape(field), spectrum, shape(spectrum), FFTLIFT_SINGLE, .false., stat, errmsg)
  end subroutine forward_c

  subroutine backward_d(self, spectrum, field, stat, errmsg)
    class(fftlift_pencils), intent(inout) :: self
    real(c_double), contiguous, target, intent(inout) :: field(:, :, :)
    complex(c_double), contiguous, target, intent(in) :: spectrum(:, :, :)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call run(self, 1, field, shape(field), spectrum, shape(spectrum), FFTLIFT_DOUBLE, .true., stat, errmsg)
  end subroutine backward_d

  subroutine backward_z(self, spectrum, field, stat, errmsg)
    class(fftlift_pencils), intent(inout) :: self
    complex(c_double), contiguous, target, intent(inout) :: field(:, :, :)
    complex(c_double), contiguous, target, intent(in) :: spectrum(:, :, :)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call run(self, 1, field, shape(field), spectrum, shape(spectrum), FFTLIFT_DOUBLE, .false., stat, errmsg)
  end subroutine backward_z

  subroutine backward_s(self, spectrum, field, stat, errmsg)
    class(fftlift_pencils), intent(inout) :: self
    real(c_float), contiguous, target, intent(inout) :: field(:, :, :)
    complex(c_float), contiguous, target, intent(in) :: spectrum(:, :, :)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call run(self, 1, field, shape(field), spectrum, shape(spectrum), FFTLIFT_SINGLE, .true., stat, errmsg)
  end subroutine backward_s

  subroutine backward_c(self, spectrum, field, stat, errmsg)
    class(fftlift_pencils), intent(inout) :: self
    complex(c_float), contiguous, target, intent(inout) :: field(:, :, :)
    complex(c_float), contiguous, target, intent(in) :: spectrum(:, :, :)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call run(self, 1, field, shape(field), spectrum, shape(spectrum), FFTLIFT_SINGLE, .false., stat, errmsg)
  end subroutine backward_c

end module fftlift_distributed
