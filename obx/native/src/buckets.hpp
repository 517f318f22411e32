// An axis's cells in at most 16 buckets, so that a function of them fits in vector registers.
#pragma once

#include <limits>

#include "lanes.hpp"
#include "leaves.hpp"

namespace obx {

constexpr int kBuckets = kLanes;

template <class T>
using PerBucket = std::array<T, kBuckets>;

struct Buckets {
    static constexpr int32_t kAboveAll = std::numeric_limits<int32_t>::max();

    // The first cell of each bucket. Entries past `size` are above every cell.
    PerBucket<int32_t> firsts{};
    int size = 1;
    // A bit for each bucket that holds a cell of the box, and is not ruled out.
    uint32_t alive = 1;
    // Whether no condition tells two cells of one bucket apart. That stays so in a smaller box.
    bool is_exact = false;

    // Cut where the conditions do: at all of their edges if those are few, and else at quantiles.
    void cut(int axis, Runs cells, const Vector<Leaves>& all, const Vector<Run>& pool) {
        const Vector<int32_t> edges = edges_within(cells, axis, all, pool);
        is_exact = count(edges) < kBuckets;
        size = std::min(count(edges) + 1, kBuckets);
        firsts.fill(kAboveAll);
        firsts[0] = cells.first();
        for (int bucket = 1; bucket < size; ++bucket)
            firsts[bucket] = edges[bucket * (count(edges) + 1) / size - 1];
        alive = touched(cells, cells);
    }

    // The bucket of a cell, by a binary search without branches.
    int of(int cell) const {
        int bucket = 0;
        for (int step = kBuckets / 2; step > 0; step /= 2)
            bucket += firsts[bucket + step] <= cell ? step : 0;
        return bucket;
    }

    Run cells(int bucket) const {
        const int32_t stop = bucket + 1 < size ? firsts[bucket + 1] : kAboveAll;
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

private:
    // The distinct edges that the conditions have within the hull of the cells, in rising order.
    // Marking them as bits is far quicker than sorting them.
    static Vector<int32_t> edges_within(Runs cells, int axis, const Vector<Leaves>& all,
                                        const Vector<Run>& pool) {
        const int first = cells.first(), width = cells.last() + 1 - first;
        Vector<uint64_t> marks(width / 64 + 1);
        const auto mark = [&](int edge) {
            const int offset = std::clamp(edge - first, 0, width);
            marks[offset / 64] |= uint64_t{1} << offset % 64;
        };
        for (const Leaves& leaves : all)
            for (const Condition& condition : leaves.on(axis))
                for (const Run& run : condition.cells(pool)) {
                    mark(run.first);
                    mark(run.last + 1);
                }
        // The ends of the hull are no edges within it.
        marks.front() &= ~uint64_t{1};
        marks.back() &= ~(uint64_t{1} << width % 64);
        Vector<int32_t> edges;
        edges.reserve(4 * kBuckets);
        for (int word = 0; word < count(marks); ++word)
            for (uint64_t bits = marks[word]; bits; bits &= bits - 1)
                edges.push_back(first + 64 * word + lowest_bit(bits));
        return edges;
    }
};

}  // namespace obx
