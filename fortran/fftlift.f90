! fftlift's own interface for Fortran. docs/ has a page for each of its types.
!
! Every call takes optional `stat` and `errmsg`. Without `stat`, an error stops the program.
module fftlift
  use fftlift_base, only: FFTLIFT_OK, FFTLIFT_FAILED, FFTLIFT_BAD_ARGUMENT, FFTLIFT_OUT_OF_MEMORY, &
                          FFTLIFT_GPU_FAILED, FFTLIFT_NOT_CONVERGED, FFTLIFT_CANCELLED, &
                          FFTLIFT_DOUBLE, FFTLIFT_SINGLE, FFTLIFT_DOUBLE_COMPLEX, FFTLIFT_SINGLE_COMPLEX, &
                          FFTLIFT_ROUTE_DEFAULT, FFTLIFT_ROUTE_CPU, FFTLIFT_ROUTE_GPU, &
                          fftlift_version, fftlift_gpu_calls, fftlift_set_stream
  use fftlift_convolution
  use fftlift_contact_types, only: fftlift_contact_result, fftlift_contact_peak, fftlift_friction, &
                                   FFTLIFT_COULOMB, FFTLIFT_EXPONENTIAL, FFTLIFT_LINEAR, FFTLIFT_RATIONAL, FFTLIFT_FLOW, &
                                   FFTLIFT_SHIFT, FFTLIFT_TRANSIENT_ROLLING, FFTLIFT_STEADY_ROLLING, &
                                   FFTLIFT_OUTSIDE, FFTLIFT_ADHESION, FFTLIFT_SLIP, FFTLIFT_EDGE_X, FFTLIFT_EDGE_Y, &
                                   FFTLIFT_GIVEN_APPROACH, FFTLIFT_GIVEN_FORCE
  use fftlift_contact_solver
  use fftlift_contact_patches
  use fftlift_contact_batches
  use fftlift_five_point_solver
  use fftlift_acoustic_stepper
  use fftlift_distributed
  implicit none
  public
end module fftlift
