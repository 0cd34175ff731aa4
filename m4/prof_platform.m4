# PROF_PLATFORM: refuse any system but Linux with glibc, on x86-64 or aarch64.
AC_DEFUN([PROF_PLATFORM], [
  AS_CASE([$host], [x86_64-*-linux-gnu | aarch64-*-linux-gnu], [],
    [AC_MSG_ERROR([prof runs only on Linux with glibc, on x86-64 or aarch64, and this is $host])])
  AM_CONDITIONAL([AARCH64], [test "$host_cpu" = aarch64])
])
