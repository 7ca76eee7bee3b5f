/* Contact between two elastic bodies, solved on the GPU from start to end. Link with
 * -lfftlift_solvers -lfftlift.
 *
 * Given the gap h, it finds pressures p >= 0 with e = h - approach + A*p >= 0 and p e = 0, and with
 * friction the tangential tractions too. Grids are my rows of mx values in host memory, in any
 * consistent units. One thread at a time may use a solver or a batch. The manual is
 * docs/contact.md, friction.md, laws.md, stress.md and patches.md. */
#ifndef FFTLIFT_CONTACT_H
#define FFTLIFT_CONTACT_H

#include "fftlift/fftlift.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-*): this is a C header. */

typedef struct fftlift_contact fftlift_contact;
typedef struct fftlift_contact_batch fftlift_contact_batch;

/* In each struct, set `size` to its own, and zero the rest: 0 is every optional field's default. */
typedef struct fftlift_contact_options {
  size_t size;
  int64_t mx, my; /* So many elements. */
  double dx, dy;  /* These are an element's sides. dy defaults to dx. */
  /* Each body has one of each. With a second modulus of 0, both are like the first. */
  double shear_modulus[2];
  double poisson_ratio[2];
  /* Instead of materials: the displacement for unit pressure on one element, at each offset from
   * it. It has 2 my - 1 rows of 2 mx - 1 with offset 0 in the middle, or for a periodic surface is
   * a grid with offset 0 first. It must be symmetric about offset 0 and positive definite. It is
   * copied. */
  const double* kernel;
  int periodic; /* Not 0: the grid is one period in x and in y. */
  int route;    /* FFTLIFT_ROUTE_DEFAULT, _CPU or _GPU. */
} fftlift_contact_options;

enum { FFTLIFT_EDGE_X = 1, FFTLIFT_EDGE_Y = 2 };

typedef struct fftlift_contact_result {
  size_t size;
  double approach;
  double force;
  /* Relative, in the L2 norm: the last update of the pressures, or with friction how far the
   * tractions are from their conditions. */
  double residual;
  int64_t elements; /* So many have a pressure above 0. */
  int iterations;   /* Those of the normal and the tangential problem are added. */
  int on_gpu;
  int status; /* An fftlift_status. */
  /* FFTLIFT_EDGE_X if the contact reaches the first or last column, plus FFTLIFT_EDGE_Y for a row.
   */
  int touches_edge;
  double tangential_force[2];
  double moment; /* It turns about the normal through the origin. */
  double work;   /* Friction does this work in this step. */
  double creepage[2];
  int64_t slipping; /* So many elements. */
  int64_t friction_iterations;
  int64_t flowing; /* Elements whose layer flows, and that do not slip. */
  int64_t capped;  /* Elements at the hardness. */
} fftlift_contact_result;

enum { FFTLIFT_GIVEN_APPROACH = 1, FFTLIFT_GIVEN_FORCE = 2 };

typedef struct fftlift_contact_load {
  size_t size;
  double value;       /* The approach or the force, */
  int given;          /* as FFTLIFT_GIVEN_APPROACH or FFTLIFT_GIVEN_FORCE says. */
  int warm_start;     /* Not 0: start from what `pressure` and `traction` hold. */
  double tolerance;   /* The residual must fall to this, by default 1e-7. */
  int64_t iterations; /* This limit defaults to 1000, or with friction to 10000. */
  /* Called after each iteration. Any result but 0 cancels the solve. */
  int (*progress)(const fftlift_contact_result* so_far, void* data);
  void* progress_data;
  double hardness; /* No pressure exceeds it, unless it is 0. */
  /* A grid, or null. Where it is not 0 the gap was not measured, and nothing touches. */
  const int* missing;
} fftlift_contact_load;

enum { FFTLIFT_SHIFT = 1, FFTLIFT_TRANSIENT_ROLLING = 2, FFTLIFT_STEADY_ROLLING = 3 };
enum { FFTLIFT_OUTSIDE = 0, FFTLIFT_ADHESION = 1, FFTLIFT_SLIP = 2, FFTLIFT_FLOW = 3 };
enum { FFTLIFT_COULOMB = 0, FFTLIFT_EXPONENTIAL = 1, FFTLIFT_LINEAR = 2, FFTLIFT_RATIONAL = 3 };

/* Tractions are on the first body, and its motion is relative to the second. A field of vectors is
 * a grid of x components and then one of y. docs/laws.md explains all from `direction` on. */
typedef struct fftlift_contact_friction {
  size_t size;
  int motion; /* FFTLIFT_SHIFT, FFTLIFT_TRANSIENT_ROLLING or FFTLIFT_STEADY_ROLLING. */
  int reserved;
  double coefficient;
  /* In rolling, slip and turn for each length rolled. In a shift, this step's lengths and angle. */
  double creepage[2];
  double spin;
  /* Where `force_given` is not 0 that force holds, and the creepage is only a first guess. */
  double force[2];
  int force_given[2];
  double step;      /* The length rolled defaults to dx. Steady rolling takes no other. */
  double centre[2]; /* The grid's centre lies here from the origin of the spin and the moment. */
  /* These come from the step before, or are null at the first. They may be this step's outputs. */
  const double* previous_pressure;
  const double* previous_traction;

  double direction; /* Rolling goes this way, in radians from +x. If steady, it is 0 or pi. */
  const double* coefficients; /* A grid, in place of `coefficient`. */
  const double* creepages;    /* A field of vectors, which is added to `creepage`. */
  int force_is_share; /* Not 0: `force` is a share of the most that static friction carries. */

  /* Friction that falls with the speed of slip, down to the coefficient above. */
  int law;        /* FFTLIFT_COULOMB, FFTLIFT_EXPONENTIAL, FFTLIFT_LINEAR or FFTLIFT_RATIONAL. */
  double fall[2]; /* At rest, the coefficient is higher by these two terms. */
  double half_speed[2]; /* Each term is halved at its speed of slip. */
  double memory;        /* The distance of slip over which it follows a change. */
  double least_speed;   /* The memory fades as if the slip were at least this fast. */
  double speed;         /* Rolling needs its speed. */
  double duration;      /* A shift needs the time that it takes. */

  /* A layer between the bodies. Without a yield stress it is elastic. */
  double layer_modulus, layer_thickness;
  double layer_yield;
  double layer_hardening; /* The rise of the yield stress for each length that it flows. */

  /* With a previous step, a memory needs the first of these grids and a hardening the second. */
  const double* previous_coefficient;
  const double* previous_yield;
  /* Outputs, or null: those two for this step, and the vectors by which the layer has flowed. */
  double* found_coefficient;
  double* found_yield;
  double* flow;
} fftlift_contact_friction;

/* One of a batch. Its first fields are as in the options and the load. */
typedef struct fftlift_contact_patch {
  size_t size;
  int64_t mx, my;
  double dx, dy;
  double shear_modulus[2];
  double poisson_ratio[2];
  double load;
  int given;
  int warm_start;
  /* With no gap, it is (curvature[0] x^2 + curvature[1] y^2) / 2 from the middle of the grid. */
  const double* gap;
  double curvature[2];
  const fftlift_contact_friction* friction; /* Null for none. */
  /* Any may be null, unless a warm start reads it. The last three need friction. */
  double* pressure;
  double* traction;
  double* slip;
  int* state;
  double hardness;
  const int* missing;
} fftlift_contact_patch;

typedef struct fftlift_contact_batch_control {
  size_t size;
  double tolerance; /* For each patch, as in the load. */
  int64_t iterations;
  /* Called a few times a second, and at the end. Any result but 0 cancels the patches left. */
  int (*progress)(int64_t done, int64_t count, void* data);
  void* progress_data;
} fftlift_contact_batch_control;

/* What to find below the surface. z points into the first body, so z < 0 is in the second. Tension
 * is positive. */
typedef struct fftlift_contact_subsurface {
  size_t size;
  const double* pressure;
  const double* traction; /* Null for none. */
  /* Either so many depths, with a value under the centre of each element, or so many points, each
   * x, y and z. */
  int64_t count;
  const double* depths;
  const double* points;
  double centre[2]; /* The grid's centre lies here from the origin of the points and the peak. */
  /* Outputs, or null. Each depth in turn has a grid for each component, and each point a value. */
  double* stress; /* xx, yy, zz, xy, xz and yz. */
  double* von_mises;
  double* displacement; /* x, y and z. */
} fftlift_contact_subsurface;

typedef struct fftlift_contact_peak {
  size_t size;
  double von_mises; /* It is the greatest at the places asked for, or NaN after a failure. */
  double place[3];
  int on_gpu;
} fftlift_contact_peak;

/* NOLINTEND(modernize-*) */

/* After a failure, `*solver` is null. */
FFTLIFT_API fftlift_status fftlift_contact_create(fftlift_contact** solver,
                                                  const fftlift_contact_options* options);

/* Accepts null. */
FFTLIFT_API void fftlift_contact_destroy(fftlift_contact* solver);

/* `displacement`, which is A*p, and `result` may be null. With FFTLIFT_NOT_CONVERGED and
 * FFTLIFT_CANCELLED the outputs hold the last iterate, from which a warm start can go on. */
FFTLIFT_API fftlift_status fftlift_contact_solve(fftlift_contact* solver, const double* gap,
                                                 const fftlift_contact_load* load, double* pressure,
                                                 double* displacement,
                                                 fftlift_contact_result* result);

/* The same with friction, for a solver of two materials that is not periodic. `traction` and
 * `slip`, which is that of one step, are vectors. `state` is FFTLIFT_OUTSIDE, _ADHESION, _SLIP or
 * _FLOW. The last three arguments may be null. */
FFTLIFT_API fftlift_status fftlift_contact_solve_friction(
    fftlift_contact* solver, const double* gap, const fftlift_contact_load* load,
    const fftlift_contact_friction* friction, double* pressure, double* traction, double* slip,
    int* state, fftlift_contact_result* result);

/* The stress that these loads cause, for a solver with materials. `peak` may be null. */
FFTLIFT_API fftlift_status fftlift_contact_stress(fftlift_contact* solver,
                                                  const fftlift_contact_subsurface* request,
                                                  fftlift_contact_peak* peak);

/* A batch only keeps memory between calls. `route` is as in the options. */
FFTLIFT_API fftlift_status fftlift_contact_batch_create(fftlift_contact_batch** batch, int route);
FFTLIFT_API void fftlift_contact_batch_destroy(fftlift_contact_batch* batch);

/* Solves `count` patches. Only the first patch and the first result need their `size` set, and
 * `control` may be null. Each result has its own status. The call returns FFTLIFT_CANCELLED if it
 * was, or else the status of the first patch that failed, which the message names. */
FFTLIFT_API fftlift_status fftlift_contact_batch_solve(fftlift_contact_batch* batch,
                                                       const fftlift_contact_patch* patches,
                                                       int64_t count,
                                                       const fftlift_contact_batch_control* control,
                                                       fftlift_contact_result* results);

#ifdef __cplusplus
}
#endif

#endif
