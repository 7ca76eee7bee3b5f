! Batches of contact patches, of the module `fftlift`. A program that uses them links -lfftlift_solvers.
module fftlift_contact_batches
  use, intrinsic :: iso_c_binding
  use fftlift_base
  use fftlift_contact_patches
  use fftlift_contact_types
  implicit none
  private
  public :: fftlift_batch_progress

  type, public :: fftlift_contact_batch
    private
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: create, solve, destroy
  end type fftlift_contact_batch

  type, bind(c) :: c_patch
    integer(c_size_t) :: size = 0
    integer(c_int64_t) :: grid(2) = 0
    real(c_double) :: spacing(2) = 0, shear_modulus(2) = 0, poisson_ratio(2) = 0, load = 0
    integer(c_int) :: given = 0, warm_start = 0
    type(c_ptr) :: gap = c_null_ptr
    real(c_double) :: curvature(2) = 0
    type(c_ptr) :: friction = c_null_ptr, pressure = c_null_ptr, traction = c_null_ptr, slip = c_null_ptr, &
                   state = c_null_ptr
    real(c_double) :: hardness = 0
    type(c_ptr) :: missing = c_null_ptr
  end type c_patch

  ! What a packed patch points to.
  type :: patch_parts
    type(c_friction) :: friction
    integer(c_int), allocatable :: missing(:, :)
    character(:), allocatable :: fault
  end type patch_parts

  type, bind(c) :: c_control
    integer(c_size_t) :: size = 0
    real(c_double) :: tolerance = 0
    integer(c_int64_t) :: iterations = 0
    type(c_funptr) :: progress = c_null_funptr
    type(c_ptr) :: progress_data = c_null_ptr
  end type c_control

  abstract interface
    ! Called a few times a second, with `cancel` false.
    subroutine fftlift_batch_progress(done, count, cancel)
      integer, intent(in) :: done, count
      logical, intent(inout) :: cancel
    end subroutine fftlift_batch_progress
  end interface

  type :: listener
    procedure(fftlift_batch_progress), pointer, nopass :: progress => null()
  end type listener

  interface
    integer(c_int) function c_create(handle, route) bind(c, name='fftlift_contact_batch_create')
      import
      type(c_ptr), intent(out) :: handle
      integer(c_int), value, intent(in) :: route
    end function c_create

    subroutine c_destroy(handle) bind(c, name='fftlift_contact_batch_destroy')
      import
      type(c_ptr), value, intent(in) :: handle
    end subroutine c_destroy

    integer(c_int) function c_solve(handle, patches, count, control, results) bind(c, name='fftlift_contact_batch_solve')
      import
      type(c_ptr), value, intent(in) :: handle
      type(c_patch), intent(in) :: patches(*)
      integer(c_int64_t), value, intent(in) :: count
      type(c_control), intent(in) :: control
      type(fftlift_contact_result), intent(inout) :: results(*)
    end function c_solve
  end interface

contains

  subroutine create(self, route, stat, errmsg)
    class(fftlift_contact_batch), intent(inout) :: self
    integer, optional, intent(in) :: route
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg

    call self%destroy()
    call conclude(c_create(self%handle, c_option(route)), stat, errmsg)
  end subroutine create

  ! A batch that has not been created takes the default route.
  recursive subroutine solve(self, patches, results, tolerance, iterations, progress, stat, errmsg)
    class(fftlift_contact_batch), intent(inout) :: self
    type(fftlift_contact_patch), target, intent(inout) :: patches(:)
    type(fftlift_contact_result), contiguous, intent(out) :: results(:)
    real(c_double), optional, intent(in) :: tolerance
    integer, optional, intent(in) :: iterations
    procedure(fftlift_batch_progress), optional :: progress
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    type(c_patch), allocatable :: packed(:)
    type(patch_parts), allocatable, target :: parts(:)
    type(listener), target :: told
    type(c_control) :: control
    character(12) :: number
    integer(c_int) :: status
    integer :: k

    results%status = FFTLIFT_BAD_ARGUMENT
    if (size(results) /= size(patches)) then
      call refuse('there must be as many results as patches', stat, errmsg)
      return
    end if
    allocate (packed(size(patches)), parts(size(patches)))
    do k = 1, size(patches)
      call pack_patch(patches(k), packed(k), parts(k))
      results(k)%size = c_sizeof(results(k))
    end do
    control = c_control(size=c_sizeof(control), iterations=c_option(iterations))
    if (present(tolerance)) control%tolerance = tolerance
    if (present(progress)) then
      told%progress => progress
      control%progress = c_funloc(tell)
      control%progress_data = c_loc(told)
    end if
    status = FFTLIFT_OK
    if (.not. c_associated(self%handle)) status = c_create(self%handle, FFTLIFT_ROUTE_DEFAULT)
    if (status == FFTLIFT_OK) status = c_solve(self%handle, packed, size(patches, kind=c_int64_t), control, results)

    if (status == FFTLIFT_BAD_ARGUMENT) then
      k = findloc(results%status /= FFTLIFT_OK, .true., 1)
      if (allocated(parts(max(k, 1))%fault)) then
        write (number, '(i0)') k
        call refuse('patch '//trim(number)//': '//parts(k)%fault, stat, errmsg)
        return
      end if
    end if
    call conclude(status, stat, errmsg)
  end subroutine solve

  ! One with an array of a wrong shape goes with no grid, so that it alone is refused.
  subroutine pack_patch(patch, packed, parts)
    type(fftlift_contact_patch), target, intent(in) :: patch
    type(c_patch), intent(out) :: packed
    type(patch_parts), target, intent(inout) :: parts
    integer(c_int64_t) :: vectors(3)

    packed%size = c_sizeof(packed)
    vectors = [patch%grid, 2]
    if (allocated(patch%gap)) call shape_fault(parts%fault, 'gap', patch%gap, vectors(:2))
    if (allocated(patch%pressure)) call shape_fault(parts%fault, 'pressure', patch%pressure, vectors(:2))
    if (allocated(patch%traction)) call shape_fault(parts%fault, 'traction', patch%traction, vectors)
    if (allocated(patch%slip)) call shape_fault(parts%fault, 'slip', patch%slip, vectors)
    if (allocated(patch%state)) call shape_fault(parts%fault, 'state', patch%state, vectors(:2))
    if (allocated(patch%missing)) call shape_fault(parts%fault, 'mask `missing`', patch%missing, vectors(:2))
    call pack_friction(parts%friction, parts%fault, patch%friction, vectors(:2), patch%previous_pressure, &
                       patch%previous_traction, patch%coefficients, patch%creepages, patch%previous_coefficient, &
                       patch%previous_yield, patch%found_coefficient, patch%found_yield, patch%flow)
    if (allocated(parts%fault)) return
    packed = c_patch(packed%size, patch%grid, patch%spacing, patch%shear_modulus, patch%poisson_ratio, patch%load, &
                     patch%given, c_flag(patch%warm_start), curvature=patch%curvature, hardness=patch%hardness)
    if (patch%friction%motion /= 0 .or. abs(patch%friction%coefficient) > 0 .or. allocated(patch%coefficients)) &
      packed%friction = c_loc(parts%friction)
    if (allocated(patch%gap)) packed%gap = c_loc(patch%gap)
    if (allocated(patch%pressure)) packed%pressure = c_loc(patch%pressure)
    if (allocated(patch%traction)) packed%traction = c_loc(patch%traction)
    if (allocated(patch%slip)) packed%slip = c_loc(patch%slip)
    if (allocated(patch%state)) packed%state = c_loc(patch%state)
    if (.not. allocated(patch%missing)) return
    parts%missing = merge(1_c_int, 0_c_int, patch%missing)
    packed%missing = c_loc(parts%missing)
  end subroutine pack_patch

  subroutine destroy(self)
    class(fftlift_contact_batch), intent(inout) :: self
    call c_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine destroy

  integer(c_int) function tell(done, count, whom) bind(c, name='')
    integer(c_int64_t), value, intent(in) :: done, count
    type(c_ptr), value, intent(in) :: whom
    type(listener), pointer :: told
    logical :: cancel

    call c_f_pointer(whom, told)
    cancel = .false.
    call told%progress(int(done), int(count), cancel)
    tell = c_flag(cancel)
  end function tell

end module fftlift_contact_batches
