// One node of the branch and bound: a box, and what is left of each inequality in it.
#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "bound.hpp"
#include "branching.hpp"
#include "climb.hpp"
#include "collector.hpp"

namespace obx {

// What a thread uses for one node after another.
struct Workspace {
    // What an inequality's bound changes by, with an axis in each bucket.
    struct AxisLosses {
        int axis;
        PerBucket<int32_t> losses;
    };

    Bound bound;
    Vector<AxisLosses> by_axis;  // for each inequality in turn, its axes in the order of a sweep
};

class SearchNode {
public:
    // The root. It fills the question's pool, which is only read from then on.
    SearchNode(Question& question, Box box, const Point& near)
        : question_(question),
          box_(std::move(box)),
          guess_(near),
          is_changed_(axes(), true),
          buckets_(axes()),
          cut_for_(axes()) {
        for (const Inequality& each : question.goal) {
            leaves_.push_back(LeafCollector(*each.score, box_, question.pool).collect());
            const int64_t gap = leaves_.back().simple_bound() - each.needed;
            refunds_.emplace_back(axes(), std::max<int64_t>(gap, 0));
        }
    }

    SearchNode(const SearchNode& parent, Box box)
        : question_(parent.question_),
          box_(std::move(box)),
          guess_(parent.guess_),
          is_changed_(axes()),
          buckets_(parent.buckets_),
          cut_for_(parent.cut_for_),
          refunds_(parent.refunds_),
          depth_(parent.depth_ + 1) {
        for (int axis = 0; axis < axes(); ++axis)
            is_changed_[axis] = overlap(parent.box_[axis], box_[axis]) != kInside;
        for (const Leaves& leaves : parent.leaves_)
            leaves_.push_back(leaves.within(box_, is_changed_, question_.pool));
    }

    struct Outcome {
        std::optional<Point> found;
        Vector<Box> children;  // the most promising last
        int64_t slack = 0;     // of the point found
    };

    Outcome visit(Workspace& work) {
        for (int i = 0; i < count(leaves_); ++i)
            if (leaves_[i].simple_bound() < question_.goal[i].needed) return {};
        cut_buckets();
        const auto tighten = [&](auto choice) {
            return tighten_bounds<typename decltype(choice)::Lanes>(work);
        };
        if (!vectorised(tighten)) return {};
        Box box = box_;
        if (!drop_dead_buckets(work, box) || !question_.formula.propagate(box)) return {};
        guess_ = box.nearest(std::move(guess_));
        Formula::Split split = best_split();
        if (depth_ % kClimbEvery == 0 || split.axis < 0) {
            LocalSearch<LeafScorer> walk(question_, leaves_, guess_);
            const bool wins = walk.climb(box, /*sweeps=*/1);
            guess_ = walk.point();
            if (wins) split = question_.formula.split_at_failure(box, guess_);
            // The box stays to be searched, since it may hold more points than this one.
            if (wins && split.axis < 0) return {guess_, {box}, walk.slack()};
        }
        return {{}, halves(std::move(box), split)};
    }

private:
    // Sweeps of the bound go on while kPatience more, each gaining as much as the last, would rule
    // the node out.
    static constexpr int kMostSweeps = 16, kPatience = 6;
    // Local search runs at every so many levels.
    static constexpr int kClimbEvery = 8;

    int axes() const { return box_.axes(); }

    int conditions(int axis) const {
        int total = 0;
        for (const Leaves& leaves : leaves_) total += leaves.on(axis).size();
        return total;
    }

    // Buckets that are not exact are cut anew if the axis's cells have changed, or a third of its
    // conditions are gone.
    void cut_buckets() {
        for (int axis = 0; axis < axes(); ++axis) {
            const int size = conditions(axis);
            Buckets& buckets = buckets_[axis];
            const Runs cells = box_[axis];
            if (size == 0) continue;
            if (buckets.is_exact) {
                if (is_changed_[axis]) buckets.alive &= buckets.touched(cells, cells);
            } else if (is_changed_[axis] || 3 * size <= 2 * cut_for_[axis]) {
                cut_for_[axis] = size;
                buckets.cut(axis, cells, leaves_, question_.pool);
                for (Leaves& leaves : leaves_)
                    for (Condition& each : leaves.on(axis))
                        each.buckets = buckets.touched(each.cells(question_.pool), cells);
            }
        }
    }

    // Tighten each inequality's bound, and mark the buckets that it rules out. False if that rules
    // out the whole node.
    template <class Lanes>
    bool tighten_bounds(Workspace& work) {
        work.by_axis.clear();
        Bound& bound = work.bound;
        for (int i = 0; i < count(leaves_); ++i) {
            const int first = count(work.by_axis);
            for (const bool changed : {true, false})
                for (int axis = 0; axis < axes(); ++axis)
                    if (is_changed_[axis] == changed && leaves_[i].on(axis).size() > 0)
                        work.by_axis.push_back({axis, {}});
            bound.start<Lanes>(leaves_[i], refunds_[i], question_.goal[i].needed);
            for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
                const int64_t before = bound.slack();
                for (int at = first; at < count(work.by_axis); ++at) {
                    auto& [axis, losses] = work.by_axis[at];
                    bound.update<Lanes>(axis, buckets_[axis].alive, losses);
                    if (buckets_[axis].alive == 0) return false;
                }
                if (kPatience * (before - bound.slack()) <= bound.slack()) break;
            }
        }
        return true;
    }

    // Narrow the box to the buckets that are alive, and move the guess into the best of each axis.
    // False if that leaves the box empty.
    bool drop_dead_buckets(const Workspace& work, Box& box) {
        CellSet alive;
        for (const auto& [axis, losses] : work.by_axis) {
            const Buckets& buckets = buckets_[axis];
            alive.clear();
            int best = lowest_bit(buckets.alive);
            for (uint32_t bits = buckets.alive; bits; bits &= bits - 1) {
                const int bucket = lowest_bit(bits);
                best = losses[bucket] > losses[best] ? bucket : best;
                append(alive, buckets.cells(bucket));
            }
            if (!box.narrow(axis, alive)) return false;
            guess_[axis] = Runs(buckets.cells(best)).nearest(guess_[axis]);
        }
        return true;
    }

    // The side with the guess is searched first.
    Formula::Split best_split() const {
        Cut best;
        for (int axis = 0; axis < axes(); ++axis)
            if (conditions(axis) > 0)
                best = std::max(best, best_cut(axis, buckets_[axis], leaves_));
        if (best.axis < 0) return {};
        const Run below{0, best.cell - 1}, above{best.cell, Buckets::kAboveAll - 1};
        return {best.axis, {guess_[best.axis] < best.cell ? below : above}};
    }

    // The box in two, with the split's first side last. A split that parts nothing leaves it whole.
    static Vector<Box> halves(Box box, const Formula::Split& split) {
        Vector<Box> parts;
        parts.reserve(2);
        if (split.axis >= 0 && overlap(box[split.axis], split.first) == kBoth) {
            parts.emplace_back(box).narrow(split.axis, split.first, kOutside);
            box.narrow(split.axis, split.first, kInside);
        }
        parts.push_back(std::move(box));
        return parts;
    }

    const Question& question_;
    Box box_;
    Point guess_;              // the most promising point so far
    Vector<char> is_changed_;  // for each axis, whether the box is smaller than the parent's
    Vector<Buckets> buckets_;
    Vector<int> cut_for_;  // how many conditions each axis had when its buckets were cut
    Vector<Leaves> leaves_;
    Vector<Refunds> refunds_;
    int depth_ = 0;
};

}  // namespace obx
