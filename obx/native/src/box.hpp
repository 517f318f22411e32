// A set of cells for each axis.
#pragma once

#include "cells.hpp"

namespace obx {

struct Pin {
    int axis;
    CellSet cells;
};

// The runs of all axes share one array, since a search copies a box at every step.
class Box {
public:
    // Every cell of axes with these sizes.
    explicit Box(const Vector<int32_t>& sizes) {
        slices_.reserve(sizes.size());
        runs_.reserve(sizes.size());
        for (const int size : sizes) {
            slices_.push_back({count(runs_), 1});
            runs_.push_back({0, size - 1});
        }
    }

    int axes() const { return count(slices_); }

    // The view lasts until the box is next changed.
    Runs operator[](int axis) const { return {&runs_[slices_[axis].start], slices_[axis].size}; }

    // There must be some cells, and they must not be a view of this box.
    void set(int axis, Runs cells) {
        Slice& slice = slices_[axis];
        if (cells.size() > slice.size) {
            slice.start = count(runs_);
            runs_.resize(runs_.size() + cells.size());
        }
        slice.size = cells.size();
        std::copy(cells.begin(), cells.end(), &runs_[slice.start]);
    }

    // Keep an axis's cells on one side of a test. If there are none, the box stays as it is, and
    // the result is false.
    bool narrow(int axis, Runs test, Overlap wanted = kInside) {
        const Overlap sides = overlap((*this)[axis], test);
        if (sides == kBoth) set(axis, side((*this)[axis], test, wanted));
        return sides & wanted;
    }

    Point nearest(Point point) const {
        for (int axis = 0; axis < axes(); ++axis) point[axis] = (*this)[axis].nearest(point[axis]);
        return point;
    }

private:
    struct Slice {
        int32_t start, size;
    };

    Vector<Slice> slices_;
    Vector<Run> runs_;
};

}  // namespace obx
