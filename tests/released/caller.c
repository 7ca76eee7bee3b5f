/* A C program as it could be written for release 0.1.0. It is built with that release's
   declarations, as an old binary is, and with today's. */
#include <fftw3.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

#ifdef TODAYS_HEADERS
#include <fftlift/acoustics.h>
#include <fftlift/contact.h>
#include <fftlift/convolver.h>
#include <fftlift/five_point.h>
#ifdef WITH_MPI
#include <fftlift/pencils.h>
#endif
#else
#include "interface.h"
#endif

#define EXPECT(holds) \
  ((holds) ? 0 : (printf("line %d: %s\n", __LINE__, fftlift_error_message()), exit(1), 0))
#define SUCCEEDS(call) EXPECT((call) == FFTLIFT_OK)
#define NEAR(found, wanted) EXPECT(fabs((found) - (wanted)) < 1e-6)

static void transform(void) {
  double values[4] = {1, 1, 1, 1};
  fftw_complex spectrum[3];
  fftw_plan plans[3] = {fftw_plan_dft_r2c_1d(4, values, spectrum, FFTW_ESTIMATE),
                        fftw_plan_dft_c2r_1d(4, spectrum, values, FFTW_ESTIMATE),
                        fftw_plan_r2r_1d(4, values, values, FFTW_DHT, FFTW_ESTIMATE)};
  for (int call = 0; call < 40; ++call) fftw_execute(plans[call % 2]);
  fftw_execute(plans[2]);
  NEAR(values[0] / pow(4, 21), 1);
  for (int p = 0; p < 3; ++p) fftw_destroy_plan(plans[p]);
}

static void convolve(void) {
  const fftlift_convolver_options options = {.size = sizeof options,
                                             .rank = 1,
                                             .precision = FFTLIFT_SINGLE,
                                             .n = {3},
                                             .periodic = {1},
                                             .inputs = 1,
                                             .outputs = 1,
                                             .route = FFTLIFT_ROUTE_DEFAULT};
  const float kernel[2] = {1, 2};
  const int64_t shape = 2, centre = 0, backwards = -1;
  float in[3] = {0, 0, 1}, out[3];
  fftlift_convolver* convolver = NULL;
  SUCCEEDS(fftlift_convolver_create(&convolver, &options));
  EXPECT(fftlift_convolver_apply(convolver, in, out) == FFTLIFT_BAD_ARGUMENT);
  SUCCEEDS(
      fftlift_convolver_set_kernel(convolver, kernel, &shape, &centre, FFTLIFT_TRANSPOSED_BLOCKS));
  SUCCEEDS(fftlift_convolver_apply(convolver, in, out));
  SUCCEEDS(fftlift_convolver_apply_strided(convolver, in + 2, &backwards, out, NULL, FFTLIFT_ADD));
  NEAR(out[0], 3), NEAR(out[1], 2), NEAR(out[2], 1);
  fftlift_convolver_destroy(convolver);
}

static int cancel(const fftlift_contact_result* so_far, void* data) {
  return so_far->iterations == *(int*)data;
}

/* On independent springs, the pressure is the overlap times their stiffness. */
static void press(void) {
  const double springs[5] = {0, 0, 0.5, 0, 0}, gap[3] = {0, 0.9, 3};
  const fftlift_contact_options options = {.size = sizeof options,
                                           .mx = 3,
                                           .my = 1,
                                           .dx = 1,
                                           .dy = 2,
                                           .shear_modulus = {0},
                                           .poisson_ratio = {0},
                                           .kernel = springs,
                                           .periodic = 0,
                                           .route = FFTLIFT_ROUTE_GPU};
  int last = 1;
  fftlift_contact_load load = {.size = sizeof load,
                               .value = 1,
                               .given = FFTLIFT_GIVEN_APPROACH,
                               .warm_start = 0,
                               .tolerance = 1e-9,
                               .iterations = 50,
                               .progress = cancel,
                               .progress_data = &last};
  fftlift_contact_result result = {.size = sizeof result};
  double pressure[3], displacement[3];
  fftlift_contact* solver = NULL;
  SUCCEEDS(fftlift_contact_create(&solver, &options));
  EXPECT(fftlift_contact_solve(solver, gap, &load, pressure, NULL, NULL) == FFTLIFT_CANCELLED);
  load.given = FFTLIFT_GIVEN_FORCE, load.value = 4.4, last = 0;
  SUCCEEDS(fftlift_contact_solve(solver, gap, &load, pressure, displacement, &result));
  NEAR(pressure[0], 2), NEAR(displacement[1], 0.1), NEAR(result.approach, 1),
      NEAR(result.force, 4.4);
  EXPECT(result.elements == 2 && result.residual <= 1e-9 &&
         result.on_gpu == (fftlift_gpu_calls() > 0));
  fftlift_contact_destroy(solver);
}

static void solve(void) {
  const double centre[3] = {2, 2, 2}, east[3] = {-1, -1, -1}, north[3] = {0}, b[3] = {0, 3, 7};
  const uint8_t active[3] = {1, 1, 0};
  const fftlift_five_point_options options = {.size = sizeof options,
                                              .nx = 3,
                                              .ny = 1,
                                              .centre = centre,
                                              .east = east,
                                              .north = north,
                                              .active = active,
                                              .precision = FFTLIFT_DOUBLE,
                                              .method = FFTLIFT_METHOD_JACOBI,
                                              .route = FFTLIFT_ROUTE_CPU,
                                              .reserved = 0};
  fftlift_five_point_control control = {.size = sizeof control,
                                        .tolerance = 1e-9,
                                        .iterations = 1,
                                        .warm_start = 0,
                                        .fixed_iterations = 0};
  fftlift_five_point_result result = {.size = sizeof result};
  double x[3];
  fftlift_five_point* solver = NULL;
  SUCCEEDS(fftlift_five_point_create(&solver, &options));
  EXPECT(fftlift_five_point_solve(solver, b, x, &control, &result) == FFTLIFT_NOT_CONVERGED);
  control.iterations = 30, control.warm_start = control.fixed_iterations = 1;
  SUCCEEDS(fftlift_five_point_solve(solver, b, x, &control, &result));
  NEAR(x[0], 1), NEAR(x[1], 2), NEAR(x[2], 0), NEAR(result.residual, 0);
  EXPECT(result.iterations == 30 && !result.on_gpu);
  fftlift_five_point_destroy(solver);
}

static void sound(void) {
  const double ones[2] = {1, 1}, signals[2] = {4, 0};
  const int64_t source[2] = {0, 0}, receiver[2] = {1, 0};
  const fftlift_acoustics_options options = {
      .size = sizeof options,
      .nx = 2,
      .ny = 1,
      .dx = 1,
      .dy = 1,
      .dt = 0.5,
      .density = ones,
      .speed = ones,
      .source_count = 1,
      .receiver_count = 1,
      .sources = source,
      .receivers = receiver,
      .edges = {FFTLIFT_EDGE_FREE, FFTLIFT_EDGE_ABSORBING, FFTLIFT_EDGE_RIGID, FFTLIFT_EDGE_RIGID},
      .precision = FFTLIFT_DOUBLE,
      .route = FFTLIFT_ROUTE_DEFAULT};
  double stable = 0, traces[2], p[2], u[3];
  fftlift_acoustics* room = NULL;
  SUCCEEDS(fftlift_acoustics_stable_step(&options, &stable));
  SUCCEEDS(fftlift_acoustics_create(&room, &options));
  SUCCEEDS(fftlift_acoustics_set(room, NULL, NULL, NULL));
  SUCCEEDS(fftlift_acoustics_advance(room, 2, signals, traces));
  SUCCEEDS(fftlift_acoustics_get(room, p, u, NULL));
  NEAR(stable, sqrt(0.5)), NEAR(traces[1], 1), NEAR(p[0], 1), NEAR(u[0], -4), NEAR(u[1], 2);
  fftlift_acoustics_destroy(room);
}

#ifdef WITH_MPI
static void distribute(void) {
  const fftlift_pencils_options options = {.size = sizeof options,
                                           .n = {2, 1, 2},
                                           .p = 1,
                                           .q = 1,
                                           .precision = FFTLIFT_DOUBLE,
                                           .real = 1,
                                           .transposed = 1,
                                           .measure = 0};
  fftlift_pencils_layout layout = {.size = sizeof layout};
  double field[4] = {1, 1, 1, 1}, spectrum[8];
  fftlift_pencils* pencils = NULL;
  MPI_Init(NULL, NULL);
  SUCCEEDS(fftlift_pencils_create(&pencils, &options, MPI_COMM_WORLD));
  SUCCEEDS(fftlift_pencils_layout_of(pencils, &layout));
  SUCCEEDS(fftlift_pencils_forward(pencils, field, spectrum));
  SUCCEEDS(fftlift_pencils_backward(pencils, spectrum, field));
  NEAR(spectrum[0], 4), NEAR(field[3], 4);
  EXPECT(layout.field_start[2] == 0 && layout.field_count[2] == 2 &&
         layout.spectrum_start[0] == 0 && layout.spectrum_count[1] == 1 && layout.p == 1 &&
         layout.q == 1);
  fftlift_pencils_destroy(pencils);
  MPI_Finalize();
}
#endif

int main(void) {
  transform(), convolve(), press(), solve(), sound();
#ifdef WITH_MPI
  distribute();
#endif
  return fftlift_version()[0] == '\0';
}
