# The build tree has the shape of an installation: programs in bin/, libraries in lib/.
ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) $(XXHASH_CFLAGS) $(ZSTD_CFLAGS) $(JANSSON_CFLAGS) \
	$(BINUTILS_CPPFLAGS)
AM_CFLAGS = $(WARNING_CFLAGS)

bin_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
dist_doc_DATA = README.md NEWS
dist_man_MANS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = CONTRIBUTING.md setup debian/changelog debian/control debian/copyright debian/rules \
	debian/source/format debian/source/lintian-overrides \
	debian/prof.install debian/libprof-dev.install \
	debian/libprof0.install debian/libprof0.lintian-overrides \
	debian/libmono-profiler-stat.install debian/libmono-profiler-stat.lintian-overrides \
	debian/libmono-profiler-stat.triggers

# A provider file gives a header of probe macros, and an object that holds their semaphores.
SUFFIXES = .d .gen.h .gen.lo .gen.o
run_dtrace = env CC='$(CC)' CFLAGS='$(CFLAGS)' $(DTRACE)
.d.gen.h:
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(run_dtrace) -h -s $< -o $@
.d.gen.o:
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(run_dtrace) -G -s $< -o $@
.d.gen.lo:
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	$(LIBTOOL) $(AM_V_lt) --tag=CC $(LIBTOOLFLAGS) --mode=compile $(run_dtrace) -G -s $< -o $@

include common/local.am
include format/local.am
include libprof/local.am
include profd/local.am
include decoder/local.am
include doc/local.am
include tests/local.am
