// Where to cut a box in two: so that each half can reach as few leaves as possible.
//
// On forests this needs half the nodes of a cut where the bound's trees disagree most.
#pragma once

#include "buckets.hpp"

namespace obx {

// The cells of an axis below `cell` go to one half, and the others to the other.
struct Cut {
    int axis = -1, cell = 0;
    int64_t merit = 0;

    bool operator<(const Cut& other) const { return merit < other.merit; }
};

// There is none if only one bucket is alive.
inline Cut best_cut(int axis, const Buckets& buckets, const Vector<Leaves>& all) {
    const int first = lowest_bit(buckets.alive), last = highest_bit(buckets.alive);
    if (first == last) return {};
    // How many conditions begin and end in each bucket.
    PerBucket<int32_t> beginning{}, ending{};
    int64_t lost_below = 0, lost_above = 0;
    for (const Leaves& leaves : all)
        for (const Condition& condition : leaves.on(axis)) {
            const uint32_t alive = condition.buckets & buckets.alive;
            if (alive == 0) continue;
            ++beginning[lowest_bit(alive)];
            ++ending[highest_bit(alive)];
            ++lost_below;
        }
    Cut best;
    for (int bucket = first; bucket < last; ++bucket) {
        lost_below -= beginning[bucket];
        lost_above += ending[bucket];
        // A product favours a cut that helps both halves.
        const int64_t merit = (lost_below + 1) * (lost_above + 1);
        best = std::max(best, Cut{axis, buckets.firsts[bucket + 1], merit});
    }
    return best;
}

}  // namespace obx
