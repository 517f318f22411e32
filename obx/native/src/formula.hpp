// Formulas over cells, as one graph in which a gate comes after its parts.
//
// They are relaxed: a gate is possible in a box unless it is false all over it. So what the search
// rules out has no solution, and the caller checks what it finds.
#pragma once

#include <cmath>
#include <limits>
#include <utility>

#include "trees.hpp"

namespace obx {

class Formula {
public:
    explicit Formula(const Trees& trees)
        : trees_(&trees),
          required_(trees.everything()),
          is_narrowed_(trees.axes()),
          lows_(trees.axes(), -std::numeric_limits<double>::infinity()),
          highs_(trees.axes(), std::numeric_limits<double>::infinity()) {}

    // Require the formulas of a program. `formulas.py` writes it, and describes its layout.
    void add(const double* program, size_t size) {
        Reader in{program, program + size};
        while (in.next != in.end) {
            const int start = count(gates_);
            for (int left = in.whole(1, 1 << 30); left > 0; --left)
                gates_.push_back(read(in, start));
            require_last();
        }
    }

    // Require an axis to be in some cells.
    void require_within(int axis, Runs cells) {
        is_void_ |= !required_.narrow(axis, cells);
        if (!std::exchange(is_narrowed_[axis], true)) narrowed_axes_.push_back(axis);
    }

    void require_all_of(const Formula& other) {
        is_void_ |= other.is_void_;
        for (const int axis : other.narrowed_axes_) require_within(axis, other.required_[axis]);
        for (const int root : copy_gates(other)) roots_.push_back(root);
    }

    void require_any_of(const Vector<const Formula*>& others) {
        if (others.size() == 1) return require_all_of(*others[0]);
        Vector<int32_t> choices;
        for (const Formula* other : others) {
            if (other->is_void_) continue;
            Vector<int32_t> parts = copy_gates(*other);
            for (const int axis : other->narrowed_axes_) {
                const Runs cells = other->required_[axis];
                parts.push_back(add_gate({kWithin, axis, 0, {cells.begin(), cells.end()}, {}, {}}));
            }
            choices.push_back(add_gate({kAtLeast, 0, count(parts), {}, parts, {}}));
        }
        roots_.push_back(add_gate({kAtLeast, 0, 1, {}, choices, {}}));
    }

    // Narrow the box to what the formulas force; false if they cannot hold in it.
    bool propagate(Box& box) const {
        if (is_void_) return false;
        for (const int axis : narrowed_axes_)
            if (!box.narrow(axis, required_[axis])) return false;
        Vector<char> possible, forced;
        for (bool narrowed = !roots_.empty(); narrowed;) {
            narrowed = false;
            evaluate(box, possible);
            forced.assign(gates_.size(), false);
            for (const int root : roots_) forced[root] = true;
            for (int at = count(gates_); at-- > 0;) {
                const Gate& gate = gates_[at];
                if (!forced[at]) continue;
                if (!possible[at]) return false;
                if (gate.kind == kAtLeast) {
                    if (possible_parts(gate, possible) == gate.count)
                        for (const int part : gate.parts) forced[part] |= possible[part];
                } else if (!narrow(gate, box, narrowed)) {
                    return false;
                }
            }
        }
        return true;
    }

    struct Split {
        int axis = -1;  // -1 for no split
        CellSet first;  // the cells of the side to search first
    };

    // The box must be propagated. If the formulas fail at a point of it, find an atom that fails
    // there, and split the point off from where that atom may hold. Otherwise there is no split.
    Split split_at_failure(const Box& box, const Point& point) const {
        Vector<char> here, possible;
        evaluate(point, here);
        const auto root =
            std::find_if(roots_.begin(), roots_.end(), [&](int r) { return !here[r]; });
        if (root == roots_.end()) return {};
        evaluate(box, possible);
        const Gate* gate = &gates_[*root];
        while (gate->kind == kAtLeast)
            gate = &gates_[*std::find_if(gate->parts.begin(), gate->parts.end(),
                                         [&](int part) { return possible[part] && !here[part]; })];
        if (gate->kind == kWithin) return {gate->axis, gate->cells};
        return halving_split(*gate, box, point);
    }

    bool allows(const Point& point) const {
        const auto is_outside = [&](int axis) { return !required_[axis].contains(point[axis]); };
        if (is_void_ || std::any_of(narrowed_axes_.begin(), narrowed_axes_.end(), is_outside))
            return false;
        Vector<char> here;
        evaluate(point, here);
        return std::all_of(roots_.begin(), roots_.end(), [&](int root) { return here[root]; });
    }

private:
    enum Kind { kWithin, kAtLeast, kLinear };

    struct Gate {
        Kind kind;
        int axis = 0, count = 0;
        CellSet cells;
        // kAtLeast: the gates that it counts. kLinear: the axis of each term.
        Vector<int32_t> parts;
        // kWithin: the least and the greatest number. kLinear: the coefficients, then a constant.
        Vector<double> numbers;
    };

    struct Reader {
        const double *next, *end;

        double number() {
            require(next != end, "a formula's program ends too soon");
            return *next++;
        }

        int whole(int least, int most) {
            const double value = number();
            require(least <= value && value <= most, "a formula's program is out of range");
            return static_cast<int>(value);
        }
    };

    Gate read(Reader& in, int start) const {
        Gate gate;
        gate.kind = Kind(in.whole(kWithin, kLinear));
        const int size = in.whole(0, 1 << 30), last_axis = trees_->axes() - 1;
        if (gate.kind == kWithin) {
            gate.axis = in.whole(0, last_axis);
            gate.numbers = {in.number(), in.number()};
            for (int i = 0; i < size; ++i)
                gate.cells.push_back({in.whole(0, 1 << 30), in.whole(0, 1 << 30)});
            check_runs(gate.cells, trees_->cells[gate.axis]);
        } else if (gate.kind == kAtLeast) {
            gate.count = in.whole(0, 1 << 30);
            for (int i = 0; i < size; ++i)
                gate.parts.push_back(start + in.whole(0, count(gates_) - start - 1));
        } else {
            for (int i = 0; i < size; ++i) gate.parts.push_back(in.whole(0, last_axis));
            for (int i = 0; i <= size; ++i) gate.numbers.push_back(in.number());
        }
        return gate;
    }

    // Require the last gate. A set also bounds its axis's numbers within a cell.
    void require_last() {
        const Gate& gate = gates_.back();
        if (gate.kind != kWithin) return roots_.push_back(count(gates_) - 1);
        lows_[gate.axis] = std::max(lows_[gate.axis], gate.numbers[0]);
        highs_[gate.axis] = std::min(highs_[gate.axis], gate.numbers[1]);
        require_within(gate.axis, gate.cells);
        gates_.pop_back();
    }

    int add_gate(Gate gate) {
        gates_.push_back(std::move(gate));
        return count(gates_) - 1;
    }

    // Gives the copies of the other's roots.
    Vector<int32_t> copy_gates(const Formula& other) {
        const int offset = count(gates_);
        for (Gate gate : other.gates_) {
            if (gate.kind == kAtLeast)
                for (int32_t& part : gate.parts) part += offset;
            add_gate(std::move(gate));
        }
        Vector<int32_t> roots = other.roots_;
        for (int32_t& root : roots) root += offset;
        return roots;
    }

    static int possible_parts(const Gate& gate, const Vector<char>& possible) {
        int total = 0;
        for (const int part : gate.parts) total += possible[part];
        return total;
    }

    static bool meets(const Box& box, const Gate& gate) {
        return overlap(box[gate.axis], gate.cells) & kInside;
    }
    static bool meets(const Point& point, const Gate& gate) {
        return Runs(gate.cells).contains(point[gate.axis]);
    }
    static Run hull(const Box& box, int axis) { return {box[axis].first(), box[axis].last()}; }
    static Run hull(const Point& point, int axis) { return {point[axis], point[axis]}; }

    template <class Region>
    void evaluate(const Region& region, Vector<char>& possible) const {
        possible.resize(gates_.size());
        for (int at = 0; at < count(gates_); ++at) {
            const Gate& gate = gates_[at];
            if (gate.kind == kWithin)
                possible[at] = meets(region, gate);
            else if (gate.kind == kAtLeast)
                possible[at] = possible_parts(gate, possible) >= gate.count;
            else
                possible[at] = !(greatest_sum(gate, region) < 0);  // NaN rules nothing out.
        }
    }

    // The most that one term of a linear gate can be over some cells. Numbers rise with the cells.
    double greatest_term(const Gate& gate, int term, Run cells) const {
        const int axis = gate.parts[term];
        const double coefficient = gate.numbers[term];
        const double end = coefficient > 0
                               ? std::fmin(trees_->highs[axis][cells.last], highs_[axis])
                               : std::fmax(trees_->lows[axis][cells.first], lows_[axis]);
        return rounded_up(coefficient * end);
    }

    // The most that a linear gate's sum can be, with other cells for one term if one is given.
    template <class Region>
    double greatest_sum(const Gate& gate, const Region& region, int term = -1,
                        Run cells = {}) const {
        double total = rounded_up(gate.numbers.back());
        for (int i = 0; i < count(gate.parts); ++i)
            total += greatest_term(gate, i, i == term ? cells : hull(region, gate.parts[i]));
        return total;
    }

    // Raise a term by far more than all the rounding of a sum. An overflow rules nothing out.
    static double rounded_up(double term) { return term + std::fabs(term) * 1e-9 + 1e-290; }

    // Drop the cells with which an atom must fail, and set `narrowed` if there were any. False if
    // none are left.
    bool narrow(const Gate& gate, Box& box, bool& narrowed) const {
        const auto keep = [&](int axis, Runs cells) {
            narrowed |= overlap(box[axis], cells) == kBoth;
            return box.narrow(axis, cells);
        };
        if (gate.kind == kWithin) return keep(gate.axis, gate.cells);
        for (int term = 0; term < count(gate.parts); ++term) {
            Run kept = hull(box, gate.parts[term]);
            const bool rising = gate.numbers[term] > 0;
            // Bisect for the last cell, from the worse end, with which the gate must fail.
            int fails = rising ? kept.first - 1 : kept.last + 1;
            int holds = rising ? kept.last : kept.first;
            while (std::abs(holds - fails) > 1) {
                const int middle = (holds + fails) / 2;
                if (greatest_sum(gate, box, term, {middle, middle}) < 0)
                    fails = middle;
                else
                    holds = middle;
            }
            kept = rising ? Run{holds, kept.last} : Run{kept.first, holds};
            if (!keep(gate.parts[term], kept)) return false;
        }
        return true;
    }

    // Halve the axis on which a linear gate loses most at the point.
    Split halving_split(const Gate& gate, const Box& box, const Point& point) const {
        Split split;
        double greatest = -1;
        for (int term = 0; term < count(gate.parts); ++term) {
            const int axis = gate.parts[term];
            const Run all = hull(box, axis);
            const double loss =
                greatest_term(gate, term, all) - greatest_term(gate, term, hull(point, axis));
            if (all.first == all.last || (split.axis >= 0 && !(loss > greatest))) continue;
            const int middle = (all.first + all.last) / 2;
            greatest = loss;
            const bool rising = gate.numbers[term] > 0;
            const Run better_half = rising ? Run{middle + 1, all.last} : Run{all.first, middle};
            split = {axis, {better_half}};
        }
        return split;
    }

    const Trees* trees_;
    Vector<Gate> gates_;
    Vector<int32_t> roots_;  // the gates that must hold
    // Most formulas only ask one axis to be in some cells. Those need no gate.
    Box required_;
    Vector<int32_t> narrowed_axes_;
    Vector<char> is_narrowed_;
    bool is_void_ = false;         // whether they leave some axis no cell
    Vector<double> lows_, highs_;  // for each axis, the bounds that they put on its number
};

}  // namespace obx
