"""The Spack recipe. docs/installing.md says how to use it."""

from pathlib import Path
from typing import Any

from spack.package import (
    HeaderList,
    LibraryList,
    conflicts,
    depends_on,
    find_all_headers,
    find_headers,
    find_libraries,
    provides,
    variant,
    version,
)
from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage


class Fftlift(CMakePackage, CudaPackage):  # type: ignore[misc]
    """Runs the FFTs of an unchanged FFTW program on an NVIDIA GPU."""

    # The checkout that this recipe is in.
    git = Path(__file__).resolve().parents[5].as_uri()

    version("main", branch="main")

    variant("cuda", default=True, description="Build the CUDA module")
    variant("fortran", default=True, description="Build the Fortran module")
    variant("mpi", default=False, description="Build the MPI library")
    variant(
        "openmp", default=True, description="Put FFTW's OpenMP library in the prefix"
    )

    provides("fftw-api@3")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@3.20:", type="build")
    depends_on("nlohmann-json@3.9:", type="build")
    depends_on("elfutils")
    depends_on("cuda@12:", when="+cuda")
    # Loaded at run time, from the rpath that a link dependency gives.
    depends_on("fftw@3.3.4: precision=float,double", type=("link", "run"))
    depends_on("mpi", when="+mpi")
    depends_on("fftw+mpi", when="+mpi", type=("link", "run"))
    depends_on("fftw+openmp", when="+openmp", type=("link", "run"))
    conflicts("%gcc@:7", msg="fftlift needs GCC 8 or later")
    conflicts("platform=darwin", msg="fftlift needs Linux")

    @property
    def fftw_prefix(self) -> str:
        return str(next(Path(self.prefix).glob("lib*/fftlift/fftw")))

    @property
    def cmake_prefix_paths(self) -> list[str]:
        """Spack hands these to CMake on its command line, which comes before the environment."""
        return [self.fftw_prefix, str(self.prefix)]

    @property
    def headers(self) -> HeaderList:
        if not self.spec.last_query.isvirtual:
            return find_all_headers(self.prefix.include)
        return find_headers("fftw3", f"{self.fftw_prefix}/include")

    @property
    def libs(self) -> LibraryList:
        """As `fftw-api`, it takes the query parameters of the package fftw."""
        if not self.spec.last_query.isvirtual:
            return find_libraries("libfftlift", root=self.prefix, recursive=True)
        asked = self.spec.last_query.extra_parameters
        letters = {"float": "f", "double": "", "long_double": "l", "quad": "q"}
        precisions = [letters[word] for word in letters if word in asked] or [""]
        parts = {"mpi": "_mpi", "openmp": "_omp", "threads": "_threads"}
        endings = [parts[word] for word in parts if word in asked] + [""]
        names = [f"libfftw3{p}{ending}" for p in precisions for ending in endings]
        return find_libraries(names, root=f"{self.fftw_prefix}/lib")

    def setup_dependent_build_environment(self, env: Any, dependent_spec: Any) -> None:
        # Ahead of the real FFTW, which Spack also puts on a dependent's paths.
        env.prepend_path("CMAKE_PREFIX_PATH", self.fftw_prefix)
        env.prepend_path("PKG_CONFIG_PATH", f"{self.fftw_prefix}/lib/pkgconfig")
        env.prepend_path("SPACK_STORE_RPATH_DIRS", f"{self.fftw_prefix}/lib")

    def cmake_args(self) -> list[str]:
        arguments = [
            self.define_from_variant("FFTLIFT_CUDA", "cuda"),
            self.define_from_variant("FFTLIFT_FORTRAN", "fortran"),
            self.define_from_variant("FFTLIFT_MPI", "mpi"),
            self.define("FFTLIFT_EXAMPLES", False),
            self.define("FFTLIFT_TESTS", False),
        ]
        if self.spec.satisfies("+cuda") and not self.spec.satisfies("cuda_arch=none"):
            architectures = self.spec.variants["cuda_arch"].value
            arguments.append(self.define("CMAKE_CUDA_ARCHITECTURES", architectures))
        return arguments
