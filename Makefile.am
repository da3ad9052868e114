include $(srcdir)/src/sources.am
include $(srcdir)/tests/sources.am
include $(srcdir)/doc/sources.am

AM_CPPFLAGS = -D_GNU_SOURCE -DNCURSES_WIDECHAR=1 -include config.h \
	-I$(srcdir)/src -I$(builddir)/src -I$(srcdir)/tests $(REQUIRED_CFLAGS) $(OPTIONAL_CFLAGS)
AM_CFLAGS = -std=c11 -pthread -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla -Wformat-security $(WERROR)
# The cache tells builds apart by their build id.
AM_LDFLAGS = -pthread -Wl,--build-id

ARFLAGS = cr

bin_PROGRAMS = tracepane
tracepane_SOURCES = src/main.c
tracepane_LDADD = libtracepane.a

noinst_LIBRARIES = libtracepane.a
libtracepane_a_SOURCES = $(library_sources)
nodist_libtracepane_a_SOURCES = $(proto_outputs)

BUILT_SOURCES = $(proto_outputs)
CLEANFILES = $(proto_outputs) $(proto_outputs:.c=.h)
SUFFIXES = .proto .pb-c.c

.proto.pb-c.c:
	$(AM_V_GEN)$(MKDIR_P) src/proto && \
	    $(PROTOC_C) -I$(srcdir)/src --c_out=src $(srcdir)/src/proto/$(<F)

dist_man_MANS = $(manual_pages)
dist_doc_DATA = README
bashcompletion_DATA = contrib/completions/tracepane
zshcompletion_DATA = contrib/completions/_tracepane
fishcompletion_DATA = contrib/completions/tracepane.fish

# The reference keeps its folders, so that its links hold.
referencedir = $(docdir)
nobase_reference_DATA = $(documents)

EXTRA_DIST = LICENSE README.md contrib $(proto_sources) $(documents) $(python_tests) $(test_files)

TESTS =
TEST_EXTENSIONS = .py
PY_LOG_COMPILER = $(PYTHON) -B -m pytest -q -rs -p no:cacheprovider
AM_TESTS_ENVIRONMENT = export TRACEPANE=$(abs_builddir)/tracepane;

if HAVE_PYTEST
TESTS += $(python_tests)
endif

if HAVE_CMOCKA
check_LIBRARIES = libsupport.a
libsupport_a_SOURCES = $(support_sources)
check_PROGRAMS = $(unit_tests)
LDADD = libsupport.a libtracepane.a $(CMOCKA_LIBS)
TESTS += $(unit_tests)

# Built by tests/fuzz/run.
EXTRA_PROGRAMS = tests/fuzz/fuzzer
tests_fuzz_fuzzer_LDFLAGS = $(AM_LDFLAGS) -fsanitize=fuzzer
endif

bench: tracepane
	TRACEPANE=$(abs_builddir)/tracepane $(srcdir)/tests/bench/run

.PHONY: bench print-flags

# For clang-tidy and other tools that parse the source.
print-flags:
	@echo $(AM_CPPFLAGS) $(AM_CFLAGS)
