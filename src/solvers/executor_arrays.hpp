#pragma once

#include <cstdint>
#include <vector>

#include "base/numbers.hpp"
#include "solvers/kernels.hpp"
#include "ways/executor.hpp"

namespace fftlift {

// Arrays on an executor that begin as zeros, and a solver's kernels to run on them.
template <class Kernels>
class ExecutorArrays : public Resource {
 public:
  explicit ExecutorArrays(Executor& own, std::size_t bytes, const std::string& purpose)
      : executor(own) {
    executor.require(bytes, purpose);
  }

  // Keeps the start of an array aligned.
  static constexpr std::int64_t padded(std::int64_t count) {
    return round_up<std::int64_t>(count, 64);
  }

  // The array has `margin` more zeros on either side.
  template <class Value>
  Value* zeros(std::int64_t count, std::int64_t margin = 0) {
    const auto bytes = round_up<std::size_t>(
        static_cast<std::size_t>(count + 2 * padded(margin)) * sizeof(Value), 8);
    std::byte* const first = memory_.emplace_back(executor.allocate(bytes + 8)).get();
    run(Clear<double>{static_cast<std::int64_t>(bytes / 8 + 1), reinterpret_cast<double*>(first)});
    return reinterpret_cast<Value*>(first) + padded(margin);
  }

  template <class Value>
  void put(Value* to, const Value* host, std::int64_t count) {
    if (count > 0) executor.put(to, host, static_cast<std::size_t>(count) * sizeof(Value));
  }
  template <class Value>
  void get(Value* host, const Value* from, std::int64_t count) {
    if (count > 0) executor.get(host, from, static_cast<std::size_t>(count) * sizeof(Value));
  }
  template <class Value>
  Value* copy_of(const std::vector<Value>& host, std::int64_t margin = 0) {
    const auto count = static_cast<std::int64_t>(host.size());
    auto* const copy = zeros<Value>(count, margin);
    put(copy, host.data(), count);
    return copy;
  }

  template <class Body>
  void run(const Body& body) {
    executor.launch(Kernels::of(body));
  }

  Executor& executor;

 private:
  std::vector<Memory> memory_;
};

}  // namespace fftlift
