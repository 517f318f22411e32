// An upper bound on a score over a box: max-sum diffusion (Werner, 2007) with the star updates of
// MPLP (Globerson and Jaakkola, 2007), in integers so that no rounding can make it wrong.
//
// Each condition has a penalty, and each axis a refund that covers the penalties of the leaves that
// any one cell reaches. A leaf's belief is its worth plus its penalties. So at every point
//
//     score  <=  the sum of each tree's highest belief  +  the sum of the refunds.
//
// An update makes one axis's penalties the best there are, given the others.
#pragma once

#include <utility>

#include "buckets.hpp"

namespace obx {

// What one node's bound hands on to those of smaller boxes, beside the conditions' penalties.
struct Refunds {
    // Beliefs count in units of 2^shift worths.
    int shift = 0;
    Vector<int64_t> by_axis;

    // The units leave the largest gap that matters some room to grow in 32 bits.
    Refunds(int axes, int64_t gap) : by_axis(axes) {
        while (gap >> shift >= 1 << 26) ++shift;
    }
};

// One object serves node after node, so that its arrays are seldom allocated.
class Bound {
public:
    // The leaves' simple bound must not be below what is needed.
    template <class Lanes>
    void start(Leaves& leaves, Refunds& refunds, int64_t needed) {
        leaves_ = &leaves;
        refunds_ = refunds.by_axis.data();
        make_room(leaves);
        // Beliefs count down from each tree's best worth. Shifting and clamping only raise them.
        for (int tree = 0; tree < leaves.trees(); ++tree)
            for (int leaf = leaves.starts[tree]; leaf < leaves.starts[tree + 1]; ++leaf) {
                const int64_t lack = leaves.bests[tree] - leaves.worths[leaf];
                beliefs_[leaf] = std::max<int64_t>(-(lack >> refunds.shift), kLowestWorth);
            }
        for (const Condition& each : leaves.conditions) beliefs_[each.leaf] += each.penalty;
        slack_ = (leaves.simple_bound() - needed) >> refunds.shift;
        for (int axis = 0; axis < count(refunds.by_axis); ++axis) {
            if (leaves.on(axis).size() == 0) refunds_[axis] = 0;
            slack_ += refunds_[axis];
        }
        for (int tree = 0; tree < leaves.trees(); ++tree) {
            tops_[tree] = highest_belief<Lanes>(tree);
            slack_ += tops_[tree];
        }
    }

    // The bound less what is needed. Below zero, no point of the box has the score that is needed.
    int64_t slack() const { return slack_; }

    // Choose an axis's penalties anew. `alive` has a bit for each bucket that is not ruled out, and
    // loses those that the update rules out. If that is all of them, the bound is of no more use.
    // `by_bucket` gets what the bound changes by with the axis in each bucket.
    template <class Lanes>
    void update(int axis, uint32_t& alive, PerBucket<int32_t>& by_bucket) {
        const Span<Condition> conditions = leaves_->on(axis);
        slack_ -= refunds_[axis];
        const int groups = remove_penalties<Lanes>(conditions);
        const Lanes totals = complete_marginals<Lanes>(groups);
        alive &= totals.at_least(std::clamp<int64_t>(-slack_, kNone, 1));
        if (alive == 0) return;
        const int32_t best = totals.only(alive).highest();
        const Lanes losses = totals - Lanes::all(best);
        // Each tree takes an equal share of what a bucket loses, in the place of its own loss. The
        // refund covers the rest, however the shares are rounded.
        const Lanes shares = losses.scaled(1.0f / groups);
        const int32_t unshared = (totals - shares * groups).only(alive).highest();
        refunds_[axis] = unshared + move_marginals(groups, alive, shares);
        set_penalties<Lanes>(conditions);
        slack_ += unshared;
        losses.store(by_bucket.data());
    }

private:
    // With these limits, no sum or difference below can overflow.
    static constexpr int32_t kLowestWorth = -(1 << 28), kLowestBelief = -(1 << 29);

    // During an update, the conditions that one tree has on the axis.
    struct alignas(64) GroupLanes {
        // First the tree's **marginal**: its highest belief in each bucket, without the axis's
        // penalties. Then the penalty that a leaf gets for each bucket that it has.
        PerBucket<int32_t> by_bucket;
    };

    // During an update, a condition's group, and its leaf's belief without its penalty.
    struct Unpenalised {
        int32_t group, belief;
    };

    void make_room(const Leaves& leaves) {
        const auto grow = [](auto& items, size_t size) {
            if (items.size() < size) items.resize(size);
        };
        // `highest_belief` reads whole lanes, past the last leaf.
        grow(beliefs_, leaves.worths.size() + kLanes);
        grow(unpenalised_, leaves.worths.size());
        grow(tops_, leaves.trees());
        grow(groups_, leaves.trees());
        grow(tree_of_group_, leaves.trees());
    }

    // The four steps of an update are flat loops. Most trees have one or two conditions on an axis,
    // and the end of so short an inner loop would be mispredicted every time.

    // Put the leaves with a condition into their groups' marginals, and leave them with the belief
    // kNone until `set_penalties`. Gives the number of groups.
    template <class Lanes>
    int remove_penalties(Span<Condition> conditions) {
        Unpenalised* unpenalised = unpenalised_.data();
        int32_t* const beliefs = beliefs_.data();
        int32_t* const tree_of_group = tree_of_group_.data();
        GroupLanes* const groups = groups_.data();
        Lanes marginal = Lanes::all(kNone);
        int group = -1, tree = -1;
        for (const Condition& each : conditions) {
            const uint32_t is_new_group = each.tree != tree;
            tree = each.tree;
            group += is_new_group;
            const int32_t belief = std::exchange(beliefs[each.leaf], kNone) - each.penalty;
            const Lanes so_far = marginal.only(is_new_group - 1);
            marginal = so_far.max(Lanes::all(belief).only(each.buckets));
            marginal.store(groups[group].by_bucket.data());
            tree_of_group[group] = tree;
            *unpenalised++ = {group, belief};
        }
        return group + 1;
    }

    // Add the other leaves, which every bucket reaches, and take the groups' trees out of the
    // slack. Gives the sum of the marginals, or more where that is below kNone.
    template <class Lanes>
    Lanes complete_marginals(int groups) {
        Lanes totals = Lanes::all(0);
        for (int group = 0; group < groups; ++group) {
            const int tree = tree_of_group_[group];
            int32_t* const stored = groups_[group].by_bucket.data();
            const Lanes marginal = Lanes::load(stored).max(Lanes::all(highest_belief<Lanes>(tree)));
            marginal.store(stored);
            totals = (totals + marginal).max(Lanes::all(kNone));
            slack_ -= tops_[tree];
        }
        return totals;
    }

    // Work out the penalties that move each marginal to the `shares`. Each tree's largest move goes
    // from its beliefs to the refund, so that no penalty is above zero. Gives the sum of those.
    template <class Lanes>
    int64_t move_marginals(int groups, uint32_t alive, const Lanes& shares) {
        int64_t refund = 0;
        for (int group = 0; group < groups; ++group) {
            int32_t* const stored = groups_[group].by_bucket.data();
            const Lanes moves = (shares - Lanes::load(stored)).only(alive);
            const int32_t largest_move = moves.highest();
            (moves - Lanes::all(largest_move)).store(stored);
            tops_[tree_of_group_[group]] = -largest_move;
            refund += largest_move;
        }
        return refund;
    }

    template <class Lanes>
    void set_penalties(Span<Condition> conditions) {
        const Unpenalised* unpenalised = unpenalised_.data();
        for (Condition& each : conditions) {
            const auto [group, belief] = *unpenalised++;
            const Lanes penalties = Lanes::load(groups_[group].by_bucket.data());
            each.penalty = std::max(penalties.only(each.buckets).highest(), kLowestBelief - belief);
            beliefs_[each.leaf] = belief + each.penalty;
        }
    }

    template <class Lanes>
    int32_t highest_belief(int tree) const {
        const int stop = leaves_->starts[tree + 1];
        int leaf = leaves_->starts[tree];
        Lanes tops = Lanes::all(kNone);
        for (; stop - leaf > kLanes; leaf += kLanes) tops = tops.max(Lanes::load(&beliefs_[leaf]));
        const uint32_t last_leaves = (1u << (stop - leaf)) - 1;
        return tops.max(Lanes::load(&beliefs_[leaf]).only(last_leaves)).highest();
    }

    Leaves* leaves_ = nullptr;
    int64_t* refunds_ = nullptr;  // of each axis
    int64_t slack_ = 0;
    Vector<int32_t> beliefs_;  // of each leaf
    Vector<int32_t> tops_;     // no belief of a tree is above its top
    Vector<Unpenalised> unpenalised_;
    Vector<GroupLanes> groups_;
    Vector<int32_t> tree_of_group_;
};

}  // namespace obx
