#include "ways/gpu/step_queue.hpp"

#include <algorithm>

#include "device/spectrum_kernels.hpp"
#include "ways/gpu/kernels.hpp"

namespace fftlift {
namespace {

template <class Real>
struct StepQueuer {
  const Workspace& space;
  Stream& stream;
  int sign;
  std::byte* from;
  std::byte* to;

  void operator()(const Step::Transform& step) const {
    const auto planned = std::find_if(space.ffts.begin(), space.ffts.end(),
                                      [&](const ShapedFft& fft) { return fft.shape == step; });
    planned->fft->queue(stream, step.kind == Kind::c2r ? backward_sign : sign, from, to,
                        space.work);
  }
  void operator()(const Step::Unpack& step) const { move(step, false); }
  void operator()(const Step::Pack& step) const { move(step, true); }
  void operator()(const Step::Symmetrize& step) const {
    stream.launch(
        SpectrumKernels::of(Symmetrize<Real>{step, reinterpret_cast<Complex<Real>*>(from)}));
  }
  void operator()(const Step::Fold& step) const {
    stream.launch(RealKernels::of(Fold<Real>(step, from, to)));
  }
  void operator()(const Step::Unfold& step) const {
    stream.launch(RealKernels::of(Unfold<Real>(step, from, to)));
  }
  void operator()(const Step::Scale& step) const {
    stream.launch(RealKernels::of(
        Scale<Real>{step.reals, reinterpret_cast<Real*>(from), static_cast<Real>(step.factor)}));
  }

  void move(const Reorder& reorder, bool to_image) const {
    const auto in = [&](auto word) {
      stream.launch(MoveKernels::of(MoveElements<sizeof word>{reorder, to_image, from, to}));
    };
    if (reorder.element_bytes == 4) return in(Word<4>{});
    reorder.element_bytes == 8 ? in(Word<8>{}) : in(Word<16>{});
  }
};

}  // namespace

void queue_steps(const StepList& list, const BufferPlaces& places, const Workspace& space,
                 Stream& stream) {
  const auto place = [&](Buffer buffer) { return places.at(static_cast<std::size_t>(buffer)); };
  with_real(list.problem.precision, [&](auto real) {
    for (const Step& step : list.steps) {
      std::visit(StepQueuer<decltype(real)>{space, stream, list.problem.sign, place(step.from),
                                            place(step.to)},
                 step.work);
    }
  });
}

}  // namespace fftlift
