// The functions that `donors.py` calls.
#pragma once

#include "../donors.hpp"
#include "arguments.hpp"

namespace obx {

OBX_EXPORT obx_valued_new(ValuedTrees** made, const Trees* trees, const int32_t* roots,
                          int64_t roots_size, const double* values, int64_t values_size) {
    return guarded([&] {
        const int nodes = count(trees->nodes);
        require(nodes > 0 && values_size > 0 && values_size % nodes == 0, "each node needs values");
        *made = new ValuedTrees(*trees, roots_of(*trees, roots, roots_size),
                                items<double>(values, values_size));
        return 0;
    });
}

OBX_EXPORT obx_valued_free(ValuedTrees* valued) {
    delete valued;
    return 0;
}

// `sums` must begin as zeros.
OBX_EXPORT obx_valued_sums(const ValuedTrees* valued, const int32_t* cells, int64_t cells_size,
                           double* sums, int64_t size) {
    return guarded([&] {
        const Points points = view_of_points(*valued->trees, cells, cells_size);
        require(size == int64_t{points.size} * valued->width, "an array has a wrong size");
        add_leaf_values(*valued->trees, valued->roots, points, valued->values.data(), valued->width,
                        sums);
        return 0;
    });
}

OBX_EXPORT obx_donors_new(Donors** made, const ValuedTrees* valued, const int32_t* axes,
                          int64_t axes_size, const int32_t* cells, int64_t cells_size,
                          const double* weights, int64_t size) {
    return guarded([&] {
        require(size > 0 && cells_size == axes_size * size, "an array has a wrong size");
        for (int64_t i = 0; i < axes_size; ++i)
            require(0 <= axes[i] && axes[i] < valued->trees->axes(), "an unknown axis");
        for (int64_t i = 0; i < size; ++i) require(weights[i] > 0, "a donor needs a weight");
        *made = new Donors(*valued, items<int32_t>(axes, axes_size), cells,
                           items<double>(weights, size));
        return 0;
    });
}

OBX_EXPORT obx_donors_free(Donors* donors) {
    delete donors;
    return 0;
}

// `wanted` has a flag for each point and each of the donors. `changes` must begin as zeros.
OBX_EXPORT obx_valued_mean_changes(const ValuedTrees* valued, const Donors* const* donors,
                                   int64_t donors_size, const int32_t* cells, int64_t cells_size,
                                   const bool* wanted, int64_t wanted_size, double* changes,
                                   int64_t size) {
    return guarded([&] {
        Vector<Point> points = points_of(*valued->trees, cells, cells_size);
        require(wanted_size == count(points) * donors_size && size == wanted_size * valued->width,
                "an array has a wrong size");
        for (int64_t i = 0; i < donors_size; ++i)
            require(donors[i]->valued == valued, "donors belong to other trees");
        const Vector<const Donors*> all(donors, donors + donors_size);
        const Vector<Vector<int32_t>> by_axis = donors_by_axis(*valued->trees, all);
        // A few points go through each tree together, while its nodes are in the cache.
        constexpr int kTogether = 64;
        for (int first = 0; first < count(points); first += kTogether) {
            Vector<MeanChanges> together;
            for (int at = first; at < std::min(first + kTogether, count(points)); ++at) {
                Vector<const Donors*> chosen = all;
                for (const Donors*& own : chosen)
                    if (!*wanted++) own = nullptr;
                together.emplace_back(*valued, std::move(points[at]), std::move(chosen), by_axis,
                                      changes);
                changes += donors_size * valued->width;
            }
            for (const int root : valued->roots)
                for (MeanChanges& means : together) means.add_tree(root);
        }
        return 0;
    });
}

}  // namespace obx
