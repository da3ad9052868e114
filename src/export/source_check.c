#include "export/source_check.h"

#include <stdlib.h>

#include "base/file.h"
#include "symbols/names.h"

static const char CODE_EXTENSIONS[] =
    "c h cc cp cpp cxx c++ C hh hpp hxx h++ H inc inl ipp tcc tpp def m mm cu cuh hip cl ispc "
    "s S asm rs go zig d di nim cr v odin swift f F for f77 f90 F90 f95 F95 f03 F03 f08 F08 "
    "adb ads pas pp java kt kts scala groovy clj cs fs vb js mjs cjs jsx jsm ts mts cts tsx "
    "vue svelte dart py pyx pxd rb php pl pm lua tcl r R jl ml mli hs lhs erl hrl ex exs lisp "
    "el scm rkt sh bash y yy l ll rl wat";

/* Scripts, and the headers of C++'s library, have no extension. */
bool source_is_code(const SourceText *source)
{
    char *real = file_real_path(source->path);
    const Text path = text_of(real), name = text_base_name(path);
    const size_t dot = text_find_last(name, '.');
    const bool is_code =
        dot == TEXT_NOT_FOUND
            ? text_starts(source->text, "#!") || text_find(path, "/include/") != TEXT_NOT_FOUND
            : dot && text_is_among(text_from(name, dot + 1), CODE_EXTENSIONS);
    free(real);
    return is_code;
}

static bool is_word_byte(char byte)
{
    return (uint8_t)byte >= 0x80 || byte == '_' || byte == '$' || (byte >= '0' && byte <= '9') ||
           (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
}

/* Takes the last word, and all after it, off `rest`. Empty if there is none. */
static Text take_last_word(Text *rest)
{
    while (rest->size && !is_word_byte(rest->at[rest->size - 1]))
        rest->size--;
    const Text through_word = *rest;
    while (rest->size && is_word_byte(rest->at[rest->size - 1]))
        rest->size--;
    return text_from(through_word, rest->size);
}

bool source_mentions(const SourceText *source, Text function)
{
    Text name = name_without_signature(function);
    name = text_head(name, text_find(name, " ("));
    if (text_ends(name, ">") && text_find_char(name, '<'))
        name = text_head(name, text_find_char(name, '<'));
    const Text wanted = take_last_word(&name);
    for (Text rest = source->text; wanted.size && rest.size;)
        if (text_equal(take_last_word(&rest), wanted))
            return true;
    return false;
}
