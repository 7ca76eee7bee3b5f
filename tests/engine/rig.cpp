#include "engine/rig.hpp"

#include <gtest/gtest.h>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "device/module.hpp"
#include "support/backend.hpp"

namespace fftlift::test {

Settings device_settings(std::optional<std::size_t> memory_cap) {
  Settings settings;
  settings.route = RouteMode::gpu;
  settings.report_table = true;
  settings.memory_cap = memory_cap;
  return settings;
}

Settings backend_settings() {
  Settings settings = device_settings();
  if (!has_device()) settings.route = RouteMode::cpu;
  return settings;
}

Settings automatic_settings() {
  Settings settings = device_settings();
  settings.route = RouteMode::automatic;
  return settings;
}

Settings with_threads(int threads) {
  Settings settings = automatic_settings();
  settings.threads = threads;
  return settings;
}

Settings verifying_settings() {
  Settings settings = device_settings();
  settings.verify = true;
  return settings;
}

QuietStderr::QuietStderr() { testing::internal::CaptureStderr(); }
QuietStderr::~QuietStderr() { testing::internal::GetCapturedStderr(); }

Rig::Rig(const Settings& settings, const StartThresholds& thresholds, const Allowance& allowance,
         Surroundings surroundings)
    : leak_check(
          &stand_in,
          [](StandIn* device) { EXPECT_EQ(device->device_bytes + device->pinned_bytes, 0U); }),
      engine(
          settings,
          [this](const DeviceChoice& choice) {
            stand_in.could_lock_out_others = choice.may_lock_out_others;
            if (backend() != Backend::gpu) return make_stand_in_device(stand_in);
            return open_device_module(library_folder(), choice);
          },
          thresholds, now(), allowance, std::move(surroundings)) {}

PlanPointer Rig::plan(Sample& sample, unsigned flags) {
  return engine.planner(sample.problem().precision).plan(sample.problem(), sample.arrays(), flags);
}

std::string Rig::run(Plan& plan, Sample& sample) {
  sample.restore();
  plan.execute(sample.arrays());
  return sample.fault();
}

std::string Rig::run(Sample& sample) {
  auto made = plan(sample);
  if (!made) return "no plan for " + describe(sample.problem());
  return run(*made, sample);
}

std::uint64_t Rig::calls(const std::string& reason) const {
  std::uint64_t calls = 0;
  for (const auto& row : engine.summary().rows) {
    for (const auto& route : row.routes) calls += text_of(route).name == reason ? route.calls : 0;
  }
  return calls;
}

std::uint64_t Rig::pinned_calls() const { return totals_of(engine.summary()).pinned_calls; }

bool Rig::has_note(const std::string& part) const {
  return join(engine.summary().notes, "\n").find(part) != std::string::npos;
}

}  // namespace fftlift::test
