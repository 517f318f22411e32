// Beam search for a short rule of high precision.
//
// The method is that of Anchors (Ribeiro, Singh and Guestrin, 2018), but it counts on fixed rows,
// held as bits, where Anchors samples. Each part of a rule is a term or a condition. Terms
// are tried alone first, and then with one condition, two, and so on.
#pragma once

#include <cmath>
#include <tuple>
#include <utility>

#include "counts.hpp"
#include "lanes.hpp"

namespace obx {

// What a search is for. The arrays are the caller's, and have an item for each part.
struct RuleGoal {
    static constexpr int32_t kTerm = -1;

    int wanted_class, limit;
    double precision;
    const int32_t* attributes;   // the one that each condition is about, or kTerm
    const bool* is_commonplace;  // whether nearly all rows of other classes have a part too

    bool is_term(int part) const { return attributes[part] == kTerm; }
};

// So many `rows` meet the rule, and `bound` is a lower bound on its precision there.
struct CountedRule {
    Vector<int32_t> parts;
    int rows = 0;
    double bound = 0;
};

// Wilson's score bound on a share.
inline double lower_bound(int64_t hits, int64_t rows) {
    // Standard errors. The best of many rules looks better than it is, so this is well over 1.96.
    constexpr double kZ = 2.8;
    const double variance = double(hits * (rows - hits)) / std::max<int64_t>(rows, 1);
    const double spread = kZ * std::sqrt(variance + kZ * kZ / 4);
    return (hits + kZ * kZ / 2 - spread) / (rows + kZ * kZ);
}

class BeamSearch {
public:
    BeamSearch(RowCounter& counter, const RuleGoal& goal) : counter_(counter), goal_(goal) {}

    // Among the rules that reach the precision, it takes those with the fewest conditions, and of
    // those the widest. If none reaches it, it takes the most precise. The rule is empty only if
    // there is no part to choose.
    CountedRule best(const Vector<int32_t>& terms, const Vector<int32_t>& conditions) const {
        // There is a beam for each number of terms.
        Vector<Beam> beams{{counted({})}};
        for (int size = 0; size < goal_.limit; ++size)
            beams.push_back(extended(beams.back(), terms));
        Beam imprecise;
        while (!beams.empty()) {
            Beam precise;
            for (const Beam& beam : beams)
                for (const CountedRule& rule : beam)
                    if (!rule.parts.empty())
                        (is_precise(rule) ? precise : imprecise).push_back(rule);
            if (!precise.empty()) return irredundant(highest(precise, &BeamSearch::breadth));
            // Add a condition to every beam but the last, whose rules are at the limit.
            beams.pop_back();
            for (Beam& beam : beams) beam = extended(beam, conditions);
        }
        if (imprecise.empty()) return counted({});
        return irredundant(highest(imprecise, &BeamSearch::priced_precision));
    }

private:
    using Beam = Vector<CountedRule>;

    static constexpr int kBeamWidth = 6;
    // A rule of several parts must cover at least this share of the rows.
    static constexpr double kLeastCoverage = 0.005;
    // One more part must widen a rule by this factor.
    static constexpr double kPriceOfAPart = 1.5;
    // Where no rule is precise enough, each part must add so much precision.
    static constexpr double kPriceOfATerm = 0.005, kPriceOfACondition = 0.01;
    // A commonplace condition says nothing unless it leaves at most this share of a rule's rows.
    static constexpr double kMostKept = 0.8;

    // A rule of a beam with one more part.
    struct Extension {
        int rule, place, rows;  // `place` is the part's among those offered
        double bound, merit;
    };

    bool is_precise(const CountedRule& rule) const { return rule.bound >= goal_.precision; }
    bool is_wide(int rows) const { return rows >= kLeastCoverage * counter_.rows(); }

    // Rules with a term rank first, and then those that cover most rows for their length.
    std::pair<bool, double> breadth(const CountedRule& rule) const {
        const auto is_term = [&](int part) { return goal_.is_term(part); };
        return {std::any_of(rule.parts.begin(), rule.parts.end(), is_term),
                rule.rows / std::pow(kPriceOfAPart, count(rule.parts))};
    }

    double priced_precision(const CountedRule& rule) const {
        double price = 0;
        for (const int part : rule.parts)
            price += goal_.is_term(part) ? kPriceOfATerm : kPriceOfACondition;
        return rule.bound - price;
    }

    // The first of the rules with the highest rank.
    template <class Rank>
    CountedRule highest(const Beam& rules, Rank rank) const {
        return *std::max_element(rules.begin(), rules.end(), [&](const auto& a, const auto& b) {
            return (this->*rank)(a) < (this->*rank)(b);
        });
    }

    // The best rules that add one of these parts to a rule of the beam.
    Beam extended(const Beam& all, const Vector<int32_t>& offered) const {
        Beam beam, found;
        for (const CountedRule& rule : all)
            if (rule.parts.empty() || !is_precise(rule)) beam.push_back(rule);
        const auto ranked = vectorised([&](auto) { return best_extensions(beam, offered); });
        for (const Extension& each : ranked) {
            Vector<int32_t> parts = beam[each.rule].parts;
            const int added = offered[each.place];
            // Two conditions on one attribute would be one reason told twice.
            const auto is_alike = [&](int part) {
                return !goal_.is_term(part) && goal_.attributes[part] == goal_.attributes[added];
            };
            if (std::any_of(parts.begin(), parts.end(), is_alike)) continue;
            if (!parts.empty() && !is_wide(each.rows)) continue;
            parts.insert(std::lower_bound(parts.begin(), parts.end(), added), added);
            const auto is_same = [&](const CountedRule& rule) { return rule.parts == parts; };
            if (std::none_of(found.begin(), found.end(), is_same))
                found.push_back({std::move(parts), each.rows, each.bound});
            if (count(found) == kBeamWidth) break;
        }
        return found;
    }

    // Wide ones come first. Among both, those that reach the precision lead by their coverage, and
    // the rest follow by precision.
    Vector<Extension> best_extensions(const Beam& beam, const Vector<int32_t>& offered) const {
        // A part that rules no row out is implied, or as good as. Only a first part may do that.
        const auto rows_before = [](const CountedRule& rule) {
            return rule.rows + rule.parts.empty();
        };
        int most_rows = 0;
        for (const CountedRule& rule : beam) most_rows = std::max(most_rows, rows_before(rule));
        // The best so far, the best first.
        constexpr int kKept = 4 * kBeamWidth;
        Vector<Extension> best;
        for (int rule = 0; rule < count(beam); ++rule) {
            const auto& counts = counter_.with_each(beam[rule].parts, goal_.wanted_class, offered);
            const int before = rows_before(beam[rule]);
            for (int place = 0; place < count(offered); ++place) {
                const int part = offered[place];
                const auto [rows, hits] = counts[part];
                const bool is_padding = goal_.is_commonplace[part] && rows > kMostKept * before;
                if (rows == 0 || rows >= before || is_padding) continue;
                // A bound is below the share of hits, and most shares are too low to matter.
                const bool is_full = count(best) == kKept;
                if (is_full && hits < rows * std::min(best.back().merit, goal_.precision)) continue;
                const double bound = lower_bound(hits, rows);
                const double merit = bound >= goal_.precision ? 1 + rows : bound;
                const double penalty = is_wide(rows) ? 0 : 2.0 * most_rows;
                const Extension own{rule, place, rows, bound, merit - penalty};
                if (is_full && !is_better(own, best.back())) continue;
                best.insert(std::upper_bound(best.begin(), best.end(), own, is_better), own);
                if (is_full) best.pop_back();
            }
        }
        return best;
    }

    static bool is_better(const Extension& one, const Extension& other) {
        return std::tie(other.merit, one.rule, one.place) <
               std::tie(one.merit, other.rule, other.place);
    }

    // Leave out each part, from the last, without which the rule is precise enough or as precise.
    CountedRule irredundant(CountedRule rule) const {
        const double least = std::min(rule.bound, goal_.precision);
        for (int at = count(rule.parts); at-- > 0 && count(rule.parts) > 1;) {
            Vector<int32_t> rest = rule.parts;
            rest.erase(rest.begin() + at);
            if (CountedRule shorter = counted(rest); shorter.bound >= least) rule = shorter;
        }
        return rule;
    }

    CountedRule counted(const Vector<int32_t>& parts) const {
        const auto [rows, hits] = counter_.of(parts, goal_.wanted_class);
        return {parts, rows, lower_bound(hits, rows)};
    }

    RowCounter& counter_;
    const RuleGoal goal_;
};

}  // namespace obx
