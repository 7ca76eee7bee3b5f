#pragma once

#include <memory>

#include "cuda/context.hpp"

namespace fftlift::cuda {

std::unique_ptr<Stream> make_stream(const Context& context);
std::unique_ptr<Event> make_event(const Context& context);
cudaStream_t handle_of(Stream& stream);

}  // namespace fftlift::cuda
