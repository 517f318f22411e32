// One node of the branch and bound: a box, and what is left of each inequality in it.
#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "bound.hpp"
#include "climb.hpp"

namespace obx {

class SearchNode {
public:
    // The root. It fills the question's pool, which is only read from then on.
    SearchNode(Question& question, const Box& box, const Point& near)
        : question_(question), box_(box), guess_(near), buckets_(box.size()), cut_for_(box.size()) {
        for (const Inequality& each : question.goal) {
            leaves_.push_back(LeafCollector(*each.score, box, question.pool).collect());
            refunds_.emplace_back(box.size());
        }
        for (int axis = 0; axis < axes(); ++axis) changed_.push_back(axis);
    }

    SearchNode(const SearchNode& parent, const Box& box)
        : question_(parent.question_),
          box_(box),
          guess_(parent.guess_),
          buckets_(parent.buckets_),
          cut_for_(parent.cut_for_),
          refunds_(parent.refunds_),
          depth_(parent.depth_ + 1) {
        for (int axis = 0; axis < axes(); ++axis)
            if (overlap(parent.box_[axis], box[axis]) != kInside) changed_.push_back(axis);
        for (const Leaves& leaves : parent.leaves_)
            leaves_.push_back(leaves.within(box, changed_, question_.pool));
    }

    struct Outcome {
        std::optional<Point> found;
        Vector<Box> children;  // the most promising last
        int64_t slack = 0;     // of the point found
    };

    Outcome visit() {
        for (int i = 0; i < count(leaves_); ++i)
            if (leaves_[i].simple_bound() < question_.goal[i].needed) return {};
        Box box = box_;
        guess_ = nearest_in(box, std::move(guess_));
        if (!tighten_bounds() || !drop_dead_buckets(box) || !question_.formula.propagate(box))
            return {};
        LocalSearch<LeafScorer> walk(question_, leaves_, nearest_in(box, std::move(guess_)));
        const int sweeps = depth_ % kClimbEvery == 0 ? 1 : 0;
        const bool wins = walk.climb(box, sweeps);
        guess_ = walk.point();
        Formula::Split split;
        if (wins) {
            split = question_.formula.split_at_failure(box, guess_);
            // The box stays to be searched, since it may hold more points than this one.
            if (split.axis < 0) return {guess_, {box}, walk.slack()};
        } else {
            split = most_contested();
        }
        if (split.axis < 0 || overlap(box[split.axis], split.first) != kBoth) return {{}, {box}};
        Vector<Box> children(2, box);
        children[0][split.axis] = side(box[split.axis], split.first, kOutside);
        children[1][split.axis] = side(box[split.axis], split.first, kInside);
        return {{}, std::move(children)};
    }

private:
    // Sweeps of the bound go on while kPatience more, each gaining as much as the last, would rule
    // the node out.
    static constexpr int kMostSweeps = 16, kPatience = 5;
    // Local search runs at every so many levels.
    static constexpr int kClimbEvery = 4;

    int axes() const { return count(box_); }

    int conditions(int axis) const {
        int total = 0;
        for (const Leaves& leaves : leaves_) total += count(leaves.conditions[axis]);
        return total;
    }

    // Cut an axis's buckets anew if its cells have changed, or a third of its conditions are gone.
    void cut_buckets() {
        for (int axis = 0; axis < axes(); ++axis) {
            const int size = conditions(axis);
            const bool is_changed = std::count(changed_.begin(), changed_.end(), axis);
            const bool is_cut = cut_for_[axis] > 0 && !is_changed;
            if (size == 0 || (is_cut && 3 * size > 2 * cut_for_[axis])) continue;
            cut_for_[axis] = size;
            Vector<const Vector<Condition>*> lists;
            for (const Leaves& leaves : leaves_) lists.push_back(&leaves.conditions[axis]);
            buckets_[axis].cut(box_[axis], lists, question_.pool);
            for (Leaves& leaves : leaves_)
                for (Condition& each : leaves.conditions[axis])
                    each.buckets = buckets_[axis].touched(each.cells(question_.pool), box_[axis]);
        }
    }

    struct AxisProfile {
        int axis;
        int64_t slack;
        Bound::Profile profile;
    };

    // Tighten each inequality's bound, and mark the buckets that it rules out. False if that rules
    // out the whole node.
    bool tighten_bounds() {
        cut_buckets();
        Vector<int> order = changed_;
        for (int axis = 0; axis < axes(); ++axis)
            if (!std::count(changed_.begin(), changed_.end(), axis)) order.push_back(axis);
        for (int i = 0; i < count(leaves_); ++i) {
            Bound bound(leaves_[i], refunds_[i], question_.goal[i].needed,
                        Bound::shift_for(axes()));
            const size_t before = profiles_.size();
            for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
                const int64_t start = bound.slack();
                profiles_.resize(before);
                for (const int axis : order) {
                    if (leaves_[i].conditions[axis].empty()) continue;
                    if (bound.slack() < 0) return false;
                    const Bound::Profile profile = bound.update(axis, buckets_[axis].alive);
                    for (int bucket = 0; bucket < kBuckets; ++bucket)
                        if (profile.slacks[bucket] < 0) buckets_[axis].alive &= ~(1u << bucket);
                    if (buckets_[axis].alive == 0) return false;
                    profiles_.push_back({axis, bound.slack(), profile});
                }
                if (kPatience * (start - bound.slack()) <= bound.slack()) break;
            }
            if (bound.slack() < 0) return false;
        }
        return true;
    }

    // Narrow the box to the buckets that are alive, and move the guess into the best of each axis.
    // False if that leaves the box empty.
    bool drop_dead_buckets(Box& box) {
        for (const auto& [axis, slack, profile] : profiles_) {
            const Buckets& buckets = buckets_[axis];
            CellSet alive;
            int best = -1;
            for (int bucket = 0; bucket < buckets.size; ++bucket) {
                if (!(buckets.alive >> bucket & 1)) continue;
                if (best < 0 || profile.slacks[bucket] > profile.slacks[best]) best = bucket;
                append(alive, buckets.cells(bucket));
            }
            box[axis] = side(box[axis], alive, kInside);
            if (box[axis].empty()) return false;
            guess_[axis] =
                std::clamp(guess_[axis], buckets.cells(best).first, buckets.cells(best).last);
        }
        return true;
    }

    // The cell at which to cut an axis so that both sides are about equally promising, or -1.
    static int balanced_cut(const Buckets& buckets, const Bound::Profile& profile) {
        PerBucket<double> weights{};
        double total = 0;
        for (int i = 0; i < buckets.size; ++i) {
            if (buckets.alive >> i & 1) weights[i] = std::sqrt(profile.slacks[i] + 1.0);
            total += weights[i];
        }
        int cut = -1;
        double below = 0, best_balance = -1;
        for (int i = 1; i < buckets.size; ++i) {
            below += weights[i - 1];
            const double balance = below * (total - below);
            if (below > 0 && weights[i] > 0 && balance > best_balance) {
                best_balance = balance;
                cut = buckets.firsts[i];
            }
        }
        return cut;
    }

    // Split the axis on which the trees disagree most. The side with the guess is searched first.
    Formula::Split most_contested() const {
        Formula::Split split;
        double most = -1;
        for (const auto& [axis, slack, profile] : profiles_) {
            const int cut = balanced_cut(buckets_[axis], profile);
            const bool is_lower_better = guess_[axis] < cut;
            const double merit = (profile.contention + 1.0) / (slack + 1.0);
            if (cut < 0 || merit <= most) continue;
            most = merit;
            split = {axis, {is_lower_better ? Run{0, cut - 1} : Run{cut, box_[axis].back().last}}};
        }
        return split;
    }

    const Question& question_;
    Box box_;
    Point guess_;          // the most promising point so far
    Vector<int> changed_;  // the axes on which the box is smaller than the parent's
    Vector<Buckets> buckets_;
    Vector<int> cut_for_;  // how many conditions each axis had when its buckets were cut
    Vector<Leaves> leaves_;
    Vector<Vector<int64_t>> refunds_;
    Vector<AxisProfile> profiles_;
    int depth_ = 0;
};

}  // namespace obx
