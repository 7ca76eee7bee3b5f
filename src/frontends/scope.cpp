#include "frontends/scope.hpp"

#include <algorithm>

#include "base/shared_object.hpp"

namespace fftlift {
namespace {

// These came before us or with us, so they share one scope and are never unloaded.
std::size_t first_objects() {
  static const std::size_t count = loaded_objects().size();
  return count;
}
__attribute__((constructor)) void count_first_objects() { first_objects(); }

bool is_ours(const LoadedObject& object) { return object.soname.rfind("libfftlift", 0) == 0; }
bool is_ilp64(const LoadedObject& object) {
  return object.soname.rfind("libfftlift_dfti_ilp64", 0) == 0;
}

// As opposed to a module with a static FFTW inside, whose calls come from its own code too.
bool is_fft_library(const LoadedObject& object) {
  const std::string name = object.file_name();
  return name.rfind("lib", 0) == 0 &&
         (name.find("fftw") != std::string::npos || name.find("mkl") != std::string::npos);
}

// In the FFTW prefix, the real library counts as being where its empty namesake is.
bool is_behind_prefix(const LoadedObject& object) {
  return object.path.find("_own.so.3") != std::string::npos;
}
std::vector<LoadedObject> objects_in_order() {
  std::vector<LoadedObject> objects = loaded_objects();
  for (auto real = objects.begin(); real != objects.end(); ++real) {
    const auto is_namesake = [&](const LoadedObject& other) {
      return other.soname == real->soname;
    };
    if (is_behind_prefix(*real))
      std::rotate(std::find_if(objects.begin(), real, is_namesake), real, real + 1);
  }
  return objects;
}

// How little harm this library does with a call that was meant for another. Plans and blocks that
// were made by name go back to their makers whatever the guess, so this is about the rest.
int merit_of(const LoadedObject& library, std::string_view name) {
  const auto has = [&](const char* part) { return name.find(part) != std::string_view::npos; };
  const bool is_mkl = library.file_name().find("mkl") != std::string::npos;
  // MKL neither plans on the arrays nor spoils an input.
  if (has("fftw_plan_") || has("fftwf_plan_")) return is_mkl && !has("nthreads") ? 1 : 0;
  // The others take their memory from malloc, where free() expects it.
  if (has("alloc") || has("_free")) return is_mkl ? 0 : 1;
  // FFTW 2 makes its plans under names that never reach us.
  return has("_destroy_plan") && library.names("fftw_create_plan") ? 1 : 0;
}

class Search {
 public:
  using Object = const LoadedObject*;

  explicit Search(const char* name) : name_(name) {}

  Object holding(const void* address) const {
    return first([&](const LoadedObject& object) { return object.span.contains(address); });
  }
  bool came_first(Object object) const { return object < objects_.data() + first_objects(); }
  void* definition_in(Object object) const {
    // A name that the program itself defines never reaches us.
    if (object == nullptr || is_ours(*object) || object->path.empty()) return nullptr;
    return object->definition_of(name_);
  }

  template <class Matches>
  Object first(Matches matches) const {
    const auto found = std::find_if(objects_.begin(), objects_.end(), matches);
    return found != objects_.end() ? &*found : nullptr;
  }

  // Breadth first through what `root` needs, and then from whatever has loaded it.
  // NOLINTNEXTLINE(misc-no-recursion)
  Object in_scope_of(Object root) const {
    std::vector<Object> queue{root};
    for (std::size_t at = 0; at < queue.size(); ++at) {
      if (definition_in(queue[at]) != nullptr) return queue[at];
      for (const LoadedObject& object : objects_) {
        if (queue[at]->needs(object) && std::count(queue.begin(), queue.end(), &object) == 0)
          queue.push_back(&object);
      }
    }
    const Object parent = first([&](const LoadedObject& object) { return object.needs(*root); });
    return parent != nullptr && parent < root ? in_scope_of(parent) : nullptr;
  }

  // The libraries of all that import the name, or else all that define it, by falling merit.
  std::vector<Object> libraries_of_possible_callers() const {
    std::vector<Object> libraries;
    for (const bool any : {false, true}) {
      for (const LoadedObject& object : objects_) {
        if (is_ours(object) || !object.names(name_) || (!any && is_fft_library(object))) continue;
        const Object library = in_scope_of(&object);
        if (library != nullptr && std::count(libraries.begin(), libraries.end(), library) == 0)
          libraries.push_back(library);
      }
      if (!libraries.empty()) break;
    }
    std::stable_sort(libraries.begin(), libraries.end(),
                     [&](Object a, Object b) { return merit_of(*a, name_) > merit_of(*b, name_); });
    return libraries;
  }

  // Code that belongs to no file, as a compiler at run time makes it.
  AddressRange gap_around(const void* address) const {
    const auto at = reinterpret_cast<std::uintptr_t>(address);
    AddressRange gap{0, UINTPTR_MAX};
    for (const LoadedObject& object : objects_) {
      if (object.span.end <= at) gap.begin = std::max(gap.begin, object.span.end);
      if (object.span.begin > at) gap.end = std::min(gap.end, object.span.begin);
    }
    return gap;
  }

 private:
  const char* const name_;
  const std::vector<LoadedObject> objects_ = objects_in_order();
};

}  // namespace

Binding binding_of(const char* name, const void* address, void* (*next)(const char*)) {
  const QuietLoader quiet;
  using Object = Search::Object;
  const Search search(name);
  const Object caller = search.holding(address);
  const Object exporter = search.holding(reinterpret_cast<const void*>(next));
  Binding binding{caller != nullptr ? caller->span : search.gap_around(address), {}};
  Target& target = binding.target;
  const auto is_needed = [&](const LoadedObject& object) {
    return caller != nullptr && !is_ours(*caller) && caller->needs(object);
  };
  const auto asked_for = [&](const LoadedObject& object) {
    return is_ours(object) && is_needed(object);
  };
  // A name that is not ours in the global scope comes here only on purpose.
  const Object global_owner = search.holding(dlsym(dlopen(nullptr, RTLD_LAZY), name));
  target.relinked = search.first(asked_for) != nullptr || global_owner == nullptr ||
                    (global_owner != exporter && !is_ours(*global_owner));
  const Object ilp64 = search.first(is_ilp64);
  target.ilp64 = ilp64 != nullptr && (is_needed(*ilp64) || search.first(asked_for) == nullptr);

  const bool is_user = caller != nullptr && !is_ours(*caller);
  Object found = is_user ? search.in_scope_of(caller) : nullptr;
  target.within = found == caller && is_user && is_fft_library(*caller);
  // The global scope comes first, but only as it was when the caller was bound. FFTW's thread and
  // MPI libraries mean the FFTW under them.
  const Object global = search.holding(next(name));
  const bool belongs_to_fftw = found != nullptr && caller->file_name().rfind("libfftw3", 0) == 0;
  const bool is_ahead = found != nullptr && is_behind_prefix(*found) && found < global;
  if (!target.within && !belongs_to_fftw && !is_ahead && search.definition_in(global) != nullptr &&
      (search.came_first(global) || (is_user && global < caller) || global < found)) {
    found = global;
  }
  target.anonymous = found == nullptr && !target.relinked;
  if (target.anonymous) {
    const std::vector<Object> choices = search.libraries_of_possible_callers();
    target.is_guess = choices.size() > 1;
    if (!choices.empty()) found = choices.front();
  }
  if (found != nullptr) {
    target.merit = merit_of(*found, name);
    target.function = search.definition_in(found);
    target.library = found->hold();
  }
  target.permanent = !target.anonymous && is_user && search.came_first(caller);
  return binding;
}

}  // namespace fftlift
