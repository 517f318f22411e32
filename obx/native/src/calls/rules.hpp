// The functions that `rules.py` calls.
#pragma once

#include "../beam.hpp"
#include "arguments.hpp"

namespace obx {

// Gives the number of parts that it writes to `chosen`.
OBX_EXPORT obx_best_rule(const uint64_t* has, int64_t has_size, const uint64_t* gets, int64_t words,
                         int64_t rows, const int32_t* attributes, int64_t parts,
                         const bool* is_commonplace, int64_t flags, const int32_t* terms,
                         int64_t terms_size, const int32_t* conditions, int64_t conditions_size,
                         double precision, int32_t* chosen, int64_t limit, double* bound,
                         int64_t bound_size) {
    return guarded([&] {
        require(0 <= rows && rows < 1 << 30 && words == (rows + 63) / 64, "a wrong number of rows");
        require(has_size == parts * words && flags == parts && bound_size == 1 && limit < 1 << 30,
                "an array has a wrong size");
        const auto checked = [&](const int32_t* indices, int64_t size) {
            for (int64_t i = 0; i < size; ++i)
                require(0 <= indices[i] && indices[i] < parts, "an unknown part");
            return items<int32_t>(indices, size);
        };
        const RuleData data{int(words), int(rows), has, gets, attributes, is_commonplace};
        const CountedRule rule =
            BeamSearch(data, int(limit), precision)
                .best(checked(terms, terms_size), checked(conditions, conditions_size));
        std::copy(rule.parts.begin(), rule.parts.end(), chosen);
        *bound = rule.bound;
        return count(rule.parts);
    });
}

OBX_EXPORT obx_lower_bound(int64_t hits, int64_t rows, double* bound, int64_t size) {
    return guarded([&] {
        require(0 <= hits && hits <= rows && rows < 1 << 30, "a wrong number of rows");
        require(size == 1, "an array has a wrong size");
        *bound = lower_bound(hits, rows);
        return 0;
    });
}

}  // namespace obx
