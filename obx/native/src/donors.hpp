// How the values of trees change, on average, when a point takes some of its cells from donors.
//
// Donors are counted into the trees once. At each split on one of their axes, some share of those
// that can come so far goes left. A mean over all donors is then one walk, which takes both sides
// of such a split and follows the point at every other.
#pragma once

#include <numeric>

#include "trees.hpp"

namespace obx {

// Trees with `width` values at each leaf.
struct ValuedTrees {
    const Trees* trees;
    Vector<int32_t> roots;
    Vector<double> values;
    int width;
    Vector<int32_t> splits;  // how many there are on each axis
    Vector<int32_t> places;  // of each split, among those on its axis

    ValuedTrees(const Trees& shape, Vector<int32_t> tops, Vector<double> of_nodes)
        : trees(&shape),
          roots(std::move(tops)),
          values(std::move(of_nodes)),
          width(count(values) / count(shape.nodes)),
          splits(shape.axes()) {
        for (const Node& node : shape.nodes)
            places.push_back(node.axis == kLeaf ? 0 : splits[node.axis]++);
    }

    const double* values_at(int leaf) const { return &values[size_t(leaf) * width]; }
};

struct Donors {
    const ValuedTrees* valued;
    Vector<int32_t> axes;
    // By axis and place. An axis that is not theirs has none.
    Vector<Vector<double>> left_shares;

    // `cells` has, axis after axis, a cell for each donor.
    Donors(const ValuedTrees& model, Vector<int32_t> own_axes, const int32_t* cells,
           const Vector<double>& weights)
        : valued(&model), axes(std::move(own_axes)), left_shares(model.trees->axes()) {
        Vector<const int32_t*> columns(model.trees->axes());
        for (const int axis : axes) {
            columns[axis] = cells;
            cells += weights.size();
            left_shares[axis].resize(model.splits[axis]);
        }
        Vector<int32_t> order(weights.size());
        std::iota(order.begin(), order.end(), 0);
        for (const int root : model.roots) count_into(root, columns, weights, order);
    }

private:
    // The donors that can reach a node are a stretch of `order`. Work below the node only reorders
    // that stretch, so its sibling may use the same one.
    void count_into(int root, const Vector<const int32_t*>& columns, const Vector<double>& weights,
                    Vector<int32_t>& order) {
        struct Group {
            int32_t at, *begin, *end;
        };
        const Trees& trees = *valued->trees;
        Vector<Group> pending{{root, order.data(), order.data() + order.size()}};
        while (!pending.empty()) {
            const auto [at, begin, end] = pending.back();
            pending.pop_back();
            const Node& node = trees.nodes[at];
            if (node.axis == kLeaf || begin == end) continue;
            const int32_t* const column = columns[node.axis];
            if (!column) {
                pending.push_back({node.left, begin, end});
                pending.push_back({node.right, begin, end});
                continue;
            }
            double going_left = 0, all = 0;
            int32_t* middle = begin;
            const Runs test = trees.test(node);
            for (int32_t* donor = begin; donor != end; ++donor) {
                const bool is_left = test.contains(column[*donor]);
                all += weights[*donor];
                going_left += is_left * weights[*donor];
                std::swap(*donor, *middle);
                middle += is_left;
            }
            left_shares[node.axis][valued->places[at]] = going_left / all;
            pending.push_back({node.left, begin, middle});
            pending.push_back({node.right, middle, end});
        }
    }
};

// For each axis, the indices of the donors that have it.
inline Vector<Vector<int32_t>> donors_by_axis(const Trees& trees,
                                              const Vector<const Donors*>& donors) {
    Vector<Vector<int32_t>> by_axis(trees.axes());
    for (int index = 0; index < count(donors); ++index)
        for (const int axis : donors[index]->axes) by_axis[axis].push_back(index);
    return by_axis;
}

// Adds up one point's mean changes, tree by tree.
class MeanChanges {
public:
    // `changes` has `width` numbers for each of the donors. A null one is skipped.
    MeanChanges(const ValuedTrees& model, Point point, Vector<const Donors*> donors,
                const Vector<Vector<int32_t>>& by_axis, double* changes)
        : valued_(model),
          trees_(*model.trees),
          point_(std::move(point)),
          donors_(std::move(donors)),
          changes_(changes),
          by_axis_(by_axis),
          last_root_(donors_.size(), -1) {}

    void add_tree(int root) {
        path_.clear();
        int own_leaf = root;
        for (; trees_.nodes[own_leaf].axis != kLeaf; own_leaf = trees_.child(own_leaf, point_))
            path_.push_back(own_leaf);
        // Donors change nothing above the first split on one of their axes.
        for (const int at : path_) {
            for (const int index : by_axis_[trees_.nodes[at].axis]) {
                if (!donors_[index] || last_root_[index] == root) continue;
                last_root_[index] = root;
                add_below(at, own_leaf, *donors_[index], changes_ + index * valued_.width);
            }
        }
    }

private:
    struct Branch {
        int32_t at;
        double share;
    };

    void add_below(int top, int own_leaf, const Donors& donors, double* change) {
        const double* const own = valued_.values_at(own_leaf);
        pending_.push_back({top, 1});
        while (!pending_.empty()) {
            auto [at, share] = pending_.back();
            pending_.pop_back();
            for (int axis; (axis = trees_.nodes[at].axis) != kLeaf;) {
                if (donors.left_shares[axis].empty()) {
                    at = trees_.child(at, point_);
                    continue;
                }
                const Node& node = trees_.nodes[at];
                const double left = donors.left_shares[axis][valued_.places[at]];
                if (0 < left && left < 1) {
                    pending_.push_back({node.right, share * (1 - left)});
                    share *= left;
                }
                at = left > 0 ? node.left : node.right;
            }
            const double* const reached = valued_.values_at(at);
            for (int k = 0; k < valued_.width; ++k) change[k] += share * (reached[k] - own[k]);
        }
    }

    const ValuedTrees& valued_;
    const Trees& trees_;
    Point point_;
    Vector<const Donors*> donors_;
    double* changes_;
    const Vector<Vector<int32_t>>& by_axis_;
    Vector<int32_t> last_root_;  // for each of the donors, the last tree that was added
    Vector<int32_t> path_;
    Vector<Branch> pending_;
};

}  // namespace obx
