#include "bench/case.hpp"

#include <climits>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"

namespace fftlift::bench {
namespace {

[[noreturn]] void reject(const Case& parsed, const std::string& why) {
  throw Error("bad case '" + parsed.name + "': " + why + "; see fftlift bench --help");
}

std::int64_t parse_count(const Case& parsed, const std::string& text) {
  const bool digits = !text.empty() && text.size() < 10 &&
                      text.find_first_not_of("0123456789") == std::string::npos;
  if (!digits || std::stol(text) < 1) reject(parsed, "'" + text + "' is not a number from 1");
  return std::stol(text);
}

void parse_sizes(Case& parsed, const std::string& word) {
  const std::vector<std::string> sizes = split(word, 'x');
  if (parsed.shape.rank > 0) reject(parsed, "it has two shapes");
  if (sizes.size() > FftShape::max_rank) reject(parsed, "a shape has at most 3 sizes");
  for (const std::string& size : sizes)
    parsed.shape.n[parsed.shape.rank++] = parse_count(parsed, size);
}

bool parse_r2r_kinds(Case& parsed, const std::string& word) {
  std::vector<int> kinds;
  for (const std::string& name : split(word, ',')) {
    int kind = 0;
    while (kind < r2r_count && name != name_of(static_cast<R2r>(kind))) ++kind;
    if (kind == r2r_count) return false;
    kinds.push_back(kind);
  }
  parsed.shape.kind = Kind::r2r;
  parsed.r2r_kinds = kinds;
  return true;
}

void parse_word(Case& parsed, const std::string& word) {
  if (parse_r2r_kinds(parsed, word)) return;
  for (const Kind kind : {Kind::c2c, Kind::r2c, Kind::c2r}) {
    if (word != name_of(kind)) continue;
    parsed.shape.kind = kind;
    return;
  }
  const std::map<std::string, bool Case::*> switches{
      {"inplace", &Case::in_place},  {"replan", &Case::replan},
      {"capped", &Case::capped},     {"fresh", &Case::fresh},
      {"periodic", &Case::periodic}, {"rough", &Case::rough},
      {"mix", &Case::mix},           {"diagonal", &Case::diagonal},
      {"shift", &Case::shift},       {"warm", &Case::warm},
      {"fields", &Case::fields},     {"layer", &Case::layer},
      {"falling", &Case::falling},   {"stress", &Case::stress},
      {"estimate", &Case::estimate}, {"transposed", &Case::transposed},
      {"faults", &Case::faults}};
  const std::map<std::string, Family> families{
      {"conv", Family::convolution}, {"device", Family::device},
      {"contact", Family::contact},  {"rough", Family::contact},
      {"steady", Family::friction},  {"shift", Family::friction},
      {"dfti", Family::dfti},        {"mix", Family::dfti},
      {"rrb", Family::five_point},   {"diagonal", Family::five_point},
      {"jacobi", Family::jacobi},    {"acoustics", Family::acoustics},
      {"core", Family::core}};
  if (switches.count(word) + families.count(word) > 0) {
    if (switches.count(word) > 0) parsed.*switches.at(word) = true;
    if (families.count(word) > 0) parsed.family = families.at(word);
  } else if (word == "single" || word == "double") {
    parsed.shape.precision = word == "single" ? Precision::f32 : Precision::f64;
  } else if (word.rfind("ranks=", 0) == 0) {
    parsed.family = Family::mpi;
    parsed.ranks = parse_count(parsed, word.substr(word.find('=') + 1));
  } else if (word.rfind("batch=", 0) == 0) {
    parsed.shape.batch = parse_count(parsed, word.substr(word.find('=') + 1));
  } else if (word.rfind("columns=", 0) == 0) {
    parsed.columns = parse_count(parsed, word.substr(word.find('=') + 1));
  } else if (!word.empty() && word[0] >= '0' && word[0] <= '9') {
    parse_sizes(parsed, word);
  } else {
    reject(parsed, "unknown word '" + word + "'");
  }
}

void check_family(const Case& parsed) {
  const FftShape& shape = parsed.shape;
  const auto require = [&](bool holds, const char* rule) {
    if (!holds) reject(parsed, rule);
  };
  require(!parsed.periodic || parsed.family == Family::convolution, "periodic is for conv");
  require(!(parsed.estimate || parsed.transposed) || parsed.family == Family::mpi,
          "estimate and transposed are for ranks=N");
  require(!parsed.warm || (parsed.family == Family::friction && shape.batch > 1),
          "warm is for a batch of patches");
  require(!(parsed.fields || parsed.layer || parsed.falling || parsed.stress) ||
              (parsed.family == Family::friction && shape.batch == 1),
          "fields, layer, falling and stress are for steady or shift, without a batch");
  require(
      parsed.columns == 1 || (parsed.family == Family::core && shape.batch % parsed.columns == 0),
      "columns=N is for core, with a batch that N divides");
  if (parsed.family == Family::transform) return;
  require(!parsed.faults, "faults is for plain transforms");
  if (parsed.family == Family::core)
    return require(!parsed.replan && !parsed.capped && !parsed.fresh,
                   "core takes no replan, capped or fresh");
  const bool wide = shape.precision == Precision::f64;
  const char* const for_transforms = "it has a word that is for transforms";
  if (parsed.family == Family::device)
    return require(!parsed.replan && !parsed.capped && !parsed.fresh,
                   "it has a word that is for host arrays");
  require((shape.batch == 1 || parsed.family == Family::friction) && !parsed.replan &&
              !parsed.capped && !parsed.in_place,
          for_transforms);
  if (parsed.family == Family::dfti) {
    return require(shape.rank == 2 && wide && has_half_spectrum(shape.kind) && !parsed.mix,
                   "dfti is for an r2c or c2r of two sizes in double precision, or else mix");
  }
  require(!parsed.fresh, for_transforms);
  if (parsed.family == Family::mpi) {
    return require(shape.rank > 1 && wide && has_complex_output(shape.kind),
                   "ranks=N is for an r2c or c2c of several sizes in double precision");
  }
  require(
      shape.kind == Kind::r2c || (shape.kind == Kind::c2c && parsed.family == Family::convolution),
      for_transforms);
  require(parsed.family == Family::convolution || shape.rank == 2, "a solver's grid has two sizes");
  require((parsed.family != Family::contact && parsed.family != Family::friction) || wide,
          "a contact problem has double precision");
}

}  // namespace

Problem Case::problem() const {
  Problem made =
      dense_problem(shape.precision, shape.kind, {shape.n, shape.n + shape.rank}, shape.batch);
  if (columns > 1) {
    made.batch.back().n /= columns;
    for (auto* const dims : {&made.batch, &made.dims}) {
      for (Dim& dim : *dims) dim = {dim.n, dim.in_stride * columns, dim.out_stride * columns};
    }
    if (made.batch.back().n == 1) made.batch.clear();
    made.batch.push_back({columns, 1, 1});
  }
  made.r2r_kinds = r2r_kinds;
  made.in_place = in_place;
  return made;
}

Case parse_case(const std::string& text) {
  Case parsed;
  parsed.name = text;
  parsed.shape.kind = Kind::r2c;
  for (const std::string& word : split(text, ':')) parse_word(parsed, word);
  const FftShape& shape = parsed.shape;
  if (shape.rank == 0 && parsed.mix && parsed.family == Family::dfti) return parsed;
  if (shape.rank == 0) reject(parsed, "it has no shape");
  if (parsed.in_place && has_half_spectrum(shape.kind))
    reject(parsed, "inplace is for c2c and r2r");
  const auto rank = static_cast<std::size_t>(shape.rank);
  if (parsed.r2r_kinds.size() == 1) parsed.r2r_kinds.resize(rank, int{parsed.r2r_kinds[0]});
  if (parsed.r2r_kinds.size() != (shape.kind == Kind::r2r ? rank : 0)) {
    reject(parsed, "it needs one kind, or one r2r kind for each size");
  }
  check_family(parsed);
  const double padding = parsed.family == Family::convolution ? 2.2 : 1;
  auto points = static_cast<double>(shape.batch);
  for (int d = 0; d < shape.rank; ++d) points *= padding * static_cast<double>(shape.n[d]);
  if (points > INT_MAX) reject(parsed, "it has 2^31 points or more");
  return parsed;
}

std::vector<Case> parse_cases(const std::string& text) {
  const char* const transforms =
      "32x32 64x64 128x128 256x256 512x512 1024x1024 2048x2048 4096x4096 129x129 201x201 243x243 "
      "162x144 336x288 648x576 1296x1152 c2r:1296x1152 64x64x64 128x128x128 256x256x256 "
      "c2c:8 c2c:64 c2c:1024 c2c:65536 c2c:1048576 c2c:1024:batch=2048 256x256:batch=64 "
      "128x128:single 1296x1152:single c2c:1024x1024:single c2c:4096:batch=1024:single "
      "c2c:8:replan 64x64:replan 648x576:replan 1296x1152:replan 1296x1152:fresh";
  const char* const convolutions =
      "conv:81x71 conv:163x143 conv:323x287 conv:647x575 conv:1024x1024 conv:2048x2048 "
      "conv:4096x4096 "
      "conv:647x575:single conv:2048x2048:single conv:1024x1024:periodic conv:96x96x96 conv:4096";
  const char* const r2r =
      "redft10:1024x1024 redft01:1024x1024 redft00:1025x1025 rodft00:1023x1023 rodft00:1024x1024 "
      "redft11:1024x1024 rodft11:1125x1125 rodft10:2048x2048:single redft10:4096x4096 "
      "redft10:128x128x128 rodft00:127x127x127 rodft00:128x128x128 "
      "redft10,rodft01,r2hc:256x256x256 "
      "rodft00:4998x4998:inplace";
  // Grids and batches of all kinds, and then the main calls of Quantum ESPRESSO, GHOST, CaNS,
  // LESGO, ADDA and Elk.
  const char* const cores =
      "core:c2c:24x24x24:inplace core:c2c:32x32x32:inplace core:c2c:40x45x48:inplace "
      "core:c2c:72x72x72:inplace core:c2c:128x128x128:inplace core:c2c:64x64:inplace "
      "core:c2c:180x200:inplace core:c2c:1024x1024:inplace core:c2c:1296x1152:inplace "
      "core:c2c:45:batch=400:inplace core:c2c:128:batch=128:inplace core:c2c:768:batch=512:inplace "
      "core:c2c:96x96x96:single core:648x576 core:redft10:128x128x128 core:rodft00:255x255 "
      "core:c2c:90:batch=2025 core:c2c:45:batch=45:columns=45:inplace "
      "core:128x128:batch=128:single core:c2c:128:batch=8320:single:inplace "
      "core:r2hc:128:batch=18432:columns=256:inplace core:hc2r:256:batch=9216:inplace "
      "core:128x128 core:c2r:192x192 core:c2c:128:batch=384:inplace core:c2c:30x30x30:inplace";
  const std::map<std::string, const char*> sets{
      {"cores", cores},
      {"transforms", transforms},
      {"r2r", r2r},
      {"streaming", "512x512x512:capped"},
      {"dfti",
       "dfti:1296x1080:fresh dfti:c2r:1296x1080:fresh dfti:1294x1150:fresh dfti:1296x1080 "
       "dfti:36x32 dfti:c2r:36x32 dfti:mix"},
      {"mpi", "c2c:256x256x256:ranks=4 256x256x256:ranks=4:transposed"},
      {"grids",
       "rrb:63x63 rrb:127x127 rrb:255x255 rrb:511x511 rrb:1023x1023 rrb:2047x2047 rrb:2000x2000 "
       "rrb:2000x2000:single diagonal:2000x2000 jacobi:5000x5000 jacobi:5000x5000:single "
       "acoustics:800x800 acoustics:3600x3600 acoustics:3600x3600:single"},
      {"convolutions", convolutions},
      {"complex",
       "conv:c2c:512x512 conv:c2c:1024x1024 conv:c2c:64x64x64 conv:c2c:128x128x128 "
       "conv:c2c:512x512:single "
       "conv:c2c:512x512:periodic conv:c2c:2048x2048:periodic conv:c2c:64x64x64:periodic "
       "conv:c2c:128x128x128:periodic"},
      {"resident",
       "device:64x64 device:c2r:64x64 device:c2c:64x64 device:256x256 device:1024x1024 "
       "device:c2r:1024x1024 "
       "device:c2c:1024x1024:inplace device:c2c:1024x1024:single device:64x64x64 "
       "device:256x256x256 device:c2r:256x256x256 device:redft10:1024x1024"},
      {"friction", "steady:81x71 steady:163x143 steady:323x287 shift:323x287 shift:647x575"},
      {"laws",
       "steady:323x287 steady:323x287:fields steady:323x287:layer steady:323x287:falling "
       "shift:647x575 shift:647x575:fields shift:647x575:layer shift:647x575:falling "
       "shift:647x575:stress"},
      {"patches", "steady:11x11:batch=3220 steady:50x50:batch=10000 steady:50x50:batch=8:warm"},
      {"solvers", "contact:81x71 contact:163x143 contact:323x287 contact:647x575 rough:512x512"}};
  const auto set = sets.find(text);
  if (set == sets.end()) return {parse_case(text)};
  std::vector<Case> cases;
  for (const std::string& name : split(set->second, ' ')) cases.push_back(parse_case(name));
  return cases;
}

}  // namespace fftlift::bench
