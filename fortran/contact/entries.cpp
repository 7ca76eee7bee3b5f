// The four routines of CONTACT whose work the adapter takes. Each passes its arguments on to
// adapter.f90, together with the routines of CONTACT's that it may call.
//
// The linker can wrap only a routine that is called from another file. So the adapter takes
// `contac`, and not the solver `panprc` inside it, and has CONTACT prepare the case without solving
// it. It also takes `solvpt`, which lies inside CONTACT's outer loops.
#include "replacing.hpp"

// In the order of the type `routines` in adapter.f90.
// clang-format off
#define ROUTINES(REPLACED, OTHER) \
  REPLACED(m_scontc, contac) REPLACED(m_solvpt, solvpt) REPLACED(m_subsurf, subsur_calc) \
  OTHER(m_scontc, panprc) OTHER(m_gridfunc, areas) OTHER(m_temperature, calc_temp) \
  OTHER(m_soutpt, soutpt) OTHER(m_soutpt, writmt) \
  OTHER(m_subsurf, subsur_matfil) OTHER(m_subsurf, subsur_outfile)
// clang-format on
DECLARE_ORIGINALS(ROUTINES)

#define ADAPTED(module, name, ...)                                                  \
  extern "C" void fftlift_adapt_##name(const Routine* own, void* const* arguments); \
  REPLACEMENT(module, name, __VA_ARGS__)
#define PASS_ON(name, ...) \
  fftlift_adapt_##name(ORIGINALS(ROUTINES).data(), std::array{__VA_ARGS__}.data())

ADAPTED(m_scontc, contac, void* gd, void* ierror) { PASS_ON(contac, gd, ierror); }

ADAPTED(m_solvpt, solvpt, void* ic, void* mater, void* hz, void* pot, void* cgrid, void* npot,
        void* k, void* iel, void* fric, void* kin, void* solv, void* wsfix, void* infl, void* ledg,
        void* outpt, void* imeth, void* info, void* itgs, void* err) {
  PASS_ON(solvpt, ic, mater, hz, pot, cgrid, npot, k, iel, fric, kin, solv, wsfix, infl, ledg,
          outpt, imeth, info, itgs, err);
}

ADAPTED(m_subsurf, subsur, void* meta, void* ic, void* mater, void* cgrid, void* igs, void* ps,
        void* mirror_y, void* subs) {
  PASS_ON(subsur, meta, ic, mater, cgrid, igs, ps, mirror_y, subs);
}

ADAPTED(m_subsurf, subsur_calc, void* ic, void* mater, void* cgrid, void* igs, void* ps,
        void* mirror_y, void* subs, void* idebug) {
  PASS_ON(subsur_calc, ic, mater, cgrid, igs, ps, mirror_y, subs, idebug);
}
