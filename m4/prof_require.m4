# PROF_REQUIRE(PREFIX, MODULE, PACKAGE): a pkg-config module, or an error that names its package.
AC_DEFUN([PROF_REQUIRE], [
  PKG_CHECK_MODULES([$1], [$2], [],
    [AC_MSG_ERROR([$2 is missing: install it (on Debian, the package $3)])])
])
