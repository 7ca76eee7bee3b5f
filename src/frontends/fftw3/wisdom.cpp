// FFTW's wisdom functions, in C and legacy Fortran. Wisdom is FFTW's own and we add nothing to it.
#include <cstdio>

#include "frontends/fftw3/names.hpp"

namespace fftlift {
namespace {

template <class Function, class... Arguments>
auto reading(FftwLibrary& library, Function Fftw::*function, Arguments... arguments) {
  return library.locked([&](const Fftw& fftw) {
    library.before_export();
    return (fftw.*function)(arguments...);
  });
}

template <class Function, class... Arguments>
int importing(FftwLibrary& library, Function Fftw::*function, Arguments... arguments) {
  return library.import_wisdom([&](const Fftw& fftw) { return (fftw.*function)(arguments...); });
}

// Fortran's callbacks take the character by reference.
template <class Character>
struct FortranCallback {
  void (*function)(Character*, void*);
  void* data;
};

void write_to_fortran(char character, void* callback) {
  const auto& writer = *static_cast<FortranCallback<char>*>(callback);
  writer.function(&character, writer.data);
}

int read_from_fortran(void* callback) {
  const auto& reader = *static_cast<FortranCallback<int>*>(callback);
  int character = EOF;
  reader.function(&character, reader.data);
  return character < 0 ? EOF : character;
}

}  // namespace

FFTLIFT_C(void, export_wisdom, (Fftw::WriteChar write, void* data), (write, data)) {
  reading(library, &Fftw::export_wisdom, write, data);
}
FFTLIFT_FORTRAN(export_wisdom, (void (*write)(char*, void*), void* data), (write, data)) {
  FortranCallback<char> writer{write, data};
  c_export_wisdom{*this}(write_to_fortran, &writer);
}
FFTLIFT_C(void, export_wisdom_to_file, (std::FILE * file), (file)) {
  reading(library, &Fftw::export_wisdom_to_file, file);
}
FFTLIFT_C(int, export_wisdom_to_filename, (const char* file), (file)) {
  return reading(library, &Fftw::export_wisdom_to_filename, file);
}
FFTLIFT_C(char*, export_wisdom_to_string, (), ()) {
  return reading(library, &Fftw::export_wisdom_to_string);
}

FFTLIFT_C(int, import_wisdom, (Fftw::ReadChar read, void* data), (read, data)) {
  return importing(library, &Fftw::import_wisdom, read, data);
}
FFTLIFT_FORTRAN(import_wisdom, (int* success, void (*read)(int*, void*), void* data),
                (success, read, data)) {
  FortranCallback<int> reader{read, data};
  put(success, c_import_wisdom{*this}(read_from_fortran, &reader));
}
FFTLIFT_C(int, import_wisdom_from_file, (std::FILE * file), (file)) {
  return importing(library, &Fftw::import_wisdom_from_file, file);
}
FFTLIFT_C(int, import_wisdom_from_filename, (const char* file), (file)) {
  return importing(library, &Fftw::import_wisdom_from_filename, file);
}
FFTLIFT_C(int, import_wisdom_from_string, (const char* text), (text)) {
  return importing(library, &Fftw::import_wisdom_from_string, text);
}
FFTLIFT_C(int, import_system_wisdom, (), ()) {
  return importing(library, &Fftw::import_system_wisdom);
}
FFTLIFT_FORTRAN(import_system_wisdom, (int* success), (success)) {
  put(success, c_import_system_wisdom{*this}());
}

FFTLIFT_C(void, forget_wisdom, (), ()) { library.forget_wisdom(); }
FFTLIFT_FORTRAN(forget_wisdom, (), ()) { c_forget_wisdom{*this}(); }

}  // namespace fftlift
