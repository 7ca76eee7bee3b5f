! Multiplies spectra as CONTACT does: new arrays and descriptors for each product, and no status read.
program dfti_caller
  implicit none
  type :: descriptor
    integer :: unused
  end type descriptor
  integer, parameter :: dp = kind(1d0), n(2) = [20, 18], half = n(1) / 2 + 1
  interface
    integer function dfti_create_descriptor_highd(handle, precision, domain, rank, lengths)
      import
      type(descriptor), pointer, intent(out) :: handle
      integer, intent(in) :: precision, domain, rank, lengths(*)
    end function
    integer function dfti_set_value_intval(handle, key, number)
      import
      type(descriptor), pointer, intent(in) :: handle
      integer, intent(in) :: key, number
    end function
    integer function dfti_set_value_intvec(handle, key, numbers)
      import
      type(descriptor), pointer, intent(in) :: handle
      integer, intent(in) :: key, numbers(*)
    end function
    integer function dfti_set_value_dblval(handle, key, scale)
      import
      type(descriptor), pointer, intent(in) :: handle
      integer, intent(in) :: key
      real(dp), intent(in) :: scale
    end function
    integer function dfti_commit_descriptor_external(handle)
      import
      type(descriptor), pointer, intent(in) :: handle
    end function
    integer function dfti_compute_forward_dz(handle, from, to)
      import
      type(descriptor), pointer, intent(in) :: handle
      real(dp), intent(in) :: from(*)
      complex(dp), intent(out) :: to(*)
    end function
    integer function dfti_compute_backward_zd(handle, from, to)
      import
      type(descriptor), pointer, intent(in) :: handle
      complex(dp), intent(in) :: from(*)
      real(dp), intent(out) :: to(*)
    end function
    integer function dfti_free_descriptor_external(handle)
      import
      type(descriptor), pointer, intent(inout) :: handle
    end function
    character(80) function dfti_error_message_external(status)
      integer, intent(in) :: status
    end function
    subroutine mkl_set_num_threads(threads)
      integer, intent(in) :: threads
    end subroutine
  end interface
  character(20) :: mistake
  integer :: round, status

  call get_command_argument(1, mistake)
  call mkl_set_num_threads(3)
  do round = 1, 3
    call shift_by_product()
  end do
  print '(a)', trim(dfti_error_message_external(0))

contains

  subroutine describe(handle, spectrum_strides)
    type(descriptor), pointer, intent(out) :: handle
    integer, intent(in) :: spectrum_strides
    status = dfti_create_descriptor_highd(handle, 36, 33, 2, n)
    status = dfti_set_value_intval(handle, 11, 44)
    if (mistake /= 'unset') status = dfti_set_value_intval(handle, 10, merge(99, 39, mistake == 'storage'))
    if (mistake == 'transpose') status = dfti_set_value_intval(handle, 19, 51)
    if (mistake == 'key') status = dfti_set_value_intval(handle, 77, 1)
    status = dfti_set_value_intvec(handle, spectrum_strides, [0, 1, half])
    status = dfti_set_value_dblval(handle, 5, 1.0_dp / product(n))
    if (mistake /= 'uncommitted') status = dfti_commit_descriptor_external(handle)
  end subroutine describe

  subroutine shift_by_product()
    type(descriptor), pointer :: forward, backward
    real(dp), allocatable :: field(:, :), kernel(:, :)
    complex(dp), allocatable :: of_field(:), of_kernel(:)
    allocate (field(n(1), n(2)), kernel(n(1), n(2)), of_field(half * n(2)), of_kernel(half * n(2)))
    call random_number(field)
    kernel = 0
    kernel(3, 2) = 1
    call describe(forward, 13)
    call describe(backward, 12)
    status = dfti_compute_forward_dz(forward, field, of_field)
    status = dfti_compute_forward_dz(forward, kernel, of_kernel)
    of_field = of_field * of_kernel
    of_kernel = of_field
    status = dfti_compute_backward_zd(backward, of_field, kernel)
    if (maxval(abs(of_field - of_kernel)) > 0) error stop 'the backward input changed'
    if (.not. maxval(abs(kernel - cshift(cshift(field, -2, 1), -1, 2))) < 1e-14_dp) error stop 'wrong product'
    status = dfti_free_descriptor_external(forward)
    status = dfti_free_descriptor_external(backward)
    if (associated(forward)) error stop 'the descriptor was not freed'
  end subroutine shift_by_product

end program dfti_caller
