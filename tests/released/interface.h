/* The C interface of release 0.1.0, as programs that were built then have it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum fftlift_status {
  FFTLIFT_OK = 0,
  FFTLIFT_FAILED = 1,
  FFTLIFT_BAD_ARGUMENT = 2,
  FFTLIFT_OUT_OF_MEMORY = 3,
  FFTLIFT_GPU_FAILED = 4,
  FFTLIFT_NOT_CONVERGED = 5,
  FFTLIFT_CANCELLED = 6
} fftlift_status;
enum { FFTLIFT_DOUBLE = 0, FFTLIFT_SINGLE = 1 };
enum { FFTLIFT_ROUTE_DEFAULT = 0, FFTLIFT_ROUTE_CPU = 1, FFTLIFT_ROUTE_GPU = 2 };
const char* fftlift_error_message(void);
const char* fftlift_version(void);
uint64_t fftlift_gpu_calls(void);

typedef struct fftlift_convolver fftlift_convolver;
typedef struct fftlift_convolver_options {
  size_t size;
  int rank;
  int precision;
  int64_t n[3];
  int periodic[3];
  int inputs;
  int outputs;
  int route;
} fftlift_convolver_options;
enum { FFTLIFT_ADD = 1, FFTLIFT_TRANSPOSED_BLOCKS = 2 };
fftlift_status fftlift_convolver_create(fftlift_convolver** convolver,
                                        const fftlift_convolver_options* options);
void fftlift_convolver_destroy(fftlift_convolver* convolver);
fftlift_status fftlift_convolver_set_kernel(fftlift_convolver* convolver, const void* kernel,
                                            const int64_t* shape, const int64_t* centre,
                                            unsigned flags);
fftlift_status fftlift_convolver_apply(fftlift_convolver* convolver, const void* in, void* out);
fftlift_status fftlift_convolver_apply_strided(fftlift_convolver* convolver, const void* in,
                                               const int64_t* in_strides, void* out,
                                               const int64_t* out_strides, unsigned flags);

typedef struct fftlift_contact fftlift_contact;
typedef struct fftlift_contact_options {
  size_t size;
  int64_t mx, my;
  double dx, dy;
  double shear_modulus[2];
  double poisson_ratio[2];
  const double* kernel;
  int periodic;
  int route;
} fftlift_contact_options;
typedef struct fftlift_contact_result {
  size_t size;
  double approach;
  double force;
  double residual;
  int64_t elements;
  int iterations;
  int on_gpu;
} fftlift_contact_result;
enum { FFTLIFT_GIVEN_APPROACH = 1, FFTLIFT_GIVEN_FORCE = 2 };
typedef struct fftlift_contact_load {
  size_t size;
  double value;
  int given;
  int warm_start;
  double tolerance;
  int64_t iterations;
  int (*progress)(const fftlift_contact_result* so_far, void* data);
  void* progress_data;
} fftlift_contact_load;
fftlift_status fftlift_contact_create(fftlift_contact** solver,
                                      const fftlift_contact_options* options);
void fftlift_contact_destroy(fftlift_contact* solver);
fftlift_status fftlift_contact_solve(fftlift_contact* solver, const double* gap,
                                     const fftlift_contact_load* load, double* pressure,
                                     double* displacement, fftlift_contact_result* result);

typedef struct fftlift_five_point fftlift_five_point;
enum { FFTLIFT_METHOD_RRB = 0, FFTLIFT_METHOD_DIAGONAL = 1, FFTLIFT_METHOD_JACOBI = 2 };
typedef struct fftlift_five_point_options {
  size_t size;
  int64_t nx, ny;
  const void *centre, *east, *north;
  const uint8_t* active;
  int precision;
  int method;
  int route;
  int reserved;
} fftlift_five_point_options;
typedef struct fftlift_five_point_control {
  size_t size;
  double tolerance;
  int64_t iterations;
  int warm_start;
  int fixed_iterations;
} fftlift_five_point_control;
typedef struct fftlift_five_point_result {
  size_t size;
  double residual;
  int iterations;
  int on_gpu;
} fftlift_five_point_result;
fftlift_status fftlift_five_point_create(fftlift_five_point** solver,
                                         const fftlift_five_point_options* options);
void fftlift_five_point_destroy(fftlift_five_point* solver);
fftlift_status fftlift_five_point_solve(fftlift_five_point* solver, const void* b, void* x,
                                        const fftlift_five_point_control* control,
                                        fftlift_five_point_result* result);

typedef struct fftlift_acoustics fftlift_acoustics;
enum { FFTLIFT_EDGE_RIGID = 0, FFTLIFT_EDGE_FREE = 1, FFTLIFT_EDGE_ABSORBING = 2 };
typedef struct fftlift_acoustics_options {
  size_t size;
  int64_t nx, ny;
  double dx, dy;
  double dt;
  const void *density, *speed;
  int64_t source_count, receiver_count;
  const int64_t *sources, *receivers;
  int edges[4];
  int precision;
  int route;
} fftlift_acoustics_options;
fftlift_status fftlift_acoustics_stable_step(const fftlift_acoustics_options* options, double* dt);
fftlift_status fftlift_acoustics_create(fftlift_acoustics** stepper,
                                        const fftlift_acoustics_options* options);
void fftlift_acoustics_destroy(fftlift_acoustics* stepper);
fftlift_status fftlift_acoustics_set(fftlift_acoustics* stepper, const void* p, const void* u,
                                     const void* v);
fftlift_status fftlift_acoustics_get(fftlift_acoustics* stepper, void* p, void* u, void* v);
fftlift_status fftlift_acoustics_advance(fftlift_acoustics* stepper, int64_t steps,
                                         const void* signals, void* traces);

#ifdef MPI_VERSION
typedef struct fftlift_pencils fftlift_pencils;
typedef struct fftlift_pencils_options {
  size_t size;
  int64_t n[3];
  int p, q;
  int precision;
  int real;
  int transposed;
  int measure;
} fftlift_pencils_options;
typedef struct fftlift_pencils_layout {
  size_t size;
  int64_t field_start[3], field_count[3];
  int64_t spectrum_start[3], spectrum_count[3];
  int p, q;
} fftlift_pencils_layout;
fftlift_status fftlift_pencils_create(fftlift_pencils** pencils,
                                      const fftlift_pencils_options* options, MPI_Comm comm);
fftlift_status fftlift_pencils_create_f(fftlift_pencils** pencils,
                                        const fftlift_pencils_options* options, MPI_Fint comm);
void fftlift_pencils_destroy(fftlift_pencils* pencils);
fftlift_status fftlift_pencils_layout_of(const fftlift_pencils* pencils,
                                         fftlift_pencils_layout* layout);
fftlift_status fftlift_pencils_forward(fftlift_pencils* pencils, const void* field, void* spectrum);
fftlift_status fftlift_pencils_backward(fftlift_pencils* pencils, const void* spectrum,
                                        void* field);
fftlift_status fftlift_pencils_private_run(fftlift_pencils* pencils, int sign, const void* in,
                                           void* out, const char* complaint);

#endif
