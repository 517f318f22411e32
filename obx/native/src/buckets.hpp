// An axis's cells in at most 16 buckets, so that a function of them fits in vector registers.
#pragma once

#include <array>

#include "lanes.hpp"
#include "leaves.hpp"

namespace obx {

template <class T>
using PerBucket = std::array<T, kBuckets>;

struct Buckets {
    int size = 1;
    PerBucket<int32_t> firsts{};  // cells; past `size`, above every cell
    uint32_t alive = 1;           // those that hold a cell of the box

    // Cut where the conditions do: at all of their edges if those are few, and else at quantiles.
    void cut(Runs cells, const Vector<const Vector<Condition>*>& lists, const Vector<Run>& pool) {
        constexpr int kSample = 128;
        Vector<int32_t> edges;
        for (const Vector<Condition>* conditions : lists)
            for (int i = 0; i < count(*conditions); i += count(*conditions) / kSample + 1)
                for (const Run& run : Runs(&pool[(*conditions)[i].runs], (*conditions)[i].size))
                    for (const int edge : {run.first, run.last + 1})
                        if (cells.first() < edge && edge <= cells.last()) edges.push_back(edge);
        std::sort(edges.begin(), edges.end());
        int distinct = 0;
        for (int i = 0; i < count(edges); ++i) distinct += i == 0 || edges[i] != edges[i - 1];
        firsts.fill(std::numeric_limits<int32_t>::max());
        firsts[0] = cells.first();
        size = 1;
        for (auto next = edges.begin(); next != edges.end() && size < kBuckets; ++size) {
            if (distinct >= kBuckets) next += (edges.end() - next) / (kBuckets - size + 1);
            firsts[size] = *next;
            next = std::upper_bound(next, edges.end(), *next);
        }
        alive = touched(cells, cells);
    }

    int of(int cell) const {
        int bucket = 0;
        for (int step = kBuckets / 2; step > 0; step /= 2)
            bucket += firsts[bucket + step] <= cell ? step : 0;
        return bucket;
    }

    Run cells(int bucket) const {
        return {firsts[bucket], bucket + 1 < size ? firsts[bucket + 1] - 1
                                                  : std::numeric_limits<int32_t>::max() - 1};
    }

    // The buckets that hold some of the runs, within the hull of the box's cells.
    uint32_t touched(Runs runs, Runs box) const {
        uint32_t mask = 0;
        for (const Run& run : runs)
            if (run.last >= box.first() && run.first <= box.last())
                mask |= (2u << of(run.last)) - (1u << of(run.first));
        return mask;
    }
};

}  // namespace obx
