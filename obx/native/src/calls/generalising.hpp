// The functions that `generalising.py` calls.
#pragma once

#include "../generalise.hpp"
#include "arguments.hpp"

namespace obx {

OBX_EXPORT obx_term_new(CellTerm** made, const Trees* trees, const double* holds,
                        int64_t holds_size, const double* fails, int64_t fails_size) {
    return guarded([&] {
        CellTerm term{trees, Formula(*trees), Formula(*trees)};
        term.holds.add(holds, holds_size);
        term.fails.add(fails, fails_size);
        *made = new CellTerm(std::move(term));
        return 0;
    });
}

OBX_EXPORT obx_term_free(CellTerm* term) {
    delete term;
    return 0;
}

// The inequalities are those of each rival in turn. Each rival has as many, and one margin.
OBX_EXPORT obx_goals_new(RivalGoals** made, const Trees* trees, const Score* const* scores,
                         int64_t size, const int64_t* needed, int64_t needed_size,
                         const int64_t* margins, int64_t rivals, const int32_t* numeric_cells,
                         int64_t axes) {
    return guarded([&] {
        const Vector<Inequality> all = goal_of(*trees, scores, size, needed, needed_size);
        require(rivals > 0 && size % rivals == 0, "each rival needs as many inequalities");
        require(axes == trees->axes(), "an array has a wrong size");
        RivalGoals goals{trees, {}, items<int32_t>(numeric_cells, axes)};
        for (int64_t rival = 0; rival < rivals; ++rival) {
            const auto first = all.begin() + rival * (size / rivals);
            goals.rivals.push_back({{first, first + size / rivals}, margins[rival]});
        }
        *made = new RivalGoals(std::move(goals));
        return 0;
    });
}

OBX_EXPORT obx_goals_free(RivalGoals* goals) {
    delete goals;
    return 0;
}

// The first `given` of the terms are taken for granted.
OBX_EXPORT obx_region_new(Region** made, const RivalGoals* goals, const CellTerm* const* terms,
                          int64_t size, int64_t given, const int32_t* omission_order,
                          int64_t order_size, const int32_t* pins, int64_t pins_size,
                          const int32_t* row, int64_t axes, double seconds) {
    return guarded([&] {
        const Trees& trees = *goals->trees;
        require(0 <= given && given <= size, "more terms are given than there are");
        for (int64_t i = 0; i < size; ++i)
            require(terms[i]->trees == &trees, "a term belongs to other trees");
        for (int64_t i = 0; i < order_size; ++i)
            require(0 <= omission_order[i] && omission_order[i] < size - given, "an unknown term");
        RowProblem problem{Formula(trees),
                           {terms + given, terms + size},
                           items<int32_t>(omission_order, order_size),
                           pins_of(trees, pins, pins_size),
                           point_of(trees, row, axes)};
        for (int64_t i = 0; i < given; ++i) problem.given.require_all_of(terms[i]->holds);
        for (const Pin& pin : problem.pins)
            require(Runs(pin.cells).contains(row[pin.axis]), "a pin must hold the row");
        *made = new Region(Generaliser(*goals, problem, time_after(seconds)).run());
        return 0;
    });
}

OBX_EXPORT obx_region_free(Region* region) {
    delete region;
    return 0;
}

// Gives how many numbers there are, and writes as many as fit. `generalising.py` reads them.
OBX_EXPORT obx_region_numbers(const Region* region, int32_t* written, int64_t size) {
    return guarded([&] {
        Vector<int32_t> numbers{region->progress};
        for (const auto& [axis, stage] : region->pins) {
            numbers.insert(numbers.end(), {stage, region->box[axis].size()});
            for (const Run& run : region->box[axis])
                numbers.insert(numbers.end(), {run.first, run.last});
        }
        for (const TermSet* set : {&region->terms, &region->unimplied})
            numbers.insert(numbers.end(), set->begin(), set->end());
        for (const TermSet& profile : region->profiles)
            numbers.insert(numbers.end(), profile.begin(), profile.end());
        std::copy_n(numbers.begin(), std::min<int64_t>(size, count(numbers)), written);
        return count(numbers);
    });
}

}  // namespace obx
