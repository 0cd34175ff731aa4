# PROF_PLATFORM: refuse any system but Linux on x86-64 with glibc 2.35 or later.
AC_DEFUN([PROF_PLATFORM], [
  AS_CASE([$host], [x86_64-*-linux-gnu], [],
    [AC_MSG_ERROR([prof runs only on Linux on x86-64 with glibc, and this is $host])])
  AC_CHECK_FUNC([_dl_find_object], [],
    [AC_MSG_ERROR([prof needs glibc 2.35 or later, for _dl_find_object])])
])
