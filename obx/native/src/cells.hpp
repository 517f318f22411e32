// Sets of an axis's cells. An axis is an attribute, and its cells are numbered from 0.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <vector>

namespace obx {

using std::int32_t;
using std::int64_t;
using std::size_t;
using std::uint32_t;
using std::uint64_t;
template <class T>
using Vector = std::vector<T>;

inline void require(bool condition, const char* message) {
    if (!condition) throw std::invalid_argument(message);
}

template <class Container>
int count(const Container& items) {
    return static_cast<int>(items.size());
}

// The cells from `first` to `last`.
struct Run {
    int32_t first, last;
};

// Runs in rising order, which the view does not own.
class Runs {
public:
    Runs(const Run* begin, int size) : begin_(begin), end_(begin + size) {}
    Runs(const Run& run) : Runs(&run, 1) {}
    Runs(const Vector<Run>& runs) : Runs(runs.data(), count(runs)) {}
    const Run* begin() const { return begin_; }
    const Run* end() const { return end_; }
    int size() const { return static_cast<int>(end_ - begin_); }
    int first() const { return begin_->first; }
    int last() const { return end_[-1].last; }

    bool contains(int cell) const {
        // Without a branch on the cell, which no processor could predict.
        if (size() == 1) return (cell >= begin_->first) & (cell <= begin_->last);
        for (const Run& run : *this)
            if (cell <= run.last) return cell >= run.first;
        return false;
    }

    int nearest(int cell) const {
        int best = first();
        for (const Run& run : *this) {
            const int candidate = std::clamp(cell, run.first, run.last);
            if (std::abs(candidate - cell) < std::abs(best - cell)) best = candidate;
        }
        return best;
    }

private:
    const Run *begin_, *end_;
};

using CellSet = Vector<Run>;
using Point = Vector<int32_t>;  // a cell for each axis

// Cut `set` into runs, and call `inside` with each that is in `test` and `outside` with the rest.
template <class Inside, class Outside>
void partition(Runs set, Runs test, Inside inside, Outside outside) {
    const Run* next = test.begin();
    for (Run rest : set) {
        while (rest.first <= rest.last) {
            while (next != test.end() && next->last < rest.first) ++next;
            const bool is_inside = next != test.end() && next->first <= rest.first;
            int last = rest.last;
            if (next != test.end()) last = std::min(last, is_inside ? next->last : next->first - 1);
            is_inside ? inside(Run{rest.first, last}) : outside(Run{rest.first, last});
            rest.first = last + 1;
        }
    }
}

enum Overlap { kInside = 1, kOutside = 2, kBoth = 3 };

// Where a set that is not empty lies, with respect to a test.
inline Overlap overlap(Runs set, Runs test) {
    if (set.size() == 1 && test.size() == 1) {
        const Run a = *set.begin(), b = *test.begin();
        const bool has_inside = a.last >= b.first && a.first <= b.last;
        const bool has_outside = a.first < b.first || a.last > b.last;
        return Overlap(has_inside * kInside | has_outside * kOutside);
    }
    int sides = 0;
    partition(set, test, [&](Run) { sides |= kInside; }, [&](Run) { sides |= kOutside; });
    return Overlap(sides);
}

// The part of `set` on one side of `test`.
inline CellSet side(Runs set, Runs test, Overlap wanted) {
    CellSet part;
    const auto keep = [&](Run run) { part.push_back(run); };
    const auto drop = [](Run) {};
    wanted == kInside ? partition(set, test, keep, drop) : partition(set, test, drop, keep);
    return part;
}

// Add a run that lies above the set.
inline void append(CellSet& set, Run run) {
    if (!set.empty() && set.back().last + 1 == run.first)
        set.back().last = run.last;
    else
        set.push_back(run);
}

inline bool is_one_cell(Runs set) { return set.first() == set.last(); }

inline void check_runs(Runs runs, int cells) {
    int before = -1;
    for (const Run& run : runs) {
        require(before < run.first && run.first <= run.last && run.last < cells,
                "runs of cells must rise, within their axis");
        before = run.last;
    }
}

}  // namespace obx
