#include "support/fuzz_config.h"

#include "base/alloc.h"
#include "ui/config.h"

bool fuzz_config(Text bytes)
{
    static const unsigned colours[] = { 0, 8, 256 };
    Config config;
    config_init(&config, colours[bytes.size % COUNT_OF(colours)]);
    config_parse(&config, bytes, "config");
    config_function_colour(&config, TEXT("shop::Cart<int>::add(char const*) const"));
    const bool accepted = !config.problems.count;
    config_free(&config);
    return accepted;
}
