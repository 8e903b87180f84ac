! A Fortran subroutine as C's monitor.
module krait_monitors
  use krait_c_api
  use krait_reports
  implicit none
  private
  public :: monitoring, monitor_for_c

  ! Set `halt` to stop the solve.
  abstract interface
    subroutine monitoring(progress, halt)
      import
      type(kr_progress), intent(in) :: progress
      logical, intent(inout) :: halt
    end subroutine
  end interface

  type, public :: watcher
    procedure(monitoring), pointer, nopass :: monitor => null()
  end type

contains

  recursive integer(c_int) function call_monitor(user, progress) bind(c, name='') result(halts)
    type(c_ptr), value :: user
    type(c_progress), intent(in) :: progress
    type(watcher), pointer :: watching
    logical :: halt

    call c_f_pointer(user, watching)
    halt = .false.
    call watching%monitor(kr_progress(progress%iteration, progress%max_iterations, &
                                      progress%residual, progress%tolerance, &
                                      progress%column + 1, progress%is_setting_up /= 0), halt)
    halts = merge(1_c_int, 0_c_int, halt)
  end function

  ! Its `user` is a watcher.
  type(c_funptr) function monitor_for_c()
    procedure(call_monitor), pointer :: for_c

    for_c => call_monitor
    monitor_for_c = c_funloc(for_c)
  end function
end module
