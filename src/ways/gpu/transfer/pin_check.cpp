#include "ways/gpu/transfer/pin_check.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/spin.hpp"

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

std::size_t steps_of(const TransferJob& job) { return job.has_one_result ? 1 : job.slices; }

}  // namespace

PinCheck::PinCheck(Device& device)
    : device_(device),
      page_bytes_(static_cast<std::size_t>(getpagesize())),
      stream_(device.make_stream()),
      compared_(device.make_event()),
      downloaded_(device.make_event()) {}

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
  marks_.resize(capacity_);
  oldest_mark_ = marks_end_ = marks_.data();
  *flag() = 0;
  uncompared_ = end_ = reinterpret_cast<Probe*>(memory_.get()) + 1;
  probed_steps_ = job.in.pinned && !job.overwrites_input && !job.doubts_input ? 0 : steps_of(job);
  // The mark is a NaN that no arithmetic makes, in either precision.
  for (std::uint32_t& part : mark_.parts)
    part = 0x7ff00000U | static_cast<std::uint32_t>(next_random() >> 45);
}

// A word at a random place, so that a column of zeros does not hide a page on every call.
Probe* PinCheck::pick(const HostArray& array, std::size_t begin, std::size_t end,
                      AddressRange except, Probe* probe) {
  if (!array.pinned) return probe;
  const std::uintptr_t span = array.range().begin;
  std::uintptr_t next = array.pinned->begin;  // The first page without a probe.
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
  return probe;
}

void PinCheck::probe_input(const TransferJob& job, std::size_t step, AddressRange except) {
  const std::size_t slices = job.has_one_result ? job.slices : 1;
  Probe* probe = end_;
  end_ =
      pick(job.in, step * job.in_slice_bytes, (step + slices) * job.in_slice_bytes, except, end_);
  for (; probe < end_; ++probe) probe->hash = Probe::hash_of(word_at(probe->first, probe->bytes));
}

void PinCheck::compare() {
  const Probe* const first = std::exchange(uncompared_, end_);
  if (first < end_) stream_->launch(CopyKernels::of(CompareProbes{end_ - first, first, flag()}));
}

void PinCheck::mark_output(const TransferJob& job, std::size_t step) {
  Probe* mark = marks_end_;
  marks_end_ =
      pick(job.out, step * job.out_slice_bytes, (step + 1) * job.out_slice_bytes, {}, mark);
  for (; mark < marks_end_; ++mark) copy_word(mark->first, &mark_, mark->bytes);
}

bool PinCheck::pass_replaced_marks() {
  const Probe* const oldest = oldest_mark_;
  oldest_mark_ = std::find_if(oldest_mark_, marks_end_, [&](const Probe& mark) {
    return mark.bytes == Probe::word_bytes ? std::memcmp(mark.first, &mark_, sizeof mark_) == 0
                                           : std::memcmp(mark.first, &mark_, mark.bytes) == 0;
  });
  return oldest_mark_ != oldest;
}

bool PinCheck::advance(const TransferJob& job) {
  if (probed_steps_ == steps_of(job)) return pass_replaced_marks();
  probe_input(job, probed_steps_++, {});
  compare();
  return true;
}

void PinCheck::conclude(const TransferJob& job, Stream& downloads) {
  downloads.record(*downloaded_);
  while (probed_steps_ < steps_of(job)) advance(job);
  faults_ = device_.page_faults();
  stream_->finish();
  for (Backoff backoff; oldest_mark_ < marks_end_ && !downloaded_->reached();)
    pass_replaced_marks() ? backoff.reset() : backoff.pause();
  pass_replaced_marks();
  if (oldest_mark_ < marks_end_) *flag() = 1;
  require_match();
}

void PinCheck::choose(const TransferJob& job, std::size_t step) {
  if (step == 0) faults_ = device_.page_faults();
  const std::size_t begin = step * job.out_slice_bytes;
  const std::size_t end = std::min(begin + job.out_slice_bytes, job.out.runs.image_bytes());
  const std::uintptr_t span = job.out.range().begin;
  // A page of the output gets the stronger check alone.
  probe_input(
      job, step,
      {span + job.out.runs.span_offset(begin), span + job.out.runs.span_offset(end - 1) + 1});
  outputs_ = end_;
  end_ = pick(job.out, begin, end, {}, end_);
  originals_.clear();
  for (Probe* probe = outputs_; probe < end_; ++probe) {
    originals_.push_back(word_at(probe->first, probe->bytes));
    probe->hash = Probe::hash_of(word_at(reinterpret_cast<const std::byte*>(&mark_), probe->bytes));
  }
}

Event& PinCheck::launch() {
  for (const Probe* probe = outputs_; probe < end_; ++probe)
    copy_word(probe->first, &mark_, probe->bytes);
  has_written_ = true;
  compare();
  stream_->record(*compared_);
  return *compared_;
}

void PinCheck::require(bool pins_are_good) {
  found_stale_pin_ = !pins_are_good;
  if (found_stale_pin_) {
    throw DeviceError(DeviceError::Severity::call_failed,
                      "a pinned array's pages were replaced, so no array is pinned from now on");
  }
  has_written_ = false;
}

void PinCheck::restore() {
  for (std::size_t i = 0; has_written_ && i < originals_.size(); ++i)
    copy_word(outputs_[i].first, &originals_[i], outputs_[i].bytes);
  has_written_ = false;
}

}  // namespace fftlift
