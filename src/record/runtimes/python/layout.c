#include "record/runtimes/python/layout.h"

/* clang-format off */
static const PythonLayout LAYOUTS[] = {
    { .minor = 9, .runtime_interpreters = 32, .interpreter_threads = 8, .runtime_gil = 352,
      .thread_id = 176, .thread_frame = 24, .frame_previous = 24, .frame_code = 32,
      .frame_index = 104, .index_unit = 1, .frame_state = 116, .state_running = 1, .code_name = 112,
      .code_file = 104, .code_first_line = 40, .code_lines = 120, .code_bytes = 48,
      .longest_call = 2, .ascii_data = 48, .compact_data = 72,
      .frame_values = 64, .function_code = 16 },
    { .minor = 10, .runtime_interpreters = 32, .interpreter_threads = 8, .runtime_gil = 352,
      .thread_id = 176, .thread_frame = 24, .frame_previous = 24, .frame_code = 32,
      .frame_index = 96, .index_unit = 2, .frame_state = 108, .state_running = 0, .code_name = 112,
      .code_file = 104, .code_first_line = 40, .code_lines = 120, .code_bytes = 48,
      .longest_call = 2, .ascii_data = 48, .compact_data = 72,
      .frame_values = 64, .function_code = 48 },
    { .minor = 11, .runtime_interpreters = 40, .interpreter_threads = 16, .runtime_gil = 360,
      .thread_id = 152, .thread_cframe = 56, .cframe_frame = 8, .frame_previous = 48,
      .frame_code = 32, .frame_instruction = 56, .frame_stack_top = 64, .frame_is_entry = 68,
      .frame_owner = 69, .code_name = 128, .code_file = 112, .code_first_line = 72,
      .code_lines = 136, .code_first_traceable = 168, .code_instructions = 184,
      .longest_call = 10, .ascii_data = 48, .compact_data = 72 },
    { .minor = 12, .runtime_interpreters = 40, .interpreter_threads = 72, .interpreter_gil = 384,
      .thread_id = 136, .thread_cframe = 56, .frame_previous = 8, .frame_instruction = 56,
      .frame_stack_top = 64, .frame_owner = 70, .code_name = 128, .code_file = 112,
      .code_first_line = 68, .code_lines = 136, .code_first_traceable = 176,
      .code_instructions = 192, .longest_call = 8, .ascii_data = 40, .compact_data = 56 },
    { .minor = 13, .describes_itself = 1, .runtime_interpreters = 40, .interpreter_next = 64,
      .interpreter_threads = 72, .interpreter_gil = 112, .thread_id = 152, .thread_frame = 72,
      .frame_previous = 8, .frame_instruction = 56, .frame_stack_top = 64, .frame_owner = 70,
      .code_name = 128, .code_file = 112, .code_first_line = 68, .code_lines = 136,
      .code_first_traceable = 184, .code_instructions = 200, .longest_call = 8, .ascii_data = 40,
      .compact_data = 56 },
    { .minor = 14, .describes_itself = 1, .runtime_interpreters = 40, .interpreter_next = 64,
      .interpreter_threads = 72, .interpreter_gil = 120, .thread_id = 152, .thread_frame = 72,
      .frame_previous = 8, .frame_instruction = 56, .frame_owner = 74, .code_name = 128,
      .code_file = 112, .code_first_line = 68, .code_lines = 136, .code_first_traceable = 192,
      .code_instructions = 208, .longest_call = 8, .ascii_data = 40, .compact_data = 56 },
};
/* clang-format on */

const PythonLayout *python_layout(unsigned minor)
{
    for (size_t i = 0; i < sizeof LAYOUTS / sizeof *LAYOUTS; i++)
        if (LAYOUTS[i].minor == minor)
            return &LAYOUTS[i];
    return NULL;
}
