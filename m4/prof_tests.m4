# PROF_TESTS: what only `make check` needs, so that its absence does not stop a build.
AC_DEFUN([PROF_TESTS], [
  PKG_CHECK_MODULES([CMOCKA], [cmocka], [],
    [AC_MSG_NOTICE([make check will not work: it needs the package libcmocka-dev])])
  AC_ARG_VAR([PYTHON], [the Python 3 that has pytest, for make check and make bench])
  AC_PATH_PROG([PYTHON], [python3], [python3], [/usr/bin$PATH_SEPARATOR$PATH])
])
