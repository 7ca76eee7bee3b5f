! The acoustic stepper of the module `fftlift`. A program that uses it links -lfftlift_solvers.
module fftlift_acoustic_stepper
  use, intrinsic :: iso_c_binding
  use fftlift_arrays
  use fftlift_base
  implicit none
  private
  public :: fftlift_stable_step

  integer, parameter, public :: FFTLIFT_EDGE_RIGID = 0, FFTLIFT_EDGE_FREE = 1, FFTLIFT_EDGE_ABSORBING = 2

  type, bind(c) :: c_options
    integer(c_size_t) :: size = 0
    integer(c_int64_t) :: grid(2) = 0
    real(c_double) :: spacing(2) = 0, dt = 0
    type(c_ptr) :: density = c_null_ptr, speed = c_null_ptr
    integer(c_int64_t) :: source_count = 0, receiver_count = 0
    type(c_ptr) :: sources = c_null_ptr, receivers = c_null_ptr
    integer(c_int) :: edges(4) = 0, precision = 0, route = 0
  end type c_options

  type, public :: fftlift_acoustics
    private
    type(c_ptr) :: handle = c_null_ptr
    integer :: grid(2) = 0, precision = 0, sources = 0, receivers = 0
  contains
    procedure, private :: create_double, create_single, set_double, set_single, get_double, get_single
    procedure, private :: advance_double, advance_single, record_double, record_single, advance_freely
    generic :: create => create_double, create_single
    generic :: set => set_double, set_single
    generic :: get => get_double, get_single
    generic :: advance => advance_freely, advance_double, advance_single
    generic :: record => record_double, record_single
    procedure :: destroy
  end type fftlift_acoustics

  interface fftlift_stable_step
    module procedure stable_step_double, stable_step_single
  end interface fftlift_stable_step

  abstract interface
    integer(c_int) function c_transfer(handle, p, u, v) bind(c)
      import
      type(c_ptr), value, intent(in) :: handle, p, u, v
    end function c_transfer
  end interface
  procedure(c_transfer), bind(c, name='fftlift_acoustics_set') :: c_set
  procedure(c_transfer), bind(c, name='fftlift_acoustics_get') :: c_get

  interface
    integer(c_int) function c_stable_step(options, dt) bind(c, name='fftlift_acoustics_stable_step')
      import
      type(c_options), intent(in) :: options
      real(c_double), intent(inout) :: dt
    end function c_stable_step

    integer(c_int) function c_create(handle, options) bind(c, name='fftlift_acoustics_create')
      import
      type(c_ptr), intent(out) :: handle
      type(c_options), intent(in) :: options
    end function c_create

    subroutine c_destroy(handle) bind(c, name='fftlift_acoustics_destroy')
      import
      type(c_ptr), value, intent(in) :: handle
    end subroutine c_destroy

    integer(c_int) function c_advance(handle, steps, signals, traces) bind(c, name='fftlift_acoustics_advance')
      import
      type(c_ptr), value, intent(in) :: handle, signals, traces
      integer(c_int64_t), value, intent(in) :: steps
    end function c_advance
  end interface

contains

  logical function describe(options, density, speed, spacing, stat, errmsg) result(valid)
    type(c_options), intent(out) :: options
    type(grid_array), intent(in) :: density, speed
    real(c_double), intent(in) :: spacing(2)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    valid = conforms(speed, 'speed', density%extent, density%precision, stat, errmsg)
    options = c_options(c_sizeof(options), density%extent, spacing, 0, density%address, speed%address, &
                        precision=c_option(density%precision))
  end function describe

  real(c_double) function stable_step(density, speed, spacing, stat, errmsg) result(dt)
    type(grid_array), intent(in) :: density, speed
    real(c_double), intent(in) :: spacing(2)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    type(c_options) :: options
    dt = 0
    if (describe(options, density, speed, spacing, stat, errmsg)) call conclude(c_stable_step(options, dt), stat, errmsg)
  end function stable_step

  subroutine create_any(self, density, speed, spacing, dt, edges, sources, receivers, route, stat, errmsg)
    class(fftlift_acoustics), intent(inout) :: self
    type(grid_array), intent(in) :: density, speed
    real(c_double), intent(in) :: spacing(2), dt
    integer, optional, intent(in) :: edges(4), sources(:, :), receivers(:, :), route
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    integer(c_int64_t), allocatable, target :: source_cells(:, :), receiver_cells(:, :)
    type(c_options) :: options

    call self%destroy()
    if (.not. describe(options, density, speed, spacing, stat, errmsg)) return
    options%dt = dt
    options%route = c_option(route)
    if (present(edges)) options%edges = int(edges, c_int)
    if (.not. take_cells(sources, 'sources', source_cells, options%source_count, options%sources)) return
    if (.not. take_cells(receivers, 'receivers', receiver_cells, options%receiver_count, options%receivers)) return
    self%grid = density%extent
    self%precision = density%precision
    self%sources = int(options%source_count)
    self%receivers = int(options%receiver_count)
    call conclude(c_create(self%handle, options), stat, errmsg)

  contains

    logical function take_cells(given, name, cells, number, address) result(taken)
      integer, optional, intent(in) :: given(:, :)
      character(*), intent(in) :: name
      integer(c_int64_t), allocatable, target, intent(out) :: cells(:, :)
      integer(c_int64_t), intent(inout) :: number
      type(c_ptr), intent(inout) :: address
      taken = .true.
      if (.not. present(given)) return
      cells = given - 1
      number = size(cells, 2)
      if (size(cells) > 0) address = c_loc(cells)
      taken = conforms(grid_array(address, shape(cells), 0), name, [2, size(cells, 2)], 0, stat, errmsg)
    end function take_cells

  end subroutine create_any

  logical function exists(self, stat, errmsg)
    class(fftlift_acoustics), intent(in) :: self
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    exists = c_associated(self%handle)
    if (.not. exists) call refuse('the stepper has not been created', stat, errmsg)
  end function exists

  subroutine transfer_state(self, direction, p, u, v, stat, errmsg)
    class(fftlift_acoustics), intent(inout) :: self
    procedure(c_transfer) :: direction
    type(grid_array), intent(in) :: p, u, v
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    if (.not. exists(self, stat, errmsg)) return
    if (.not. conforms(p, 'p', self%grid, self%precision, stat, errmsg)) return
    if (.not. conforms(u, 'u', self%grid + [1, 0], self%precision, stat, errmsg)) return
    if (.not. conforms(v, 'v', self%grid + [0, 1], self%precision, stat, errmsg)) return
    call conclude(direction(self%handle, p%address, u%address, v%address), stat, errmsg)
  end subroutine transfer_state

  subroutine advance_any(self, steps, signals, traces, stat, errmsg)
    class(fftlift_acoustics), intent(inout) :: self
    integer, intent(in) :: steps
    type(grid_array), intent(in) :: signals, traces
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    if (.not. exists(self, stat, errmsg)) return
    if (.not. conforms(signals, 'signals', [self%sources, steps], self%precision, stat, errmsg)) return
    if (.not. conforms(traces, 'traces', [self%receivers, steps], self%precision, stat, errmsg)) return
    call conclude(c_advance(self%handle, int(steps, c_int64_t), signals%address, traces%address), stat, errmsg)
  end subroutine advance_any

  subroutine advance_freely(self, steps, stat, errmsg)
    class(fftlift_acoustics), intent(inout) :: self
    integer, intent(in) :: steps
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call advance_any(self, steps, grid_array(), grid_array(), stat, errmsg)
  end subroutine advance_freely

  subroutine destroy(self)
    class(fftlift_acoustics), intent(inout) :: self
    call c_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine destroy

  real(c_double) function stable_step_double(density, speed, spacing, stat, errmsg) result(dt)
    real(c_double), contiguous, target, intent(in) :: density(:, :), speed(:, :)
    real(c_double), intent(in) :: spacing(2)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    dt = stable_step(doubles(density), doubles(speed), spacing, stat, errmsg)
  end function stable_step_double

  subroutine create_double(self, density, speed, spacing, dt, edges, sources, receivers, route, stat, errmsg)
    class(fftlift_acoustics), intent(inout) :: self
    real(c_double), contiguous, target, intent(in) :: density(:, :), speed(:, :)
    real(c_double), intent(in) :: spacing(2), dt
    integer, optional, intent(in) :: edges(4), sources(:, :), receivers(:, :), route
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call create_any(self, doubles(density), doubles(speed), spacing, dt, edges, sources, receivers, route, stat, errmsg)
  end subroutine create_double

  subroutine set_double(self, p, u, v, stat, errmsg)
    class(fftlift_acoustics), intent(inout) :: self
    real(c_double), contiguous, target, intent(in) :: p(:, :)
    real(c_double), optional, contiguous, target, intent(in) :: u(:, :), v(:, :)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call transfer_state(self, c_set, doubles(p), doubles(u), doubles(v), stat, errmsg)
  end subroutine set_double

  subroutine get_double(self, p, u, v, stat, errmsg)
    class(fftlift_acoustics), intent(inout) :: self
    real(c_double), contiguous, target, intent(inout) :: p(:, :)
    real(c_double), optional, contiguous, target, intent(inout) :: u(:, :), v(:, :)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call transfer_state(self, c_get, doubles(p), doubles(u), doubles(v), stat, errmsg)
  end subroutine get_double

  subroutine advance_double(self, steps, signals, traces, stat, errmsg)
    class(fftlift_acoustics), intent(inout) :: self
    integer, intent(in) :: steps
    real(c_double), contiguous, target, intent(in) :: signals(:, :)
    real(c_double), optional, contiguous, target, intent(inout) :: traces(:, :)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call advance_any(self, steps, doubles(signals), doubles(traces), stat, errmsg)
  end subroutine advance_double

  subroutine record_double(self, steps, traces, stat, errmsg)
    class(fftlift_acoustics), intent(inout) :: self
    integer, intent(in) :: steps
    real(c_double), contiguous, target, intent(inout) :: traces(:, :)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call advance_any(self, steps, grid_array(), doubles(traces), stat, errmsg)
  end subroutine record_double

  real(c_double) function stable_step_single(density, speed, spacing, stat, errmsg) result(dt)
    real(c_float), contiguous, target, intent(in) :: density(:, :), speed(:, :)
    real(c_double), intent(in) :: spacing(2)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    dt = stable_step(singles(density), singles(speed), spacing, stat, errmsg)
  end function stable_step_single

  subroutine create_single(self, density, speed, spacing, dt, edges, sources, receivers, route, stat, errmsg)
    class(fftlift_acoustics), intent(inout) :: self
    real(c_float), contiguous, target, intent(in) :: density(:, :), speed(:, :)
    real(c_double), intent(in) :: spacing(2), dt
    integer, optional, intent(in) :: edges(4), sources(:, :), receivers(:, :), route
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call create_any(self, singles(density), singles(speed), spacing, dt, edges, sources, receivers, route, stat, errmsg)
  end subroutine create_single

  subroutine set_single(self, p, u, v, stat, errmsg)
    class(fftlift_acoustics), intent(inout) :: self
    real(c_float), contiguous, target, intent(in) :: p(:, :)
    real(c_float), optional, contiguous, target, intent(in) :: u(:, :), v(:, :)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call transfer_state(self, c_set, singles(p), singles(u), singles(v), stat, errmsg)
  end subroutine set_single

  subroutine get_single(self, p, u, v, stat, errmsg)
    class(fftlift_acoustics), intent(inout) :: self
    real(c_float), contiguous, target, intent(inout) :: p(:, :)
    real(c_float), optional, contiguous, target, intent(inout) :: u(:, :), v(:, :)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call transfer_state(self, c_get, singles(p), singles(u), singles(v), stat, errmsg)
  end subroutine get_single

  subroutine advance_single(self, steps, signals, traces, stat, errmsg)
    class(fftlift_acoustics), intent(inout) :: self
    integer, intent(in) :: steps
    real(c_float), contiguous, target, intent(in) :: signals(:, :)
    real(c_float), optional, contiguous, target, intent(inout) :: traces(:, :)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call advance_any(self, steps, singles(signals), singles(traces), stat, errmsg)
  end subroutine advance_single

  subroutine record_single(self, steps, traces, stat, errmsg)
    class(fftlift_acoustics), intent(inout) :: self
    integer, intent(in) :: steps
    real(c_float), contiguous, target, intent(inout) :: traces(:, :)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call advance_any(self, steps, grid_array(), singles(traces), stat, errmsg)
  end subroutine record_single

end module fftlift_acoustic_stepper
