#include "ways/gpu/transfer/pin_check.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace fftlift {
namespace {

// With a constant length, a whole word is one move instead of a call.
void copy_word(void* to, const void* from, std::size_t bytes) {
  bytes == Probe::word_bytes ? std::memcpy(to, from, Probe::word_bytes)
                             : std::memcpy(to, from, bytes);
}

Word<Probe::word_bytes> word_at(const std::byte* first, std::size_t bytes) {
  Word<Probe::word_bytes> word{};
  copy_word(&word, first, bytes);
  return word;
}

}  // namespace

PinCheck::PinCheck(Device& device)
    : device_(device),
      page_bytes_(static_cast<std::size_t>(getpagesize())),
      stream_(device.make_stream()),
      compared_(device.make_event()) {}

// Marsaglia's xorshift.
std::uint64_t PinCheck::next_random() {
  random_ ^= random_ << 13;
  random_ ^= random_ >> 7;
  return random_ ^= random_ << 17;
}

void PinCheck::begin(const TransferJob& job) {
  std::size_t most = 1;
  for (const HostArray* const array : {&job.in, &job.out}) {
    if (array->pinned) most += array->runs.span_bytes() / page_bytes_ + 2 * job.slices + 2;
  }
  if (most > capacity_) {
    capacity_ = 0;
    memory_.reset();
    memory_ = device_.allocate_pinned((most + most / 2) * sizeof(Probe));
    capacity_ = most + most / 2;
  }
  *flag() = 0;
  end_ = 0;
  keeps_originals_ = job.overwrites_input;
}

// A word at a random place, so that a column of zeros does not hide a page on every call.
void PinCheck::add(const HostArray& array, std::size_t begin, std::size_t end,
                   AddressRange except) {
  if (!array.pinned) return;
  const std::uintptr_t span = array.range().begin;
  std::uintptr_t next = array.pinned->begin;  // The first page without a probe.
  Probe* probe = probes() + end_;
  const auto add_row = [&](std::uintptr_t first, std::uintptr_t last) {
    for (last = std::min(last, array.pinned->end); (first = std::max(first, next)) < last;) {
      next = (first | (page_bytes_ - 1)) + 1;
      if (except.overlaps({next - page_bytes_, next})) continue;
      const std::uintptr_t stop = std::min(next, last);
      const std::uintptr_t word = (first + ((next_random() >> 32) * (stop - first) >> 32)) &
                                  ~std::uintptr_t{Probe::word_bytes - 1};
      const std::uintptr_t from = std::max(word, first);
      *probe++ = {array.span + (from - span),
                  static_cast<std::uint32_t>(std::min(word + Probe::word_bytes, stop) - from), 0};
    }
  };
  array.runs.for_each_rows(begin, std::min(end, array.runs.image_bytes()),
                           [&](std::size_t in_span, std::size_t /*in_image*/, const Rows& rows) {
                             for (std::size_t row = 0, at = span + in_span; row < rows.count;
                                  ++row, at += rows.pitch)
                               add_row(at, at + rows.width);
                           });
  end_ = static_cast<std::size_t>(probe - probes());
}

void PinCheck::choose(const TransferJob& job, std::size_t step) {
  const std::size_t out_begin = step * job.out_slice_bytes;
  const std::size_t out_end = std::min(out_begin + job.out_slice_bytes, job.out.runs.image_bytes());
  AddressRange written;  // A page in it gets the stronger check alone.
  if (job.overwrites_input && job.out.pinned) {
    const std::uintptr_t span = job.out.range().begin;
    written = {span + job.out.runs.span_offset(out_begin),
               span + job.out.runs.span_offset(out_end - 1) + 1};
  }
  step_begin_ = end_;
  const std::size_t in_slices = job.has_one_result ? job.slices : 1;
  add(job.in, step * job.in_slice_bytes, (step + in_slices) * job.in_slice_bytes, written);
  outputs_begin_ = end_;
  add(job.out, out_begin, out_end, {});

  for (Probe* probe = probes() + step_begin_; probe < probes() + outputs_begin_; ++probe)
    probe->hash = Probe::hash_of(word_at(probe->first, probe->bytes));
  originals_.resize(keeps_originals_ ? end_ - outputs_begin_ : 0);
  for (std::size_t i = 0; i < originals_.size(); ++i)
    originals_[i] = word_at(probes()[outputs_begin_ + i].first, probes()[outputs_begin_ + i].bytes);
}

Event& PinCheck::launch() {
  const std::array<std::uint64_t, 2> nonce{next_random(), next_random()};
  const auto* const bytes = reinterpret_cast<const std::byte*>(nonce.data());
  for (Probe* probe = probes() + outputs_begin_; probe < probes() + end_; ++probe) {
    copy_word(probe->first, bytes, probe->bytes);
    probe->hash = Probe::hash_of(word_at(bytes, probe->bytes));
  }
  has_written_ = true;
  if (end_ > step_begin_) {
    stream_->launch(CopyKernels::of(CompareProbes{static_cast<std::int64_t>(end_ - step_begin_),
                                                  probes() + step_begin_, flag()}));
  }
  stream_->record(*compared_);
  return *compared_;
}

void PinCheck::require_match() {
  found_stale_pin_ = *flag() != 0;
  if (found_stale_pin_) {
    throw DeviceError(DeviceError::Severity::call_failed,
                      "a pinned array's pages were replaced, so no array is pinned from now on");
  }
  has_written_ = false;
}

void PinCheck::restore() {
  for (std::size_t i = 0; has_written_ && i < originals_.size(); ++i)
    copy_word(probes()[outputs_begin_ + i].first, &originals_[i],
              probes()[outputs_begin_ + i].bytes);
  has_written_ = false;
}

}  // namespace fftlift
