AC_PREREQ([2.69])
AC_INIT([tracepane], [0.2.0])
AC_CONFIG_SRCDIR([src/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign no-define subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_SYS_LARGEFILE
PKG_PROG_PKG_CONFIG

AC_ARG_ENABLE([static-program],
              [AS_HELP_STRING([--enable-static-program], [link all libraries into the program])])
AS_IF([test "$enable_static_program" = yes], [
    PKG_CONFIG="$PKG_CONFIG --static"
    LDFLAGS="$LDFLAGS -static"
    AC_DEFINE([STATIC_PROGRAM], [1], [Define if shared libraries cannot be loaded.])
])

AC_CHECK_PROGS([PROTOC_C], [protoc-c])
AS_IF([test -z "$PROTOC_C"], [AC_MSG_ERROR([protoc-c is needed: install protobuf-c-compiler])])

PKG_CHECK_MODULES([REQUIRED], [ncursesw sqlite3 >= 3.36 libprotobuf-c libdw libelf zlib])

dnl TP_IF_LINKS(libraries, then, else)
dnl pkg-config does not know whether a library has a static archive.
AC_DEFUN([TP_IF_LINKS], [
    saved_LIBS=$LIBS
    LIBS="$1 $LIBS"
    AC_LINK_IFELSE([AC_LANG_PROGRAM()], [$2], [$3])
    LIBS=$saved_LIBS
])

TP_IF_LINKS([$REQUIRED_LIBS], [],
            [AC_MSG_ERROR([cannot link with $REQUIRED_LIBS: see config.log])])

dnl TP_OPTIONAL(option, MACRO, pkg-config module, purpose)
dnl Uses the library if it is there. --with-option insists on it; --without-option leaves it out.
AC_DEFUN([TP_OPTIONAL], [
    AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [do without $4])], [], [with_$1=check])
    AS_IF([test "$with_$1" != no], [
        PKG_CHECK_MODULES([$2], [$3], [found=yes], [found=no])
        AS_IF([test "$found" = yes], [TP_IF_LINKS([$$2_LIBS], [], [found=no])])
        AS_IF([test "$found" = yes], [
            AC_DEFINE([HAVE_$2], [1], [Define for $4.])
            dnl The warnings that apply to this project do not apply to the library's headers.
            OPTIONAL_CFLAGS="$OPTIONAL_CFLAGS $(echo " $$2_CFLAGS" | sed 's/ -I/ -isystem /g')"
            OPTIONAL_LIBS="$OPTIONAL_LIBS $$2_LIBS"
        ], [
            AS_IF([test "$with_$1" = yes], [AC_MSG_ERROR([$3 was not found])])
            missing="$missing $1"
        ])
    ], [missing="$missing $1"])
])

TP_OPTIONAL([zstd], [ZSTD], [libzstd], [zstd-compressed input and recordings])
TP_OPTIONAL([lzma], [LZMA], [liblzma], [xz input and MiniDebugInfo])
TP_OPTIONAL([isal], [ISAL], [libisal], [faster gzip])
TP_OPTIONAL([capstone], [CAPSTONE], [capstone], [disassembly])
TP_OPTIONAL([expat], [EXPAT], [expat], [gprofng experiments])

AC_ARG_WITH([libiberty], [AS_HELP_STRING([--without-libiberty], [do without demangled names])],
            [], [with_libiberty=check])
AS_IF([test "$with_libiberty" != no], [
    AC_CHECK_HEADERS([libiberty/demangle.h demangle.h], [have_demangle_h=yes; break], [],
                     [#define HAVE_DECL_BASENAME 1])
    AC_CHECK_LIB([iberty], [cplus_demangle], [have_libiberty=$have_demangle_h])
    AS_IF([test "$have_libiberty" = yes], [
        AC_DEFINE([HAVE_LIBIBERTY], [1], [Define for demangled names.])
        OPTIONAL_LIBS="$OPTIONAL_LIBS -liberty"
    ], [
        AS_IF([test "$with_libiberty" = yes], [AC_MSG_ERROR([libiberty was not found])])
        missing="$missing libiberty"
    ])
], [missing="$missing libiberty"])
AS_IF([test -n "$missing"], [
    AC_DEFINE_UNQUOTED([MISSING_LIBRARIES], ["$missing"], [Their names, each after a blank.])
])
AC_SUBST([OPTIONAL_CFLAGS])
AC_SEARCH_LIBS([dlopen], [dl])
LIBS="$REQUIRED_LIBS $OPTIONAL_LIBS -lm $LIBS"
dnl Before glibc 2.34, dlsym was in a library of its own, which later ones keep as a stub.
AS_IF([test -f "$($CC -print-file-name=libdl.so.2)"], [AC_SUBST([PRELOAD_LIBS], [-l:libdl.so.2])])
AC_CHECK_FUNC([sqlite3_column_origin_name], [],
              [AC_DEFINE([NO_COLUMN_METADATA], [1], [Define if SQLite was built without it.])])

dnl TP_COMPLETION_DIR(shell, default)
AC_DEFUN([TP_COMPLETION_DIR], [
    AC_ARG_WITH([$1completiondir],
                [AS_HELP_STRING([--with-$1completiondir=DIR], [for $1 [DATADIR/$2]])],
                [], [with_$1completiondir='${datadir}/$2'])
    AC_SUBST([$1completiondir], [$with_$1completiondir])
])

TP_COMPLETION_DIR([bash], [bash-completion/completions])
TP_COMPLETION_DIR([zsh], [zsh/site-functions])
TP_COMPLETION_DIR([fish], [fish/vendor_completions.d])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_ARG_VAR([PYTHON], [a Python 3 with pytest, for the tests])
AC_MSG_CHECKING([for a Python with pytest])
for candidate in "$PYTHON" /usr/bin/python3 python3 ""; do
    "$candidate" -c 'import pytest' 2>/dev/null && break
done
PYTHON=$candidate
AC_MSG_RESULT([${PYTHON:-none}])
AM_CONDITIONAL([HAVE_PYTEST], [test -n "$PYTHON"])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AS_IF([test -n "$missing"], [AC_MSG_NOTICE([building without these optional libraries:$missing])])
