// Local search by iterated conditional modes (Besag, 1986): each axis in turn to its best cell.
#pragma once

#include "formula.hpp"
#include "leaves.hpp"
#include "paths.hpp"

namespace obx {

// A point of a box, and its exact score under the leaves that the box reaches.
class LeafScorer {
public:
    LeafScorer(const Leaves& leaves, const Vector<Run>& pool, const Point& start)
        : leaves_(&leaves), pool_(&pool), unmet_(leaves.worths.size()), score_(leaves.constant) {
        for (int axis = 0; axis < count(start); ++axis)
            for (const Condition& each : leaves.on(axis))
                unmet_[each.leaf] += !runs(each).contains(start[axis]);
        for (int leaf = 0; leaf < count(unmet_); ++leaf)
            score_ += unmet_[leaf] ? 0 : leaves.worths[leaf];
    }

    int64_t score() const { return score_; }
    bool depends_on(int axis) const { return leaves_->on(axis).size() > 0; }

    // Set `scores` to the point's score with each cell of an axis, from the first of `cells` to the
    // last. The point is now in the cell `at`. Differences are noted first, and then summed.
    void line(int axis, int at, Runs cells, Vector<int64_t>& scores) const {
        const int first = cells.first(), last = cells.last();
        scores.assign(last - first + 2, 0);
        for (const Condition& each : leaves_->on(axis)) {
            // Skip a leaf that has an unmet condition on another axis.
            if (unmet_[each.leaf] > 1 || unmet_[each.leaf] == runs(each).contains(at)) continue;
            for (const Run& run : runs(each)) {
                if (run.last < first || run.first > last) continue;
                scores[std::max(run.first, first) - first] += leaves_->worths[each.leaf];
                scores[std::min(run.last, last) + 1 - first] -= leaves_->worths[each.leaf];
            }
        }
        scores.pop_back();
        for (int i = 1; i < count(scores); ++i) scores[i] += scores[i - 1];
        const int64_t others = score_ - scores[at - first];
        for (int64_t& score : scores) score += others;
    }

    void move(int axis, int from, int to, int64_t score) {
        for (const Condition& each : leaves_->on(axis))
            unmet_[each.leaf] += runs(each).contains(from) - runs(each).contains(to);
        score_ = score;
    }

private:
    Runs runs(const Condition& each) const { return each.cells(*pool_); }

    const Leaves* leaves_;
    const Vector<Run>* pool_;
    Vector<int32_t> unmet_;  // for each leaf, how many of its conditions the point fails
    int64_t score_;
};

constexpr int32_t kAnyCell = -1;

// Is there a point that meets the formula and every inequality?
struct Question {
    Vector<Inequality> goal;
    Formula formula;
    Vector<Run> pool;  // the runs of all the leaves' conditions
};

// A point that moves under all the inequalities at once. Each has a `LeafScorer` or a `PathScorer`.
template <class Scorer>
class LocalSearch {
public:
    LocalSearch(const Question& question, const Vector<Leaves>& all, const Point& start)
        : question_(&question), point_(start), lines_(all.size()) {
        for (const Leaves& leaves : all) scorers_.emplace_back(leaves, question.pool, start);
    }

    LocalSearch(const Question& question, const Point& start)
        : question_(&question), point_(start), lines_(question.goal.size()) {
        for (const Inequality& each : question.goal) scorers_.emplace_back(*each.score, start);
    }

    const Point& point() const { return point_; }

    // By how much the tightest inequality is met: at the point, or with the point moved to a cell
    // of the axis that was last given to `look_along`.
    int64_t slack(int cell = -1) const {
        int64_t least = std::numeric_limits<int64_t>::max();
        for (int i = 0; i < count(lines_); ++i) {
            const int64_t score = cell < 0 ? scorers_[i].score() : lines_[i][cell - first_];
            least = std::min(least, score - question_->goal[i].needed);
        }
        return least;
    }

    // Move each axis in turn to its best cell, until the slack is `wanted`. Returns whether it is.
    bool climb(const Box& box, int sweeps, int64_t wanted = 0) {
        const bool is_allowed = question_->formula.allows(point_);
        const int axes = box.axes();
        int64_t before = slack();
        for (int turn = 0, settled = 0; turn < sweeps * axes && settled < axes && slack() < wanted;
             ++turn) {
            const int axis = turn % axes;
            if (axis == 0 && turn > 0) {
                // A sweep seldom gains half as much as the one before.
                const int64_t gained = slack() - before;
                if (slack() + gained / 2 < wanted) break;
                before = slack();
            }
            ++settled;
            const auto depends = [&](const Scorer& each) { return each.depends_on(axis); };
            if (is_one_cell(box[axis]) || std::none_of(scorers_.begin(), scorers_.end(), depends))
                continue;
            look_along(axis, box[axis]);
            int best = point_[axis];
            int64_t most = slack();
            for (const Run& run : box[axis])
                for (int cell = run.first; cell <= run.last; ++cell)
                    if (slack(cell) > most) {
                        best = cell;
                        most = slack(cell);
                    }
            if (best != point_[axis] && move(best, is_allowed)) settled = 1;
        }
        return slack() >= wanted;
    }

    // Move a solution towards `near`, one axis at a time, while it beats each inequality by
    // `margin` or by as much as it did.
    void approach(const Box& box, const Point& near, int64_t margin) {
        margin = std::min(margin, slack());
        for (int axis = 0; axis < box.axes(); ++axis) {
            if (near[axis] == kAnyCell) continue;
            const Runs cells = box[axis];
            const int target = cells.nearest(near[axis]);
            const int from = point_[axis];
            if (target == from) continue;
            look_along(axis, cells);
            // Take the cell nearest to the target that will do. Where the formula refuses one, go
            // halfway back.
            const int step = from > target ? 1 : -1;
            for (int cell = target; cell != from; cell += step) {
                if (!cells.contains(cell) || slack(cell) < margin) continue;
                if (move(cell, /*keeping_formula=*/true)) break;
                cell += (from - cell - step) / 2;
            }
        }
    }

    // Move one axis to a cell, whatever that does to the scores and the formula.
    void jump(int axis, int cell) {
        const auto [first, last] = std::minmax(cell, point_[axis]);
        const Run between{first, last};
        look_along(axis, between);
        move(cell, /*keeping_formula=*/false);
    }

private:
    void look_along(int axis, Runs cells) {
        axis_ = axis;
        first_ = cells.first();
        for (int i = 0; i < count(lines_); ++i)
            scorers_[i].line(axis, point_[axis], cells, lines_[i]);
    }

    bool move(int cell, bool keeping_formula) {
        const int from = std::exchange(point_[axis_], cell);
        if (keeping_formula && !question_->formula.allows(point_)) {
            point_[axis_] = from;
            return false;
        }
        for (int i = 0; i < count(lines_); ++i)
            scorers_[i].move(axis_, from, cell, lines_[i][cell - first_]);
        return true;
    }

    const Question* question_;
    Point point_;
    Vector<Scorer> scorers_;
    // From `look_along`: each inequality's score with each cell of `axis_`, from the cell `first_`.
    Vector<Vector<int64_t>> lines_;
    int axis_ = 0, first_ = 0;
};

}  // namespace obx
