#pragma once

#include "cuda/context.hpp"
#include "device/device.hpp"

namespace fftlift::cuda {

class CufftPlan final : public Fft {
 public:
  CufftPlan(const Context& context, const FftShape& shape);
  ~CufftPlan() override;

  std::size_t work_bytes() const override { return complex_bytes_ + cufft_work_bytes_; }
  static bool pads_in_place(const FftShape& shape);
  static std::size_t held_bytes(const FftShape& shape);

  void queue(Stream& stream, int sign, std::byte* in, std::byte* out, std::byte* work) override;

 private:
  // Delegating to this lets the destructor release the handle if planning throws.
  explicit CufftPlan(const Context& context);

  const Context& context_;
  cufftHandle handle_ = 0;
  FftShape shape_;
  std::size_t complex_bytes_ = 0;  // Not 0 if a real transform runs as a complex one.
  std::size_t cufft_work_bytes_ = 0;
};

}  // namespace fftlift::cuda
