#include "formats/common/java_names.h"

#include "base/alloc.h"

/* "Shop$$Lambda$14+0x00007f1c/123" and "LambdaForm$MH/0x0800" are generated. */
static Text lasting_part(Text class_name)
{
    const size_t lambda = text_find(class_name, "$$Lambda");
    if (lambda != TEXT_NOT_FOUND)
        return text_head(class_name, lambda + strlen("$$Lambda"));
    for (size_t i = 0; i + 1 < class_name.size; i++)
        if (memchr("/+.", class_name.at[i], 3) && is_digit(class_name.at[i + 1]))
            return text_head(class_name, i);
    return class_name;
}

void java_add_method_name(Buffer *out, Text class_name, Text method)
{
    class_name = lasting_part(class_name);
    for (size_t i = 0; i < class_name.size; i++)
        buffer_add_char(out, class_name.at[i] == '/' ? '.' : class_name.at[i]);
    if (class_name.size)
        buffer_add_char(out, '.');
    buffer_add(out, method);
}

void java_add_source_path(Buffer *out, Text class_name, Text file)
{
    class_name = lasting_part(class_name);
    const Text own = text_base_name(class_name);
    buffer_add(out, text_head(class_name, class_name.size - own.size));
    buffer_add(out, file.size ? file : text_head(own, MAX(text_find_char(own, '$'), 1)));
    if (!file.size)
        buffer_add(out, TEXT(".java"));
}
