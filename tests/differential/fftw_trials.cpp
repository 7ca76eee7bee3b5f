#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>
#include <sstream>

#include "differential/trial.hpp"
#include "ways/own/library.hpp"

namespace fftlift::test {
namespace {

bool is_on_mkl() { return function_named("MKL_Get_Version_String") != nullptr; }

void append(std::vector<Word>& list, const std::vector<Word>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

std::vector<Word> column_of(const std::vector<Dim>& dims, std::ptrdiff_t Dim::*field) {
  std::vector<Word> column;
  column.reserve(dims.size());
  for (const Dim& dim : dims) column.push_back(dim.*field);
  return column;
}

Places places_of(const Problem& problem, bool input) {
  std::vector<Dim> dims = problem.batch;
  dims.insert(dims.end(), problem.dims.begin(), problem.dims.end());
  const bool complex = input ? has_complex_input(problem.kind) : has_complex_output(problem.kind);
  if (complex && has_half_spectrum(problem.kind)) dims.back().n = dims.back().n / 2 + 1;
  return {column_of(dims, &Dim::n), column_of(dims, input ? &Dim::in_stride : &Dim::out_stride), 0,
          complex && !problem.split ? 2 : 1};
}

// One of FFTW's planners, with its arguments in either language.
class Request {
 public:
  Request(RandomProblems& random, bool wide)
      : random_(random), fortran(random.one_in(2)), integers(fortran, fortran && wide ? 8 : 4) {
    const auto fits = [](const Places& p) {
      return std::max(-p.all.front(), p.all.back()) < Trial::room;
    };
    do {
      problem = random.next(300);
    } while (!fits(places_of(problem, true)) || !fits(places_of(problem, false)));
    if (problem.kind == Kind::c2c && !problem.split) problem.sign = random.one_in(2) ? -1 : 1;
  }

  // Returns the name, after "plan_".
  std::string describe(const std::array<Word, 4>& arrays) {
    const int form = problem.split ? 0 : random_.between(0, 2);
    const std::string kind =
        std::array{"dft", "dft_r2c", "dft_c2r", "r2r"}.at(static_cast<std::size_t>(problem.kind));
    std::string name = form == 0 ? guru(kind, arrays) : simple(kind, arrays, form == 1);
    if (problem.kind == Kind::c2c && !problem.split)
      arguments.push_back(integers.one(problem.sign));
    if (problem.kind != Kind::r2r) return name;
    const auto kinds = ordered({problem.r2r_kinds.begin(), problem.r2r_kinds.end()});
    if (name.back() != 'd') arguments.push_back(integers.list(kinds));
    for (std::size_t d = 0; name.back() == 'd' && d < kinds.size(); ++d)
      arguments.push_back(integers.one(kinds[d]));
    return name;
  }

  std::vector<Word> array_arguments(const std::array<Word, 4>& a) const {
    if (!problem.split) return {a[0], a[1]};
    if (problem.kind == Kind::c2c) return {a[0], a[2], a[1], a[3]};
    return problem.kind == Kind::r2c ? std::vector{a[0], a[1], a[3]}
                                     : std::vector{a[0], a[2], a[1]};
  }

  std::string named(const std::string& stem) const {
    const bool is_double = problem.precision == Precision::f64;
    if (fortran) return (is_double ? "dfftw_" : "sfftw_") + stem + "_";
    return (is_double ? "fftw_" : "fftwf_") + stem;
  }

 private:
  std::vector<Word> ordered(std::vector<Word> list) const {
    if (fortran) std::reverse(list.begin(), list.end());
    return list;
  }

  std::string guru(const std::string& kind, const std::array<Word, 4>& arrays) {
    const bool sixty_four = !fortran && random_.one_in(2);
    for (const auto* const dims : {&problem.dims, &problem.batch}) {
      arguments.push_back(integers.one(static_cast<Word>(dims->size())));
      std::vector<Word> fields;
      for (const Dim& dim : *dims) append(fields, {dim.n, dim.in_stride, dim.out_stride});
      if (!fortran) arguments.push_back(sixty_four ? word(dims->data()) : integers.list(fields));
      for (const auto field : {&Dim::n, &Dim::in_stride, &Dim::out_stride}) {
        const std::vector<Word> column = column_of(*dims, field);
        if (fortran) arguments.push_back(integers.list(is_on_mkl() ? ordered(column) : column));
      }
    }
    append(arguments, array_arguments(arrays));
    return (sixty_four ? "guru64_" : "guru_") + std::string(problem.split ? "split_" : "") + kind;
  }

  // Lays one side out as the basic and advanced planners do. Returns its arguments.
  std::vector<Word> embed(std::ptrdiff_t Dim::*stride, bool complex, Word step, Word padding,
                          Word gap) {
    std::vector<Word> extents = column_of(problem.dims, &Dim::n);
    if (has_half_spectrum(problem.kind) && (complex || problem.in_place))
      extents.back() = (extents.back() / 2 + 1) * (complex ? 1 : 2);
    const Word unit = has_half_spectrum(problem.kind) && problem.in_place && !complex ? 2 : 1;
    extents.back() += padding * unit;
    Word inside = step;
    for (std::size_t d = extents.size(); d-- > 0; inside *= extents[d])
      problem.dims[d].*stride = inside;
    for (Dim& dim : problem.batch) dim.*stride = inside + gap * unit;
    const bool given = fortran || padding > 0 || random_.one_in(2);
    return {given ? integers.list(ordered(extents)) : 0, integers.one(step),
            integers.one(inside + gap * unit)};
  }

  std::string simple(const std::string& kind, const std::array<Word, 4>& arrays, bool many) {
    problem.batch.assign(many ? 1 : 0, {random_.between(1, 3), 0, 0});
    const auto any = [&](int least, int most) -> Word {
      return many ? random_.between(least, most) : least;
    };
    const bool real_in_place = problem.in_place && has_half_spectrum(problem.kind);
    std::array shape{real_in_place ? 1 : any(1, 2), any(0, 1), any(0, 3)};
    const auto in =
        embed(&Dim::in_stride, has_complex_input(problem.kind), shape[0], shape[1], shape[2]);
    if (!problem.in_place) shape = {any(1, 2), any(0, 1), any(0, 3)};
    const auto out =
        embed(&Dim::out_stride, has_complex_output(problem.kind), shape[0], shape[1], shape[2]);
    const std::vector<Word> n = ordered(column_of(problem.dims, &Dim::n));
    if (!many && n.size() <= 3 && random_.one_in(2)) {
      for (const Word length : n) arguments.push_back(integers.one(length));
      append(arguments, {arrays[0], arrays[1]});
      return kind + "_" + std::to_string(n.size()) + "d";
    }
    arguments = {integers.one(static_cast<Word>(n.size())), integers.list(n)};
    if (!many) {
      append(arguments, {arrays[0], arrays[1]});
      return kind;
    }
    append(arguments, {integers.one(problem.batch[0].n), arrays[0], in[0], in[1], in[2], arrays[1],
                       out[0], out[1], out[2]});
    return "many_" + kind;
  }

  RandomProblems& random_;

 public:
  const bool fortran;
  Integers integers;
  Problem problem;
  std::vector<Word> arguments;
};

void note_problem(Trial& trial, const Problem& problem) {
  trial.note(problem.in_place ? "in place" : "out of place");
  for (const auto* const dims : {&problem.dims, &problem.batch}) {
    for (const Dim& dim : *dims)
      trial.note(dims == &problem.dims ? "dim" : "batch", {dim.n, dim.in_stride, dim.out_stride});
  }
}

void ignore_spoiled_input(Trial& trial, const Problem& problem, unsigned flags) {
  const bool usually_spoils = problem.kind == Kind::c2r || problem.kind == Kind::r2r;
  const bool may_spoil =
      (flags & flag::destroy_input) != 0 || (usually_spoils && (flags & flag::preserve_input) == 0);
  if (!problem.in_place && (is_on_mkl() || !may_spoil)) return;
  const Places output = places_of(problem, false);
  trial.ignore(0, places_of(problem, true), problem.in_place ? &output : nullptr);
  const bool has_both_parts = problem.in_place && has_complex_output(problem.kind);
  if (problem.split && has_complex_input(problem.kind))
    trial.ignore(2, places_of(problem, true), has_both_parts ? &output : nullptr);
}

}  // namespace

void fftw3_trial(RandomProblems& random, bool wide, bool may_measure) {
  Request request(random, wide);
  const Problem& problem = request.problem;
  Trial trial(problem.precision);
  const std::size_t apart = problem.in_place ? 0 : 1;
  const std::array arrays{word(trial.array(0)), word(trial.array(apart)), word(trial.array(2)),
                          word(trial.array(2 + apart))};
  const std::string planner = request.named("plan_" + request.describe(arrays));
  unsigned flags = may_measure && points_of(problem) < 100 ? flag::measure : flag::estimate;
  flags |= std::array{0U, 0U, flag::preserve_input, flag::destroy_input, flag::unaligned}.at(
      static_cast<std::size_t>(random.between(0, 4)));
  trial.note(planner, {flags});
  note_problem(trial, problem);

  const auto make_plan = [&](unsigned how) {
    Word plan = 0;
    std::vector<Word> arguments = request.arguments;
    arguments.push_back(request.integers.one(how));
    if (!request.fortran) return call(planner, arguments);
    arguments.insert(arguments.begin(), word(&plan));
    call(planner, arguments);
    return plan;
  };
  const auto with_plan = [&](const std::string& stem, Word plan, std::vector<Word> more = {}) {
    more.insert(more.begin(), request.fortran ? word(&plan) : plan);
    call(request.named(stem), more);
  };
  const Word plan = make_plan(flags);
  if ((flags & flag::estimate) == 0 && !is_on_mkl()) trial.refill();
  if (plan == 0) return trial.note("refused");
  if (problem.kind == Kind::c2r) {
    std::vector<Dim> dims = problem.batch;
    dims.insert(dims.end(), problem.dims.begin(), problem.dims.end());
    trial.make_hermitian(random, column_of(dims, &Dim::n), column_of(dims, &Dim::in_stride),
                         problem.batch.size(), dims.back().n, 0, problem.split ? 1 : 2);
  }
  const std::string kind =
      std::array{"dft", "dft_r2c", "dft_c2r", "r2r"}.at(static_cast<std::size_t>(problem.kind));
  random.one_in(2) ? with_plan("execute", plan)
                   : with_plan((problem.split ? "execute_split_" : "execute_") + kind, plan,
                               request.array_arguments(arrays));
  with_plan("destroy_plan", plan);
  const Word wise = make_plan(flags | flag::wisdom_only);
  trial.note("has wisdom", {wise != 0 ? 1 : 0});
  if (wise != 0) with_plan("destroy_plan", wise);
  ignore_spoiled_input(trial, problem, flags);
}

// The lines of wisdom come in the order of a hash table.
void fftw3_wisdom() {
  Trial trial(Precision::f64);
  for (const std::string prefix : {"fftw_", "fftwf_"}) {
    const Word text = call(prefix + "export_wisdom_to_string", {});
    // NOLINTNEXTLINE(*-int-to-ptr)
    std::istringstream stream(text != 0 ? reinterpret_cast<char*>(text) : "");
    std::size_t sum = 0;
    for (std::string line; std::getline(stream, line);) sum += std::hash<std::string>{}(line);
    trial.note("wisdom",
               {static_cast<Word>(sum), static_cast<int>(call(prefix + "import_wisdom_from_string",
                                                              {word(stream.str().c_str())}))});
  }
  trial.note(is_on_mkl() || function_named("fftw_version") == nullptr
                 ? ""
                 : static_cast<const char*>(function_named("fftw_version")));
}

void fftw2_trial(RandomProblems& random) {
  constexpr Word use_wisdom = 16;
  Trial trial(Precision::f64);
  const Word n = random.between(1, 200);
  const std::string prefix = random.one_in(2) ? "fftw" : "rfftw";
  const Word plan = call(prefix + "_create_plan",
                         {n, random.one_in(2) ? -1 : 1, random.one_in(2) ? use_wisdom : 0});
  call(prefix + "_one", {plan, word(trial.array(0)), word(trial.array(1))});
  call(prefix + "_destroy_plan", {plan});
  const Word plane =
      call("fftw2d_create_plan", {random.between(1, 20), random.between(1, 20), -1, 0});
  call("fftwnd_one", {plane, word(trial.array(2)), word(trial.array(3))});
  call("fftwnd_destroy_plan", {plane});

  const Word text = call("fftw_export_wisdom_to_string", {});
  trial.note(prefix, {n, static_cast<int>(call("fftw_import_wisdom_from_string", {text})),
                      static_cast<int>(call("fftw_import_wisdom_from_string", {word("none")}))});
  trial.note(*static_cast<const char* const*>(function_named("fftw_version")));
  call("fftw_free", {text});
  call("fftw_free", {call("fftw_malloc", {n})});
  if (random.one_in(10)) call("fftw_forget_wisdom", {});
}

}  // namespace fftlift::test
