// A row's whole deletion and widening, in one call.
//
// It takes the steps of `explain/generalising.py` and `explain/lattice.py`, which say why, and it
// reaches the same explanation. The formulas must be exact over the cells. At a near tie, at a slow
// question, or when its time is over, it stops with its last whole step, and Python goes on.
#pragma once

#include "search.hpp"

namespace obx {

// One way to get another class. A point that meets the goal by the margin surely gets it.
struct RivalGoal {
    Vector<Inequality> goal;
    int64_t margin;
};

// What is the same for all rows of one class.
struct RivalGoals {
    const Trees* trees;
    Vector<RivalGoal> rivals;
    Vector<int32_t> numeric_cells;  // for each axis, how many of its first cells are numbers
};

struct CellTerm {
    const Trees* trees;
    Formula holds, fails;
};

struct RowProblem {
    Formula given;
    Vector<const CellTerm*> terms;   // the first to be dropped first, as are the pins
    Vector<int32_t> omission_order;  // in which to leave out the terms that others imply
    Vector<Pin> pins;
    Point row;
};

// A flag for each term.
using TermSet = Vector<char>;

// What is proved so far: no point of the box with these terms gets another class.
struct Region {
    // `generalising.py` has both in the same order.
    enum RegionProgress { kBegun, kMinimal, kFinished };
    enum Stage { kUntried, kDropped, kNeeded, kWidest };

    struct StagedPin {
        int axis;
        Stage stage;
    };

    RegionProgress progress;
    Box box;
    Vector<StagedPin> pins;
    TermSet terms;
    TermSet unimplied;         // the terms; when finished, without those that others imply
    Vector<TermSet> profiles;  // the terms of each counterexample
};

class Generaliser {
public:
    // All of the pins and terms together must rule the rivals out.
    Generaliser(const RivalGoals& goals, const RowProblem& problem,
                PointSearch::Clock::time_point end)
        : goals_(goals),
          problem_(problem),
          everything_(goals.trees->everything()),
          region_{Region::kBegun, everything_, {}, TermSet(terms(), 1), TermSet(terms(), 1), {}},
          end_(end) {
        for (const Pin& pin : problem.pins) {
            region_.box.set(pin.axis, pin.cells);
            region_.pins.push_back({pin.axis, Region::kUntried});
        }
    }

    Region run() {
        Region last_whole_step = region_;
        try {
            const Formula all_terms = with_terms(region_.terms);
            for (int pin = 0; pin < count(problem_.pins); ++pin) {
                try_without_pin(pin, all_terms);
                last_whole_step = region_;
            }
            descend();
            region_.progress = Region::kMinimal;
            last_whole_step = region_;
            for (int pin = 0; pin < count(problem_.pins); ++pin) {
                if (region_.pins[pin].stage == Region::kDropped) continue;
                if (widen(pin) && lower_cover()) descend();
                last_whole_step = region_;
            }
            region_.unimplied = without_implied();
            region_.progress = Region::kFinished;
            return region_;
        } catch (const Unsettled&) {
            return last_whole_step;
        }
    }

private:
    struct Unsettled {};
    // A slower question is left to Python, which gives it more threads.
    static constexpr std::chrono::milliseconds kQuickQuestion{20};

    int terms() const { return count(problem_.terms); }

    // Pins.

    void try_without_pin(int index, const Formula& all_terms) {
        const auto& [axis, cells] = problem_.pins[index];
        Box beside = region_.box;
        beside.set(axis, everything_[axis]);
        const bool is_needed =
            beside.narrow(axis, cells, kOutside) && counterexample(all_terms, beside);
        region_.pins[index].stage = is_needed ? Region::kNeeded : Region::kDropped;
        if (!is_needed) region_.box.set(axis, everything_[axis]);
    }

    // Whether the pin grew.
    bool widen(int index) {
        const auto& [axis, cells] = problem_.pins[index];
        const int own = problem_.row[axis], numbers = goals_.numeric_cells[axis];
        region_.pins[index].stage = Region::kWidest;
        // A missing number has no neighbours.
        if (numbers > 0 && own >= numbers) return false;
        // The cells that the pin may yet have. An obstacle among numbers cuts off all beyond it.
        CellSet wider{{0, everything_[axis].last()}};
        Point target(everything_.axes(), kAnyCell);
        target[axis] = own;
        for (const RivalGoal& rival : goals_.rivals) {
            Box beside = region_.box;
            beside.set(axis, wider);
            if (!beside.narrow(axis, cells, kOutside)) break;
            PointSearch search(with_terms(region_.terms), rival.goal, {problem_.row}, beside);
            while (finds(search, rival.margin)) {
                if (numbers > 0) search.approach(target, rival.margin);
                const int cell = search.found()[axis];
                Run blocked{cell, cell};
                if (cell < numbers) blocked = cell < own ? Run{0, cell} : Run{cell, numbers - 1};
                wider = side(wider, blocked, kOutside);
                search.formula().require_within(axis, wider);
            }
        }
        region_.box.set(axis, wider);
        return overlap(wider, cells) == kBoth;
    }

    // Terms.

    void descend() {
        Vector<int> pending = members(region_.terms);
        for (size_t before = SIZE_MAX; pending.size() < before;) {
            before = pending.size();
            Vector<int> implied;
            for (const int term : pending)
                if (!try_without_term(term)) implied.push_back(term);
            pending = std::move(implied);
        }
        while (const std::optional<TermSet> cover = lower_cover()) try_terms(*cover);
    }

    // False, untried, if the other terms imply this one.
    bool try_without_term(int term) {
        TermSet rest = region_.terms;
        rest[term] = false;
        if (is_known_insufficient(rest)) return true;
        if (implies(rest, term)) return false;
        try_terms(rest);
        return true;
    }

    // Go down to fewer terms, if they suffice.
    void try_terms(const TermSet& fewer) {
        Vector<const Formula*> dropped;
        for (const int term : members(region_.terms))
            if (!fewer[term]) dropped.push_back(&problem_.terms[term]->fails);
        Formula beside = with_terms(fewer);
        beside.require_any_of(dropped);
        const std::optional<Point> found = counterexample(beside, region_.box);
        if (!found) {
            region_.terms = fewer;
            return;
        }
        TermSet& profile = region_.profiles.emplace_back();
        for (const CellTerm* term : problem_.terms) profile.push_back(term->holds.allows(*found));
    }

    // A maximal proper subset of the terms that is closed, and not known to be insufficient.
    std::optional<TermSet> lower_cover() const {
        TermSet cover(terms());
        Formula required = problem_.given;
        for (const TermSet& profile : region_.profiles) {
            const Vector<int> outside = members_outside(region_.terms, profile);
            Vector<const Formula*> choices;
            for (const int term : outside) choices.push_back(&problem_.terms[term]->holds);
            required.require_any_of(choices);
            if (outside.size() == 1) cover[outside[0]] = true;
        }
        const Vector<int> optional = members_outside(region_.terms, cover);
        Vector<const Formula*> lacking;
        for (const int term : optional) lacking.push_back(&problem_.terms[term]->fails);
        required.require_any_of(lacking);
        if (!is_possible(required)) return std::nullopt;
        for (auto term = optional.rbegin(); term != optional.rend(); ++term) {
            Formula with_term = required;
            with_term.require_all_of(problem_.terms[*term]->holds);
            cover[*term] = is_possible(with_term);
            if (cover[*term]) required = std::move(with_term);
        }
        return cover;
    }

    TermSet without_implied() const {
        TermSet kept = region_.terms;
        for (const int term : problem_.omission_order) {
            if (!kept[term]) continue;
            kept[term] = false;
            kept[term] = is_known_insufficient(kept) || !implies(kept, term);
        }
        return kept;
    }

    bool is_known_insufficient(const TermSet& set) const {
        const auto has_all = [&](const TermSet& profile) {
            return std::equal(set.begin(), set.end(), profile.begin(), std::less_equal<>());
        };
        return std::any_of(region_.profiles.begin(), region_.profiles.end(), has_all);
    }

    bool implies(const TermSet& set, int term) const {
        Formula without_term = with_terms(set);
        without_term.require_all_of(problem_.terms[term]->fails);
        return !is_possible(std::move(without_term));
    }

    static Vector<int> members(const TermSet& set) {
        return members_outside(set, TermSet(set.size()));
    }

    static Vector<int> members_outside(const TermSet& set, const TermSet& other) {
        Vector<int> terms;
        for (int term = 0; term < count(set); ++term)
            if (set[term] && !other[term]) terms.push_back(term);
        return terms;
    }

    // Questions.

    Formula with_terms(const TermSet& set) const {
        Formula formula = problem_.given;
        for (int term = 0; term < terms(); ++term)
            if (set[term]) formula.require_all_of(problem_.terms[term]->holds);
        return formula;
    }

    bool is_possible(Formula formula) const {
        PointSearch search(std::move(formula), {}, {problem_.row}, region_.box);
        return finds(search, /*margin=*/0);
    }

    std::optional<Point> counterexample(const Formula& formula, const Box& box) const {
        for (const RivalGoal& rival : goals_.rivals) {
            PointSearch search(formula, rival.goal, {problem_.row}, box);
            if (finds(search, rival.margin)) return search.found();
        }
        return std::nullopt;
    }

    bool finds(PointSearch& search, int64_t margin) const {
        const auto now = PointSearch::Clock::now();
        if (now >= end_) throw Unsettled{};
        const auto status = search.run(std::min(end_, now + kQuickQuestion), /*threads=*/1);
        if (status == PointSearch::kExhausted) return false;
        if (status != PointSearch::kFound || search.slack() < margin) throw Unsettled{};
        return true;
    }

    const RivalGoals& goals_;
    const RowProblem& problem_;
    const Box everything_;
    Region region_;
    const PointSearch::Clock::time_point end_;
};

}  // namespace obx
