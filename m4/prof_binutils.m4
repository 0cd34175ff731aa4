# PROF_BINUTILS: libbfd, libopcodes and libiberty in BINUTILS_LIBS. They are linked statically,
# because the shared ones have no stable ABI and a binutils update would break prof.
AC_DEFUN([PROF_BINUTILS], [
  AC_CHECK_HEADER([bfd.h], [],
    [AC_MSG_ERROR([libbfd is missing: install it (on Debian, the package binutils-dev)])])
  AC_CHECK_HEADER([libiberty/demangle.h], [],
    [AC_MSG_ERROR([libiberty is missing: install it (on Debian, the package libiberty-dev)])])
  AC_CHECK_LIB([:libsframe.a], [sframe_decode], [prof_sframe=-l:libsframe.a], [prof_sframe=])
  BINUTILS_LIBS="-l:libopcodes.a -l:libbfd.a -liberty $prof_sframe $ZLIB_LIBS $ZSTD_LIBS"
  AC_CHECK_LIB([:libbfd.a], [bfd_init], [:],
    [AC_MSG_ERROR([libbfd.a does not link: install it (on Debian, the package binutils-dev, and libsframe-dev if it exists)])],
    [$BINUTILS_LIBS])
  AC_CHECK_TYPE([enum disassembler_style], [], [BINUTILS_CPPFLAGS=-DBINUTILS_HAS_NO_STYLES],
    [[#include <dis-asm.h>]])
  AC_SUBST([BINUTILS_CPPFLAGS])
  AC_SUBST([BINUTILS_LIBS])
])
