#include "support/stand_in_device.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include "device/spectrum_kernels.hpp"
#include "support/stand_in_work.hpp"
#include "ways/gpu/convolution/line_block.hpp"
#include "ways/gpu/kernels.hpp"

namespace fftlift::test {
namespace {

using Severity = DeviceError::Severity;
constexpr std::size_t page_bytes = 4096;

void require(bool condition, const char* rule) {
  if (condition) return;
  std::fprintf(stderr, "the stand-in device was misused: %s\n", rule);
  std::abort();
}

void wait_while(const std::atomic<bool>& held) {
  while (held) std::this_thread::yield();
}

// The allocations of one kind of memory. One may lie in freed memory that a pin still holds.
class Blocks {
 public:
  void add(const std::byte* first, std::size_t bytes) { bytes_at_.emplace(first, bytes); }
  void remove(const std::byte* first, std::size_t bytes) {
    bytes_at_.erase(bytes_at_.find({first, bytes}));
  }

  bool overlap(AddressRange range) const {
    return std::any_of(bytes_at_.begin(), bytes_at_.end(), [&](const auto& block) {
      return AddressRange::of(block.first, block.second).overlaps(range);
    });
  }

  template <class Byte>
  Byte* checked(Byte* first, std::size_t bytes) const {
    const auto holds = [&](const auto& block) {
      return first + bytes <= block.first + block.second;
    };
    require(std::any_of(std::make_reverse_iterator(bytes_at_.upper_bound({first, SIZE_MAX})),
                        bytes_at_.rend(), holds),
            "outside any allocation of its kind");
    return first;
  }

 private:
  std::multiset<std::pair<const std::byte*, std::size_t>> bytes_at_;
};

struct Machine {
  explicit Machine(StandIn& stand_in) : control(stand_in) {}

  // Counts a call and fails it if its turn has come.
  std::unique_lock<std::mutex> enter() {
    std::unique_lock lock(mutex);
    if (++control.calls == control.failing_call) {
      lost = control.severity == Severity::device_lost;
      throw DeviceError(control.severity, "planted failure");
    }
    if (lost) throw DeviceError(Severity::device_lost, "planted failure");
    return lock;
  }

  void charge(std::size_t bytes) {
    if (control.device_bytes + bytes > control.capacity) {
      throw DeviceError(Severity::out_of_memory, "the stand-in device is full");
    }
    control.peak_device_bytes =
        std::max<std::size_t>(control.peak_device_bytes, control.device_bytes += bytes);
  }

  StandIn& control;
  std::mutex mutex;
  bool lost = false;
  Blocks device;
  Blocks pinned;
};

class Queue {
 public:
  void push(std::function<void()> work) { waiting_.push_back(std::move(work)); }
  std::size_t end() const { return done_ + waiting_.size(); }
  void run_to(std::size_t position) {
    for (; done_ < position; ++done_) {
      waiting_.front()();
      waiting_.pop_front();
    }
  }

 private:
  std::deque<std::function<void()>> waiting_;
  std::size_t done_ = 0;
};

struct StandInEvent final : Event {
  explicit StandInEvent(Machine& owner) : machine(owner) {}

  bool reached() override {
    const auto lock = machine.enter();
    require(queue != nullptr, "an event was never recorded");
    if (!std::exchange(asked, true)) return false;
    queue->run_to(position);
    return true;
  }

  Machine& machine;
  Queue* queue = nullptr;
  std::size_t position = 0;
  bool asked = false;
};

struct StandInRecording final : Recording {
  std::vector<std::function<void()>> work;
};

class StandInStream final : public Stream {
 public:
  explicit StandInStream(Machine& machine) : machine_(machine) {}

  void upload(std::byte* image, const std::byte* host, const Rows& rows) override {
    queue_through_pins([=] {
      for (std::size_t r = 0; r < rows.count; ++r) {
        std::memcpy(on_device(image + r * rows.width, rows.width),
                    machine_.pinned.checked(host + r * rows.pitch, rows.width), rows.width);
      }
    });
  }
  void download(std::byte* host, const std::byte* image, const Rows& rows) override {
    queue_through_pins([=] {
      for (std::size_t r = 0; r < rows.count; ++r) {
        std::memcpy(machine_.pinned.checked(host + r * rows.pitch, rows.width),
                    on_device(image + r * rows.width, rows.width), rows.width);
      }
      if (machine_.control.flips_bits && rows.width > 512) host[5] ^= std::byte{0x10};
    });
  }
  void copy(std::byte* to, const std::byte* from, std::size_t bytes) override {
    queue([=] { std::memcpy(on_device(to, bytes), on_device(from, bytes), bytes); });
  }

  void transform(const FftShape& shape, int sign, std::byte* in, std::byte* out, std::byte* work,
                 std::size_t work_bytes) {
    const auto addresses =
        reinterpret_cast<std::uintptr_t>(in) | reinterpret_cast<std::uintptr_t>(out);
    require(addresses % (2 * real_bytes(shape.precision)) == 0, "a misaligned transform");
    queue([=] {
      const bool is_padded = in == out && shape.kind != Kind::c2c;
      const auto n = static_cast<std::size_t>(shape.n[shape.rank - 1]);
      const std::size_t real = real_bytes(shape.precision);
      const ByteRuns rows{
          0, n * real, {{static_cast<std::size_t>(spectrum_rows(shape)), 2 * (n / 2 + 1) * real}}};
      std::vector<std::byte> dense(is_padded ? rows.image_bytes() : 0);
      if (is_padded && shape.kind == Kind::r2c) gather(rows, in, 0, dense.size(), dense.data());
      host_transform(
          shape, sign,
          is_padded && shape.kind == Kind::r2c ? dense.data() : on_device(in, shape.input_bytes()),
          is_padded && shape.kind == Kind::c2r ? dense.data()
                                               : on_device(out, shape.output_bytes()));
      if (shape.kind == Kind::c2r) poison(in, shape.input_bytes());
      if (is_padded && shape.kind == Kind::c2r) scatter(rows, out, 0, dense.size(), dense.data());
      poison(on_device(work, work_bytes), work_bytes);
    });
  }

  void launch(const Kernel& given) override {
    const auto* const first = static_cast<const std::byte*>(given.body);
    queue_through_pins([this, given, body = std::vector(first, first + given.bytes)] {
      Kernel kernel = given;
      kernel.body = body.data();
      check_as<CompareProbes, AddToDigest, MoveElements<4>, MoveElements<8>, MoveElements<16>,
               Symmetrize<float>, Symmetrize<double>, LineKernel<float>, LineKernel<double>>(
          kernel);
      kernel.loop != nullptr ? kernel.run_on_host()
                             : host_line_pass(*static_cast<const LinePass*>(kernel.body));
      if (machine_.control.after_kernel) machine_.control.after_kernel(kernel);
    });
  }

  std::unique_ptr<Recording> record_work(const std::function<void()>& queue_work) override {
    recording_ = std::make_unique<StandInRecording>();
    try {
      queue_work();
    } catch (const DeviceError&) {
      recording_.reset();
      throw;
    }
    return std::move(recording_);
  }
  void replay(Recording& recording) override {
    const auto lock = machine_.enter();
    ++machine_.control.replays;
    for (const auto& work : static_cast<StandInRecording&>(recording).work) queue_.push(work);
  }

  double time_work(const std::function<void()>& /*queue_work*/) override { return 1e-6; }

  void record(Event& event) override {
    const auto lock = machine_.enter();
    auto& recorded = static_cast<StandInEvent&>(event);
    recorded.queue = &queue_;
    recorded.position = queue_.end();
    recorded.asked = false;
  }
  void wait_for(Event& event) override {
    const auto& recorded = static_cast<StandInEvent&>(event);
    require(recorded.queue != nullptr, "an event was never recorded");
    queue([other = recorded.queue, position = recorded.position] { other->run_to(position); });
  }
  void finish() override {
    const auto lock = machine_.enter();
    queue_.run_to(queue_.end());
  }
  void drain() noexcept override {
    const std::lock_guard lock(machine_.mutex);
    if (!machine_.lost) queue_.run_to(queue_.end());
  }

 private:
  void queue(std::function<void()> work) {
    const auto lock = machine_.enter();
    recording_ ? recording_->work.push_back(std::move(work)) : queue_.push(std::move(work));
  }

  // Work that reaches host memory is queued through this.
  void queue_through_pins(const std::function<void()>& work) {
    queue([&control = machine_.control, work] {
      auto& bytes = control.stale_bytes;
      std::swap_ranges(bytes.begin(), bytes.end(), control.stale_page);
      work();
      std::swap_ranges(bytes.begin(), bytes.end(), control.stale_page);
    });
  }

  template <class Byte>
  Byte* on_device(Byte* first, std::size_t bytes) const {
    return machine_.device.checked(first, bytes);
  }

  template <class... Bodies>
  void check_as(const Kernel& kernel) const {
    ((body_as<Bodies>(kernel) != nullptr ? check(*body_as<Bodies>(kernel)) : void()), ...);
  }

  template <std::size_t Bytes>
  void check(const MoveElements<Bytes>& move) const {
    const auto* const image = static_cast<const std::byte*>(move.to_image ? move.to : move.from);
    on_device(static_cast<const std::byte*>(move.to_image ? move.from : move.to),
              static_cast<std::size_t>(move.count) * Bytes);
    for (std::int64_t i = 0; i < move.count; ++i)
      on_device(image + move.place_in_image(i) * std::int64_t{Bytes}, Bytes);
  }

  template <class Real>
  void check(const Symmetrize<Real>& body) const {
    on_device(reinterpret_cast<std::byte*>(body.spectrum), body.shape.input_bytes());
  }

  void check(const CompareProbes& body) const {
    for (const Probe* probe = body.probes; probe < body.probes + body.count; ++probe) {
      machine_.pinned.checked(reinterpret_cast<const std::byte*>(probe), sizeof *probe);
      machine_.pinned.checked(probe->first, probe->bytes);
    }
  }

  void check(const AddToDigest& body) const {
    on_device(reinterpret_cast<const std::byte*>(body.image), body.end * sizeof *body.image);
    machine_.pinned.checked(reinterpret_cast<std::byte*>(body.digest), sizeof *body.digest);
    require(body.partials->arrived == 0, "the count of blocks was not cleared");
    ++machine_.control.digests;
  }

  void check(const LinePass& pass) const {
    require(pass.shared_bytes() <= machine_.control.shared_bytes, "too much shared memory");
    require(pass.threads > 0 && pass.threads <= LinePass::max_threads, "an impossible block");
    for (const Lines& lines : {pass.from, pass.to})
      on_device(static_cast<std::byte*>(lines.data), 1);
  }

  Machine& machine_;
  Queue queue_;
  std::unique_ptr<StandInRecording> recording_;
};

struct StandInFft final : Fft {
  StandInFft(Machine& owner, const FftShape& planned) : machine(owner), shape(planned) {
    machine.charge(StandIn::bytes_per_fft);
    ++machine.control.ffts_made;
  }
  ~StandInFft() override { machine.control.device_bytes -= StandIn::bytes_per_fft; }

  std::size_t work_bytes() const override { return shape.rank > 1 ? shape.input_bytes() : 0; }
  void queue(Stream& stream, int sign, std::byte* in, std::byte* out, std::byte* work) override {
    static_cast<StandInStream&>(stream).transform(shape, sign, in, out, work, work_bytes());
  }

  Machine& machine;
  FftShape shape;
};

class StandInDevice final : public Device {
 public:
  explicit StandInDevice(StandIn& control) : machine_(control) {
    wait_while(control.hold_start);
    machine_.enter();
  }

  std::string name() const override { return "stand-in"; }
  std::string software() const override { return "no driver"; }
  void begin_turn(const char* label) override {
    const std::lock_guard lock(machine_.mutex);
    ++machine_.control.open_turns;
    machine_.control.last_label = label;
  }
  void end_turn() noexcept override { --machine_.control.open_turns; }
  std::size_t total_bytes() const noexcept override { return machine_.control.capacity; }
  double relative_speed() const noexcept override { return machine_.control.relative_speed; }
  bool has_watchdog() const noexcept override { return machine_.control.has_watchdog; }
  std::size_t free_bytes() override {
    const auto lock = machine_.enter();
    return machine_.control.capacity - machine_.control.device_bytes;
  }

  Memory allocate(std::size_t bytes) override {
    const auto lock = machine_.enter();
    machine_.charge(bytes);
    ++machine_.control.allocations;
    return block(bytes, machine_.device, machine_.control.device_bytes);
  }
  Memory allocate_pinned(std::size_t bytes) override {
    const auto lock = machine_.enter();
    machine_.control.pinned_bytes += bytes;
    return block(bytes, machine_.pinned, machine_.control.pinned_bytes);
  }

  Memory pin(AddressRange pages) override {
    const auto lock = machine_.enter();
    require(pages.begin % page_bytes == 0 && pages.end % page_bytes == 0,
            "a pin of part of a page");
    require(!machine_.pinned.overlap(pages), "pinned twice");
    machine_.control.pinned_bytes += pages.bytes();
    auto* const first =
        reinterpret_cast<std::byte*>(pages.begin);  // NOLINT(performance-no-int-to-ptr)
    return adopt(first, pages.bytes(), machine_.pinned, machine_.control.pinned_bytes,
                 [&control = machine_.control, pages](void*) {
                   if (pages.contains(control.stale_page)) control.stale_bytes.clear();
                 });
  }
  std::uint64_t page_faults() const noexcept override { return machine_.control.page_faults; }
  bool program_uses_it() noexcept override { return machine_.control.used_by_program; }
  bool shares_managed_memory() const noexcept override {
    return machine_.control.shares_managed_memory;
  }
  Place place_of(const void* address) noexcept override {
    const std::lock_guard lock(machine_.mutex);
    return machine_.device.overlap(AddressRange::of(address, 1)) ? Place::this_device : Place::host;
  }
  Stream& stream_of_program(void* handle) override {
    const auto lock = machine_.enter();
    return programs_streams_.try_emplace(handle, machine_).first->second;
  }
  bool pads_in_place(const FftShape& shape) const noexcept override { return shape.n[0] % 3 != 0; }
  int multiprocessors() const noexcept override { return 3; }
  std::size_t shared_bytes() const noexcept override { return machine_.control.shared_bytes; }

  std::unique_ptr<Stream> make_stream() override { return make<StandInStream>(); }
  std::unique_ptr<Event> make_event() override { return make<StandInEvent>(); }
  std::unique_ptr<Fft> make_fft(const FftShape& shape) override {
    wait_while(machine_.control.hold_planning);
    return make<StandInFft>(shape);
  }
  std::size_t fft_bytes(const FftShape& /*shape*/) const noexcept override {
    return StandIn::bytes_per_fft;
  }

 private:
  template <class Made, class... Arguments>
  std::unique_ptr<Made> make(const Arguments&... arguments) {
    const auto lock = machine_.enter();
    return std::make_unique<Made>(machine_, arguments...);
  }

  Memory block(std::size_t bytes, Blocks& blocks, std::atomic<std::size_t>& in_use) {
    auto* const first =
        static_cast<std::byte*>(std::aligned_alloc(page_bytes, round_up(bytes, page_bytes)));
    poison(first, bytes);
    return adopt(first, bytes, blocks, in_use, std::free);
  }

  Memory adopt(std::byte* first, std::size_t bytes, Blocks& blocks,
               std::atomic<std::size_t>& in_use, const std::function<void(void*)>& release) {
    blocks.add(first, bytes);
    return {first, [this, bytes, &blocks, &in_use, release](std::byte* released) {
              const std::lock_guard lock(machine_.mutex);
              blocks.remove(released, bytes);
              in_use -= bytes;
              release(released);
            }};
  }

  Machine machine_;
  std::map<void*, StandInStream> programs_streams_;
};

}  // namespace

std::unique_ptr<Device> make_stand_in_device(StandIn& control) {
  return std::make_unique<StandInDevice>(control);
}

}  // namespace fftlift::test
