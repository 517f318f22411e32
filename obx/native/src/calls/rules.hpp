// The functions that `rules.py` calls.
#pragma once

#include "../beam.hpp"
#include "arguments.hpp"

namespace obx {

// A counter that threads take in turn.
struct SharedCounter {
    RowCounter counter;
    int classes;
    std::mutex mutex;
};

// The arrays must outlast the counter.
OBX_EXPORT obx_counter_new(SharedCounter** made, int64_t rows, int64_t parts, int64_t classes,
                           const uint64_t* has, int64_t has_size, const uint64_t* gets,
                           int64_t gets_size) {
    return guarded([&] {
        for (const int64_t size : {rows, parts, classes})
            require(0 <= size && size < 1 << 30, "an array has a wrong size");
        const int64_t words = (rows + 63) / 64;
        require(has_size == parts * words && gets_size == classes * words,
                "a wrong number of rows");
        *made = new SharedCounter{{int(rows), int(parts), has, gets}, int(classes), {}};
        return 0;
    });
}

OBX_EXPORT obx_counter_free(SharedCounter* shared) {
    delete shared;
    return 0;
}

// Gives the number of parts that it writes to `chosen`.
OBX_EXPORT obx_counter_best_rule(SharedCounter* shared, int64_t wanted_class,
                                 const int32_t* attributes, int64_t parts,
                                 const bool* is_commonplace, int64_t flags, const int32_t* terms,
                                 int64_t terms_size, const int32_t* conditions,
                                 int64_t conditions_size, double precision, int32_t* chosen,
                                 int64_t limit, double* bound, int64_t bound_size) {
    return guarded([&] {
        require(0 <= wanted_class && wanted_class < shared->classes, "an unknown class");
        require(parts == shared->counter.parts() && flags == parts && bound_size == 1 &&
                    limit < 1 << 30,
                "an array has a wrong size");
        const auto checked = [&](const int32_t* indices, int64_t size) {
            for (int64_t i = 0; i < size; ++i)
                require(0 <= indices[i] && indices[i] < parts, "an unknown part");
            return items<int32_t>(indices, size);
        };
        const RuleGoal goal{int(wanted_class), int(limit), precision, attributes, is_commonplace};
        const std::lock_guard lock(shared->mutex);
        const CountedRule rule =
            BeamSearch(shared->counter, goal)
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
