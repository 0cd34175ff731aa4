# PROF_PROBES: static probes, unless --disable-probes. Sets DTRACE and the ENABLE_PROBES switches.
AC_DEFUN([PROF_PROBES], [
  AC_ARG_ENABLE([probes], [AS_HELP_STRING([--disable-probes], [leave out the USDT probes])])
  AS_IF([test "$enable_probes" != no], [
    AC_CHECK_PROG([DTRACE], [dtrace], [dtrace])
    AC_CHECK_HEADER([sys/sdt.h], [], [DTRACE=])
    AS_IF([test -z "$DTRACE"], [AC_MSG_ERROR(m4_normalize([dtrace is missing: install it
      (on Debian, the package systemtap-sdt-dev), or pass --disable-probes]))])
    AC_DEFINE([ENABLE_PROBES], [1], [Whether USDT probes are compiled in])
  ])
  AM_CONDITIONAL([ENABLE_PROBES], [test "$enable_probes" != no])
])
