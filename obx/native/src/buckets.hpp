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
    // The first cell of each bucket. Entries past `size` are above every cell.
    PerBucket<int32_t> firsts{};
    // A bit for each bucket that holds a cell of the box, and is not ruled out.
    uint32_t alive = 1;

    // Cut where the conditions do: at all of their edges if those are few, and else at quantiles.
    void cut(Runs cells, const Vector<const Vector<Condition>*>& lists, const Vector<Run>& pool) {
        const Vector<int32_t> edges = sampled_edges(cells, lists, pool);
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

    // The edges that some of the conditions have within the hull of the cells, in rising order.
    static Vector<int32_t> sampled_edges(Runs cells, const Vector<const Vector<Condition>*>& lists,
                                         const Vector<Run>& pool) {
        constexpr int kSampleSize = 128;
        Vector<int32_t> edges;
        for (const Vector<Condition>* conditions : lists) {
            const int step = count(*conditions) / kSampleSize + 1;
            for (int i = 0; i < count(*conditions); i += step)
                for (const Run& run : (*conditions)[i].cells(pool))
                    for (const int edge : {run.first, run.last + 1})
                        if (cells.first() < edge && edge <= cells.last()) edges.push_back(edge);
        }
        std::sort(edges.begin(), edges.end());
        return edges;
    }

    // The bucket of a cell, by a binary search without branches.
    int of(int cell) const {
        int bucket = 0;
        for (int step = kBuckets / 2; step > 0; step /= 2)
            bucket += firsts[bucket + step] <= cell ? step : 0;
        return bucket;
    }

    Run cells(int bucket) const {
        const int32_t stop =
            bucket + 1 < size ? firsts[bucket + 1] : std::numeric_limits<int32_t>::max();
        return {firsts[bucket], stop - 1};
    }

    // A bit for each bucket that holds some of the runs, within the hull of the box's cells.
    uint32_t touched(Runs runs, Runs box) const {
        uint32_t mask = 0;
        for (const Run& run : runs)
            if (run.last >= box.first() && run.first <= box.last())
                mask |= (2u << of(run.last)) - (1u << of(run.first));
        return mask;
    }
};

}  // namespace obx
