# Builds two of the examples against an installed fftlift, as a legacy Makefile would.
# Set PKG_CONFIG_PATH to its lib/pkgconfig if that is not a standard place.
FC = gfortran
FFLAGS = -O2 -I$(shell pkg-config --variable=includedir fftw3) $(shell pkg-config --cflags fftlift-fortran)
LDFLAGS = -Wl,-rpath,$(shell pkg-config --variable=libdir fftlift)
VPATH = common contact

CASE = command_line.o options.o rough.o case.o

all: contact_relinked contact_resident

contact_relinked: $(CASE) convolution.o solver.o contact.o
	$(FC) $(LDFLAGS) $^ $(shell pkg-config --libs fftlift) -o $@

contact_resident: $(CASE) resident.o
	$(FC) $(LDFLAGS) $^ $(shell pkg-config --libs fftlift-fortran) -o $@

%.o: %.f90
	$(FC) $(FFLAGS) -c $< -o $@

options.o: command_line.o
case.o: options.o rough.o
solver.o: convolution.o
contact.o: case.o solver.o
resident.o: case.o
