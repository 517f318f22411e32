// The C interface that `core.py` calls. An array comes with its size, and nothing is taken on
// trust: a function that is given bad input returns -1, and `obx_error` says why.
#include <cstring>
#include <string>

#include "donors.hpp"
#include "loops.hpp"

#ifdef _WIN32
#define OBX_EXPORT extern "C" __declspec(dllexport) int64_t
#else
#define OBX_EXPORT extern "C" __attribute__((visibility("default"))) int64_t
#endif

using namespace obx;

namespace {

thread_local std::string last_error;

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

Point point_of(const Trees& trees, const int32_t* cells, int64_t size) {
    require(size == trees.axes(), "a point needs a cell for each axis");
    Point point(cells, cells + size);
    trees.check(point);
    return point;
}

Vector<Point> points_of(const Trees& trees, const int32_t* cells, int64_t size) {
    const int64_t axes = trees.axes();
    require(axes > 0 && size % axes == 0, "a point needs a cell for each axis");
    Vector<Point> points;
    for (int64_t at = 0; at < size; at += axes) points.push_back(point_of(trees, cells + at, axes));
    return points;
}

Vector<int32_t> roots_of(const Trees& trees, const int32_t* roots, int64_t size) {
    for (int64_t i = 0; i < size; ++i)
        require(0 <= roots[i] && roots[i] < count(trees.nodes), "a root is no node");
    return items<int32_t>(roots, size);
}

// Each pin is its axis, its number of runs, and their first and last cells.
Vector<Pin> pins_of(const Trees& trees, const int32_t* data, int64_t size) {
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

int64_t checked_bound(int64_t needed) {
    require(-(int64_t{1} << 61) <= needed && needed <= int64_t{1} << 61, "a bound is too large");
    return needed;
}

PointSearch::Clock::time_point time_after(double seconds) {
    require(0 <= seconds && seconds <= 3600, "a slice of time is from 0 to 3600 seconds");
    return PointSearch::Clock::now() +
           std::chrono::microseconds(static_cast<int64_t>(seconds * 1e6));
}

}  // namespace

OBX_EXPORT obx_error(char* text, int64_t size) { return last_error.copy(text, size); }

// Use no instructions beyond these, and give the set that is then in use.
OBX_EXPORT obx_limit_instructions(int64_t most) {
    return instruction_set = InstructionSet(std::clamp<int64_t>(most, 0, best_instruction_set()));
}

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
        const Vector<Point> points = points_of(*trees, cells, cells_size);
        require(size == count(points) * roots_size, "an array has a wrong size");
        // Tree by tree, so that a large ensemble's nodes are met while they are in the cache.
        for (const int root : roots_of(*trees, roots, roots_size))
            for (const Point& point : points) *leaves++ = trees->leaf(root, point);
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
        require(size == needed_size, "each score needs a bound");
        Vector<Inequality> goal;
        for (int64_t i = 0; i < size; ++i) {
            require(scores[i]->trees == trees, "a score belongs to other trees");
            goal.push_back({scores[i], checked_bound(needed[i])});
        }
        *made = new PointSearch(*trees, std::move(goal), points_of(*trees, starts, starts_size),
                                trees->everything());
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
        const Vector<Point> points = points_of(*valued->trees, cells, cells_size);
        require(size == int64_t{count(points)} * valued->width, "an array has a wrong size");
        for (const int root : valued->roots) {
            double* sum = sums;
            for (const Point& point : points) {
                const double* const values = valued->values_at(valued->trees->leaf(root, point));
                for (int k = 0; k < valued->width; ++k) *sum++ += values[k];
            }
        }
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
        const Vector<Point> points = points_of(*valued->trees, cells, cells_size);
        require(wanted_size == count(points) * donors_size && size == wanted_size * valued->width,
                "an array has a wrong size");
        for (int64_t i = 0; i < donors_size; ++i)
            require(donors[i]->valued == valued, "donors belong to other trees");
        // A few points go through each tree together, while its nodes are in the cache.
        constexpr int kTogether = 64;
        for (int first = 0; first < count(points); first += kTogether) {
            Vector<MeanChanges> together;
            for (int at = first; at < std::min(first + kTogether, count(points)); ++at) {
                Vector<const Donors*> chosen(donors, donors + donors_size);
                for (const Donors*& own : chosen)
                    if (!*wanted++) own = nullptr;
                together.emplace_back(*valued, points[at], std::move(chosen), changes);
                changes += donors_size * valued->width;
            }
            for (const int root : valued->roots)
                for (MeanChanges& means : together) means.add_tree(root);
        }
        return 0;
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
