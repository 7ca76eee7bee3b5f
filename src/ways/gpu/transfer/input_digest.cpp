#include "ways/gpu/transfer/input_digest.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/numbers.hpp"
#include "base/spin.hpp"
#include "device/copy_kernels.hpp"

namespace fftlift {
namespace {

constexpr std::size_t word_bytes = sizeof(std::uint32_t);
constexpr std::size_t block_words = DigestKeys::block_words;
// Fetching more at once would stall the arithmetic.
constexpr std::size_t burst_words = block_words / 8;

std::uint64_t digest_of_row(const std::byte* row, std::size_t first, std::size_t end) {
  static const auto word_keys = [] {
    std::array<std::uint32_t, block_words> keys{};
    for (std::size_t word = 0; word < block_words; ++word) keys[word] = DigestKeys::of_word(word);
    return keys;
  }();
  std::uint64_t digest = 0;
  while (first < end) {
    const std::size_t words = std::min(end - first, burst_words - first % burst_words);
    const std::uint32_t* const keys = &word_keys[first % block_words];
    // The processor does not prefetch into the next page by itself.
    for (std::size_t line = 0; line < words * word_bytes; line += 64)
      __builtin_prefetch(row + block_words * word_bytes + line);
    std::uint64_t sum = 0;
    for (std::size_t k = 0; k < words; ++k) {
      std::uint32_t word = 0;
      std::memcpy(&word, row + k * word_bytes, word_bytes);
      sum += std::uint64_t{word} * keys[k];
    }
    digest += sum * DigestKeys::of_block(first / block_words);
    first += words;
    row += words * word_bytes;
  }
  return digest;
}

}  // namespace

std::uint64_t digest_on_host(const ByteRuns& runs, const std::byte* span, std::size_t begin,
                             std::size_t end) {
  std::uint64_t digest = 0;
  runs.for_each_rows(begin, end, [&](std::size_t in_span, std::size_t in_image, const Rows& rows) {
    for (std::size_t row = 0; row < rows.count; ++row) {
      const std::size_t first = (in_image + row * rows.width) / word_bytes;
      digest +=
          digest_of_row(span + in_span + row * rows.pitch, first, first + rows.width / word_bytes);
    }
  });
  return digest;
}

void InputDigest::begin(const TransferJob& job, Stream& stream) {
  if (!job.doubts_input) return;
  if (!result_) result_ = device_.allocate_pinned(sizeof(std::uint64_t));
  *of_device() = 0;
  if (!partials_) {
    Memory partials = device_.allocate(sizeof(Partials));
    stream.upload(partials.get() + offsetof(Partials, arrived), result_.get(),
                  Rows{sizeof Partials::arrived});
    stream.finish();
    partials_ = std::move(partials);
  }
  queue_.begin(job.in.runs, job.in.span, CopyQueue::Task::digest);
}

void InputDigest::add_slice(const TransferJob& job, Stream& stream, std::size_t slice) {
  if (!job.doubts_input) return;
  const std::size_t first = job.in.end_of_slices(job.in_slice_bytes, slice) / word_bytes;
  const std::size_t end = job.in.end_of_slices(job.in_slice_bytes, slice + 1) / word_bytes;
  constexpr std::size_t group = AddToDigest::group_words;
  stream.launch(
      CopyKernels::of(AddToDigest{static_cast<std::int64_t>(divide_up(end, group) - first / group),
                                  reinterpret_cast<const std::uint32_t*>(job.in.image), first, end,
                                  reinterpret_cast<Partials*>(partials_.get()), of_device()}));
}

// The queue keeps track of no more pieces than its ring would hold.
void InputDigest::advance(const TransferJob& job) {
  if (job.doubts_input && queue_.release(queue_.copied() + queue_.ring_bytes())) threads_.wake();
}

void InputDigest::complete_on_host(const TransferJob& job) {
  for (Backoff backoff; job.doubts_input && queue_.copied() < job.in.runs.image_bytes();) {
    advance(job);
    if (!queue_.copy_one()) backoff.pause();
  }
}

bool InputDigest::matches(const TransferJob& job) const {
  return !job.doubts_input || *of_device() == queue_.digest();
}

}  // namespace fftlift
