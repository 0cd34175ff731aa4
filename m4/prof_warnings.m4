# PROF_WARNINGS: the language and warnings in WARNING_CFLAGS, and --enable-werror.
AC_DEFUN([PROF_WARNINGS], [
  WARNING_CFLAGS="-std=gnu11 -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla"
  WARNING_CFLAGS="$WARNING_CFLAGS -Wstrict-prototypes -Wmissing-prototypes"
  AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
  AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
  AC_SUBST([WARNING_CFLAGS])
])
