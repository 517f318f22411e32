// The C interface that `library.py` calls. An array comes with its size, and nothing is taken on
// trust: a function that is given bad input returns -1, and `obx_error` says why.
#include "calls/core.hpp"
#include "calls/donors.hpp"
#include "calls/generalising.hpp"
#include "calls/rules.hpp"

using namespace obx;

OBX_EXPORT obx_error(char* text, int64_t size) { return last_error.copy(text, size); }

// Use no instructions beyond these, and give the set that is then in use.
OBX_EXPORT obx_limit_instructions(int64_t most) {
    return instruction_set = InstructionSet(std::clamp<int64_t>(most, 0, best_instruction_set()));
}
