#include <algorithm>
#include <cstring>

#include "base/clock.hpp"
#include "bench/families.hpp"
#include "bench/on_device.hpp"
#include "device/convolution_kernels.hpp"
#include "fftlift/convolver.h"
#include "layout/grid_rows.hpp"

namespace fftlift::bench {
namespace {

// A case's convolution, with a random kernel that joins every element to every other.
struct Setting {
  explicit Setting(const Case& benchmark) {
    const FftShape& shape = benchmark.shape;
    convolution.precision = shape.precision;
    convolution.rank = shape.rank;
    convolution.complex = shape.kind == Kind::c2c;
    Extents sizes{1, 1, 1};
    for (int d = 0; d < shape.rank; ++d) {
      const auto a = static_cast<std::size_t>(shape.rank - 1 - d);
      sizes.at(a) = benchmark.periodic ? shape.n[d] : 2 * shape.n[d] - 1;
      convolution.axes.at(a) = {shape.n[d], benchmark.periodic, sizes.at(a), sizes.at(a) / 2};
    }
    values = noise(shape.precision, convolution.kernel_bytes());
    kernel = dense_grid(values.get(), sizes);
    periods = smooth_periods(convolution);
  }

  FftShape shape(int sign) const { return shape_of(convolution, periods, sign); }
  double scale() const { return 1 / static_cast<double>(volume_of(periods)); }

  template <class Real>
  MultiplySpectra<Real> multiply(const Memory& by, const Memory& spectrum) const {
    return {static_cast<std::int64_t>(shape(forward_sign).output_bytes() / sizeof(Complex<Real>)),
            1, 1, reinterpret_cast<Complex<Real>*>(by.get()),
            reinterpret_cast<Complex<Real>*>(spectrum.get())};
  }

  Convolution convolution;
  Memory values;
  Grid kernel;
  Extents periods{};
};

// What a legacy program does: pad, transform, multiply, transform back, crop.
template <class Element>
class FftwSequence final : public Contender {
 public:
  FftwSequence(const Library& library, const Setting& setting)
      : setting_(setting),
        forward_(plan(library, forward_sign)),
        inverse_(plan(library, backward_sign)),
        padded_(allocate_plainly(setting.shape(forward_sign).input_bytes())),
        spectrum_(allocate_plainly(setting.shape(forward_sign).output_bytes())),
        kernel_(allocate_plainly(setting.shape(forward_sign).output_bytes())) {
    ConvolutionKernels::of(wrap_kernel<Element>(setting.convolution, setting.kernel, 0,
                                                setting.periods, setting.scale(), padded_.get()))
        .run_on_host();
    forward_->transform(padded_.get(), kernel_.get());
  }

  void transform(void* in, void* out) override {
    const Extents n = setting_.convolution.extents();
    const Grid padded = dense_grid(padded_.get(), setting_.periods);
    if (n != setting_.periods)
      std::memset(padded.data, 0, setting_.shape(forward_sign).input_bytes());
    for_each_row<Element>(padded, n, 1, [&](std::int64_t row, std::byte* to) {
      std::copy_n(static_cast<Element*>(in) + row * n[0], n[0], reinterpret_cast<Element*>(to));
    });
    forward_->transform(padded.data, spectrum_.get());
    ConvolutionKernels::of(setting_.multiply<RealOf<Element>>(kernel_, spectrum_)).run_on_host();
    inverse_->transform(spectrum_.get(), padded.data);
    for_each_row<Element>(padded, n, 1, [&](std::int64_t row, const std::byte* from) {
      load_row(from, 1, n[0], static_cast<Element*>(out) + row * n[0]);
    });
  }

 private:
  std::unique_ptr<Contender> plan(const Library& library, int sign) const {
    Case transform{"", setting_.shape(sign)};
    transform.sign = sign;
    return library.transformer(library.fftw(transform.shape.precision), transform, 1,
                               flag::measure);
  }

  const Setting& setting_;
  std::unique_ptr<Contender> forward_, inverse_;
  Memory padded_, spectrum_, kernel_;
};

class Ours final : public Contender {
 public:
  Ours(const Library& library, const Setting& setting, int route) : library_(library) {
    const Convolution& convolution = setting.convolution;
    fftlift_convolver_options options{};
    options.size = sizeof options;
    options.rank = convolution.rank;
    options.precision = convolution.precision == Precision::f64 ? FFTLIFT_DOUBLE : FFTLIFT_SINGLE;
    if (convolution.complex) options.precision += FFTLIFT_DOUBLE_COMPLEX;
    options.route = route;
    Extents shape{};
    for (int d = 0; d < options.rank; ++d) {
      const auto& axis = convolution.axes.at(static_cast<std::size_t>(options.rank - 1 - d));
      options.n[d] = axis.n;
      options.periodic[d] = axis.periodic ? 1 : 0;
      shape.at(static_cast<std::size_t>(d)) = axis.kernel_n;
    }
    fftlift_convolver* made = nullptr;
    library.check(FFTLIFT_FIND(library.fftlift(), fftlift_convolver_create)(&made, &options));
    convolver_.reset(made);
    library.check(FFTLIFT_FIND(library.fftlift(), fftlift_convolver_set_kernel)(
        made, setting.kernel.data, shape.data(), nullptr, 0));
  }

  void transform(void* in, void* out) override {
    library_.check(apply_(convolver_.get(), in, out));
  }

 private:
  const Library& library_;
  decltype(&fftlift_convolver_apply) apply_ =
      FFTLIFT_FIND(library_.fftlift(), fftlift_convolver_apply);
  std::unique_ptr<fftlift_convolver, decltype(&fftlift_convolver_destroy)> convolver_{
      nullptr, FFTLIFT_FIND(library_.fftlift(), fftlift_convolver_destroy)};
};

// Transforms with cuFFT, multiplies and transforms back. Padding and cropping are not timed.
template <class Element>
class CufftSequence final : public OnDevice {
 public:
  CufftSequence(Device& device, const Case& benchmark, const Setting& setting)
      : OnDevice(device, benchmark),
        setting_(setting),
        forward_(device.make_fft(setting.shape(forward_sign))),
        inverse_(device.make_fft(setting.shape(backward_sign))),
        padded_(device.allocate(setting.shape(forward_sign).input_bytes())),
        spectrum_(device.allocate(setting.shape(forward_sign).output_bytes())),
        kernel_(device.allocate(setting.shape(forward_sign).output_bytes())),
        work_(device.allocate(
            std::max({forward_->work_bytes(), inverse_->work_bytes(), sizeof(Element)}))) {
    const Rows rows{setting.shape(forward_sign).input_bytes()};
    const Memory wrapped = device.allocate_pinned(rows.width);
    ConvolutionKernels::of(wrap_kernel<Element>(setting.convolution, setting.kernel, 0,
                                                setting.periods, setting.scale(), wrapped.get()))
        .run_on_host();
    stream_->upload(padded_.get(), wrapped.get(), rows);
    forward_->queue(*stream_, forward_sign, padded_.get(), kernel_.get(), work_.get());
    stream_->finish();
  }

  void arrange_input() override {
    stream_->launch(ConvolutionKernels::of(Pad<Element>{padding_for(in_)}));
  }
  void transform(void* /*in*/, void* /*out*/) override {
    forward_->queue(*stream_, forward_sign, padded_.get(), spectrum_.get(), work_.get());
    stream_->launch(ConvolutionKernels::of(setting_.multiply<RealOf<Element>>(kernel_, spectrum_)));
    inverse_->queue(*stream_, backward_sign, spectrum_.get(), padded_.get(), work_.get());
    stream_->finish();
  }
  void after_call(void* out) override {
    stream_->launch(ConvolutionKernels::of(Crop<Element>{padding_for(out_), false}));
    OnDevice::after_call(out);
  }

 private:
  Padding<Element> padding_for(const Memory& grid) const {
    const Extents n = setting_.convolution.extents();
    return padding_of<Element>(dense_grid(grid.get(), n), 0, n, setting_.periods, padded_.get());
  }

  const Setting& setting_;
  const std::unique_ptr<Fft> forward_, inverse_;
  const Memory padded_, spectrum_, kernel_, work_;
};

template <class Element>
Row measure(const Library& library, const Case& benchmark, const Setting& setting, Device* device) {
  auto sequence = std::make_unique<FftwSequence<Element>>(library, setting);
  const Workload workload(benchmark, *sequence);
  Row row{benchmark, {{"cufft_on_device", {}}, {"fftlift_on_device", {}}}, {}};
  const auto timed_set_up = [&](int route) {
    const double start = now();
    auto ours = std::make_unique<Ours>(library, setting, route);
    // This is the GPU's set-up, if there is a GPU.
    row.figures.emplace("set_up_seconds", now() - start);
    return ours;
  };

  if (device != nullptr) {
    Timer ours(
        std::make_unique<GivenDeviceArrays>(*device, benchmark, timed_set_up(FFTLIFT_ROUTE_GPU)),
        workload);
    Timer cufft(std::make_unique<CufftSequence<Element>>(*device, benchmark, setting), workload);
    measure_in_turns({&cufft, &ours}, library.options().seconds);
    row.times = {{"cufft_on_device", cufft.result()}, {"fftlift_on_device", ours.result()}};
  }
  Timer fftw(std::move(sequence), workload);
  Timer ours(timed_set_up(FFTLIFT_ROUTE_DEFAULT), workload);
  library.settle(ours);
  row.figures["gpu_share"] = library.measure({&fftw, &ours}, ours);
  row.times.insert({{"fftw", fftw.result()}, {"fftlift", ours.result()}});
  return row;
}

}  // namespace

Row measure_convolution(const Library& library, const Case& benchmark, Device* device) {
  const Setting setting(benchmark);
  return with_element(setting.convolution, [&](auto zero) {
    return measure<decltype(zero)>(library, benchmark, setting, device);
  });
}

}  // namespace fftlift::bench
