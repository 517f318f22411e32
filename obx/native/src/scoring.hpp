// The leaves and the scores of many points.
#pragma once

#include "lanes.hpp"
#include "trees.hpp"

namespace obx {

// Points one after the other, which the view does not own.
struct Points {
    const int32_t* cells;
    int size, axes;

    const int32_t* operator[](int point) const { return cells + size_t(point) * axes; }
};

// So many points go through a tree together. Its nodes stay in the cache for them, and they for all
// the trees.
constexpr int kBlock = 256;

// For each of the trees from `first` up to `stop`, call `reached` with its index, that of a point,
// and the point's leaf there.
//
// One walk waits for a load at every step. So several go down side by side, and one that has
// reached its leaf stays there, which takes no branch.
template <class Reached>
void walk_trees(const Trees& trees, const Vector<int32_t>& roots, int first, int stop,
                Points points, Reached reached) {
    constexpr int kSideBySide = 16;
    struct Walk {
        const int32_t* cells;
        int tree, point;
    };
    for (int tree = first, point = 0; tree < stop;) {
        Walk walks[kSideBySide];
        int32_t at[kSideBySide];
        int size = 0;
        for (; size < kSideBySide && tree < stop; ++size) {
            walks[size] = {points[point], tree, point};
            at[size] = roots[tree];
            if (++point == points.size) point = 0, ++tree;
        }
        for (int32_t all_axes = 0; all_axes != kLeaf;) {
            all_axes = kLeaf;
            for (int i = 0; i < size; ++i) {
                const Node& node = trees.nodes[at[i]];
                at[i] = trees.child(node, walks[i].cells[std::max(node.axis, 0)]);
                all_axes &= trees.nodes[at[i]].axis;
            }
        }
        for (int i = 0; i < size; ++i) reached(walks[i].tree, walks[i].point, at[i]);
    }
}

// Sends a block of points through a small tree. Every point is tried at every split, and only those
// that stand there move on. That is far more steps than walking, but in vector instructions.
class TreeSweeper {
public:
    TreeSweeper(const Trees& trees, Points points) : trees_(trees), columns_(points.axes) {
        for (int point = 0; point < points.size; ++point)
            for (int axis = 0; axis < points.axes; ++axis)
                columns_[axis][point] = points[point][axis];
    }

    // False if the tree is so large that walking is quicker.
    bool sweep(int root) {
        if (!list_splits(root)) return false;
        at_.fill(root);
        vectorised([&](auto) {
            for (const int split : splits_) move_on(split);
        });
        return true;
    }

    int leaf(int point) const { return at_[point]; }

private:
    using Column = std::array<int32_t, kBlock>;
    static constexpr int kMostSplits = 100;

    // Each comes after its parent.
    bool list_splits(int root) {
        const auto add = [&](int at) {
            if (trees_.nodes[at].axis != kLeaf) splits_.push_back(at);
        };
        splits_.clear();
        add(root);
        for (int i = 0; i < count(splits_) && count(splits_) <= kMostSplits; ++i) {
            const Node& node = trees_.nodes[splits_[i]];
            add(node.left);
            add(node.right);
        }
        return count(splits_) <= kMostSplits;
    }

    void move_on(int split) {
        const Node& node = trees_.nodes[split];
        const Runs test = trees_.test(node);
        const Column& cells = columns_[node.axis];
        if (test.size() == 1) return move(split, cells, *test.begin(), node.left, node.right);
        for (const Run& run : test) move(split, cells, run, node.left, split);
        move(split, cells, Run{}, node.right, node.right);
    }

    // Move the points at a split to one node if their cells are in the run, and else to another.
    void move(int32_t split, const Column& cells, Run run, int32_t inside, int32_t outside) {
        for (int point = 0; point < kBlock; ++point) {
            const bool is_outside = (cells[point] < run.first) | (cells[point] > run.last);
            const int32_t next = is_outside ? outside : inside;
            at_[point] = at_[point] == split ? next : at_[point];
        }
    }

    const Trees& trees_;
    Vector<Column> columns_;  // the points' cells on each axis
    Vector<int32_t> splits_;
    Column at_;  // the node at which each point stands
};

// Call `reached` with the index of a tree, that of a point, and its leaf there. Each point meets
// the trees in their order.
template <class Reached>
void for_each_leaf(const Trees& trees, const Vector<int32_t>& roots, Points points,
                   Reached reached) {
    for (int first = 0; first < points.size; first += kBlock) {
        const Points block{points[first], std::min(kBlock, points.size - first), points.axes};
        const auto reached_in_block = [&](int tree, int point, int leaf) {
            reached(tree, first + point, leaf);
        };
        // A sweep takes as long over a few points as over a whole block.
        if (block.size < kBlock / 2) {
            walk_trees(trees, roots, 0, count(roots), block, reached_in_block);
            continue;
        }
        TreeSweeper sweeper(trees, block);
        for (int tree = 0; tree < count(roots); ++tree) {
            if (!sweeper.sweep(roots[tree])) {
                walk_trees(trees, roots, tree, tree + 1, block, reached_in_block);
                continue;
            }
            for (int point = 0; point < block.size; ++point)
                reached_in_block(tree, point, sweeper.leaf(point));
        }
    }
}

// Add the `width` values of each leaf that a point reaches to its `width` sums.
inline void add_leaf_values(const Trees& trees, const Vector<int32_t>& roots, Points points,
                            const double* values, int width, double* sums) {
    for_each_leaf(trees, roots, points, [=](int, int point, int leaf) {
        for (int k = 0; k < width; ++k)
            sums[size_t(point) * width + k] += values[size_t(leaf) * width + k];
    });
}

constexpr int32_t kTooClose = -1;

// The index of the highest sum, if it leads every other by more than the margin.
inline int32_t clear_winner(const double* sums, int width, double margin) {
    const int best = static_cast<int>(std::max_element(sums, sums + width) - sums);
    for (int k = 0; k < width; ++k)
        if (k != best && !(sums[best] - sums[k] > margin)) return kTooClose;
    return best;
}

}  // namespace obx
