#include "ways/gpu/workspace.hpp"

#include <algorithm>

#include "device/kernel.hpp"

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

  void operator()(const Step::Scale& step) const {
    const auto in = [&](auto factor) {
      using Real = decltype(factor);
      return Sweep{Scale<Real>{step.reals, reinterpret_cast<Real*>(from), factor}};
    };
    stream.sweep(problem.precision == Precision::f64 ? in(step.factor)
                                                     : in(static_cast<float>(step.factor)));
  }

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
  const auto queue = [&](const StepList& list, std::byte* in, std::byte* out) {
    const std::array places{in, out, buffer(Buffer::scratch), buffer(Buffer::more_scratch)};
    for (const Step& step : list.steps) {
      std::visit(
          StepQueuer{*this, list.problem, stream, places.at(static_cast<std::size_t>(step.from)),
                     places.at(static_cast<std::size_t>(step.to))},
          step.work);
    }
  };
  const auto slot = [&](Buffer image) {
    return buffer(image) + layout.slots(image).start_of(slice);
  };
  if (!layout.closing)
    return queue(layout.steps_of(slice), slot(Buffer::in_image), slot(Buffer::out_image));
  queue(layout.steps_of(slice), slot(Buffer::out_image), slot(Buffer::in_image));
  if (slice + 1 == layout.slices)
    queue(*layout.closing, buffer(Buffer::in_image), buffer(Buffer::out_image));
}

}  // namespace fftlift
