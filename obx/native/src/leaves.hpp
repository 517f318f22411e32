// The leaves that a box can reach: a score, cut down to one node of the search.
//
// Each tree's lowest worth is moved to a constant, so that its worths count from zero. All of its
// leaves of worth zero are replaced by one **floor**: the tree's first leaf, with no conditions. A
// tree that is constant in the box is left out. So a node costs less as its box shrinks.
#pragma once

#include "trees.hpp"

namespace obx {

// The cells of one axis that lead to a leaf. They never cover the box on that axis.
struct Condition {
    int32_t leaf, tree;
    int32_t runs, size;  // where its runs start in the pool, and how many they are
    int32_t penalty;     // see bound.hpp
    uint32_t buckets;    // a bit for each bucket that holds some of its cells

    Runs cells(const Vector<Run>& pool) const { return {&pool[runs], size}; }
};

// Consecutive items, which the view does not own.
template <class Item>
struct Span {
    Item *first, *stop;

    Item* begin() const { return first; }
    Item* end() const { return stop; }
    int size() const { return static_cast<int>(stop - first); }
};

struct Leaves {
    int64_t constant = 0;
    Vector<int32_t> starts{0};  // of each tree's leaves
    Vector<int32_t> bests;      // each tree's highest worth
    Vector<int32_t> worths;
    Vector<int32_t> lengths;       // how many conditions each leaf has
    Vector<Condition> conditions;  // by axis, and then in the order of the leaves
    Vector<int32_t> axis_starts;   // of each axis's conditions

    int trees() const { return count(bests); }

    Span<Condition> on(int axis) {
        return {conditions.data() + axis_starts[axis], conditions.data() + axis_starts[axis + 1]};
    }

    Span<const Condition> on(int axis) const {
        return {conditions.data() + axis_starts[axis], conditions.data() + axis_starts[axis + 1]};
    }

    // A bound on the score, with each tree at its best leaf.
    int64_t simple_bound() const {
        int64_t total = constant;
        for (const int32_t best : bests) total += best;
        return total;
    }

    // Leave out what a smaller box cannot reach. It is smaller on the axes that `is_changed` marks.
    Leaves within(const Box& box, const Vector<char>& is_changed, const Vector<Run>& pool) const {
        Vector<int32_t> open = lengths;
        Vector<char> is_settled(conditions.size());
        for (int axis = 0; axis < box.axes(); ++axis) {
            if (!is_changed[axis]) continue;
            const Runs cells = box[axis];
            for (int at = axis_starts[axis]; at < axis_starts[axis + 1]; ++at) {
                const Overlap sides = overlap(cells, conditions[at].cells(pool));
                int32_t& left = open[conditions[at].leaf];
                left = sides == kOutside ? kUnreachable : left - (sides == kInside);
                is_settled[at] = sides != kBoth;
            }
        }
        Leaves rest;
        const Vector<Place> places = copy_open_leaves(open, rest);
        copy_conditions(places, is_settled, rest);
        return rest;
    }

private:
    static constexpr int kUnreachable = -(1 << 30);

    // The numbers that a leaf and its tree have in a copy. The leaf's is -1 if it is left out.
    struct Place {
        int32_t leaf, tree;
    };

    // In both loops below, everything is written and only what is to stay is counted. That avoids a
    // branch which no processor could predict.

    // `open` has how many of each leaf's conditions are open; below zero if one of them fails.
    Vector<Place> copy_open_leaves(const Vector<int32_t>& open, Leaves& rest) const {
        Vector<Place> places(worths.size());
        rest.constant = constant;
        rest.starts.resize(starts.size());
        rest.bests.resize(bests.size());
        rest.worths.resize(worths.size());
        rest.lengths.resize(worths.size());
        int kept_trees = 0;
        for (int tree = 0; tree < trees(); ++tree) {
            const int floor = rest.starts[kept_trees];
            rest.worths[floor] = rest.lengths[floor] = 0;
            int next = floor + 1;
            int32_t best = 0;
            for (int leaf = starts[tree] + 1; leaf < starts[tree + 1]; ++leaf) {
                const int32_t if_open = -(open[leaf] > 0), if_certain = -(open[leaf] == 0);
                rest.constant += worths[leaf] & if_certain;
                best = std::max(best, worths[leaf] & if_open);
                rest.worths[next] = worths[leaf];
                rest.lengths[next] = open[leaf];
                places[leaf] = {next | ~if_open, kept_trees};
                next -= if_open;
            }
            rest.bests[kept_trees] = best;
            rest.starts[kept_trees + 1] = next;
            kept_trees += next > floor + 1;
        }
        rest.bests.resize(kept_trees);
        rest.starts.resize(kept_trees + 1);
        rest.worths.resize(rest.starts.back());
        rest.lengths.resize(rest.starts.back());
        return places;
    }

    void copy_conditions(const Vector<Place>& places, const Vector<char>& is_settled,
                         Leaves& rest) const {
        rest.conditions.resize(conditions.size());
        rest.axis_starts.resize(axis_starts.size());
        int size = 0;
        for (int axis = 0, at = 0; axis + 1 < count(axis_starts); ++axis) {
            for (const int stop = axis_starts[axis + 1]; at < stop; ++at) {
                const Place place = places[conditions[at].leaf];
                Condition& copy = rest.conditions[size] = conditions[at];
                copy.leaf = place.leaf;
                copy.tree = place.tree;
                size += (place.leaf >= 0) & !is_settled[at];
            }
            rest.axis_starts[axis + 1] = size;
        }
        rest.conditions.resize(size);
    }
};

}  // namespace obx
