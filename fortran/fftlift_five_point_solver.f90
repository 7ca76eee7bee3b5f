! The five-point solver of the module `fftlift`. A program that uses it links -lfftlift_solvers.
module fftlift_five_point_solver
  use, intrinsic :: iso_c_binding
  use fftlift_arrays
  use fftlift_base
  implicit none
  private
  public :: fftlift_five_point_progress

  integer, parameter, public :: FFTLIFT_METHOD_RRB = 0, FFTLIFT_METHOD_DIAGONAL = 1, FFTLIFT_METHOD_JACOBI = 2

  type, bind(c) :: c_options
    integer(c_size_t) :: size = 0
    integer(c_int64_t) :: grid(2) = 0
    type(c_ptr) :: centre = c_null_ptr, east = c_null_ptr, north = c_null_ptr, active = c_null_ptr
    integer(c_int) :: precision = 0, method = 0, route = 0, reserved = 0
  end type c_options

  type, bind(c) :: c_control
    integer(c_size_t) :: size = 0
    real(c_double) :: tolerance = 0
    integer(c_int64_t) :: iterations = 0
    integer(c_int) :: warm_start = 0, fixed_iterations = 0
    type(c_funptr) :: progress = c_null_funptr
    type(c_ptr) :: progress_data = c_null_ptr
  end type c_control

  type, bind(c), public :: fftlift_five_point_result
    integer(c_size_t) :: size = 0
    real(c_double) :: residual = 0
    integer(c_int) :: iterations = 0, on_gpu = 0
  end type fftlift_five_point_result

  type, public :: fftlift_five_point
    private
    type(c_ptr) :: handle = c_null_ptr
    integer :: grid(2) = 0, precision = 0
  contains
    procedure, private :: create_double, create_single, solve_double, solve_single
    generic :: create => create_double, create_single
    generic :: solve => solve_double, solve_single
    procedure :: destroy
  end type fftlift_five_point

  abstract interface
    ! Called after each iteration, or 100 Jacobi sweeps, with `cancel` false.
    subroutine fftlift_five_point_progress(so_far, cancel)
      import
      type(fftlift_five_point_result), intent(in) :: so_far
      logical, intent(inout) :: cancel
    end subroutine fftlift_five_point_progress
  end interface

  type :: listener
    procedure(fftlift_five_point_progress), pointer, nopass :: progress => null()
  end type listener

  interface
    integer(c_int) function c_create(handle, options) bind(c, name='fftlift_five_point_create')
      import
      type(c_ptr), intent(out) :: handle
      type(c_options), intent(in) :: options
    end function c_create

    subroutine c_destroy(handle) bind(c, name='fftlift_five_point_destroy')
      import
      type(c_ptr), value, intent(in) :: handle
    end subroutine c_destroy

    integer(c_int) function c_solve(handle, b, x, control, found) bind(c, name='fftlift_five_point_solve')
      import
      type(c_ptr), value, intent(in) :: handle, b, x
      type(c_control), intent(in) :: control
      type(fftlift_five_point_result), intent(inout) :: found
    end function c_solve
  end interface

contains

  subroutine create_any(self, centre, east, north, active, method, route, stat, errmsg)
    class(fftlift_five_point), intent(inout) :: self
    type(grid_array), intent(in) :: centre, east, north
    logical, optional, intent(in) :: active(:, :)
    integer, optional, intent(in) :: method, route
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    integer(c_int8_t), allocatable, target :: mask(:, :)
    type(c_options) :: options

    call self%destroy()
    self%grid = centre%extent
    self%precision = centre%precision
    if (.not. conforms(east, 'east', self%grid, self%precision, stat, errmsg)) return
    if (.not. conforms(north, 'north', self%grid, self%precision, stat, errmsg)) return
    options = c_options(c_sizeof(options), self%grid, centre%address, east%address, north%address, &
                        precision=c_option(self%precision), method=c_option(method), route=c_option(route))
    if (present(active)) then
      mask = merge(1_c_int8_t, 0_c_int8_t, active)
      options%active = c_loc(mask)
      if (.not. conforms(grid_array(options%active, shape(mask), 0), 'active', self%grid, 0, stat, errmsg)) return
    end if
    call conclude(c_create(self%handle, options), stat, errmsg)
  end subroutine create_any

  recursive subroutine solve_any(self, b, x, result, warm_start, tolerance, iterations, fixed_iterations, &
                                 stat, errmsg, progress)
    class(fftlift_five_point), intent(inout) :: self
    type(grid_array), intent(in) :: b, x
    type(fftlift_five_point_result), optional, intent(out) :: result
    logical, optional, intent(in) :: warm_start, fixed_iterations
    real(c_double), optional, intent(in) :: tolerance
    integer, optional, intent(in) :: iterations
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    procedure(fftlift_five_point_progress), optional :: progress
    type(listener), target :: told
    type(c_control) :: control
    type(fftlift_five_point_result) :: found

    if (.not. c_associated(self%handle)) then
      call refuse('the solver has not been created', stat, errmsg)
      return
    end if
    if (.not. conforms(b, 'b', self%grid, self%precision, stat, errmsg)) return
    if (.not. conforms(x, 'x', self%grid, self%precision, stat, errmsg)) return
    control = c_control(c_sizeof(control), 0, c_option(iterations), c_flag(warm_start), c_flag(fixed_iterations))
    if (present(tolerance)) control%tolerance = tolerance
    if (present(progress)) then
      told%progress => progress
      control%progress = c_funloc(tell)
      control%progress_data = c_loc(told)
    end if
    found%size = c_sizeof(found)
    call conclude(c_solve(self%handle, b%address, x%address, control, found), stat, errmsg)
    if (present(result)) result = found
  end subroutine solve_any

  integer(c_int) function tell(so_far, whom) bind(c, name='')
    type(fftlift_five_point_result), intent(in) :: so_far
    type(c_ptr), value, intent(in) :: whom
    type(listener), pointer :: told
    logical :: cancel

    call c_f_pointer(whom, told)
    cancel = .false.
    call told%progress(so_far, cancel)
    tell = c_flag(cancel)
  end function tell

  subroutine destroy(self)
    class(fftlift_five_point), intent(inout) :: self
    call c_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine destroy

  subroutine create_double(self, centre, east, north, active, method, route, stat, errmsg)
    class(fftlift_five_point), intent(inout) :: self
    real(c_double), contiguous, target, intent(in) :: centre(:, :), east(:, :), north(:, :)
    logical, optional, intent(in) :: active(:, :)
    integer, optional, intent(in) :: method, route
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call create_any(self, doubles(centre), doubles(east), doubles(north), active, method, route, stat, errmsg)
  end subroutine create_double

  recursive subroutine solve_double(self, b, x, result, warm_start, tolerance, iterations, fixed_iterations, &
                                    stat, errmsg, progress)
    class(fftlift_five_point), intent(inout) :: self
    real(c_double), contiguous, target, intent(in) :: b(:, :)
    real(c_double), contiguous, target, intent(inout) :: x(:, :)
    type(fftlift_five_point_result), optional, intent(out) :: result
    logical, optional, intent(in) :: warm_start, fixed_iterations
    real(c_double), optional, intent(in) :: tolerance
    integer, optional, intent(in) :: iterations
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    procedure(fftlift_five_point_progress), optional :: progress
    call solve_any(self, doubles(b), doubles(x), result, warm_start, tolerance, iterations, fixed_iterations, &
                   stat, errmsg, progress)
  end subroutine solve_double

  subroutine create_single(self, centre, east, north, active, method, route, stat, errmsg)
    class(fftlift_five_point), intent(inout) :: self
    real(c_float), contiguous, target, intent(in) :: centre(:, :), east(:, :), north(:, :)
    logical, optional, intent(in) :: active(:, :)
    integer, optional, intent(in) :: method, route
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call create_any(self, singles(centre), singles(east), singles(north), active, method, route, stat, errmsg)
  end subroutine create_single

  recursive subroutine solve_single(self, b, x, result, warm_start, tolerance, iterations, fixed_iterations, &
                                    stat, errmsg, progress)
    class(fftlift_five_point), intent(inout) :: self
    real(c_float), contiguous, target, intent(in) :: b(:, :)
    real(c_float), contiguous, target, intent(inout) :: x(:, :)
    type(fftlift_five_point_result), optional, intent(out) :: result
    logical, optional, intent(in) :: warm_start, fixed_iterations
    real(c_double), optional, intent(in) :: tolerance
    integer, optional, intent(in) :: iterations
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    procedure(fftlift_five_point_progress), optional :: progress
    call solve_any(self, singles(b), singles(x), result, warm_start, tolerance, iterations, fixed_iterations, &
                   stat, errmsg, progress)
  end subroutine solve_single

end module fftlift_five_point_solver
