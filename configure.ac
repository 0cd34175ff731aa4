AC_INIT([prof], [0.2.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_SRCDIR([libprof/prof.h])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Werror -Wno-portability])
AM_SILENT_RULES([yes])

AC_CANONICAL_HOST
AC_PROG_CC
AC_PROG_LN_S
AM_PROG_AR
LT_INIT([disable-static])
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config is missing: install the package pkgconf])])
PKG_PROG_PKG_CONFIG

PROF_PLATFORM
PROF_WARNINGS

PROF_REQUIRE([PTHREAD_STUBS], [pthread-stubs], [libpthread-stubs0-dev])
PROF_REQUIRE([XXHASH], [libxxhash >= 0.8], [libxxhash-dev])
PROF_REQUIRE([ZSTD], [libzstd >= 1.4], [libzstd-dev])
PROF_REQUIRE([ZLIB], [zlib], [zlib1g-dev])
PROF_REQUIRE([MD], [libmd], [libmd-dev])
PROF_REQUIRE([JANSSON], [jansson], [libjansson-dev])
PROF_REQUIRE([NCURSES], [ncursesw], [libncurses-dev])
PROF_REQUIRE([CURL], [libcurl], [libcurl4-openssl-dev])
PROF_REQUIRE([DEBUGINFOD], [libdebuginfod], [libdebuginfod-dev])
PROF_REQUIRE([DEFLATE], [libdeflate], [libdeflate-dev])
PROF_REQUIRE([LZMA], [liblzma], [liblzma-dev])
PROF_REQUIRE([DW], [libdw >= 0.186], [libdw-dev])
AC_CHECK_HEADER([unistr.h], [], [AC_MSG_ERROR([libunistring is missing: install the package libunistring-dev])])
PROF_BINUTILS
PROF_MONO
PROF_PROBES
PROF_TESTS

AC_CONFIG_FILES([Makefile libprof/libprof.pc])
AC_OUTPUT
