#include "engine/workspace.hpp"

#include <algorithm>

#include "device/sweep.hpp"

namespace fftlift {
namespace {

struct StepQueuer {
  const Workspace& space;
  const Problem& problem;
  Stream& stream;
  std::byte* from;
  std::byte* to;

  void operator()(const Step::Unpack& step) const { stream.unpack(step, from, to); }
  void operator()(const Step::Pack& step) const { stream.pack(step, from, to); }
  void operator()(const Step::Symmetrize& step) const { stream.symmetrize(step, from); }
  void operator()(const Step::Fold& step) const { sweep<Fold>(step); }
  void operator()(const Step::Unfold& step) const { sweep<Unfold>(step); }

  void operator()(const Step::Transform& step) const {
    const auto planned = std::find_if(space.ffts.begin(), space.ffts.end(),
                                      [&](const ShapedFft& fft) { return fft.shape == step; });
    const int sign = step.kind == Kind::c2r ? backward_sign : problem.sign;
    stream.transform(*planned->fft, sign, from, to, space.work);
  }

  template <template <class> class Body, class Parameters>
  void sweep(const Parameters& parameters) const {
    stream.sweep(problem.precision == Precision::f64 ? Sweep{Body<double>(parameters, from, to)}
                                                     : Sweep{Body<float>(parameters, from, to)});
  }
};

}  // namespace

void Workspace::queue_slice(Stream& stream, const Layout& layout, std::size_t slice) const {
  const auto place_of = [&](Buffer which) {
    const bool is_image = which == Buffer::in_image || which == Buffer::out_image;
    return buffer(which) + (is_image ? layout.slots(which).start_of(slice) : 0);
  };
  const Stage& stage = layout.stage(slice);
  for (const Step& step : stage.steps) {
    std::visit(StepQueuer{*this, stage.problem, stream, place_of(step.from), place_of(step.to)},
               step.work);
  }
}

}  // namespace fftlift
