// The leaves that a box can reach: a score, cut down to one node of the search.
//
// Worths count from a tree's lowest. The leaves that have that are replaced by one **floor**, the
// tree's first leaf, which has no conditions. A tree that is constant in the box is gone. So a node
// costs less as its box shrinks.
#pragma once

#include <limits>
#include <utility>

#include "trees.hpp"

namespace obx {

// A leaf's condition on one axis: some runs of the pool, which do not cover the box there.
struct Condition {
    int32_t leaf, tree;
    int32_t runs, size;
    int32_t penalty;  // see bound.hpp
    uint32_t buckets;
};

struct Leaves {
    int64_t constant = 0;
    Vector<int32_t> starts{0};  // of each tree's leaves
    Vector<int32_t> worths;
    Vector<int32_t> lengths;               // how many conditions each leaf has
    Vector<Vector<Condition>> conditions;  // by axis, in the order of the leaves

    int trees() const { return count(starts) - 1; }

    // Each tree at its best leaf.
    int64_t simple_bound() const {
        int64_t total = constant;
        for (int tree = 0; tree < trees(); ++tree)
            total += *std::max_element(&worths[starts[tree]], worths.data() + starts[tree + 1]);
        return total;
    }

    // Leave out what a smaller box cannot reach. It is smaller on the `changed` axes.
    Leaves within(const Box& box, const Vector<int>& changed, const Vector<Run>& pool) const {
        const auto sides = [&](int axis, const Condition& condition) {
            return overlap(box[axis], {&pool[condition.runs], condition.size});
        };
        constexpr int kGone = -(1 << 30);
        Vector<int32_t> left = lengths, leaf_number(worths.size(), -1), tree_number(trees(), -1);
        for (const int axis : changed)
            for (const Condition& condition : conditions[axis]) {
                const Overlap side = sides(axis, condition);
                left[condition.leaf] =
                    side == kOutside ? kGone : left[condition.leaf] - (side == kInside);
            }
        Leaves rest;
        rest.constant = constant;
        rest.worths.reserve(worths.size()), rest.lengths.reserve(worths.size());
        for (int tree = 0; tree < trees(); ++tree) {
            const auto first = left.begin() + starts[tree] + 1,
                       end = left.begin() + starts[tree + 1];
            const auto certain = std::find(first, end, 0);
            if (certain != end) rest.constant += worths[certain - left.begin()];
            if (certain != end || *std::max_element(first, end) < 0) continue;
            for (int leaf = starts[tree]; leaf < starts[tree + 1]; ++leaf)
                if (left[leaf] >= 0) leaf_number[leaf] = rest.add(worths[leaf], left[leaf]);
            tree_number[tree] = rest.trees();
            rest.starts.push_back(count(rest.worths));
        }
        rest.conditions.resize(conditions.size());
        for (int axis = 0; axis < count(conditions); ++axis) {
            const bool is_changed = std::count(changed.begin(), changed.end(), axis);
            Vector<Condition>& kept = rest.conditions[axis] = conditions[axis];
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
        worths.push_back(worth), lengths.push_back(length);
        return count(worths) - 1;
    }
};

// Walks the trees under a box, and puts the runs of the leaves' conditions in a pool.
class LeafCollector {
public:
    LeafCollector(const Score& score, const Box& box, Vector<Run>& pool)
        : score_(score), trees_(*score.trees), pool_(pool) {
        leaves_.conditions.resize(box.size());
        constexpr int kUsual = 256;
        pool_.reserve(4 * kUsual), parts_.reserve(box.size()), found_.reserve(kUsual);
        for (auto* each : {&leaves_.worths, &leaves_.lengths, &leaves_.starts})
            each->reserve(kUsual);
        for (const CellSet& cells : box) {
            parts_.push_back({count(pool_), count(cells), false});
            pool_.insert(pool_.end(), cells.begin(), cells.end());
        }
    }

    Leaves collect() {
        for (const int root : score_.roots) {
            walk(root);
            close_tree();
        }
        for (const AxisWorths& table : score_.tables) {
            const Part whole = parts_[table.axis];
            for (int run = whole.runs; run < whole.runs + whole.size; ++run)
                for (int cell = pool_[run].first; cell <= pool_[run].last; ++cell) {
                    found_.push_back({table.axis, count(worths_), {count(pool_), 1, true}});
                    worths_.push_back(table.worths[cell]);
                    pool_.push_back({cell, cell});
                }
            close_tree();
        }
        return std::move(leaves_);
    }

private:
    struct Part {
        int32_t runs, size;
        bool is_narrowed;
    };

    struct Found {
        int32_t axis, leaf;
        Part part;
    };

    // A split that the box leaves open, on the way down.
    struct Frame {
        int32_t node, first_leaf, first_found;
        Part before, right;
        bool is_in_right;
    };

    Runs runs(const Part& part) const { return {&pool_[part.runs], part.size}; }

    // Depth first, without recursion, since a tree can be as deep as it has leaves.
    void walk(int at) {
        do {
            for (; trees_.nodes[at].axis != kLeaf;) {
                const Node& node = trees_.nodes[at];
                const Overlap sides = overlap(runs(parts_[node.axis]), trees_.test(node));
                if (sides == kBoth) open(at);
                at = sides & kInside ? node.left : node.right;
            }
            add_leaf(score_.worths[at]);
            while (!frames_.empty() && frames_.back().is_in_right) close();
            if (!frames_.empty()) {
                const Node& node = trees_.nodes[frames_.back().node];
                frames_.back().is_in_right = true;
                parts_[node.axis] = frames_.back().right;
                at = node.right;
            }
        } while (!frames_.empty());
    }

    void open(int at) {
        const Node& node = trees_.nodes[at];
        const Part before = parts_[node.axis];
        left_.clear(), right_.clear();
        partition(
            runs(before), trees_.test(node), [&](Run run) { left_.push_back(run); },
            [&](Run run) { right_.push_back(run); });
        parts_[node.axis] = pooled(left_);
        frames_.push_back({at, count(worths_), count(found_), before, pooled(right_), false});
        if (!before.is_narrowed) narrowed_.push_back(node.axis);
    }

    // Two leaves of one worth become one.
    void close() {
        const Frame frame = frames_.back();
        frames_.pop_back();
        parts_[trees_.nodes[frame.node].axis] = frame.before;
        if (!frame.before.is_narrowed) narrowed_.pop_back();
        if (count(worths_) == frame.first_leaf + 2 && worths_[frame.first_leaf] == worths_.back()) {
            const int32_t worth = worths_.back();
            worths_.resize(frame.first_leaf);
            found_.resize(frame.first_found);
            add_leaf(worth);
        }
    }

    Part pooled(const CellSet& cells) {
        for (const Run& run : cells) pool_.push_back(run);
        return {count(pool_) - count(cells), count(cells), true};
    }

    void add_leaf(int32_t worth) {
        for (const int axis : narrowed_) found_.push_back({axis, count(worths_), parts_[axis]});
        worths_.push_back(worth);
    }

    void close_tree() {
        const int32_t floor = *std::min_element(worths_.begin(), worths_.end());
        leaves_.constant += floor;
        int last = -1;
        for (const auto& [axis, leaf, part] : found_) {
            if (worths_[leaf] == floor) continue;
            if (last < 0) leaves_.add(0, 0);
            if (std::exchange(last, leaf) != leaf) leaves_.add(worths_[leaf] - floor, 0);
            ++leaves_.lengths.back();
            if (leaves_.conditions[axis].empty()) leaves_.conditions[axis].reserve(32);
            leaves_.conditions[axis].push_back(
                {count(leaves_.worths) - 1, leaves_.trees(), part.runs, part.size, 0, 0});
        }
        if (last >= 0) leaves_.starts.push_back(count(leaves_.worths));
        worths_.clear(), found_.clear();
    }

    const Score& score_;
    const Trees& trees_;
    Vector<Run>& pool_;
    Leaves leaves_;
    Vector<Part> parts_;  // of each axis, at the current node
    Vector<int32_t> narrowed_;
    Vector<Frame> frames_;
    Vector<int32_t> worths_;  // of the current tree's leaves, and their conditions
    Vector<Found> found_;
    CellSet left_, right_;
};

}  // namespace obx
