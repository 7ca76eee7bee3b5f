! All that reads the types of the program CONTACT. It offers three kinds of work to fftlift: a whole case, the
! tangential problem of a case that was left to CONTACT, and subsurface stress.
!
! CONTACT's routines are called only through the addresses that entries.cpp hands over, so that this can be preloaded.
module fftlift_adapter
  use, intrinsic :: iso_c_binding
  use fftlift_adapter_plain
  use m_hierarch_data
  use m_leadedge, only: t_leadedge
  use m_scontc, only: contac, panprc
  use m_soutpt, only: soutpt, writmt
  use m_subsurf, only: subsur_matfil, subsur_outfile
  use m_temperature, only: calc_temp
  implicit none
  private
  public :: adapt_contac, adapt_solvpt, adapt_subsur, adapt_subsur_calc

  type, bind(c) :: routines
    type(c_funptr) :: contac, solvpt, subsur_calc, panprc, areas, calc_temp, soutpt, writmt, subsur_matfil, subsur_outfile
  end type routines

  ! A call as it came, so that it can be passed on. All its arguments are addresses.
  type :: arrived
    type(routines) :: own
    type(c_ptr), pointer :: arguments(:)
  end type arrived

  abstract interface
    subroutine with_19_addresses(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s) bind(c)
      import :: c_ptr
      type(c_ptr), value, intent(in) :: a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s
    end subroutine with_19_addresses

    subroutine with_8_addresses(a, b, c, d, e, f, g, h) bind(c)
      import :: c_ptr
      type(c_ptr), value, intent(in) :: a, b, c, d, e, f, g, h
    end subroutine with_8_addresses
  end interface

contains

  ! With the digit R at 2, CONTACT only prepares a case. Its results are then written as it would have written them.
  recursive subroutine adapt_contac(own, arguments) bind(c, name='fftlift_adapt_contac')
    type(routines), intent(in) :: own
    type(c_ptr), target, intent(in) :: arguments(2)
    procedure(contac), pointer :: own_contac
    procedure(calc_temp), pointer :: own_calc_temp
    procedure(soutpt), pointer :: own_soutpt
    procedure(writmt), pointer :: own_writmt
    type(t_probdata), pointer :: gd
    integer, pointer :: ierror
    logical, target :: as_it_is
    integer :: asked

    call c_f_pointer(arguments(1), gd)
    call c_f_pointer(arguments(2), ierror)
    call c_f_procpointer(own%contac, own_contac)
    call c_f_procpointer(own%calc_temp, own_calc_temp)
    call c_f_procpointer(own%soutpt, own_soutpt)
    call c_f_procpointer(own%writmt, own_writmt)
    asked = gd%ic%return
    gd%ic%return = max(asked, 2)
    call own_contac(gd, ierror)
    gd%ic%return = asked
    if (ierror /= 0 .or. asked >= 2) return

    call solve_case(gd, arrived(own, arguments))
    if (gd%ic%heat >= 1 .and. gd%fric%frclaw_eff /= 6) call own_calc_temp(gd%ic, gd%mater, gd%kin, gd%cgrid_cur, gd%outpt1)
    call own_soutpt(gd)
    if (gd%ic%matfil_surf >= 1) &
      call own_writmt(gd%meta, gd%ic, gd%cgrid_cur, gd%potcon_cur, gd%mater, gd%fric, gd%kin, gd%geom, gd%outpt1, .false.)
    as_it_is = .false.
    if (gd%ic%stress >= 1) call adapt_subsur(own, [c_loc(gd%meta), c_loc(gd%ic), c_loc(gd%mater), c_loc(gd%cgrid_cur), &
                                                   c_loc(gd%outpt1%igs), c_loc(gd%outpt1%ps), c_loc(as_it_is), c_loc(gd%subs)])
  end subroutine adapt_contac

  recursive subroutine solve_case(gd, came)
    type(t_probdata), target, intent(inout) :: gd
    type(arrived), target, intent(in) :: came
    procedure(areas), pointer :: own_areas
    type(plain_case) :: plain

    plain = described(gd%ic, gd%mater, gd%cgrid_cur, gd%influ, gd%fric, gd%kin, gd%solv, gd%outpt1, gd%geom%iplan, 0)
    plain%hs = c_loc(gd%geom%hs1%val)
    if (offer_case(plain, c_funloc(leave_case), c_loc(came)) == 0) return
    call c_f_procpointer(came%own%areas, own_areas)
    call own_areas(gd%outpt1%igs)
    gd%solv%itnorm = 1
    gd%solv%ittang = min(gd%ic%tang, 1)
    gd%solv%itcg = plain%itcg
    gd%solv%itgs = plain%itgs
    gd%outpt1%sens(iout_fn, iin_dpen) = 0
    if (gd%ic%tang /= 0) call clear_sensitivities(gd%outpt1)
  end subroutine solve_case

  recursive subroutine leave_case(data) bind(c, name='')
    type(c_ptr), value, intent(in) :: data
    procedure(panprc), pointer :: own_panprc
    type(arrived), pointer :: came
    type(t_probdata), pointer :: gd
    integer :: ihertz

    call c_f_pointer(data, came)
    call c_f_pointer(came%arguments(1), gd)
    call c_f_procpointer(came%own%panprc, own_panprc)
    ihertz = max(0, -gd%potcon_cur%ipotcn)
    call own_panprc(gd%ic, ihertz, gd%mater, gd%hertz, gd%potcon_cur, gd%cgrid_cur, gd%influ, gd%fric, gd%kin, gd%solv, &
                    gd%outpt1, gd%geom)
  end subroutine leave_case

  ! CONTACT's loops for the slip's speed, the temperature and two materials stay around this.
  recursive subroutine adapt_solvpt(own, arguments) bind(c, name='fftlift_adapt_solvpt')
    type(routines), intent(in) :: own
    type(c_ptr), target, intent(in) :: arguments(19)
    integer, parameter :: conjugate_gradients = 2
    type(t_ic), pointer :: ic
    type(t_material), pointer :: mater
    type(t_grid), pointer :: cgrid
    type(t_friclaw), pointer :: fric
    type(t_kincns), pointer :: kin
    type(t_solvers), pointer :: solv
    type(t_gridfnc3), pointer :: wsfix
    type(t_influe), pointer :: influ
    type(t_leadedge), pointer :: ledg
    type(t_output), pointer :: outpt
    integer, pointer :: imeth, info, itgs
    real(c_double), pointer :: err
    type(arrived), target :: came
    type(plain_case) :: plain

    call c_f_pointer(arguments(1), ic)
    call c_f_pointer(arguments(2), mater)
    call c_f_pointer(arguments(5), cgrid)
    call c_f_pointer(arguments(9), fric)
    call c_f_pointer(arguments(10), kin)
    call c_f_pointer(arguments(11), solv)
    call c_f_pointer(arguments(12), wsfix)
    call c_f_pointer(arguments(13), influ)
    call c_f_pointer(arguments(14), ledg)
    call c_f_pointer(arguments(15), outpt)
    call c_f_pointer(arguments(16), imeth)
    call c_f_pointer(arguments(17), info)
    call c_f_pointer(arguments(18), itgs)
    call c_f_pointer(arguments(19), err)
    came = arrived(own, arguments)
    plain = described(ic, mater, cgrid, influ, fric, kin, solv, outpt, 0, solv%solver_eff)
    plain%wsfix = c_loc(wsfix%val)
    plain%facdt = c_loc(ledg%facdt%val)
    if (offer_case(plain, c_funloc(leave_solvpt), c_loc(came)) == 0) return
    imeth = conjugate_gradients
    info = 0
    itgs = plain%itgs
    err = plain%err
    call clear_sensitivities(outpt)
  end subroutine adapt_solvpt

  recursive subroutine leave_solvpt(data) bind(c, name='')
    type(c_ptr), value, intent(in) :: data
    procedure(with_19_addresses), pointer :: own_solvpt
    type(arrived), pointer :: came

    call c_f_pointer(data, came)
    call c_f_procpointer(came%own%solvpt, own_solvpt)
    associate (a => came%arguments)
      call own_solvpt(a(1), a(2), a(3), a(4), a(5), a(6), a(7), a(8), a(9), a(10), a(11), a(12), a(13), a(14), a(15), &
                      a(16), a(17), a(18), a(19))
    end associate
  end subroutine leave_solvpt

  type(plain_case) function described(ic, mater, cgrid, influ, fric, kin, solv, outpt, iplan, solver) result(plain)
    type(t_ic), intent(in) :: ic
    type(t_material), intent(in) :: mater
    type(t_grid), intent(in) :: cgrid
    type(t_influe), intent(in) :: influ
    type(t_friclaw), intent(in) :: fric
    type(t_kincns), target, intent(in) :: kin
    type(t_solvers), intent(in) :: solv
    type(t_output), intent(in) :: outpt
    integer, intent(in) :: iplan, solver

    plain = plain_case(c_sizeof(plain), &
      [ic%pvtime, ic%bound, ic%tang, ic%norm, ic%force3, ic%heat, ic%sens, ic%varfrc, fric%frclaw_eff, mater%gencr_eff, &
       ic%mater, ic%rztang, solv%gausei_eff, ic%iestim, iplan, ic%x_nmdbg, solver], &
      cgrid%nx, cgrid%ny, solv%maxout, fric%nvf, merge(1, 0, influ%cs%nt_cpl), cgrid%dx, cgrid%dy, kin%dq, kin%chi, solv%eps, &
      mater%gg, mater%poiss, mater%ga, mater%nu, mater%ak, merge(influ%cs%flx_3bl, 0d0, influ%cs%use_3bl), mater%tau_c0, &
      mater%k_tau, kin%muscal, kin%fxrel, kin%fyrel, pv=c_loc(outpt%pv%val), fstat=c_loc(fric%fstat_arr), &
      taucv=c_loc(outpt%taucv%val), pen=c_loc(kin%pen), fntrue=c_loc(kin%fntrue), cksi=c_loc(kin%cksi), ceta=c_loc(kin%ceta), &
      ps=c_loc(outpt%ps%val), ss=c_loc(outpt%ss%val), mus=c_loc(outpt%mus%val), taucs=c_loc(outpt%taucs%val), &
      upls=c_loc(outpt%upls%val), uplv=c_loc(outpt%uplv%val), el=c_loc(outpt%igs%el))
    ! Samples that stay 0 make fftlift decline.
    if (.not. (allocated(influ%cs%cf) .and. allocated(influ%cv%cf))) return
    if (influ%cs%itypcf /= 0 .or. influ%cs%use_flxz) return
    plain%cs = influ%cs%ga_inv * influ%cs%cf(-1:0, -1:0, :, :)
    plain%cv = influ%cv%ga_inv * influ%cv%cf(-1:0, -1:0, :, :)
  end function described

  ! They are a by-product of CONTACT's search for a given force. It reads 0 as "not calculated".
  subroutine clear_sensitivities(outpt)
    type(t_output), intent(inout) :: outpt
    outpt%sens([iout_fx1, iout_fy1], [iin_dksi1, iin_deta1]) = 0
  end subroutine clear_sensitivities

  recursive subroutine adapt_subsur(own, arguments) bind(c, name='fftlift_adapt_subsur')
    type(routines), intent(in) :: own
    type(c_ptr), intent(in) :: arguments(8)
    procedure(subsur_matfil), pointer :: own_matfil
    procedure(subsur_outfile), pointer :: own_outfile
    type(t_metadata), pointer :: meta
    type(t_ic), pointer :: ic
    type(t_subsurf), pointer :: subs
    integer, target :: idebug

    call c_f_pointer(arguments(1), meta)
    call c_f_pointer(arguments(2), ic)
    call c_f_pointer(arguments(8), subs)
    call c_f_procpointer(own%subsur_matfil, own_matfil)
    call c_f_procpointer(own%subsur_outfile, own_outfile)
    idebug = 0
    call adapt_subsur_calc(own, [arguments(2:8), c_loc(idebug)])
    call own_matfil(meta, ic, subs, idebug)
    call own_outfile(ic, subs, idebug)
  end subroutine adapt_subsur

  ! Asked for no depths, CONTACT only works out each block's x and y.
  recursive subroutine adapt_subsur_calc(own, arguments) bind(c, name='fftlift_adapt_subsur_calc')
    type(routines), intent(in) :: own
    type(c_ptr), target, intent(in) :: arguments(8)
    integer, parameter :: last_with_even_depths = 3
    type(t_ic), pointer :: ic
    type(t_material), pointer :: mater
    type(t_grid), pointer :: cgrid
    type(t_gridfnc3), pointer :: ps
    logical, pointer :: mirror_y
    type(t_subsurf), pointer :: subs
    type(arrived), target :: came
    type(plain_block), target :: blocks(MXBLCK)
    type(plain_stress) :: plain
    integer :: depths(MXBLCK), b, k

    call c_f_pointer(arguments(1), ic)
    call c_f_pointer(arguments(2), mater)
    call c_f_pointer(arguments(3), cgrid)
    call c_f_pointer(arguments(5), ps)
    call c_f_pointer(arguments(6), mirror_y)
    call c_f_pointer(arguments(7), subs)
    came = arrived(own, arguments)
    depths(:subs%nblock) = subs%blocks(:subs%nblock)%nz
    subs%blocks(:subs%nblock)%nz = 0
    call leave_subsur_calc(c_loc(came))
    do b = 1, subs%nblock
      associate (one => subs%blocks(b))
        one%nz = depths(b)
        if (one%isubs <= last_with_even_depths) then
          deallocate (one%z)
          allocate (one%z, source=[(one%zl + (k - 1) * one%dz, k=1, one%nz)])
        end if
        deallocate (one%table)
        allocate (one%table(one%nx_eff * one%ny_eff * one%nz, one%ncolum))
        blocks(b) = plain_block(one%isubs, one%nx_eff, one%ny_eff, one%nz, c_loc(one%x), c_loc(one%y), c_loc(one%z), &
                                c_loc(one%table))
      end associate
    end do
    plain = plain_stress(c_sizeof(plain), cgrid%nx, cgrid%ny, mater%gencr_eff, ic%x_nmdbg, merge(1, 0, mirror_y), subs%nblock, &
                         cgrid%dx, cgrid%dy, [cgrid%x(1), cgrid%y(1)], mater%gg, mater%poiss, c_loc(ps%val), c_loc(blocks))
    k = offer_stress(plain, c_funloc(leave_subsur_calc), c_loc(came))
  end subroutine adapt_subsur_calc

  recursive subroutine leave_subsur_calc(data) bind(c, name='')
    type(c_ptr), value, intent(in) :: data
    procedure(with_8_addresses), pointer :: own_subsur_calc
    type(arrived), pointer :: came

    call c_f_pointer(data, came)
    call c_f_procpointer(came%own%subsur_calc, own_subsur_calc)
    associate (a => came%arguments)
      call own_subsur_calc(a(1), a(2), a(3), a(4), a(5), a(6), a(7), a(8))
    end associate
  end subroutine leave_subsur_calc

end module fftlift_adapter
