! A program on FFTW's legacy Fortran interface, built for each precision. Its argument picks a case.
#ifdef SINGLE
#define FFTW(name) sfftw_/**/name
#define KIND 4
#else
#define FFTW(name) dfftw_/**/name
#define KIND 8
#endif

module legacy_checks
  implicit none
  include 'fftw3.f'
  integer, parameter :: wp = KIND
  character(:), allocatable :: wisdom
  integer :: wisdom_read = 0

contains

  subroutine check(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what
    if (.not. condition) error stop what
  end subroutine check

  logical function near(a, b)
    complex(wp), intent(in) :: a(:, :, :), b(:, :, :)
    near = maxval(abs(a - b)) <= 50 * epsilon(1.0_wp) * maxval(abs(b))
  end function near

  function noise(nx, ny, nz) result(a)
    integer, intent(in) :: nx, ny, nz
    complex(wp) :: a(nx, ny, nz)
    integer :: i
    a = reshape([(cmplx(sin(1.0 * i * i), cos(3.0 * i), wp), i=1, size(a))], shape(a))
  end function noise

  ! The transform by its definition, over the first `rank` dimensions.
  function direct(a, rank, sign) result(b)
    complex(wp), intent(in) :: a(:, :, :)
    integer, intent(in) :: rank, sign
    complex(wp) :: b(size(a, 1), size(a, 2), size(a, 3))
    complex(8) :: total, wide(size(a, 1), size(a, 2), size(a, 3))
    integer :: d, element, i, j, k, m, at(3)
    b = a
    do d = 1, rank
      wide = b
      do element = 0, size(a) - 1
        i = 1 + mod(element, size(a, 1))
        j = 1 + mod(element / size(a, 1), size(a, 2))
        k = 1 + element / size(a(:, :, 1))
        total = 0
        do m = 1, size(a, d)
          at = [i, j, k]
          associate (turns => mod((at(d) - 1) * (m - 1), size(a, d)) / real(size(a, d), 8))
            at(d) = m
            total = total + wide(at(1), at(2), at(3)) * exp(cmplx(0, sign * 2 * acos(-1d0) * turns, 8))
          end associate
        end do
        b(i, j, k) = cmplx(total, kind=wp)
      end do
    end do
  end function direct

  subroutine write_character(c, calls)
    character, intent(in) :: c
    integer, intent(inout) :: calls
    wisdom = wisdom//c
    calls = calls + 1
  end subroutine write_character

  subroutine read_character(code, calls)
    integer, intent(out) :: code
    integer, intent(inout) :: calls
    wisdom_read = wisdom_read + 1
    code = -7
    if (wisdom_read <= len(wisdom)) code = ichar(wisdom(wisdom_read:wisdom_read))
    calls = calls + 1
  end subroutine read_character

end module legacy_checks

program legacy_caller
  use legacy_checks
  implicit none
  integer, parameter :: nx = 6, ny = 5, nz = 4
  complex(wp) :: a(nx, ny, nz), b(nx, ny, nz)
  integer(8) :: plan
  character(32) :: name

  a = noise(nx, ny, nz)
  call get_command_argument(1, name)
  select case (name)
  case ('basic')
    call basic()
  case ('many')
    call many()
  case ('guru')
    call guru()
  case ('r2r')
    call r2r()
  case ('wisdom')
    call wisdom_callbacks()
  case ('sign')
    call forgotten_include()
  case ('threads')
    call threads()
  case ('stored-arrays')
    call stored_arrays()
  case ('destroy-zero')
    plan = 0
    call FFTW(destroy_plan) (plan)
  case ('execute-zero')
    plan = 0
    call FFTW(execute) (plan)
  case default
    error stop 'no such case'
  end select

contains

  subroutine run_c2c(rank, sign, what)
    integer, intent(in) :: rank, sign
    character(*), intent(in) :: what
    call FFTW(execute_dft) (plan, a, b)
    call FFTW(destroy_plan) (plan)
    call check(near(b, direct(a, rank, sign)), what)
  end subroutine run_c2c

  subroutine basic()
    real(wp) :: x(nx, ny, 1), back(nx, ny, 1)
    complex(wp) :: half(nx / 2 + 1, ny, 1), full(nx, ny, 1)
    call FFTW(plan_dft_3d) (plan, nx, ny, nz, a, b, FFTW_FORWARD, FFTW_ESTIMATE)
    call run_c2c(3, -1, '3-D')
    call FFTW(plan_dft) (plan, 3, [nx, ny, nz], a, b, FFTW_BACKWARD, FFTW_ESTIMATE)
    call run_c2c(3, 1, 'any rank')

    x = real(a(:, :, 1:1))
    full = direct(cmplx(x, kind=wp), 2, -1)
    call FFTW(plan_dft_r2c_2d) (plan, nx, ny, x, half, FFTW_ESTIMATE)
    call FFTW(execute_dft_r2c) (plan, x, half)
    call FFTW(destroy_plan) (plan)
    call check(near(half, full(:nx / 2 + 1, :, :)), 'r2c')
    call FFTW(plan_dft_c2r_2d) (plan, nx, ny, half, back, FFTW_ESTIMATE)
    call FFTW(execute_dft_c2r) (plan, half, back)
    call check(near(cmplx(back, kind=wp), cmplx(nx * ny * x, kind=wp)), 'c2r')
  end subroutine basic

  subroutine many()
    complex(wp) :: wide(nx + 3, ny + 1, nz)
    wide = 0
    wide(:nx, :ny, :) = a
    call FFTW(plan_many_dft) (plan, 2, [nx, ny], nz, wide, [nx + 3, ny + 1], 1, (nx + 3) * (ny + 1), &
                              b, [nx, ny], 1, nx * ny, FFTW_FORWARD, FFTW_ESTIMATE)
    call FFTW(execute_dft) (plan, wide, b)
    call check(near(b, direct(a, 2, -1)), 'embedded batch')
  end subroutine many

  ! The last guru dimension is halved, so it was not moved to the front.
  subroutine guru()
    real(wp) :: x(nx, ny, nz)
    complex(wp) :: half(nx, 3, nz)
    x = real(a)
    call FFTW(plan_guru_dft_r2c) (plan, 2, [nx, ny], [1, nx], [1, nx], 1, [nz], [nx * ny], [3 * nx], &
                                  x, half, FFTW_ESTIMATE)
    call FFTW(execute_dft_r2c) (plan, x, half)
    b = direct(cmplx(x, kind=wp), 2, -1)
    call check(near(half, b(:, :3, :)), 'guru')
  end subroutine guru

  ! A cosine transform in x and a sine transform in y make one spike of this.
  subroutine r2r()
    real(wp) :: x(nx, ny), y(nx, ny)
    integer, parameter :: kinds(2) = [FFTW_REDFT10, FFTW_RODFT00]
    integer :: form, j
    do form = 1, 4
      select case (form)
      case (1)
        call FFTW(plan_r2r_2d) (plan, nx, ny, x, y, kinds(1), kinds(2), FFTW_ESTIMATE)
      case (2)
        call FFTW(plan_r2r) (plan, 2, [nx, ny], x, y, kinds, FFTW_ESTIMATE)
      case (3)
        call FFTW(plan_many_r2r) (plan, 2, [nx, ny], 1, x, [nx, ny], 1, 0, y, [nx, ny], 1, 0, kinds, &
                                  FFTW_ESTIMATE)
      case (4)
        call FFTW(plan_guru_r2r) (plan, 2, [ny, nx], [nx, 1], [nx, 1], 0, [0], [0], [0], x, y, kinds, &
                                  FFTW_ESTIMATE)
      end select
      x = spread([(sin(acos(-1.0_wp) * j / (ny + 1)), j=1, ny)], 1, nx)
      call FFTW(execute_r2r) (plan, x, y)
      call check(abs(y(1, 1) - 2 * nx * (ny + 1)) < 1e-3 .and. count(abs(y) > 1e-3) == 1, 'r2r')
    end do
  end subroutine r2r

  subroutine wisdom_callbacks()
    integer :: calls, success
    call FFTW(plan_dft_1d) (plan, 60, a, b, FFTW_FORWARD, FFTW_MEASURE)
    call FFTW(destroy_plan) (plan)
    wisdom = ''
    calls = 0
    call FFTW(export_wisdom) (write_character, calls)
    call check(calls == len(wisdom) .and. index(wisdom, '(fftw') == 1, 'export')
    call FFTW(forget_wisdom) ()
    call FFTW(plan_dft_1d) (plan, 60, a, b, FFTW_FORWARD, FFTW_WISDOM_ONLY)
    call check(plan == 0, 'forget')
    call FFTW(import_wisdom) (success, read_character, calls)
    call FFTW(plan_dft_1d) (plan, 60, a, b, FFTW_FORWARD, FFTW_WISDOM_ONLY)
    call check(success == 1 .and. plan /= 0, 'import')
    wisdom = wisdom(:len(wisdom) / 2)
    wisdom_read = 0
    call FFTW(import_wisdom) (success, read_character, calls)
    call check(success == 0, 'early end of file')
  end subroutine wisdom_callbacks

  subroutine forgotten_include()
    call FFTW(plan_dft_3d) (plan, nx, ny, nz, a, b, 0, FFTW_ESTIMATE)
    call run_c2c(3, 1, 'sign 0')
    call FFTW(plan_dft_3d) (plan, nx, ny, nz, a, b, 12345, 128)
    a = noise(nx, ny, nz)
    call run_c2c(3, 1, 'sign 12345')
  end subroutine forgotten_include

  subroutine threads()
    integer :: success, count
    call FFTW(init_threads) (success)
    call FFTW(plan_with_nthreads) (2)
    call FFTW(planner_nthreads) (count)
    call check(success /= 0 .and. count == 2, 'threads')
    call FFTW(plan_dft_3d) (plan, nx, ny, nz, a, b, FFTW_FORWARD, FFTW_ESTIMATE)
    call run_c2c(3, -1, 'threaded')
    call FFTW(cleanup_threads) ()
  end subroutine threads

  ! The compiler assumes that a call which does not name an array leaves it alone, unless it is global.
  subroutine stored_arrays()
    complex(wp) :: in(nx, ny, nz), out(nx, ny, nz)
    common/stored/in, out
    call FFTW(plan_dft_3d) (plan, nx, ny, nz, in, out, FFTW_FORWARD, FFTW_MEASURE)
    in = a
    call FFTW(execute) (plan)
    b = out
    call check(near(b, direct(a, 3, -1)), 'stored arrays')
  end subroutine stored_arrays

end program legacy_caller
