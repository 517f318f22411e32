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
        if (!bound(box) || !question_.formula.propagate(box)) return {};
        Walk<Climber> walk(question_, leaves_, nearest_in(box, std::move(guess_)));
        const bool wins = walk.climb(box, depth_ % kClimbEvery == 0);
        guess_ = walk.point();
        Formula::Split split;
        if (wins) {
            split = question_.formula.failure(box, guess_);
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
    // Sweeps go on while so many more like the last could close the node.
    static constexpr int kMostSweeps = 16, kPatience = 5;
    // Local search runs at every so many levels.
    static constexpr int kClimbEvery = 4;

    int axes() const { return count(box_); }

    int conditions(int axis) const {
        int total = 0;
        for (const Leaves& leaves : leaves_) total += count(leaves.conditions[axis]);
        return total;
    }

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
                    each.buckets =
                        buckets_[axis].touched({&question_.pool[each.runs], each.size}, box_[axis]);
        }
    }

    struct Contested {
        int axis;
        int64_t slack;
        Bound::Profile profile;
    };

    // Tighten the bounds, and drop from the box the buckets that they rule out.
    bool bound(Box& box) {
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

    // The axis on which the trees disagree most, split so that its best buckets are parted.
    Formula::Split most_contested() const {
        Formula::Split split;
        double most = -1;
        for (const auto& [axis, slack, profile] : profiles_) {
            const Buckets& buckets = buckets_[axis];
            PerBucket<double> weights{};
            double total = 0, lower = 0, balance = -1;
            for (int i = 0; i < buckets.size; ++i)
                if (buckets.alive >> i & 1)
                    total += weights[i] = std::sqrt(profile.slacks[i] + 1.0);
            int cut = -1;
            for (int i = 1; i < buckets.size; ++i) {
                lower += weights[i - 1];
                if (lower > 0 && weights[i] > 0 && lower * (total - lower) > balance)
                    balance = lower * (total - lower), cut = buckets.firsts[i];
            }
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
    Point guess_;
    Vector<int> changed_;
    Vector<Buckets> buckets_;
    Vector<int> cut_for_;  // how many conditions each axis had when its buckets were cut
    Vector<Leaves> leaves_;
    Vector<Vector<int64_t>> refunds_;
    Vector<Contested> profiles_;
    int depth_ = 0;
};

}  // namespace obx
