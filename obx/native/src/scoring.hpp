// The leaves and the scores of many points.
#pragma once

#include <limits>

#include "trees.hpp"

namespace obx {

// Points one after the other, which the view does not own.
struct Points {
    const int32_t* cells;
    int size, axes;

    const int32_t* operator[](int point) const { return cells + size_t(point) * axes; }
};

// Call `reached` with the index of a tree, that of a point, and its leaf there. Each point meets
// the trees in their order.
//
// One walk waits for a load at every step. So several go down side by side, and one that has
// reached its leaf stays there, which takes no branch.
template <class Reached>
void for_each_leaf(const Trees& trees, const Vector<int32_t>& roots, Points points,
                   Reached reached) {
    constexpr int kSideBySide = 16;
    // A tree's nodes stay in the cache for so many points, and they for all the trees.
    constexpr int kTogether = 256;
    struct Walk {
        const int32_t* cells;
        int tree, point;
    };
    for (int first = 0; first < points.size; first += kTogether) {
        const int stop = std::min(first + kTogether, points.size);
        for (int tree = 0, point = first; tree < count(roots);) {
            Walk walks[kSideBySide];
            int32_t at[kSideBySide];
            int size = 0;
            for (; size < kSideBySide && tree < count(roots); ++size) {
                walks[size] = {points[point], tree, point};
                at[size] = roots[tree];
                if (++point == stop) point = first, ++tree;
            }
            for (int32_t all_axes = 0; all_axes != kLeaf;) {
                all_axes = kLeaf;
                for (int i = 0; i < size; ++i) {
                    const Node& node = trees.nodes[at[i]];
                    at[i] = trees.child(node, walks[i].cells[std::max(node.axis, 0)]);
                    all_axes &= trees.nodes[at[i]].axis;
                }
            }
            for (int i = 0; i < size; ++i) reached(walks[i].tree, walks[i].point, at[i]);
        }
    }
}

// Add the `width` values of each leaf that a point reaches to its `width` sums.
inline void add_leaf_values(const Trees& trees, const Vector<int32_t>& roots, Points points,
                            const double* values, int width, double* sums) {
    for_each_leaf(trees, roots, points, [=](int, int point, int leaf) {
        for (int k = 0; k < width; ++k)
            sums[size_t(point) * width + k] += values[size_t(leaf) * width + k];
    });
}

constexpr int32_t kTooClose = -1;

// The index of the highest sum, if it leads every other by more than the margin.
inline int32_t clear_winner(const double* sums, int width, double margin) {
    const int best = static_cast<int>(std::max_element(sums, sums + width) - sums);
    for (int k = 0; k < width; ++k)
        if (k != best && !(sums[best] - sums[k] > margin)) return kTooClose;
    return best;
}

}  // namespace obx
