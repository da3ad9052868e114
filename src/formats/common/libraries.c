/* Each list has blanks between its words. A `*` at an end of a word stands for any text there. */
#include "formats/common/libraries.h"

#include <ctype.h>

#include "base/alloc.h"
#include "symbols/names.h"

#define PACKAGES                                                                                  \
    "*/site-packages/* */dist-packages/* *node_modules/* */.cargo/registry/* */.cargo/git/* "     \
    "*/cargo/registry/* */.rustup/* */pkg/mod/* */.m2/* */.gradle/* */gems/* */.conan* */vcpkg* " \
    "*/opt/spack/* */lib/python2* */lib/python3* */lib/ruby/* */lib/jvm/* /nix/store/* "          \
    "/gnu/store/* /opt/homebrew/* /opt/rh/* /opt/intel/* /opt/nvidia/* /opt/rocm* */conda/* "     \
    "*/.conda/* */miniconda* */anaconda* */miniforge* */.pyenv/* */.nvm/* /Library/* /System/* "  \
    "/Applications/* "

static const char INSTALLED_OBJECTS[] = PACKAGES
    "/usr/lib* /usr/bin/* /usr/sbin/* /usr/share/* /usr/local/lib* /usr/local/cuda* /lib/* "
    "/lib32/* /lib64/* /bin/* /sbin/* /snap/* /system/* /system_ext/* /apex/* /vendor/* /product/* "
    "/odm/* /data/dalvik-cache/* /data/misc/apexdata/* *:\\Windows\\* *:\\Program*";

static const char NOT_PROGRAMS[] =
    "*.so *.so.* *.dylib *.dll *.node *.ko *.oat *.odex *.vdex *.dex *.art *.jar *.apk *.py [*";

static const char RUNTIMES[] =
    "[built-in] "
    "python python2* python3* pypy* node nodejs deno bun java ruby perl php php-fpm* dotnet "
    "app_process* linker linker64 dyld ld-* ld.so* libc.* libc-* libm.* libm-* libpthread* "
    "libdl.* libstdc++* libc++* libgcc_s* libgomp* libomp* libasan* libtsan* libjemalloc* "
    "libtcmalloc* libstd-* libpython* libjvm.* libjava.* libjli.* libart.* libnode.* libruby* "
    "libcoreclr.* libsystem_* libdyld* libobjc* ntdll.* kernel32.* [vdso* [vsyscall] "
    "libtracepane-*";

static const char LIBRARY_SOURCES[] = PACKAGES
    "php:internal <frozen* "
    "/usr/include/* /usr/lib* /usr/share/* /usr/local/include/* /usr/local/lib* /usr/local/cuda* "
    "*/include/c++/* */lib/gcc/* */lib/clang/* */libstdc++-v3/* */libgcc/* */sysdeps/* */glibc-* "
    "*/sysroot/* */third_party/* */_deps/* */vendor/* vendor/* /rustc/* /rust/deps/* "
    "*/rustlib/* library/core/* library/std/* library/alloc/* /usr/src/rustc-* /usr/local/go/* "
    "*@v0.* *@v1.* *@v2.* *node:* internal/*.js self-hosted* native *resource://* *chrome://* "
    "*moz-src://* *-extension://* *extensions::* *omni.ja!* *<frozen* <string>";

/* py-spy gives paths from the folder in which a module was found. */
static const char PYTHON_MODULES[] =
    "argparse ast asyncio base64 codecs collections concurrent contextlib copy csv ctypes "
    "dataclasses datetime decimal email encodings enum fnmatch functools genericpath glob gzip "
    "hashlib heapq http importlib inspect json logging multiprocessing os pathlib pickle posixpath "
    "queue random re runpy selectors shutil socket socketserver sqlite3 sre_* ssl statistics "
    "subprocess tarfile tempfile threading typing unittest urllib uuid xml zipfile "
    "numpy pandas scipy torch django flask";

static const char NAMESPACES[] =
    "std __* boost absl Eigen core alloc collections hashbrown tokio v8 art";

static const char GO_PACKAGES[] =
    "archive bufio bytes cmp compress container context crypto database encoding errors fmt hash "
    "html image internal io iter log maps math mime net os path reflect regexp runtime slices sort "
    "strconv strings sync syscall text time unicode unique vendor";

static const char JAVA_PACKAGES[] =
    "java javax jdk sun kotlin kotlinx scala android androidx dalvik libcore "
    "Ljava Ljavax Ljdk Lsun Lkotlin Lscala";

static const char LIBRARY_NAMES[] =
    "__* _IO_* _int_* _dl_* _Unwind_* _Py* Py_* PyObject_* PyEval_* pthread_* *@plt _start "
    "start_thread clone clone3 malloc malloc_consolidate calloc realloc free cfree sysmalloc "
    "tcache_* unlink_chunk* memcpy memmove memset memcmp memchr strlen strcmp strncmp strcpy "
    "strchr strstr qsort qsort_r msort_with_tmp* printf fprintf sprintf snprintf vfprintf fread "
    "fwrite fflush read write open close mmap munmap syscall sin cos tan exp log pow sqrt hypot "
    "rand random com.android.* com.sun.* com/sun/* org.apache.* org/apache/* "
    "org.springframework.* org/springframework/* io.netty.* io/netty/* golang.org/* "
    "Interpreter call_stub StubRoutines* Builtin:* Builtins_* BytecodeHandler:* Stub:*";

static const char WAITING_NAMES[] =
    "*futex*wait* futex runtime.futex* *poll_wait *epoll_pwait* poll ppoll __poll __GI___poll "
    "__ppoll select __select pselect* kevent* *nanosleep* sleep usleep pause sigwait* "
    "*sigtimedwait* *sigsuspend waitpid wait4 __wait4 __GI___wait4 accept accept4 *cond_wait* "
    "*cond_timedwait* *cond_clockwait* *pthread_join* *sem_wait* *lll_lock_wait* __semwait_signal "
    "__ulock_wait* __psynch_* __workq_kernreturn mach_msg*_trap semaphore_*wait_trap NtWaitFor* "
    "ZwWaitFor* NtDelayExecution NtRemoveIoCompletion* ZwRemoveIoCompletion* *UserMsgWaitFor* "
    "runtime.gopark runtime.notetsleep* runtime.notesleep runtime.sigNoteSleep runtime.usleep "
    "runtime.kevent runtime.epollwait runtime.selectgo runtime.chanrecv* runtime.chansend* "
    "*Unsafe.park *Object.wait* *Thread.sleep* time.sleep *lock.acquire _wait_for_tstate_lock* "
    "do_idle cpu_idle* default_idle* cpuidle_enter* intel_idle* *_safe_halt mwait_idle*";

static const char RESTING_NAMES[] =
    "syscall syscall.*yscall* read __read __libc_read __GI___libc_read recv* __libc_recv* "
    "XRE_InitChildProcess XREMain::XRE_main* *::ProcessNextEvent*";

static const char ALLOCATING_NAMES[] =
    "*malloc* *calloc* *Malloc* *Calloc* *Realloc* xrealloc* zrealloc* ztryrealloc* *_realloc "
    "*sysrealloc *memalign *strdup *strndup *memdup xalloc zalloc xzalloc *_zalloc palloc*";

/* A slice that is named after a URL waits for the answer. */
static const char WAITING_SLICES[] =
    "*wait* *sleep* *idle* *poll* *.join* *_join* *acquire* *blocked* *synchroniz* "
    "*http://* *https://*";

static bool holds(Text text, Text part)
{
    for (size_t at; (at = text_find_char(text, part.at[0])) != TEXT_NOT_FOUND;
         text = text_from(text, at + 1))
        if (text_equal(text_head(text_from(text, at), part.size), part))
            return true;
    return false;
}

static bool word_fits(Text word, Text text)
{
    const Text start = text_head(word, text_find_char(word, '*'));
    if (start.size == word.size)
        return text_equal(word, text);
    if (!text_equal(text_head(text, start.size), start))
        return false;
    word = text_from(word, start.size + 1), text = text_from(text, start.size);
    while (text_find_char(word, '*') != TEXT_NOT_FOUND)
        if (!holds(text, text_split(&word, '*')))
            return false;
    return text.size >= word.size && text_equal(text_from(text, text.size - word.size), word);
}

/* Profiles have functions by the hundred thousand, so most words fail at their first byte. */
static bool is_among(Text text, const char *list)
{
    for (const char *end; text.size && *list; list = end + (*end == ' ')) {
        end = strchrnul(list, ' ');
        if ((*list == '*' || *list == text.at[0]) &&
            word_fits((Text){ list, (size_t)(end - list) }, text))
            return true;
    }
    return false;
}

bool object_is_installed(Text path)
{
    return is_among(path, INSTALLED_OBJECTS);
}

bool object_is_program(Text path)
{
    return !is_among(text_base_name(path), NOT_PROGRAMS);
}

bool object_is_runtime(Text path)
{
    return is_among(text_base_name(path), RUNTIMES);
}

static Text first_identifier(Text text)
{
    size_t size = 0;
    while (size < text.size && (isalnum((unsigned char)text.at[size]) || text.at[size] == '_'))
        size++;
    return text_head(text, size);
}

bool source_is_library(Text path)
{
    return is_among(path, LIBRARY_SOURCES) || (text_find(path, ".py") != TEXT_NOT_FOUND &&
                                               is_among(first_identifier(path), PYTHON_MODULES));
}

bool source_is_of_script_package(Text path)
{
    return is_among(path, "*/site-packages/* */dist-packages/* */node_modules/*");
}

bool function_is_launcher(Text name, Text path)
{
    return text_is(name, "<module>") && text_ends(text_directory(path), "/bin/") &&
           !text_ends(path, ".py");
}

/* Rust's `<Type as Trait>::f` belongs to the type, unless that is a bare one such as `T` or `u8`.
 */
static Text without_impl(Text name)
{
    if (!text_starts(name, "<") && !text_starts(name, "_$LT$"))
        return name;
    name = text_from(name, name.at[0] == '<' ? 1 : strlen("_$LT$"));
    size_t end = MIN(text_find(name, "::"), text_find(name, ".."));
    if (end == TEXT_NOT_FOUND)
        return name;
    while (end && first_identifier(text_from(name, end - 1)).size)
        end--;
    return text_from(name, end);
}

/* As the names of compiled scripts do: "JS:*read node:fs:12:3". */
static bool holds_address(Text name)
{
    const size_t colon = text_find_char(name, ':');
    return colon != TEXT_NOT_FOUND && (text_find_char(name, '/') != TEXT_NOT_FOUND ||
                                       !text_starts(text_from(name, colon), "::"));
}

bool name_is_library(Text name)
{
    const size_t place = text_find(name, " (");
    if (place != TEXT_NOT_FOUND ? source_is_library(text_from(name, place + 2))
                                : holds_address(name) && source_is_library(name))
        return true;
    name = without_impl(name_without_signature(name));
    const Text first = first_identifier(name), rest = text_from(name, first.size);
    if (text_starts(rest, "::") || text_starts(rest, ".."))
        return is_among(first, NAMESPACES);
    if ((text_starts(rest, ".") || text_starts(rest, "/")) &&
        (is_among(first, GO_PACKAGES) || is_among(first, JAVA_PACKAGES)))
        return true;
    return text_starts(name, "operator new") || text_starts(name, "operator delete") ||
           (place == TEXT_NOT_FOUND && (is_among(name, LIBRARY_NAMES) || name_is_waiting(name)));
}

bool name_is_kernel(Text name)
{
    return text_ends(name, "_[k]");
}

/* Without parameters, and without the mark that a flame graph's frame may have, as "_[k]". */
static Text bare_name(Text name)
{
    return text_trim(text_head(name, MIN(text_find_char(name, '('), text_find(name, "_["))));
}

bool name_is_waiting(Text name)
{
    return is_among(bare_name(name), WAITING_NAMES);
}

bool name_is_allocator(Text name)
{
    return is_among(bare_name(name), ALLOCATING_NAMES) || text_starts(name, "operator new");
}

bool name_is_resting(Text name)
{
    return is_among(bare_name(name), RESTING_NAMES);
}

static bool is_among_in_any_case(Text name, const char *list)
{
    char lower[256];
    name = text_head(name, sizeof lower);
    for (size_t i = 0; i < name.size; i++)
        lower[i] = (char)tolower((unsigned char)name.at[i]);
    return is_among((Text){ lower, name.size }, list);
}

bool slice_name_is_waiting(Text name)
{
    return is_among_in_any_case(name, WAITING_SLICES);
}

bool slice_name_is_profilers(Text name)
{
    return is_among_in_any_case(name, "*profiler*");
}
