// FFTW's wisdom functions, in C and legacy Fortran. Wisdom is FFTW's own and we add nothing to it.
#include <cstdio>

#include "frontends/export.hpp"
#include "frontends/process.hpp"

namespace fftlift {
namespace {

template <Precision P, class Function, class... Arguments>
auto reading(Function Fftw::*function, Arguments... arguments) {
  return fftw_library(P).locked([&](const Fftw& fftw) { return (fftw.*function)(arguments...); });
}

template <Precision P, class Function, class... Arguments>
auto changing(Function Fftw::*function, Arguments... arguments) {
  return fftw_library(P).changing_wisdom(
      [&](const Fftw& fftw) { return (fftw.*function)(arguments...); });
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
  reading<P>(&Fftw::export_wisdom, write, data);
}
FFTLIFT_FORTRAN(export_wisdom, (void (*write)(char*, void*), void* data), (write, data)) {
  FortranCallback<char> writer{write, data};
  c_export_wisdom<P>(write_to_fortran, &writer);
}
FFTLIFT_C(void, export_wisdom_to_file, (std::FILE * file), (file)) {
  reading<P>(&Fftw::export_wisdom_to_file, file);
}
FFTLIFT_C(int, export_wisdom_to_filename, (const char* name), (name)) {
  return reading<P>(&Fftw::export_wisdom_to_filename, name);
}
FFTLIFT_C(char*, export_wisdom_to_string, (), ()) {
  return reading<P>(&Fftw::export_wisdom_to_string);
}

FFTLIFT_C(int, import_wisdom, (Fftw::ReadChar read, void* data), (read, data)) {
  return changing<P>(&Fftw::import_wisdom, read, data);
}
FFTLIFT_FORTRAN(import_wisdom, (int* success, void (*read)(int*, void*), void* data),
                (success, read, data)) {
  FortranCallback<int> reader{read, data};
  *success = c_import_wisdom<P>(read_from_fortran, &reader);
}
FFTLIFT_C(int, import_wisdom_from_file, (std::FILE * file), (file)) {
  return changing<P>(&Fftw::import_wisdom_from_file, file);
}
FFTLIFT_C(int, import_wisdom_from_filename, (const char* name), (name)) {
  return changing<P>(&Fftw::import_wisdom_from_filename, name);
}
FFTLIFT_C(int, import_wisdom_from_string, (const char* text), (text)) {
  return changing<P>(&Fftw::import_wisdom_from_string, text);
}
FFTLIFT_C(int, import_system_wisdom, (), ()) { return changing<P>(&Fftw::import_system_wisdom); }
FFTLIFT_FORTRAN(import_system_wisdom, (int* success), (success)) {
  *success = c_import_system_wisdom<P>();
}

FFTLIFT_C(void, forget_wisdom, (), ()) { changing<P>(&Fftw::forget_wisdom); }
FFTLIFT_FORTRAN(forget_wisdom, (), ()) { c_forget_wisdom<P>(); }

}  // namespace fftlift
