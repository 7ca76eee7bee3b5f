#include "frontends/dfti/constants.hpp"

#include <algorithm>
#include <array>

namespace fftlift::dfti {
namespace {

struct KeyFacts {
  Key key;
  Type type;
  const char* name;
};

constexpr std::array<KeyFacts, 29> known_keys{{
    {Key::forward_domain, Type::enumeration, "FORWARD_DOMAIN"},
    {Key::dimension, Type::count, "DIMENSION"},
    {Key::lengths, Type::list, "LENGTHS"},
    {Key::precision, Type::enumeration, "PRECISION"},
    {Key::forward_scale, Type::scale, "FORWARD_SCALE"},
    {Key::backward_scale, Type::scale, "BACKWARD_SCALE"},
    {Key::number_of_transforms, Type::count, "NUMBER_OF_TRANSFORMS"},
    {Key::complex_storage, Type::enumeration, "COMPLEX_STORAGE"},
    {Key::real_storage, Type::enumeration, "REAL_STORAGE"},
    {Key::conjugate_even_storage, Type::enumeration, "CONJUGATE_EVEN_STORAGE"},
    {Key::placement, Type::enumeration, "PLACEMENT"},
    {Key::input_strides, Type::list, "INPUT_STRIDES"},
    {Key::output_strides, Type::list, "OUTPUT_STRIDES"},
    {Key::input_distance, Type::count, "INPUT_DISTANCE"},
    {Key::output_distance, Type::count, "OUTPUT_DISTANCE"},
    {Key::workspace, Type::enumeration, "WORKSPACE"},
    {Key::ordering, Type::enumeration, "ORDERING"},
    {Key::transpose, Type::enumeration, "TRANSPOSE"},
    {Key::descriptor_name, Type::text, "DESCRIPTOR_NAME"},
    {Key::packed_format, Type::enumeration, "PACKED_FORMAT"},
    {Key::commit_status, Type::enumeration, "COMMIT_STATUS"},
    {Key::version, Type::text, "VERSION"},
    {Key::number_of_user_threads, Type::count, "NUMBER_OF_USER_THREADS"},
    {Key::thread_limit, Type::count, "THREAD_LIMIT"},
    {Key::destroy_input, Type::enumeration, "DESTROY_INPUT"},
    {Key::fwd_distance, Type::count, "FWD_DISTANCE"},
    {Key::bwd_distance, Type::count, "BWD_DISTANCE"},
    {Key::fwd_strides, Type::list, "FWD_STRIDES"},
    {Key::bwd_strides, Type::list, "BWD_STRIDES"},
}};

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

std::string name_of(Key key) {
  const KeyFacts* const facts = facts_of(key);
  return facts != nullptr ? std::string("DFTI_") + facts->name
                          : "the parameter " + std::to_string(static_cast<int>(key));
}

std::string name_of_value(std::int64_t number) {
  switch (number) {
    case value::real_complex:
      return "DFTI_REAL_COMPLEX";
    case value::real_real:
      return "DFTI_REAL_REAL";
    case value::allow:
      return "DFTI_ALLOW";
    case value::pack_format:
      return "DFTI_PACK_FORMAT";
    case value::perm_format:
      return "DFTI_PERM_FORMAT";
    default:
      return std::to_string(number);
  }
}

const char* text_of_status(std::int64_t status) {
  switch (status) {
    case no_error:
      return "fftlift DFTI: no error";
    case memory_error:
      return "fftlift DFTI error: out of memory";
    case invalid_configuration:
      return "fftlift DFTI error: invalid configuration";
    case inconsistent_configuration:
      return "fftlift DFTI error: inconsistent configuration";
    case bad_descriptor:
      return "fftlift DFTI error: not a descriptor";
    case unimplemented:
      return "fftlift DFTI error: not implemented";
    case internal_error:
      return "fftlift DFTI error: see the warning on stderr";
    default:
      return "fftlift DFTI error: unknown status";
  }
}

}  // namespace fftlift::dfti
