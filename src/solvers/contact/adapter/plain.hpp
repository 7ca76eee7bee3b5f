// What the program CONTACT hands over, in its own conventions and under its own names. The types of
// fortran/contact/adapter.f90 mirror these.
//
// A grid is my rows of mx values. A field is three grids: x, y and the normal direction.
#pragma once

#include <array>
#include <cstddef>

namespace fftlift::contact::adapter {

// CONTACT's control digits, and the options that act like them.
enum Digit : unsigned char {
  pvtime,
  bound,
  tang,
  norm,
  force,
  heat,
  sens,
  varfrc,
  frclaw,
  gencr,
  mater,
  rztang,
  gausei,
  iestim,
  iplan,
  nmdbg,
  solver,  // CONTACT has chosen it for a tangential problem.
  digit_count
};

// The values of `solver`.
enum { tang_cg = 2, convex_gs = 3, steady_gs = 4, gd_steady = 7 };

// Influence coefficients at the offsets -1 and 0, by load, displacement, y and x.
using Samples = std::array<std::array<std::array<std::array<double, 2>, 2>, 3>, 3>;

// A whole case, or only its tangential problem. For that, CONTACT has found the pressures and the
// coefficients of friction, and has put all that is known of the slip into `wsfix`.
struct Case {
  std::size_t size;
  std::array<int, digit_count> digits;
  int mx, my;
  int maxout;  // The most rounds of the normal and the tangential problem.
  int nvf;     // The values in `fstat`: one, or one for each row.
  int nt_cpl;  // Unless it is 0, the two problems are coupled.
  double dx, dy, dq, chi, eps;
  std::array<double, 2> gg, poiss;
  double ga, nu, ak;
  double flx_3bl, tau_c0, k_tau;  // These describe the layer.
  double muscal, fxrel, fyrel;
  Samples cs, cv;  // These act on this step's tractions, and on the last step's.

  const double* hs;  // A field: minus the rigid slip of the step, and the gap.
  const double* pv;  // The tractions of the step before.
  const double* fstat;
  const double* wsfix;  // A field, or null for a whole case.
  const double* facdt;  // The share of the step that each element has spent in the contact.
  const double* taucv;  // The yield stress of the step before, which has moved with its particle.

  // These results are inputs too.
  double *pen, *fntrue, *cksi, *ceta;
  double *ps, *ss, *mus, *taucs, *upls, *uplv;
  int* el;

  int itcg, itgs;  // The iterations of the two problems.
  double err;      // Of a traction.

  bool is_whole() const { return wsfix == nullptr; }
  std::size_t elements() const {
    return static_cast<std::size_t>(mx) * static_cast<std::size_t>(my);
  }
  bool has_friction() const { return digits[tang] != 0; }
  bool is_steady() const { return digits[tang] == 3; }
  bool is_coupled() const { return is_whole() && has_friction() && nt_cpl != 0; }
  bool yields() const {
    return has_friction() && digits[mater] == 4 && tau_c0 > 1e-10 && tau_c0 <= 1e10;
  }
  bool hardens() const { return yields() && k_tau >= 1e-6; }
};

// The points x by y by z. Its table has a row for each, with x fastest.
struct Block {
  int isubs;  // 9 means any points. Otherwise they lie under the centres of elements.
  int nx, ny, nz;
  const double *x, *y, *z;
  double* table;  // It has 21 columns, of which the first three are the points.
};

struct StressCase {
  std::size_t size;
  int mx, my;
  int gencr, nmdbg;
  int mirror_y;  // Unless it is 0, the blocks are in the mirror image of the grid.
  int nblock;
  double dx, dy;
  std::array<double, 2> first_centre;
  std::array<double, 2> gg, poiss;
  const double* ps;
  const Block* blocks;
};

}  // namespace fftlift::contact::adapter
