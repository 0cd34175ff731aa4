# PROF_MONO: build the Mono agent when Mono's headers are there.
AC_DEFUN([PROF_MONO], [
  PKG_CHECK_MODULES([MONO], [mono-2 >= 6.0], [prof_mono=yes], [prof_mono=no
    AC_MSG_NOTICE([no Mono agent will be built: it needs the package libmono-2.0-dev])])
  AM_CONDITIONAL([HAVE_MONO], [test "$prof_mono" = yes])
])
