// The two halves of a transfer over the link. Neither ever waits: the pipeline polls them in turn.
#pragma once

#include "ways/gpu/transfer/job.hpp"

namespace fftlift {

class Uploader : public Resource {
 public:
  // Queues what it can, aiming for this point of the image. Returns how far it has queued.
  virtual std::size_t advance(Stream& stream, std::size_t goal) = 0;
};

class Downloader : public Resource {
 public:
  // Queues what it can up to this point of the image. Returns how far it has queued.
  virtual std::size_t advance(Stream& stream, std::size_t limit) = 0;
  // Whether the whole result is in the caller's array.
  virtual bool finished(Stream& stream) = 0;
  // How much of the image may have been written to the caller's array.
  virtual std::size_t touched() const = 0;
  // After a failure: completes what it can without the device. Returns how much is surely written.
  virtual std::size_t salvage() = 0;
};

}  // namespace fftlift
