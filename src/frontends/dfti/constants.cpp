#include "frontends/dfti/constants.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <functional>

#include "base/error.hpp"

namespace fftlift::dfti {
namespace {

using namespace value;

struct KeyFacts {
  Key key;
  Type type;
  const char* name;
  std::array<int, 4> choices = {1};  // A 0 ends the list.
};

constexpr std::array<KeyFacts, 29> known_keys{{
    {Key::forward_domain, Type::enumeration, "FORWARD_DOMAIN"},
    {Key::dimension, Type::count, "DIMENSION"},
    {Key::lengths, Type::list, "LENGTHS"},
    {Key::precision, Type::enumeration, "PRECISION"},
    {Key::forward_scale, Type::scale, "FORWARD_SCALE"},
    {Key::backward_scale, Type::scale, "BACKWARD_SCALE"},
    {Key::number_of_transforms, Type::count, "NUMBER_OF_TRANSFORMS"},
    {Key::complex_storage, Type::enumeration, "COMPLEX_STORAGE", {complex_complex, real_real}},
    {Key::real_storage, Type::enumeration, "REAL_STORAGE", {real_real, real_complex}},
    {Key::conjugate_even_storage,
     Type::enumeration,
     "CONJUGATE_EVEN_STORAGE",
     {complex_complex, complex_real}},
    {Key::placement, Type::enumeration, "PLACEMENT", {inplace, not_inplace}},
    {Key::input_strides, Type::list, "INPUT_STRIDES"},
    {Key::output_strides, Type::list, "OUTPUT_STRIDES"},
    {Key::input_distance, Type::count, "INPUT_DISTANCE"},
    {Key::output_distance, Type::count, "OUTPUT_DISTANCE"},
    {Key::workspace, Type::enumeration, "WORKSPACE", {allow, avoid}},
    {Key::ordering, Type::enumeration, "ORDERING", {ordered, backward_scrambled}},
    {Key::transpose, Type::enumeration, "TRANSPOSE", {none, allow}},
    {Key::descriptor_name, Type::text, "DESCRIPTOR_NAME"},
    {Key::packed_format,
     Type::enumeration,
     "PACKED_FORMAT",
     {cce_format, ccs_format, pack_format, perm_format}},
    {Key::commit_status, Type::enumeration, "COMMIT_STATUS"},
    {Key::version, Type::text, "VERSION"},
    {Key::number_of_user_threads, Type::count, "NUMBER_OF_USER_THREADS"},
    {Key::thread_limit, Type::count, "THREAD_LIMIT"},
    {Key::destroy_input, Type::enumeration, "DESTROY_INPUT", {avoid, allow}},
    {Key::fwd_distance, Type::count, "FWD_DISTANCE"},
    {Key::bwd_distance, Type::count, "BWD_DISTANCE"},
    {Key::fwd_strides, Type::list, "FWD_STRIDES"},
    {Key::bwd_strides, Type::list, "BWD_STRIDES"},
}};

using Text = std::pair<std::int64_t, const char*>;
const char* text_for(std::int64_t number, std::initializer_list<Text> texts) {
  for (const auto& [known, text] : texts) {
    if (known == number) return text;
  }
  return nullptr;
}

const KeyFacts* facts_of(Key key) {
  const auto* const found = std::find_if(known_keys.begin(), known_keys.end(),
                                         [&](const KeyFacts& facts) { return facts.key == key; });
  return found != known_keys.end() ? found : nullptr;
}

}  // namespace

Type type_of(Key key) {
  const KeyFacts* const facts = facts_of(key);
  return facts != nullptr ? facts->type : Type::unknown;
}

std::vector<std::int64_t> choices_for(Key key) {
  const auto& choices = facts_of(key)->choices;
  return {choices.begin(), std::find(choices.begin(), choices.end(), 0)};
}

std::string name_of(Key key) {
  const KeyFacts* const facts = facts_of(key);
  return facts != nullptr ? std::string("DFTI_") + facts->name
                          : "the parameter " + std::to_string(static_cast<int>(key));
}

std::string name_of_value(std::int64_t number) {
  const char* const name = text_for(number, {{real_complex, "REAL_COMPLEX"},
                                             {real_real, "REAL_REAL"},
                                             {allow, "ALLOW"},
                                             {pack_format, "PACK_FORMAT"},
                                             {perm_format, "PERM_FORMAT"}});
  return name != nullptr ? std::string("DFTI_") + name : std::to_string(number);
}

void warn_once(const std::string& text) {
  static std::array<std::atomic<std::size_t>, 32> said{};
  const std::size_t hash = std::hash<std::string>{}(text) | 1;
  for (auto& slot : said) {
    std::size_t seen = 0;
    if (slot.compare_exchange_strong(seen, hash)) return warn("DFTI: " + text);
    if (seen == hash) return;
  }
}

const char* text_of_status(std::int64_t status) {
  const char* const text = text_for(
      status, {{no_error, "fftlift DFTI: no error"},
               {memory_error, "fftlift DFTI error: out of memory"},
               {invalid_configuration, "fftlift DFTI error: invalid configuration"},
               {inconsistent_configuration, "fftlift DFTI error: inconsistent configuration"},
               {bad_descriptor, "fftlift DFTI error: not a descriptor"},
               {unimplemented, "fftlift DFTI error: not implemented"},
               {internal_error, "fftlift DFTI error: see the warning on stderr"}});
  return text != nullptr ? text : "fftlift DFTI error: unknown status";
}

}  // namespace fftlift::dfti
