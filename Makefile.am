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
nodist_libtracepane_a_SOURCES = $(proto_outputs) src/record/preload_bytes.c src/sql/module_bytes.c

BUILT_SOURCES = $(proto_outputs)
CLEANFILES = $(proto_outputs) $(proto_outputs:.c=.h) preload.so src/record/preload_bytes.c \
	src/sql/module_bytes.c
SUFFIXES = .proto .pb-c.c

.proto.pb-c.c:
	$(AM_V_GEN)$(MKDIR_P) src/proto && \
	    $(PROTOC_C) -I$(srcdir)/src --c_out=src $(srcdir)/src/proto/$(<F)

# The library of --allocations runs inside other programs, so it takes none of the user's flags,
# such as sanitizers or -static. Without the C library it names no versions of symbols, and loads
# on systems older than this one.
PRELOAD_FLAGS = -O2 -D_GNU_SOURCE -U_FORTIFY_SOURCE -fno-sanitize=all -fno-stack-protector \
	-fno-builtin -fPIC -fvisibility=hidden -fasynchronous-unwind-tables -fno-omit-frame-pointer \
	-shared -nostdlib -Wl,--build-id,-z,now,-z,noexecstack,--no-as-needed
preload_headers = src/record/preload/channel.h src/record/preload/preload.h \
	src/formats/perf/notes/heap.h

preload.so: $(preload_sources) $(preload_headers) Makefile
	$(AM_V_CCLD)$(CC) $(AM_CFLAGS) $(PRELOAD_FLAGS) -I$(srcdir)/src -o $@ \
	    $(srcdir)/src/record/preload/*.c $(PRELOAD_LIBS) -lgcc

src/record/preload_bytes.c: preload.so
	$(AM_V_GEN)$(MKDIR_P) src/record && { \
	    echo '#include "record/preload_image.h"'; \
	    echo 'const unsigned char preload_image[] = {'; \
	    od -An -v -tu1 preload.so | sed 's/[0-9][0-9]*/&,/g'; \
	    echo '};'; \
	    echo 'const size_t preload_image_size = sizeof preload_image;'; } >$@.tmp && mv $@.tmp $@

src/sql/module_bytes.c: $(sql_modules) contrib/embed-modules Makefile
	$(AM_V_GEN)$(MKDIR_P) src/sql && \
	    (cd $(srcdir) && $(SHELL) contrib/embed-modules) >$@.tmp && mv $@.tmp $@

dist_man_MANS = $(manual_pages)
dist_doc_DATA = README
bashcompletion_DATA = contrib/completions/tracepane
zshcompletion_DATA = contrib/completions/_tracepane
fishcompletion_DATA = contrib/completions/tracepane.fish

# The reference keeps its folders, so that its links hold.
referencedir = $(docdir)
nobase_reference_DATA = $(documents)

EXTRA_DIST = LICENSE README.md contrib $(proto_sources) $(preload_sources) $(sql_modules) \
	$(documents) $(python_tests) $(test_files)

TESTS =
TEST_EXTENSIONS = .py
PY_LOG_COMPILER = $(PYTHON) -B -m pytest -q -rsR -p no:cacheprovider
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
endif

# Built by tests/fuzz/run and by `make bench`.
EXTRA_PROGRAMS = tests/fuzz/fuzzer tests/bench/many_cores
tests_fuzz_fuzzer_LDFLAGS = $(AM_LDFLAGS) -fsanitize=fuzzer
tests_bench_many_cores_SOURCES = src/main.c tests/bench/many_cores.c
tests_bench_many_cores_LDADD = libtracepane.a
tests_bench_many_cores_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=workers_run,--wrap=pipeline_run

bench: tracepane tests/bench/many_cores
	TRACEPANE=$(abs_builddir)/tracepane $(srcdir)/tests/bench/run

.PHONY: bench print-flags

# For clang-tidy and other tools that parse the source.
print-flags:
	@echo $(AM_CPPFLAGS) $(AM_CFLAGS)
