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
#include <utility>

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
    // this shift and `lowest_` keep every belief above -2^29.
    static int shift_for(int axes) {
        int bits = 1;
        while (1 << bits <= axes) ++bits;
        return bits + 3;
    }

    // `refunds` and the conditions' penalties come from a larger box, or are zero.
    Bound(Leaves& leaves, Vector<int64_t>& refunds, int64_t needed, int shift)
        : leaves_(leaves), refunds_(refunds), lowest_(-(1 << (32 - shift))) {
        beliefs_.resize(leaves.worths.size());
        tops_.resize(leaves.trees());
        int64_t simple = leaves.constant;
        for (int tree = 0; tree < leaves.trees(); ++tree) {
            const int start = leaves.starts[tree], end = leaves.starts[tree + 1];
            const int64_t best =
                *std::max_element(&leaves.worths[start], leaves.worths.data() + end);
            simple += best;
            for (int leaf = start; leaf < end; ++leaf)
                beliefs_[leaf] = -static_cast<int32_t>((best - leaves.worths[leaf]) >> shift);
        }
        slack_ =
            simple < needed ? -1 - ((needed - simple - 1) >> shift) : (simple - needed) >> shift;
        for (int axis = 0; axis < count(refunds); ++axis) {
            if (leaves.conditions[axis].empty()) refunds[axis] = 0;
            slack_ += refunds[axis];
            for (const Condition& each : leaves.conditions[axis])
                beliefs_[each.leaf] += each.penalty;
        }
        for (int tree = 0; tree < leaves.trees(); ++tree) slack_ += tops_[tree] = highest(tree);
    }

    // Below zero, no point of the box has the score that is needed.
    int64_t slack() const { return slack_; }

    OBX_VECTORISED Profile update(int axis, uint32_t alive) {
        Vector<Condition>& conditions = leaves_.conditions[axis];
        PerBucket<int64_t> sums{};
        int64_t apart = 0;
        int trees = 0;
        slack_ -= refunds_[axis];
        marginals_.resize(std::max(marginals_.size(), tops_.size()));
        for (auto next = conditions.begin(); next != conditions.end();) {
            // Each tree's highest belief in each bucket, without this axis's penalties.
            const int tree = next->tree;
            Lanes marginal = Lanes::all(kNone);
            for (; next != conditions.end() && next->tree == tree; ++next) {
                next->penalty = std::exchange(beliefs_[next->leaf], kNone) - next->penalty;
                marginal = marginal.max(Lanes::all(next->penalty).only(next->buckets));
            }
            marginal = marginal.max(Lanes::all(highest(tree)));
            std::array<int32_t, kBuckets> each;
            std::memcpy(&each, &marginal, sizeof each);
            for (int i = 0; i < kBuckets; ++i) sums[i] += each[i];
            marginals_[trees++] = marginal;
            apart += marginal.only(alive).highest();
            slack_ -= tops_[tree];
        }
        int64_t best = std::numeric_limits<int64_t>::min();
        for (int i = 0; i < kBuckets; ++i) best = alive >> i & 1 ? std::max(best, sums[i]) : best;
        Profile profile{{}, apart - best};
        PerBucket<int32_t> share;
        for (int i = 0; i < kBuckets; ++i) {
            profile.slacks[i] = alive >> i & 1 ? slack_ + sums[i] : -1;
            share[i] = static_cast<int32_t>(std::max<int64_t>((sums[i] - best) / trees, kNone / 2));
        }
        // Each tree takes an equal share of what a bucket loses, in the place of its own loss.
        refunds_[axis] = best;
        Lanes shares;
        std::memcpy(&shares, &share, sizeof shares);
        const Lanes* marginal = marginals_.data();
        for (auto next = conditions.begin(); next != conditions.end(); ++marginal) {
            const int tree = next->tree;
            const Lanes moves = (shares - *marginal).only(alive);
            const int32_t most = moves.highest();
            int32_t top = -most;
            for (; next != conditions.end() && next->tree == tree; ++next) {
                const int32_t penalty =
                    std::max(moves.only(next->buckets).highest() - most, lowest_);
                top = std::max(
                    top, beliefs_[next->leaf] = std::exchange(next->penalty, penalty) + penalty);
            }
            refunds_[axis] += most;
            slack_ += tops_[tree] = top;
        }
        slack_ += refunds_[axis];
        return profile;
    }

private:
    OBX_INLINE int32_t highest(int tree) const {
        int32_t top = kNone;
        for (int leaf = leaves_.starts[tree]; leaf < leaves_.starts[tree + 1]; ++leaf) {
            top = std::max(top, beliefs_[leaf]);
            asm(""
                : "+r"(top));  // Vectorised, so short a loop would wait for the stores before it.
        }
        return top;
    }

    Leaves& leaves_;
    Vector<int64_t>& refunds_;
    int32_t lowest_;
    int64_t slack_;
    Vector<int32_t> beliefs_, tops_;
    Vector<Lanes> marginals_;
};

}  // namespace obx
