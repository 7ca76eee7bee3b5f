#include "frontends/dfti/descriptor.hpp"

#include <cmath>
#include <cstring>
#include <initializer_list>

namespace fftlift::dfti {
namespace {

template <class AnyConfiguration>
auto& storage_for(AnyConfiguration& configuration, Key key) {
  if (key == Key::input_strides || key == Key::input_distance) return configuration.input;
  if (key == Key::output_strides || key == Key::output_distance) return configuration.output;
  const bool forward = key == Key::fwd_strides || key == Key::fwd_distance;
  return forward ? configuration.forward_domain : configuration.backward_domain;
}

bool is_among(std::int64_t number, std::initializer_list<std::int64_t> choices) {
  return std::find(choices.begin(), choices.end(), number) != choices.end();
}

bool is_distance(Key key) {
  return key == Key::input_distance || key == Key::output_distance || key == Key::fwd_distance ||
         key == Key::bwd_distance;
}

bool is_read_only(Key key) {
  return key <= Key::precision || key == Key::commit_status || key == Key::version;
}

bool is_supported(Key key, std::int64_t number, std::int64_t domain) {
  if (key == Key::transpose) return number == value::none;
  return domain == value::complex || number != value::real_complex;
}

void require_type(Key key, Type type) {
  if (type_of(key) == type) return;
  const bool known = type_of(key) != Type::unknown;
  throw Refusal(inconsistent_configuration,
                name_of(key) + (known ? " has a value of another type" : " is unknown"));
}

Type number_type(Key key) { return type_of(key) == Type::count ? Type::count : Type::enumeration; }

}  // namespace

void Descriptor::begin(int precision, int domain, std::int64_t rank, const void* lengths,
                       bool column_major) {
  const auto require = [](bool holds, const char* what, std::int64_t number, const char* rule) {
    if (!holds) throw Refusal(invalid_configuration, what + std::to_string(number) + rule);
  };
  require(is_among(precision, {value::single_precision, value::double_precision}), "the precision ",
          precision, " is not DFTI_SINGLE or DFTI_DOUBLE");
  require(is_among(domain, {value::complex, value::real}), "the domain ", domain,
          " is not DFTI_COMPLEX or DFTI_REAL");
  require(rank >= 1 && rank <= std::int64_t{most_rank}, "the rank ", rank, " is not 1 to 7");
  if (lengths == nullptr) throw Refusal(invalid_configuration, "the lengths are a null pointer");
  configuration_.precision = precision;
  configuration_.domain = domain;
  configuration_.rank = static_cast<std::size_t>(rank);
  configuration_.column_major = column_major ? 1 : 0;
  configuration_.defaults = linked_release();
}

void Descriptor::check_lengths() const {
  double points = 1;
  for (std::size_t d = 0; d < configuration_.rank; ++d) {
    const std::int64_t n = configuration_.lengths[d];
    if (n < 1) {
      throw Refusal(
          invalid_configuration,
          "a length is " + std::to_string(n) +
              ". Integers have 8 bytes in C, and in Fortran 4, or 8 with -lfftlift_dfti_ilp64");
    }
    points *= static_cast<double>(n);
  }
  if (points > 1e14) throw Refusal(memory_error, "the lengths are beyond any memory");
}

Descriptor& Descriptor::at(void* handle) {
  if (handle == nullptr)
    throw Refusal(bad_descriptor,
                  "the descriptor is null: it was refused, freed, or never created");
  std::uint64_t mark = 0;
  std::memcpy(&mark, handle, sizeof mark);
  if (mark != living)
    throw Refusal(bad_descriptor, "the descriptor was freed, or is not fftlift's");
  return *static_cast<Descriptor*>(handle);
}

void Descriptor::destroy(void*& handle) {
  Descriptor* const descriptor = &at(handle);
  *static_cast<volatile std::uint64_t*>(&descriptor->mark_) = 0;
  delete descriptor;
  handle = nullptr;
}

// MKL refuses a bad setting too, and goes on without it. So do we if the program has lived with
// that.
void Descriptor::refuse(Key key, ErrorClass status, const std::string& why) {
  const bool forgiven =
      configuration_.defaults != Release::unknown || type_of(key) == Type::unknown;
  if (forgiven && key != Key::commit_status) throw Refusal(status, why);
  plans_.reset();
  throw refusals_.insert_or_assign(key, Refusal(status, why)).first->second;
}

void Descriptor::accept(Key key, Type type) {
  if (type_of(key) != Type::unknown && is_read_only(key)) {
    throw Refusal(inconsistent_configuration, name_of(key) + " is read-only");
  }
  try {
    require_type(key, type);
  } catch (const Refusal& refusal) {
    refuse(key, refusal.status(), refusal.what());
  }
  refusals_.erase(key);
}

void Descriptor::set_number(Key key, std::int64_t number) {
  if (type_of(key) == Type::scale) return set_scale(key, static_cast<double>(number));
  accept(key, number_type(key));
  if (type_of(key) == Type::enumeration) return set_enumeration(key, number);
  if (is_distance(key)) return change(storage_for(configuration_, key).distance, number);
  if (key != Key::number_of_transforms) {
    hints_[key] = number;
  } else if (number < 1) {
    refuse(key, inconsistent_configuration, name_of(key) + " is " + std::to_string(number));
  } else {
    change(configuration_.transforms, number);
  }
}

void Descriptor::set_enumeration(Key key, std::int64_t number) {
  const auto refuse_as = [&](ErrorClass status, const char* verdict) {
    refuse(key, status, name_of(key) + " = " + name_of_value(number) + verdict);
  };
  const auto choices = choices_for(key);
  if (std::count(choices.begin(), choices.end(), number) == 0)
    refuse_as(inconsistent_configuration, " is not valid");
  if (!is_supported(key, number, configuration_.domain))
    refuse_as(unimplemented, " is not supported");
  if (key == Key::placement) return change(configuration_.placement, number);
  if (key == Key::packed_format) return change(configuration_.packed_format, number);
  if (key == Key::complex_storage) return change(configuration_.complex_storage, number);
  if (key == Key::conjugate_even_storage)

    return change(configuration_.conjugate_even_storage, number);
  hints_[key] = number;
}

void Descriptor::set_scale(Key key, double scale) {
  accept(key, Type::scale);
  if (std::isnan(scale)) refuse(key, inconsistent_configuration, name_of(key) + " is not a number");
  change(configuration_.scales.at(key == Key::forward_scale ? 0 : 1), scale);
}

void Descriptor::set_text(Key key, const std::string& text) {
  accept(key, Type::text);
  name_ = text.substr(0, name_length - 1);
}

void Descriptor::set_strides(Key key, const List& strides) {
  accept(key, Type::list);
  if (strides == List{}) {
    refuse(key, inconsistent_configuration,
           name_of(key) + " are all 0. Fortran's integers have 4 bytes");
  }
  change(storage_for(configuration_, key).strides, strides);
}

std::int64_t Descriptor::number(Key key) const {
  require_type(key, number_type(key));
  const Configuration& c = configuration_;
  if (is_distance(key)) return storage_for(c, key).distance;
  switch (key) {
    case Key::forward_domain:
      return c.domain;
    case Key::dimension:
      return static_cast<std::int64_t>(c.rank);
    case Key::precision:
      return c.precision;
    case Key::number_of_transforms:
      return c.transforms;
    case Key::placement:
      return c.placement;
    case Key::conjugate_even_storage:
      return c.is_packed() ? value::complex_real : value::complex_complex;
    case Key::packed_format:
      return c.format();
    case Key::complex_storage:
      return c.complex_storage;
    case Key::commit_status:
      return plans_ ? value::committed : value::uncommitted;
    default:
      return hints_.count(key) != 0 ? hints_.at(key) : choices_for(key).front();
  }
}

double Descriptor::scale(Key key) const {
  require_type(key, Type::scale);
  return configuration_.scales.at(key == Key::forward_scale ? 0 : 1);
}

std::string Descriptor::text(Key key) const {
  require_type(key, Type::text);
  return key == Key::version ? "fftlift " FFTLIFT_VERSION ", with the DFTI interface of MKL"
                             : name_;
}

List Descriptor::list(Key key) const {
  require_type(key, Type::list);
  if (key == Key::lengths) return configuration_.lengths;
  const Configuration::Storage& storage = storage_for(configuration_, key);
  if (storage.has_strides()) return storage.strides;
  const Configuration& c = configuration_;
  const Configuration::Storage& other =
      key == Key::fwd_strides ? c.backward_domain : c.forward_domain;
  if (c.placement == value::inplace && c.domain == value::complex && other.has_strides())
    return other.strides;
  return default_strides(configuration_, key == Key::output_strides || key == Key::bwd_strides);
}

void Descriptor::commit() {
  refusals_.erase(Key::commit_status);
  if (!refusals_.empty()) throw refusals_.begin()->second;
  try {
    plans_ = CommittedPlans::of(configuration_);
  } catch (const Refusal& refusal) {
    refuse(Key::commit_status, refusal.status(), refusal.what());
  } catch (const Error& error) {
    refuse(Key::commit_status, internal_error, error.what());
  }
}

void Descriptor::compute(const Computation& call) const {
  if (plans_) return plans_->compute(call);
  if (!refusals_.empty()) throw refusals_.begin()->second;
  throw Refusal(bad_descriptor, "the descriptor was not committed after its last change");
}

}  // namespace fftlift::dfti
