"""The Spack recipe. docs/installing.md says how to use it."""

from pathlib import Path

from spack.package import conflicts, depends_on, variant, version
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

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@3.20:", type="build")
    depends_on("cuda@12:", when="+cuda")
    # Loaded at run time, from the rpath that a link dependency gives.
    depends_on("fftw@3.3.4: precision=float,double", type=("link", "run"))
    depends_on("mpi", when="+mpi")
    depends_on("fftw+mpi", when="+mpi", type=("link", "run"))
    conflicts("platform=darwin", msg="fftlift needs Linux")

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
