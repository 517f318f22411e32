// Walks the trees under a box, for the leaves that it reaches.
#pragma once

#include <numeric>
#include <utility>

#include "leaves.hpp"

namespace obx {

// The runs of the leaves' conditions go into a pool.
class LeafCollector {
public:
    LeafCollector(const Score& score, const Box& box, Vector<Run>& pool)
        : score_(score), trees_(*score.trees), pool_(pool) {
        constexpr int kUsualLeaves = 256;
        pool_.reserve(4 * kUsualLeaves);
        sets_.reserve(box.axes());
        path_conditions_.reserve(kUsualLeaves);
        conditions_.reserve(2 * kUsualLeaves);
        for (auto* each : {&leaves_.worths, &leaves_.lengths, &leaves_.starts, &leaves_.bests})
            each->reserve(kUsualLeaves);
        for (int axis = 0; axis < box.axes(); ++axis) {
            sets_.push_back({count(pool_), box[axis].size(), false});
            pool_.insert(pool_.end(), box[axis].begin(), box[axis].end());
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
        sort_conditions_by_axis();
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
        const Runs test = trees_.test(node);
        sets_[node.axis] = pooled_side(before, test, kInside);
        const PooledSet right = pooled_side(before, test, kOutside);
        open_splits_.push_back({at, count(worths_), count(path_conditions_), before, right, false});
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

    PooledSet pooled_side(const PooledSet& set, Runs test, Overlap wanted) {
        // The pool must not move while the set is read from it.
        const size_t room = pool_.size() + set.size + test.size();
        if (pool_.capacity() < room) pool_.reserve(2 * room);
        const int start = count(pool_);
        const auto keep = [&](Run run) { pool_.push_back(run); };
        const auto drop = [](Run) {};
        if (wanted == kInside)
            partition(runs(set), test, keep, drop);
        else
            partition(runs(set), test, drop, keep);
        return {start, count(pool_) - start, true};
    }

    void add_leaf(int32_t worth) {
        for (const int axis : narrowed_)
            path_conditions_.push_back({axis, count(worths_), sets_[axis]});
        worths_.push_back(worth);
    }

    // Move the current tree to `leaves_`, with a floor in the place of its lowest leaves.
    void close_tree() {
        const auto [lowest, highest] = std::minmax_element(worths_.begin(), worths_.end());
        const int32_t floor = *lowest;
        leaves_.constant += floor;
        if (*highest > floor) {
            keep_leaf(0);
            int last_leaf = -1;
            for (const auto& [axis, leaf, set] : path_conditions_) {
                if (worths_[leaf] == floor) continue;
                if (leaf != last_leaf) keep_leaf(worths_[leaf] - floor);
                last_leaf = leaf;
                ++leaves_.lengths.back();
                const int kept = count(leaves_.worths) - 1;
                conditions_.push_back({axis, {kept, leaves_.trees(), set.runs, set.size, 0, 0}});
            }
            leaves_.bests.push_back(*highest - floor);
            leaves_.starts.push_back(count(leaves_.worths));
        }
        worths_.clear();
        path_conditions_.clear();
    }

    void keep_leaf(int32_t worth) {
        leaves_.worths.push_back(worth);
        leaves_.lengths.push_back(0);
    }

    // A counting sort, which keeps the order of the leaves.
    void sort_conditions_by_axis() {
        Vector<int32_t> next(sets_.size() + 1);
        for (const auto& [axis, condition] : conditions_) ++next[axis + 1];
        std::partial_sum(next.begin(), next.end(), next.begin());
        leaves_.axis_starts = next;
        leaves_.conditions.resize(conditions_.size());
        for (const auto& [axis, condition] : conditions_)
            leaves_.conditions[next[axis]++] = condition;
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
    Vector<std::pair<int32_t, Condition>> conditions_;  // of the trees so far, with their axes
};

}  // namespace obx
