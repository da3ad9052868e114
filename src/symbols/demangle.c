/* Demangles names with libiberty. */
#include "symbols/names.h"

#ifdef HAVE_LIBIBERTY

#include <setjmp.h>
#include <stdlib.h>

#define HAVE_DECL_BASENAME 1
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

/* The demanglers work on the stack, in proportion to the name; and a short name can refer to its
 * own parts so often that it would expand to gigabytes. */
enum { LONGEST_MANGLED = 8192, LONGEST_DEMANGLED = 1 << 16 };

typedef struct {
    Buffer *buffer;
    size_t limit;
    jmp_buf overflow;
} Output;

typedef int Demangler(const char *name, int options, demangle_callbackref sink, void *output);

static void collect(const char *piece, size_t size, void *context)
{
    Output *output = context;
    if (output->buffer->count + size > output->limit)
        longjmp(output->overflow, 1);
    buffer_add(output->buffer, (Text){ piece, size });
}

static bool run(Demangler *demangler, const char *name, int options, Buffer *buffer)
{
    const size_t start = buffer->count;
    Output output = { .buffer = buffer, .limit = start + LONGEST_DEMANGLED };
    if (setjmp(output.overflow) == 0) {
        if (demangler(name, options, collect, &output))
            return true;
    }
    buffer_cut(buffer, start);
    return false;
}

static bool demangle_d(const char *name, Buffer *buffer)
{
    char *readable = dlang_demangle(name, DMGL_PARAMS);
    const bool known = readable;
    buffer_add(buffer, text_of(readable));
    free(readable);
    return known;
}

bool name_demangle(Buffer *buffer, Text name)
{
    if (text_starts(name, "__Z")) /* Mach-O */
        name = text_from(name, 1);
    if (name.size < 3 || name.size >= LONGEST_MANGLED || name.at[0] != '_')
        return false;
    char mangled[LONGEST_MANGLED];
    memcpy(mangled, name.at, name.size);
    mangled[name.size] = '\0';
    switch (mangled[1]) {
    case 'Z': /* Rust's older scheme is valid C++, but reads badly as such. */
        return run(rust_demangle_callback, mangled, 0, buffer) ||
               run(cplus_demangle_v3_callback, mangled,
                   DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT, buffer);
    case 'R': return run(rust_demangle_callback, mangled, 0, buffer);
    case 'D': return demangle_d(mangled, buffer);
    default: return false;
    }
}

bool name_can_demangle(void)
{
    return true;
}

#else

bool name_can_demangle(void)
{
    return false;
}

bool name_demangle(Buffer *buffer, Text name)
{
    (void)buffer, (void)name;
    return false;
}

#endif
