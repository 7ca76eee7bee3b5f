#include <algorithm>

#include "distributed/pencils.hpp"
#include "frontends/shared.hpp"
#include "frontends/status.hpp"

struct fftlift_pencils : fftlift::mpi::Pencils {
  using Pencils::Pencils;
};

using namespace fftlift;

namespace {

bool mpi_is_running() {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started != 0 && ended == 0;
}

void require_mpi() {
  if (!mpi_is_running()) reject_argument("pencils need MPI, between MPI_Init and MPI_Finalize");
}

}  // namespace

fftlift_status fftlift_pencils_create(fftlift_pencils** pencils,
                                      const fftlift_pencils_options* options, MPI_Comm comm) {
  return status_of([&] {
    if (pencils != nullptr) *pencils = nullptr;
    require_mpi();
    if (comm == MPI_COMM_NULL) reject_argument("the communicator is MPI_COMM_NULL");
    fftlift_pencils_options chosen{};
    mpi::check_together(comm, [&] {
      required(pencils, "the place for the pencils");
      chosen = read_sized(options, "the options");
      shared();  // It throws if the libraries do not match.
    });
    *pencils = new fftlift_pencils(shared().engine, chosen, comm);
  });
}

fftlift_status fftlift_pencils_create_f(fftlift_pencils** pencils,
                                        const fftlift_pencils_options* options, MPI_Fint comm) {
  return fftlift_pencils_create(pencils, options,
                                mpi_is_running() ? MPI_Comm_f2c(comm) : MPI_COMM_NULL);
}

// Its communicators cannot be freed once MPI has ended.
void fftlift_pencils_destroy(fftlift_pencils* pencils) {
  if (mpi_is_running()) delete pencils;
}

fftlift_status fftlift_pencils_layout_of(const fftlift_pencils* pencils,
                                         fftlift_pencils_layout* layout) {
  return status_of([&] {
    const PencilRequest& request = required(pencils, "the pencils")->request();
    fftlift_pencils_layout found{checked_size(layout, "the layout"),
                                 {},
                                 {},
                                 {},
                                 {},
                                 request.groups[0].size,
                                 request.groups[1].size};
    std::copy_n(request.field().start.begin(), 3, found.field_start);
    std::copy_n(request.field().count.begin(), 3, found.field_count);
    std::copy_n(request.spectrum().start.begin(), 3, found.spectrum_start);
    std::copy_n(request.spectrum().count.begin(), 3, found.spectrum_count);
    std::memcpy(layout, &found, std::min(found.size, sizeof found));
  });
}

fftlift_status fftlift_pencils_private_run(fftlift_pencils* pencils, int sign, const void* in,
                                           void* out, const char* complaint) {
  return status_of([&] {
    require_mpi();
    required(pencils, "the pencils")->run(sign, in, out, complaint);
  });
}

fftlift_status fftlift_pencils_forward(fftlift_pencils* pencils, const void* field,
                                       void* spectrum) {
  return fftlift_pencils_private_run(pencils, forward_sign, field, spectrum, nullptr);
}

fftlift_status fftlift_pencils_backward(fftlift_pencils* pencils, const void* spectrum,
                                        void* field) {
  return fftlift_pencils_private_run(pencils, backward_sign, spectrum, field, nullptr);
}
