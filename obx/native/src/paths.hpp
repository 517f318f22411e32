// A point's path through each tree. Moving it costs a few paths, however many leaves there are.
#pragma once

#include "trees.hpp"

namespace obx {

// A point and its exact score. It has the methods of `LeafScorer` in climb.hpp, but walks the trees
// themselves, so no leaves need be collected first.
class PathScorer {
public:
    PathScorer(const Score& score, const Point& start)
        : score_(&score), point_(start), tested_(score.roots.size()) {
        for (int tree = 0; tree < count(tested_); ++tree) total_ += score.worths[follow(tree)];
        for (const AxisWorths& table : score.tables) total_ += table.worths[start[table.axis]];
    }

    int64_t score() const { return total_; }

    bool depends_on(int axis) const {
        return !score_->tables.empty() ||
               std::any_of(tested_.begin(), tested_.end(),
                           [&](uint64_t axes) { return axes & bit(axis); });
    }

    void line(int axis, int at, Runs cells, Vector<int64_t>& scores) {
        const Trees& trees = *score_->trees;
        const int first = cells.first();
        scores.assign(cells.last() - first + 2, 0);
        for (int tree = 0; tree < count(tested_); ++tree)
            if (tested_[tree] & bit(axis))
                pending_.push_back({score_->roots[tree], {first, cells.last()}});
        while (!pending_.empty()) {
            auto [node_at, run] = pending_.back();
            pending_.pop_back();
            const Node* node = &trees.nodes[node_at];
            while (node->axis != kLeaf && node->axis != axis) {
                node_at = trees.child(node_at, point_);
                node = &trees.nodes[node_at];
            }
            if (node->axis == kLeaf) {
                scores[run.first - first] += score_->worths[node_at];
                scores[run.last + 1 - first] -= score_->worths[node_at];
                continue;
            }
            partition(
                run, trees.test(*node), [&](Run part) { pending_.push_back({node->left, part}); },
                [&](Run part) { pending_.push_back({node->right, part}); });
        }
        scores.pop_back();
        for (int i = 1; i < count(scores); ++i) scores[i] += scores[i - 1];
        for (const AxisWorths& table : score_->tables)
            if (table.axis == axis)
                for (int i = 0; i < count(scores); ++i) scores[i] += table.worths[first + i];
        const int64_t others = total_ - scores[at - first];
        for (int64_t& score : scores) score += others;
    }

    void move(int axis, int /*from*/, int to, int64_t score) {
        point_[axis] = to;
        for (int tree = 0; tree < count(tested_); ++tree)
            if (tested_[tree] & bit(axis)) follow(tree);
        total_ = score;
    }

private:
    // With more than 64 axes, some share a bit. That only makes more trees be walked.
    static uint64_t bit(int axis) { return uint64_t{1} << (axis & 63); }

    // The leaf that the point reaches in a tree. The axes on the way are noted in `tested_`.
    int follow(int tree) {
        const Trees& trees = *score_->trees;
        uint64_t axes = 0;
        int at = score_->roots[tree];
        for (; trees.nodes[at].axis != kLeaf; at = trees.child(at, point_))
            axes |= bit(trees.nodes[at].axis);
        tested_[tree] = axes;
        return at;
    }

    const Score* score_;
    Point point_;
    Vector<uint64_t> tested_;                  // the axes on each tree's path
    Vector<std::pair<int32_t, Run>> pending_;  // subtrees, and the cells that reach them
    int64_t total_ = 0;
};

}  // namespace obx
