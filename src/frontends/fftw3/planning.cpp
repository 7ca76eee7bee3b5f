#include "frontends/fftw3/planning.hpp"

#include "frontends/fftw3/makers.hpp"
#include "problem/mkl.hpp"

namespace fftlift {
namespace {

// A plan that the library has made as it was asked to, and will destroy.
class AdoptedPlan final : public OwnPlan {
 public:
  AdoptedPlan(const FftwServer& server, FftwPlan handle, const Request& request)
      : OwnPlan(server.own.library),
        server_(server),
        handle_(handle),
        problem_(request.problem),
        planned_(request.arrays) {}

  void execute(const Arrays& arrays) const override {
    const FftwLibrary& complete = server_.own.library;
    if (server_.form == FftwServer::Form::mkl)
      return complete.functions().execute_on(handle_, problem_.kind, problem_.split, arrays);
    if (arrays.in == planned_.in && arrays.out == planned_.out && as_planned_ != nullptr)
      return as_planned_(handle_);
    on_new_arrays_ != nullptr ? on_new_arrays_(handle_, arrays.in, arrays.out)
                              : library.transform_once(problem_, arrays);
  }

  bool follows_problem(const Arrays& arrays) const override {
    return server_.form != FftwServer::Form::mkl || mkl_follows(problem_, arrays);
  }
  void* handle() const override { return handle_; }
  Direct direct() const override {
    if (server_.form != FftwServer::Form::mkl) return on_new_arrays_;
    return problem_.split ? nullptr : server_.own.library.functions().execute_for(problem_.kind);
  }

 private:
  // A part of FFTW has only the functions that its module calls.
  template <class Function>
  Function of_part(const std::string& name) const {
    if (server_.form == FftwServer::Form::mkl) return nullptr;
    const QuietLoader quiet;
    return find_symbol<Function>(server_.library, symbol_prefix(problem_.precision) + name);
  }

  const FftwServer& server_;
  void* const handle_;
  const Problem problem_;
  const Arrays planned_;
  void (*const as_planned_)(FftwPlan) = of_part<void (*)(FftwPlan)>("execute");
  const Direct on_new_arrays_ = of_part<Direct>(
      std::array{"execute_dft", "execute_dft_r2c", "execute_dft_c2r", "execute_r2r"}.at(
          static_cast<std::size_t>(problem_.kind)));
};

// One that stays on MKL, but for device arrays, which MKL cannot reach.
class KeptPlan final : public Plan {
 public:
  KeptPlan(FftwServer& mkl, FftwPlan its_handle, Request request)
      : own_(mkl.own), problem_(std::move(request.problem)) {
    handle = its_handle;
    kind = problem_.kind;
    arrays = request.arrays;
  }

  void execute(const Arrays& on) override {
    Engine& engine = Process::get().engine;
    if (const Residence residence = engine.device_arrays().residence_of(on, bytes_))
      return own_.planner.transform_of(problem_)->execute_on_device(on, residence);
    engine.router().run_foreign(
        [&] { own_.library.functions().execute_on(handle, kind, split, on); });
  }

 private:
  Engine::Own& own_;
  const Problem problem_;
  const std::size_t bytes_ = moved_bytes(problem_);
};

FftwPlan enter(PlanPointer plan, FftwServer& server) {
  if (!plan) return nullptr;
  FftwPlan handle = plan->handle;
  plan->server = &server;
  plan->maker = server.library;
  forget_maker(handle);
  Process::get().registry.add(std::move(plan));
  return handle;
}

FftwPlan plan_on_fftw(FftwServer& server, Request request, unsigned flags) {
  if (!request.valid) return nullptr;
  request.check_sign();
  return enter(server.own.planner.plan(std::move(request.problem), request.arrays, flags,
                                       Planner::Holder::program),
               server);
}

void adopt(FftwServer& server, FftwPlan handle, Request request) {
  const bool on_mkl = server.form == FftwServer::Form::mkl;
  const bool understood = on_mkl ? mkl_follows(request.problem) && std::abs(request.given_sign) == 1
                                 : !request.problem.split;
  if (!request.valid) return;
  if (!understood) {
    if (request.problem.kind == Kind::r2r &&
        Process::get().engine.device_arrays().program_has_cuda())
      enter(PlanPointer(new KeptPlan(server, handle, std::move(request))), server);
    return;
  }
  // MKL halves the first of these dimensions, and FFTW the last.
  if (on_mkl && request.is_fortran_guru)
    std::reverse(request.problem.dims.begin(), request.problem.dims.end());
  request.problem.keeps_input = on_mkl && !request.problem.in_place;
  auto own = std::make_unique<AdoptedPlan>(server, handle, request);
  enter(server.own.planner.adopt(std::move(request.problem), request.arrays, std::move(own)),
        server);
}

// A program that took -lfftlift in place of -lfftw3 may have MKL only for its LAPACK.
FftwPlan plan_in_mkls_place(const FftwServer& mkl, Request request, unsigned flags) {
  try {
    Engine::Own& own = Process::get().engine.stand_in(request.problem.precision);
    if (!own.library.is_fftw()) return nullptr;
    static auto& servers = *new std::array<std::optional<FftwServer>, 2>;
    auto& server = servers.at(static_cast<std::size_t>(request.problem.precision));
    const std::lock_guard lock(own.library.mutex);
    if (!server)
      server.emplace(
          FftwServer{FftwServer::Form::fftw, own, own.library.handle(), mkl.wide_integers});
    return plan_on_fftw(*server, std::move(request), flags);
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace

FftwPlan plan_for(const Target& target, unsigned flags,
                  FunctionRef<FftwPlan(void* function)> as_it_came,
                  FunctionRef<Request(bool wide_integers)> read_request) {
  FftwServer* const server = server_of(target);
  if (takes_over(server, target))
    return plan_on_fftw(*server, read_request(server->wide_integers), flags);
  // The caller may have meant FFTW, and MKL would read some layouts differently.
  if (target.is_guess && server != nullptr && server->form == FftwServer::Form::mkl) {
    Request request = read_request(server->wide_integers);
    FftwPlan handle = request.valid && !mkl_follows(request.problem)
                          ? plan_in_mkls_place(*server, std::move(request), flag::estimated(flags))
                          : nullptr;
    if (handle != nullptr) return handle;
  }
  // A module's own FFTW calls its other planners by name, and only the first call counts.
  static thread_local bool nested = false;
  if (nested) return as_it_came(target.function);
  nested = true;
  FftwPlan handle = as_it_came(target.function);
  nested = false;
  forget_maker(handle);
  if (server != nullptr && handle != nullptr)
    adopt(*server, handle, read_request(server->wide_integers));
  if (server != nullptr && handle == nullptr && (target.relinked || target.is_guess))
    return plan_in_mkls_place(*server, read_request(server->wide_integers), flags);
  if (handle != nullptr && Process::get().registry.find(handle) == nullptr)
    remember_maker(handle, target);
  return handle;
}

}  // namespace fftlift
