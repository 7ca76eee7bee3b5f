#include "ways/cpu/thread_scratch.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <atomic>

#include "base/guest.hpp"

namespace fftlift {

// It has no destructor, since exit handlers transform after the first thread's have run.
struct ThreadScratch::Block {
  void* first = nullptr;
  std::size_t bytes = 0;
  std::atomic<bool> is_in_use{false};

  void resize(std::size_t wanted) {
    static const pthread_key_t at_end_of_thread = [] {
      pthread_key_t key{};
      pthread_key_create(&key, [](void* block) { static_cast<Block*>(block)->resize(0); });
      return key;
    }();
    if (bytes > 0) munmap(first, bytes);
    bytes = 0;
    if (wanted == 0) return;
    first = mmap(nullptr, wanted, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (first == MAP_FAILED) return;
    bytes = wanted;
    pthread_setspecific(at_end_of_thread, this);
  }
};

ThreadScratch::ThreadScratch(std::size_t bytes) {
  static thread_local Block of_this_thread;
  block_ = &of_this_thread;
  if (block_->is_in_use.load(std::memory_order_relaxed)) return;
  if (block_->bytes < bytes) {
    const Uninterrupted until_it_is_whole;
    const CallerStateGuard guard;
    block_->resize(round_up(bytes, 64 * kibibyte));
    if (block_->bytes < bytes) return;
  }
  block_->is_in_use.store(true, std::memory_order_relaxed);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  first_ = static_cast<std::byte*>(block_->first);
}

ThreadScratch::~ThreadScratch() {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (first_ != nullptr) block_->is_in_use.store(false, std::memory_order_relaxed);
}

}  // namespace fftlift
