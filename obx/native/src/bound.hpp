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

#include <cstring>

#include "buckets.hpp"

namespace obx {

class Bound {
public:
    // What an update shows of an axis.
    struct Profile {
        PerBucket<int64_t> slacks;  // the bound with the axis in each bucket, less what is needed
        int64_t contention;         // what the trees lose by having to agree on a bucket
    };

    // Beliefs count in units of 2^shift worths. With no more axes than 2^bits on any leaf's path,
    // this shift and `lowest_penalty_` keep every belief above -2^29.
    static int shift_for(int axes) {
        int bits = 1;
        while (1 << bits <= axes) ++bits;
        return bits + 3;
    }

    // `refunds` and the conditions' penalties come from a larger box, or are zero.
    Bound(Leaves& leaves, Vector<int64_t>& refunds, int64_t needed, int shift)
        : leaves_(leaves), refunds_(refunds), lowest_penalty_(-(1 << (32 - shift))) {
        beliefs_.resize(leaves.worths.size());
        tops_.resize(leaves.trees());
        // Beliefs count down from each tree's best worth. Every shift rounds the bound safely.
        int64_t simple_bound = leaves.constant;
        for (int tree = 0; tree < leaves.trees(); ++tree) {
            const int64_t best = leaves.best_worth(tree);
            simple_bound += best;
            const int start = leaves.starts[tree], end = leaves.starts[tree + 1];
            for (int leaf = start; leaf < end; ++leaf)
                beliefs_[leaf] = -static_cast<int32_t>((best - leaves.worths[leaf]) >> shift);
        }
        slack_ = shifted_down(simple_bound - needed, shift);
        size_t most_conditions = 0;
        for (int axis = 0; axis < count(refunds); ++axis) {
            if (leaves.conditions[axis].empty()) refunds[axis] = 0;
            slack_ += refunds[axis];
            for (const Condition& each : leaves.conditions[axis])
                beliefs_[each.leaf] += each.penalty;
            most_conditions = std::max(most_conditions, leaves.conditions[axis].size());
        }
        unpenalised_.resize(most_conditions);
        for (int tree = 0; tree < leaves.trees(); ++tree) {
            tops_[tree] = highest_belief(tree);
            slack_ += tops_[tree];
        }
    }

    // The bound less what is needed. Below zero, no point of the box has the score that is needed.
    int64_t slack() const { return slack_; }

    // Choose an axis's penalties anew. `alive` has a bit for each bucket that is not ruled out.
    OBX_VECTORISED Profile update(int axis, uint32_t alive) {
        const Totals totals = remove_penalties(axis, alive);
        int64_t best = std::numeric_limits<int64_t>::min();
        for (int i = 0; i < kBuckets; ++i)
            best = alive >> i & 1 ? std::max(best, totals.by_bucket[i]) : best;
        Profile profile{{}, totals.each_at_its_best - best};
        // Each tree takes an equal share of what a bucket loses, in the place of its own loss.
        PerBucket<int32_t> shares;
        for (int i = 0; i < kBuckets; ++i) {
            profile.slacks[i] = alive >> i & 1 ? slack_ + totals.by_bucket[i] : -1;
            const int64_t share = (totals.by_bucket[i] - best) / totals.trees;
            shares[i] = static_cast<int32_t>(std::max<int64_t>(share, kNone / 2));
        }
        refunds_[axis] = best;
        set_penalties(axis, alive, shares);
        slack_ += refunds_[axis];
        return profile;
    }

private:
    // Sums of the marginals of the trees that test an axis.
    struct Totals {
        PerBucket<int64_t> by_bucket{};
        int64_t each_at_its_best = 0;  // if each tree could choose its own bucket
        int trees = 0;
    };

    // Divide by 2^shift, rounding down. C++17 does not define `>>` of a negative number.
    static int64_t shifted_down(int64_t number, int shift) {
        return number < 0 ? -1 - ((-number - 1) >> shift) : number >> shift;
    }

    // The first half of an update. It takes the axis's refund and trees out of the slack, and fills
    // `unpenalised_` and `marginals_`. The leaves that have a condition on the axis are left with
    // the belief kNone, until `set_penalties`.
    OBX_INLINE Totals remove_penalties(int axis, uint32_t alive) {
        const Vector<Condition>& conditions = leaves_.conditions[axis];
        Totals totals;
        slack_ -= refunds_[axis];
        marginals_.resize(std::max(marginals_.size(), tops_.size()));
        int32_t* unpenalised = unpenalised_.data();
        for (auto next = conditions.begin(); next != conditions.end();) {
            const int tree = next->tree;
            Lanes marginal = Lanes::all(kNone);
            for (; next != conditions.end() && next->tree == tree; ++next) {
                const int32_t belief = beliefs_[next->leaf] - next->penalty;
                marginal = marginal.max(Lanes::all(belief).only(next->buckets));
                *unpenalised++ = belief;
                beliefs_[next->leaf] = kNone;
            }
            // The leaves that still have a belief can be reached from every bucket.
            marginal = marginal.max(Lanes::all(highest_belief(tree)));
            PerBucket<int32_t> each;
            std::memcpy(&each, &marginal, sizeof each);
            for (int i = 0; i < kBuckets; ++i) totals.by_bucket[i] += each[i];
            totals.each_at_its_best += marginal.only(alive).highest();
            marginals_[totals.trees++] = marginal;
            slack_ -= tops_[tree];
        }
        return totals;
    }

    // The second half of an update. It sets the penalties that move each tree's marginal to the
    // `shares`, adds to the refund what they need, and puts the trees back into the slack.
    OBX_INLINE void set_penalties(int axis, uint32_t alive, const PerBucket<int32_t>& shares) {
        Vector<Condition>& conditions = leaves_.conditions[axis];
        Lanes targets;
        std::memcpy(&targets, &shares, sizeof targets);
        const Lanes* marginal = marginals_.data();
        const int32_t* unpenalised = unpenalised_.data();
        for (auto next = conditions.begin(); next != conditions.end(); ++marginal) {
            const int tree = next->tree;
            const Lanes moves = (targets - *marginal).only(alive);
            // The largest move goes to the refund, so that no penalty is above zero.
            const int32_t largest_move = moves.highest();
            int32_t top = -largest_move;
            for (; next != conditions.end() && next->tree == tree; ++next) {
                const int32_t move = moves.only(next->buckets).highest();
                const int32_t penalty = std::max(move - largest_move, lowest_penalty_);
                const int32_t belief = *unpenalised++ + penalty;
                next->penalty = penalty;
                beliefs_[next->leaf] = belief;
                top = std::max(top, belief);
            }
            refunds_[axis] += largest_move;
            tops_[tree] = top;
            slack_ += top;
        }
    }

    OBX_INLINE int32_t highest_belief(int tree) const {
        int32_t top = kNone;
        for (int leaf = leaves_.starts[tree]; leaf < leaves_.starts[tree + 1]; ++leaf) {
            top = std::max(top, beliefs_[leaf]);
            // This keeps the loop from being vectorised, which would make so short a loop wait for
            // the stores before it.
            asm("" : "+r"(top));
        }
        return top;
    }

    Leaves& leaves_;
    Vector<int64_t>& refunds_;  // of each axis
    int32_t lowest_penalty_;
    int64_t slack_;
    Vector<int32_t> beliefs_;  // of each leaf
    Vector<int32_t> tops_;     // each tree's highest belief
    // During an update, and without the axis's penalties: the belief of each condition's leaf, and
    // each tree's marginal, which is its highest belief in each bucket.
    Vector<int32_t> unpenalised_;
    Vector<Lanes> marginals_;
};

}  // namespace obx
