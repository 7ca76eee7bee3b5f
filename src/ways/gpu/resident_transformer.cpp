#include "ways/gpu/resident_transformer.hpp"

#include "layout/strided_array.hpp"
#include "ways/gpu/step_queue.hpp"

namespace fftlift {

void ResidentTransformer::run(GpuSession& session, const Arrays& arrays,
                              const Residence& residence) {
  const std::size_t real = real_bytes(problem_.precision);
  const auto reach_of = [&](bool on_device, const void* array, const ByteRuns& runs) {
    if (!on_device) return Reach::host;
    const std::uintptr_t first = runs.span_around(array).begin;
    if (first % real != 0) reject_argument("an array on the GPU is not aligned for its precision");
    return first % (2 * real) == 0 && !problem_.split ? Reach::aligned : Reach::device;
  };
  const auto placement = footprint_.placement_of(arrays);
  if (!placement) reject_argument("the parts of a split array are not aligned alike");
  Device& device = session.device();
  const Key key{*placement, reach_of(residence.in, arrays.in, footprint_.in()),
                reach_of(residence.out, arrays.out, footprint_.out())};
  if (!key_ || !(*key_ == key)) {
    if (overlaps_itself(output_of(problem_, placement->out_imaginary)))
      reject_argument("elements of the output share an address");
    schedule_ =
        resident_schedule(problem_, *placement, std::get<1>(key), std::get<2>(key),
                          [&](const FftShape& shape) { return device.pads_in_place(shape); });
    key_ = key;
    serial_ = new_serial();
  }

  const Layout& layout = schedule_.passes[0].layout;
  const Workspace space = session.store().provide(schedule_, make_fft_at_once);
  const HostArray in = host_array(layout.in, arrays.in, space.buffer(Buffer::in_image));
  const HostArray out = host_array(layout.out, arrays.out, space.buffer(Buffer::out_image));
  const BufferPlaces places{
      in.image, out.image, space.buffer(Buffer::scratch), space.buffer(Buffer::more_scratch),
      in.span,  out.span};
  Stream& programs = device.stream_of_program(residence.stream);
  if (residence.in && residence.out) {
    session.await_arena_on(programs);
    const auto drain = [](Stream* stream) { stream->drain(); };
    std::unique_ptr<Stream, decltype(drain)> after_a_failure(&programs, drain);
    const Replays::Key same_work{serial_, space.serial, in.range().begin, out.range().begin};
    const auto record = [&] { queue_steps(layout.full, places, space, session.stream()); };
    if (!session.pipeline().replays().queue(same_work, session.stream(), record, &programs))
      queue_steps(layout.full, places, space, programs);
    residence.stream != nullptr ? session.lend_arena_to(programs) : programs.finish();
    static_cast<void>(after_a_failure.release());
    return;
  }
  programs.finish();
  session.await_arena();
  if (!residence.in) session.pipeline().upload(in);
  queue_steps(layout.full, places, space, session.stream());
  residence.out ? session.stream().finish() : session.pipeline().download(out);
}

}  // namespace fftlift
