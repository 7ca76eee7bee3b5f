#pragma once

#include "cuda/context.hpp"
#include "device/device.hpp"

namespace fftlift::cuda {

class CufftPlan final : public Fft {
 public:
  CufftPlan(const Context& context, const FftShape& shape);
  ~CufftPlan() override;

  std::size_t work_bytes() const override { return work_bytes_; }
  static std::size_t held_bytes(const FftShape& shape);

  void queue(cudaStream_t stream, int sign, void* in, void* out, void* work);

 private:
  // Delegating to this lets the destructor release the handle if planning throws.
  explicit CufftPlan(const Context& context);

  const Context& context_;
  cufftHandle handle_ = 0;
  std::size_t work_bytes_ = 0;
};

}  // namespace fftlift::cuda
