// The leaves that a box can reach: a score, cut down to one node of the search.
//
// Each tree's lowest worth is moved to a constant, so that its worths count from zero. All of its
// leaves of worth zero are replaced by one **floor**: the tree's first leaf, with no conditions. A
// tree that is constant in the box is left out. So a node costs less as its box shrinks.
#pragma once

#include <limits>
#include <utility>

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

struct Leaves {
    int64_t constant = 0;
    Vector<int32_t> starts{0};  // of each tree's leaves
    Vector<int32_t> worths;
    Vector<int32_t> lengths;               // how many conditions each leaf has
    Vector<Vector<Condition>> conditions;  // by axis, in the order of the leaves

    int trees() const { return count(starts) - 1; }

    int32_t best_worth(int tree) const {
        return *std::max_element(worths.data() + starts[tree], worths.data() + starts[tree + 1]);
    }

    // A bound on the score, with each tree at its best leaf.
    int64_t simple_bound() const {
        int64_t total = constant;
        for (int tree = 0; tree < trees(); ++tree) total += best_worth(tree);
        return total;
    }

    // Leave out what a smaller box cannot reach. It is smaller on the `changed` axes.
    Leaves within(const Box& box, const Vector<int>& changed, const Vector<Run>& pool) const {
        const auto sides = [&](int axis, const Condition& condition) {
            return overlap(box[axis], condition.cells(pool));
        };
        // For each leaf, how many of its conditions the box leaves open; below zero if one fails.
        constexpr int kUnreachable = -(1 << 30);
        Vector<int32_t> open = lengths;
        for (const int axis : changed)
            for (const Condition& condition : conditions[axis]) {
                const Overlap side = sides(axis, condition);
                open[condition.leaf] =
                    side == kOutside ? kUnreachable : open[condition.leaf] - (side == kInside);
            }
        Leaves rest;
        rest.constant = constant;
        rest.worths.reserve(worths.size());
        rest.lengths.reserve(worths.size());
        // The number that each leaf and each tree has in `rest`, or -1 if it is left out.
        Vector<int32_t> leaf_number(worths.size(), -1);
        Vector<int32_t> tree_number(trees(), -1);
        for (int tree = 0; tree < trees(); ++tree) {
            const auto after_floor = open.begin() + starts[tree] + 1;
            const auto end = open.begin() + starts[tree + 1];
            if (const auto certain = std::find(after_floor, end, 0); certain != end) {
                rest.constant += worths[certain - open.begin()];
                continue;
            }
            const bool has_only_floor = *std::max_element(after_floor, end) < 0;
            if (has_only_floor) continue;
            for (int leaf = starts[tree]; leaf < starts[tree + 1]; ++leaf)
                if (open[leaf] >= 0) leaf_number[leaf] = rest.add(worths[leaf], open[leaf]);
            tree_number[tree] = rest.trees();
            rest.starts.push_back(count(rest.worths));
        }
        rest.conditions.resize(conditions.size());
        for (int axis = 0; axis < count(conditions); ++axis) {
            const bool is_changed = std::count(changed.begin(), changed.end(), axis);
            Vector<Condition>& kept = rest.conditions[axis];
            kept = conditions[axis];
            // Every condition is written, and only those to keep are counted, to avoid a branch.
            int size = 0;
            for (Condition condition : conditions[axis]) {
                condition.leaf = leaf_number[condition.leaf];
                condition.tree = tree_number[condition.tree];
                kept[size] = condition;
                size += condition.leaf >= 0 && (!is_changed || sides(axis, condition) == kBoth);
            }
            kept.resize(size);
        }
        return rest;
    }

    int add(int32_t worth, int length) {
        worths.push_back(worth);
        lengths.push_back(length);
        return count(worths) - 1;
    }
};

// Walks the trees under a box, and puts the runs of the leaves' conditions in a pool.
class LeafCollector {
public:
    LeafCollector(const Score& score, const Box& box, Vector<Run>& pool)
        : score_(score), trees_(*score.trees), pool_(pool) {
        leaves_.conditions.resize(box.size());
        constexpr int kUsualLeaves = 256;
        pool_.reserve(4 * kUsualLeaves);
        sets_.reserve(box.size());
        path_conditions_.reserve(kUsualLeaves);
        for (auto* each : {&leaves_.worths, &leaves_.lengths, &leaves_.starts})
            each->reserve(kUsualLeaves);
        for (const CellSet& cells : box) {
            sets_.push_back({count(pool_), count(cells), false});
            pool_.insert(pool_.end(), cells.begin(), cells.end());
        }
    }

    Leaves collect() {
        for (const int root : score_.roots) {
            walk(root);
            close_tree();
        }
        // A table becomes a tree with a leaf for each cell.
        for (const AxisWorths& table : score_.tables) {
            const PooledSet whole = sets_[table.axis];
            for (int run = whole.runs; run < whole.runs + whole.size; ++run)
                for (int cell = pool_[run].first; cell <= pool_[run].last; ++cell) {
                    path_conditions_.push_back(
                        {table.axis, count(worths_), {count(pool_), 1, true}});
                    worths_.push_back(table.worths[cell]);
                    pool_.push_back({cell, cell});
                }
            close_tree();
        }
        return std::move(leaves_);
    }

private:
    // A set of cells, as runs in the pool.
    struct PooledSet {
        int32_t runs, size;
        bool is_narrowed;  // whether it is smaller than the box
    };

    // What the path to a leaf of the current tree asks of one axis.
    struct PathCondition {
        int32_t axis, leaf;
        PooledSet set;
    };

    // A split that the box leaves open, on the way down.
    struct OpenSplit {
        int32_t node, first_leaf, first_condition;
        PooledSet before, right;
        bool is_in_right;
    };

    Runs runs(const PooledSet& set) const { return {&pool_[set.runs], set.size}; }

    // Depth first, without recursion, since a tree can be as deep as it has leaves.
    void walk(int at) {
        do {
            while (trees_.nodes[at].axis != kLeaf) {
                const Node& node = trees_.nodes[at];
                const Overlap sides = overlap(runs(sets_[node.axis]), trees_.test(node));
                if (sides == kBoth) open(at);
                at = sides & kInside ? node.left : node.right;
            }
            add_leaf(score_.worths[at]);
            while (!open_splits_.empty() && open_splits_.back().is_in_right) close();
            if (!open_splits_.empty()) {
                const Node& node = trees_.nodes[open_splits_.back().node];
                open_splits_.back().is_in_right = true;
                sets_[node.axis] = open_splits_.back().right;
                at = node.right;
            }
        } while (!open_splits_.empty());
    }

    void open(int at) {
        const Node& node = trees_.nodes[at];
        const PooledSet before = sets_[node.axis];
        left_.clear();
        right_.clear();
        partition(
            runs(before), trees_.test(node), [&](Run run) { left_.push_back(run); },
            [&](Run run) { right_.push_back(run); });
        sets_[node.axis] = pooled(left_);
        open_splits_.push_back(
            {at, count(worths_), count(path_conditions_), before, pooled(right_), false});
        if (!before.is_narrowed) narrowed_.push_back(node.axis);
    }

    // Leave the innermost split. If it led to two leaves of one worth, they become one leaf.
    void close() {
        const OpenSplit split = open_splits_.back();
        open_splits_.pop_back();
        sets_[trees_.nodes[split.node].axis] = split.before;
        if (!split.before.is_narrowed) narrowed_.pop_back();
        if (count(worths_) == split.first_leaf + 2 && worths_[split.first_leaf] == worths_.back()) {
            const int32_t worth = worths_.back();
            worths_.resize(split.first_leaf);
            path_conditions_.resize(split.first_condition);
            add_leaf(worth);
        }
    }

    PooledSet pooled(const CellSet& cells) {
        for (const Run& run : cells) pool_.push_back(run);
        return {count(pool_) - count(cells), count(cells), true};
    }

    void add_leaf(int32_t worth) {
        for (const int axis : narrowed_)
            path_conditions_.push_back({axis, count(worths_), sets_[axis]});
        worths_.push_back(worth);
    }

    // Move the current tree to `leaves_`, with a floor in the place of its lowest leaves.
    void close_tree() {
        const int32_t floor = *std::min_element(worths_.begin(), worths_.end());
        leaves_.constant += floor;
        int last_leaf = -1;
        for (const auto& [axis, leaf, set] : path_conditions_) {
            if (worths_[leaf] == floor) continue;
            if (last_leaf < 0) leaves_.add(0, 0);  // the floor
            if (leaf != last_leaf) leaves_.add(worths_[leaf] - floor, 0);
            last_leaf = leaf;
            ++leaves_.lengths.back();
            if (leaves_.conditions[axis].empty()) leaves_.conditions[axis].reserve(32);
            leaves_.conditions[axis].push_back(
                {count(leaves_.worths) - 1, leaves_.trees(), set.runs, set.size, 0, 0});
        }
        if (last_leaf >= 0) leaves_.starts.push_back(count(leaves_.worths));
        worths_.clear();
        path_conditions_.clear();
    }

    const Score& score_;
    const Trees& trees_;
    Vector<Run>& pool_;
    Leaves leaves_;
    Vector<PooledSet> sets_;    // the cells of each axis that reach the current node
    Vector<int32_t> narrowed_;  // the axes on which those are fewer than the box's
    Vector<OpenSplit> open_splits_;
    Vector<int32_t> worths_;  // of the current tree's leaves
    Vector<PathCondition> path_conditions_;
    CellSet left_, right_;
};

}  // namespace obx
