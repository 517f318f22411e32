// The functions that `core.py` calls.
#pragma once

#include "../loops.hpp"
#include "arguments.hpp"

namespace obx {

OBX_EXPORT obx_trees_new(Trees** made, const int32_t* cells, int64_t axes, const int32_t* runs,
                         int64_t runs_size, const int32_t* nodes, int64_t nodes_size,
                         const double* ranges, int64_t ranges_size) {
    return guarded([&] {
        Trees trees{items<int32_t>(cells, axes),
                    items<Run>(runs, runs_size),
                    items<Node>(nodes, nodes_size),
                    {},
                    {}};
        trees.check();
        trees.simplify_tests();
        for (const int64_t size : trees.cells) {
            ranges_size -= 2 * size;
            require(ranges_size >= 0, "each cell needs a range");
            trees.lows.emplace_back(ranges, ranges + size);
            trees.highs.emplace_back(ranges + size, ranges + 2 * size);
            ranges += 2 * size;
        }
        *made = new Trees(std::move(trees));
        return 0;
    });
}

OBX_EXPORT obx_trees_free(Trees* trees) {
    delete trees;
    return 0;
}

OBX_EXPORT obx_trees_leaves(const Trees* trees, const int32_t* roots, int64_t roots_size,
                            const int32_t* cells, int64_t cells_size, int32_t* leaves,
                            int64_t size) {
    return guarded([&] {
        const Points points = view_of_points(*trees, cells, cells_size);
        require(size == points.size * roots_size, "an array has a wrong size");
        for_each_leaf(
            *trees, roots_of(*trees, roots, roots_size), points,
            [=](int tree, int point, int leaf) { leaves[point * roots_size + tree] = leaf; });
        return 0;
    });
}

// Each run is written as its axis, and its first and last cell. Gives how many there are.
OBX_EXPORT obx_trees_same_leaves(const Trees* trees, const int32_t* roots, int64_t roots_size,
                                 const int32_t* cells, int64_t axes, int32_t* runs, int64_t size) {
    return guarded([&] {
        const Box box = trees->with_the_same_leaves(roots_of(*trees, roots, roots_size),
                                                    point_of(*trees, cells, axes));
        Vector<int32_t> numbers;
        for (int axis = 0; axis < box.axes(); ++axis)
            for (const Run& run : box[axis])
                numbers.insert(numbers.end(), {axis, run.first, run.last});
        require(count(numbers) <= size, "an array has a wrong size");
        std::copy(numbers.begin(), numbers.end(), runs);
        return count(numbers) / 3;
    });
}

OBX_EXPORT obx_trees_winners(const Trees* trees, const int32_t* roots, int64_t roots_size,
                             const double* values, int64_t values_size, const double* base,
                             int64_t width, double margin, const int32_t* cells, int64_t cells_size,
                             int32_t* winners, int64_t size) {
    return guarded([&] {
        const Points points = view_of_points(*trees, cells, cells_size);
        require(width > 0 && values_size == width * count(trees->nodes), "each node needs values");
        require(size == points.size, "an array has a wrong size");
        Vector<double> sums;
        for (int point = 0; point < points.size; ++point)
            sums.insert(sums.end(), base, base + width);
        add_leaf_values(*trees, roots_of(*trees, roots, roots_size), points, values,
                        static_cast<int>(width), sums.data());
        for (int point = 0; point < points.size; ++point)
            winners[point] = clear_winner(&sums[point * width], static_cast<int>(width), margin);
        return 0;
    });
}

// Each table is its axis, and then a worth for each of that axis's cells.
OBX_EXPORT obx_score_new(Score** made, const Trees* trees, const int32_t* roots, int64_t roots_size,
                         const int32_t* worths, int64_t worths_size, const int32_t* tables,
                         int64_t tables_size) {
    return guarded([&] {
        const auto checked_worths = [](const int32_t* data, int64_t size) {
            for (int64_t i = 0; i < size; ++i)
                require(-kMostWorth <= data[i] && data[i] <= kMostWorth, "a worth is too large");
            return items<int32_t>(data, size);
        };
        require(roots_size == 0 || worths_size == count(trees->nodes), "each node needs a worth");
        Score score{
            trees, roots_of(*trees, roots, roots_size), checked_worths(worths, worths_size), {}};
        const int32_t* const end = tables + tables_size;
        while (tables != end) {
            const int32_t axis = *tables++;
            require(0 <= axis && axis < trees->axes() && end - tables >= trees->cells[axis],
                    "a table does not fit its axis");
            score.tables.push_back({axis, checked_worths(tables, trees->cells[axis])});
            tables += trees->cells[axis];
        }
        score.fill_split_worths();
        *made = new Score(std::move(score));
        return 0;
    });
}

OBX_EXPORT obx_score_free(Score* score) {
    delete score;
    return 0;
}

OBX_EXPORT obx_score_gains(const Score* score, const int32_t* cells, int64_t axes, double* gains,
                           int64_t size) {
    return guarded([&] {
        require(size == axes, "an array has a wrong size");
        const Vector<double> found = gains_alone(*score, point_of(*score->trees, cells, axes));
        std::copy(found.begin(), found.end(), gains);
        return 0;
    });
}

OBX_EXPORT obx_score_delete_pins(const Score* score, int64_t needed, int64_t margin,
                                 const int32_t* fixed, int64_t fixed_size, const int32_t* pins,
                                 int64_t pins_size, const int32_t* near, int64_t axes,
                                 int32_t* kept, int64_t kept_size, int64_t start, double seconds) {
    return guarded([&] {
        const Trees& trees = *score->trees;
        Box outer = trees.everything();
        for (const Pin& pin : pins_of(trees, fixed, fixed_size)) outer.set(pin.axis, pin.cells);
        const Vector<Pin> candidates = pins_of(trees, pins, pins_size);
        require(kept_size == count(candidates) && 0 <= start && start <= kept_size,
                "an array has a wrong size");
        return delete_pins({score, checked_bound(needed)}, margin, outer, candidates,
                           point_of(trees, near, axes), kept, static_cast<int>(start),
                           time_after(seconds));
    });
}

OBX_EXPORT obx_score_agree(const Score* score, int64_t needed, int64_t margin, int32_t* cells,
                           int64_t size, const int32_t* row, int64_t row_size, const int32_t* axes,
                           int64_t axes_size, int64_t held) {
    return guarded([&] {
        const Trees& trees = *score->trees;
        for (int64_t i = 0; i < axes_size; ++i)
            require(0 <= axes[i] && axes[i] < trees.axes(), "an unknown axis");
        Point point = point_of(trees, cells, size);
        require(0 <= held && held <= axes_size, "more axes are held than are given");
        const bool wins =
            agree({score, checked_bound(needed)}, margin, point, point_of(trees, row, row_size),
                  items<int32_t>(axes, axes_size), static_cast<int>(held));
        std::copy(point.begin(), point.end(), cells);
        return wins;
    });
}

// `flags` marks the box's cells, axis after axis, and `leads` is laid out alike. Each lead is
// raised to the highest `unit * score + offset` found with that cell.
OBX_EXPORT obx_score_climb(const Score* score, const bool* flags, int64_t cells, int32_t* peak,
                           int64_t axes, int64_t climbs, double unit, double offset, double* leads,
                           int64_t size) {
    return guarded([&] {
        Box box = score->trees->everything();
        Vector<int64_t> starts{0};
        for (const int width : score->trees->cells) {
            require(starts.back() + width <= cells && size == cells, "an array has a wrong size");
            CellSet set;
            for (int cell = 0; cell < width; ++cell)
                if (flags[starts.back() + cell]) append(set, {cell, cell});
            require(!set.empty(), "the box is empty");
            box.set(count(starts) - 1, set);
            starts.push_back(starts.back() + width);
        }
        Point point = point_of(*score->trees, peak, axes);
        climb_often(*score, box, point, static_cast<int>(climbs),
                    [&](int axis, int cell, int64_t found) {
                        double& lead = leads[starts[axis] + cell];
                        lead = std::max(lead, unit * static_cast<double>(found) + offset);
                    });
        std::copy(point.begin(), point.end(), peak);
        return 0;
    });
}

OBX_EXPORT obx_search_new(PointSearch** made, const Trees* trees, const Score* const* scores,
                          int64_t size, const int64_t* needed, int64_t needed_size,
                          const int32_t* starts, int64_t starts_size) {
    return guarded([&] {
        require(starts_size > 0, "a search needs a point to start from");
        *made = new PointSearch(Formula(*trees), goal_of(*trees, scores, size, needed, needed_size),
                                points_of(*trees, starts, starts_size), trees->everything());
        return 0;
    });
}

OBX_EXPORT obx_search_free(PointSearch* search) {
    delete search;
    return 0;
}

// Require a program's formulas, and go on. Where a point is found, it is brought near within the
// margin, and `found` gets its cells and then its slack.
OBX_EXPORT obx_search_run(PointSearch* search, const double* program, int64_t program_size,
                          double seconds, int64_t threads, int64_t budget, int64_t margin,
                          const int32_t* near, int64_t axes, int64_t* found, int64_t size) {
    return guarded([&] {
        require(axes == search->axes() && size == axes + 1, "an array has a wrong size");
        require(std::all_of(near, near + axes, [](int32_t cell) { return cell >= kAnyCell; }),
                "a point lies outside its axis");
        search->formula().add(program, program_size);
        const PointSearch::Status status = search->run(
            time_after(seconds), static_cast<int>(std::clamp<int64_t>(threads, 1, 256)), budget);
        if (status == PointSearch::kFound) {
            search->approach(Point(near, near + axes), margin);
            std::copy(search->found().begin(), search->found().end(), found);
            found[axes] = search->slack();
        }
        return status;
    });
}

// `core.py` describes the arguments.
OBX_EXPORT obx_band_gains(const bool* sets, int64_t sets_size, const int32_t* own, int64_t rows,
                          const int32_t* order, int64_t order_size, const double* drops,
                          int64_t drops_size, const double* states, int64_t states_size,
                          double* totals, int64_t size) {
    return guarded([&] {
        const int64_t bands = size ? sets_size / size : 0;
        require(order_size == rows * bands && drops_size == order_size && states_size == 3 * rows,
                "an array has a wrong size");
        for (int64_t row = 0; row < rows; ++row, order += bands, drops += bands) {
            const double lead = states[row];
            const double before = states[rows + row];
            const double weight = states[2 * rows + row];
            if (!(weight > 0)) continue;
            const auto is_band = [&](int32_t band) { return 0 <= band && band < bands; };
            require(is_band(own[row]) && std::all_of(order, order + bands, is_band),
                    "an unknown band");
            const double untouched = success(lead);
            for (int64_t index = 0; index < size; ++index) {
                const bool* set = sets + index * bands;
                if (!set[own[row]]) continue;
                const int32_t* first =
                    std::find_if(order, order + bands - 1, [&](int32_t band) { return set[band]; });
                const double after = first == order ? untouched : success(lead - drops[*first]);
                totals[index] += weight * (after - before);
            }
        }
        return 0;
    });
}

}  // namespace obx
