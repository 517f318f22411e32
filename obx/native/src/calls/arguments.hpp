// What the functions of the C interface share: checking arguments, and catching errors.
#pragma once

#include <cstring>
#include <string>

#include "../scoring.hpp"
#include "../search.hpp"

#ifdef _WIN32
#define OBX_EXPORT extern "C" __declspec(dllexport) int64_t
#else
#define OBX_EXPORT extern "C" __attribute__((visibility("default"))) int64_t
#endif

namespace obx {

inline thread_local std::string last_error;

// No exception may reach Python. Running out of memory returns -2, and any other error -1.
template <class Body>
int64_t guarded(Body body) noexcept {
    try {
        return body();
    } catch (const std::bad_alloc&) {
        return -2;
    } catch (const std::exception& error) {
        last_error = error.what();
        return -1;
    }
}

// Copy an array of scalars as items, each of which is one or more of those scalars.
template <class Item, class Scalar>
Vector<Item> items(const Scalar* data, int64_t size) {
    constexpr int64_t kWidth = sizeof(Item) / (sizeof(Scalar));
    require(size % kWidth == 0 && size < 1 << 30, "an array has a wrong size");
    Vector<Item> copy(size / kWidth);
    if (size > 0) std::memcpy(copy.data(), data, size * sizeof(Scalar));
    return copy;
}

inline Point point_of(const Trees& trees, const int32_t* cells, int64_t size) {
    require(size == trees.axes(), "a point needs a cell for each axis");
    Point point(cells, cells + size);
    trees.check(point.data());
    return point;
}

inline Points view_of_points(const Trees& trees, const int32_t* cells, int64_t size) {
    const int axes = trees.axes();
    require(axes > 0 && size % axes == 0 && size < 1 << 30, "a point needs a cell for each axis");
    const Points points{cells, static_cast<int>(size / axes), axes};
    for (int point = 0; point < points.size; ++point) trees.check(points[point]);
    return points;
}

inline Vector<Point> points_of(const Trees& trees, const int32_t* cells, int64_t size) {
    const Points view = view_of_points(trees, cells, size);
    Vector<Point> points;
    for (int at = 0; at < view.size; ++at) points.emplace_back(view[at], view[at] + view.axes);
    return points;
}

inline Vector<int32_t> roots_of(const Trees& trees, const int32_t* roots, int64_t size) {
    for (int64_t i = 0; i < size; ++i)
        require(0 <= roots[i] && roots[i] < count(trees.nodes), "a root is no node");
    return items<int32_t>(roots, size);
}

// Each pin is its axis, its number of runs, and their first and last cells.
inline Vector<Pin> pins_of(const Trees& trees, const int32_t* data, int64_t size) {
    Vector<Pin> pins;
    for (const int32_t* end = data + size; data != end; data += 2 + 2 * data[1]) {
        require(end - data >= 2 && data[1] > 0 && (end - data - 2) / 2 >= data[1],
                "a pin is cut short");
        require(0 <= data[0] && data[0] < trees.axes(), "a pin is on an unknown axis");
        pins.push_back({data[0], items<Run>(data + 2, 2 * int64_t{data[1]})});
        check_runs(pins.back().cells, trees.cells[data[0]]);
    }
    return pins;
}

inline int64_t checked_bound(int64_t needed) {
    require(-(int64_t{1} << 61) <= needed && needed <= int64_t{1} << 61, "a bound is too large");
    return needed;
}

inline Vector<Inequality> goal_of(const Trees& trees, const Score* const* scores, int64_t size,
                                  const int64_t* needed, int64_t needed_size) {
    require(size == needed_size, "each score needs a bound");
    Vector<Inequality> goal;
    for (int64_t i = 0; i < size; ++i) {
        require(scores[i]->trees == &trees, "a score belongs to other trees");
        goal.push_back({scores[i], checked_bound(needed[i])});
    }
    return goal;
}

inline PointSearch::Clock::time_point time_after(double seconds) {
    require(0 <= seconds && seconds <= 3600, "a slice of time is from 0 to 3600 seconds");
    return PointSearch::Clock::now() +
           std::chrono::microseconds(static_cast<int64_t>(seconds * 1e6));
}

}  // namespace obx
