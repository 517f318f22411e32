// Trees over cells, and a linear inequality over their leaves.
#pragma once

#include "box.hpp"

namespace obx {

constexpr int kLeaf = -1;
constexpr int32_t kMostWorth = 1 << 29;

// A point goes left if its cell on the axis is in the runs from `runs` to `runs_end`.
struct Node {
    int32_t axis, runs, runs_end, left, right;
};

struct Trees {
    Vector<int32_t> cells;  // of each axis
    Vector<Run> runs;
    Vector<Node> nodes;  // a child comes after its parent
    // For each axis, the least and the greatest number in each cell; NaN where there is none.
    Vector<Vector<double>> lows, highs;

    int axes() const { return count(cells); }
    Runs test(const Node& node) const {
        return {runs.data() + node.runs, node.runs_end - node.runs};
    }

    Box everything() const { return Box(cells); }

    int child(int at, const Point& point) const {
        const Node& node = nodes[at];
        // An index and not a branch, which the processor could not predict.
        const int32_t children[] = {node.right, node.left};
        return children[test(node).contains(point[node.axis])];
    }

    // Where a test leaves out one run, test for that instead: one run is far quicker than two.
    void simplify_tests() {
        for (Node& node : nodes) {
            if (node.axis == kLeaf || node.runs_end - node.runs != 2) continue;
            const Run low = runs[node.runs], high = runs[node.runs + 1];
            if (low.first > 0 || high.last + 1 < cells[node.axis] || low.last + 1 == high.first)
                continue;
            runs.push_back({low.last + 1, high.first - 1});
            node = {node.axis, count(runs) - 1, count(runs), node.right, node.left};
        }
    }

    int leaf(int at, const Point& point) const {
        while (nodes[at].axis != kLeaf) at = child(at, point);
        return at;
    }

    void check() const {
        for (const int size : cells) require(size > 0, "an axis needs a cell");
        Vector<bool> has_parent(nodes.size());
        for (int at = 0; at < count(nodes); ++at) {
            const Node& node = nodes[at];
            if (node.axis == kLeaf) continue;
            require(0 <= node.axis && node.axis < axes(), "a node tests an unknown axis");
            require(0 <= node.runs && node.runs <= node.runs_end && node.runs_end <= count(runs),
                    "a node's test lies outside the runs");
            check_runs(test(node), cells[node.axis]);
            for (const int child : {node.left, node.right}) {
                require(at < child && child < count(nodes) && !has_parent[child],
                        "a child must come after its one parent");
                has_parent[child] = true;
            }
        }
    }

    void check(const Point& point) const {
        for (int axis = 0; axis < axes(); ++axis)
            require(0 <= point[axis] && point[axis] < cells[axis], "a point lies outside its axis");
    }
};

// A worth for each cell of one axis.
struct AxisWorths {
    int32_t axis;
    Vector<int32_t> worths;
};

// The worths of the leaves that a point reaches from `roots`, and of its cells in `tables`, add up
// to its score. An inequality asks for a score of at least some number.
struct Score {
    const Trees* trees;
    Vector<int32_t> roots;
    Vector<int32_t> worths;  // of each leaf; a split has the highest below it
    Vector<AxisWorths> tables;

    void fill_split_worths() {
        if (roots.empty()) return;
        for (int at = count(worths); at-- > 0;)
            if (const Node& node = trees->nodes[at]; node.axis != kLeaf)
                worths[at] = std::max(worths[node.left], worths[node.right]);
    }

    // The best worth that the box reaches below a node. `pending` is only room to work in.
    int32_t highest(int top, const Box& box, Vector<int32_t>& pending) const {
        int32_t best = -kMostWorth;
        pending.push_back(top);
        while (!pending.empty()) {
            int at = pending.back();
            pending.pop_back();
            while (worths[at] > best && trees->nodes[at].axis != kLeaf) {
                const Node& node = trees->nodes[at];
                const Overlap sides = overlap(box[node.axis], trees->test(node));
                // Where both sides are open, the one with the higher worth comes first.
                const bool is_left =
                    sides == kBoth ? worths[node.left] == worths[at] : sides == kInside;
                if (sides == kBoth) pending.push_back(is_left ? node.right : node.left);
                at = is_left ? node.left : node.right;
            }
            best = std::max(best, worths[at]);
        }
        return best;
    }

    // A bound on the score in a box: each tree and table at its best.
    int64_t ceiling(const Box& box) const {
        int64_t total = 0;
        Vector<int32_t> pending;
        for (const int root : roots) total += highest(root, box, pending);
        for (const AxisWorths& table : tables)
            total += *std::max_element(table.worths.begin(), table.worths.end());
        return total;
    }
};

struct Inequality {
    const Score* score;
    int64_t needed;
};

}  // namespace obx
