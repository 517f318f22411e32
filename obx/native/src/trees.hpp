// Trees over cells, and a linear inequality over their leaves.
#pragma once

#include "box.hpp"

namespace obx {

constexpr int kLeaf = -1;
constexpr int32_t kMostWorth = 1 << 29;

// A point goes left if its cell on the axis is in the test.
struct Node {
    int32_t axis;
    // Nearly every test is one run, which is kept here so that a step down a tree is one load. Any
    // other test is the trees' runs from `~run.first` up to but not including `~run.last`.
    Run run;
    int32_t left, right;

    bool has_one_run() const { return run.first >= 0; }
};

struct Trees {
    Vector<int32_t> cells;  // of each axis
    Vector<Run> runs;
    Vector<Node> nodes;  // a child comes after its parent
    // For each axis, the least and the greatest number in each cell; NaN where there is none.
    Vector<Vector<double>> lows, highs;

    int axes() const { return count(cells); }
    Runs test(const Node& node) const {
        if (node.has_one_run()) return node.run;
        return {runs.data() + ~node.run.first, node.run.first - node.run.last};
    }

    Box everything() const { return Box(cells); }

    int child(int at, const Point& point) const {
        const Node& node = nodes[at];
        return child(node, point[node.axis]);
    }

    int child(const Node& node, int cell) const {
        // A mask and not a branch, which the processor could not predict.
        const int32_t if_left = -int32_t{test(node).contains(cell)};
        return node.right ^ ((node.left ^ node.right) & if_left);
    }

    // Move each test of one run into its node. Where a test leaves out one run, test for that.
    // A leaf becomes its own child.
    void simplify_tests() {
        for (int at = 0; at < count(nodes); ++at) {
            Node& node = nodes[at];
            if (node.axis == kLeaf) {
                node = {kLeaf, {0, 0}, at, at};
                continue;
            }
            const Runs own = test(node);
            if (own.size() == 1) {
                node.run = *own.begin();
                continue;
            }
            const CellSet others = side(Run{0, cells[node.axis] - 1}, own, kOutside);
            if (count(others) == 1) node = {node.axis, others[0], node.right, node.left};
        }
    }

    int leaf(int at, const Point& point) const {
        while (nodes[at].axis != kLeaf) at = child(at, point);
        return at;
    }

    // The box around a point in which each of these trees gives the same leaf.
    Box with_the_same_leaves(const Vector<int32_t>& roots, const Point& point) const {
        Box box = everything();
        for (const int root : roots)
            for (int at = root; nodes[at].axis != kLeaf; at = child(at, point)) {
                const Node& node = nodes[at];
                const bool goes_left = test(node).contains(point[node.axis]);
                box.narrow(node.axis, test(node), goes_left ? kInside : kOutside);
            }
        return box;
    }

    // This comes before `simplify_tests`, so every test is among the `runs`.
    void check() const {
        for (const int size : cells) require(size > 0, "an axis needs a cell");
        Vector<bool> has_parent(nodes.size());
        for (int at = 0; at < count(nodes); ++at) {
            const Node& node = nodes[at];
            if (node.axis == kLeaf) continue;
            require(0 <= node.axis && node.axis < axes(), "a node tests an unknown axis");
            const int start = ~node.run.first, stop = ~node.run.last;
            require(0 <= start && start <= stop && stop <= count(runs),
                    "a node's test lies outside the runs");
            check_runs(test(node), cells[node.axis]);
            for (const int child : {node.left, node.right}) {
                require(at < child && child < count(nodes) && !has_parent[child],
                        "a child must come after its one parent");
                has_parent[child] = true;
            }
        }
    }

    void check(const int32_t* point) const {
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
};

struct Inequality {
    const Score* score;
    int64_t needed;
};

}  // namespace obx
