// Loops of many small steps, for which a call from Python would cost more than a step.
#pragma once

#include <random>

#include "search.hpp"

namespace obx {

// The deletion algorithm, given that no point of the box meets all the pins and the inequality.
// From `start` on, unmark in `kept` each pin without which that stays so. Stops at a pin that is
// not settled by `end`, or only by a point that does not win by the margin, and gives its index.
inline int delete_pins(const Inequality& inequality, int64_t margin, const Box& outer,
                       const Vector<Pin>& pins, const Point& near, int32_t* kept, int start,
                       PointSearch::Clock::time_point end) {
    Box box = outer;
    for (int i = 0; i < count(pins); ++i)
        if (kept[i]) box.set(pins[i].axis, pins[i].cells);
    // The first pins matter least, so they are tried in blocks.
    for (int block = count(pins) / 2; block > 2; block /= 2) {
        Box wider = box;
        const int stop = std::min(start + block, count(pins));
        for (int i = start; i < stop; ++i) wider.set(pins[i].axis, outer[pins[i].axis]);
        PointSearch search(Formula(*inequality.score->trees), {inequality}, {near}, wider);
        if (search.run(end, /*threads=*/1, /*budget=*/1) != PointSearch::kExhausted) continue;
        box = std::move(wider);
        std::fill(kept + start, kept + stop, 0);
        start = stop;
    }
    for (int i = start; i < count(pins); ++i) {
        const auto& [axis, cells] = pins[i];
        box.set(axis, outer[axis]);
        PointSearch::Status status = PointSearch::kExhausted;
        if (box.narrow(axis, cells, kOutside)) {
            PointSearch search(Formula(*inequality.score->trees), {inequality}, {near}, box);
            status = search.run(end, /*threads=*/1);
            if (status == PointSearch::kPaused) return i;
            if (status == PointSearch::kFound && search.slack() < margin) return i;
        }
        kept[i] = status == PointSearch::kFound;
        box.set(axis, kept[i] ? cells : outer[axis]);
    }
    return count(pins);
}

// Local search from `point` for one that wins by the margin, and agrees with `row` on the first
// `held` of the axes, and then on each of the others in turn where it can. False if it finds none.
inline bool agree(const Inequality& inequality, int64_t margin, Point& point, const Point& row,
                  const Vector<int32_t>& axes, int held) {
    constexpr int kSweeps = 2;
    const Trees& trees = *inequality.score->trees;
    const Question question{{inequality}, Formula(trees), {}};
    Box box = trees.everything();
    for (int i = 0; i < held; ++i) box.set(axes[i], Run{row[axes[i]], row[axes[i]]});
    LocalSearch<PathScorer> walk(question, box.nearest(point));
    LocalSearch<PathScorer> trial = walk;
    if (!walk.climb(box, kSweeps, margin)) return false;
    for (const int axis : axes) {
        const Run all{box[axis].first(), box[axis].last()};
        box.set(axis, Run{row[axis], row[axis]});
        if (walk.point()[axis] == row[axis]) continue;
        trial = walk;
        trial.jump(axis, row[axis]);
        if (trial.climb(box, kSweeps, margin))
            std::swap(walk, trial);
        else
            box.set(axis, all);
    }
    point = walk.point();
    return true;
}

// Climb from `peak`, and then from random points of the box. `peak` ends as the highest point.
// `note` is called with an axis, a cell and a score for every move that is considered.
template <class Note>
void climb_often(const Score& score, const Box& box, Point& peak, int climbs, Note note) {
    constexpr int kMostSweeps = 5;
    Vector<Run> pool;
    const Leaves leaves = LeafCollector(score, box, pool).collect();
    const int axes = box.axes();
    std::minstd_rand random;
    Vector<int64_t> line;
    int64_t highest = std::numeric_limits<int64_t>::min();
    Point point = peak;
    for (int attempt = 0; attempt < climbs; ++attempt) {
        for (int axis = 0; axis < axes; ++axis) {
            const Run run = box[axis].begin()[random() % box[axis].size()];
            if (attempt > 0 || !box[axis].contains(point[axis]))
                point[axis] = run.first + static_cast<int>(random() % (run.last - run.first + 1));
        }
        LeafScorer scorer(leaves, pool, point);
        for (int turn = 0, settled = 0; turn < kMostSweeps * axes && settled < axes; ++turn) {
            // Each attempt starts its sweeps at another axis.
            const int axis = (7 * attempt + turn) % axes;
            const int first = box[axis].first();
            scorer.line(axis, point[axis], box[axis], line);
            int best = point[axis];
            for (const Run& run : box[axis])
                for (int cell = run.first; cell <= run.last; ++cell) {
                    note(axis, cell, line[cell - first]);
                    best = line[cell - first] > line[best - first] ? cell : best;
                }
            settled = best == point[axis] ? settled + 1 : 1;
            if (best != point[axis]) {
                scorer.move(axis, point[axis], best, line[best - first]);
                point[axis] = best;
            }
        }
        if (scorer.score() > highest) {
            highest = scorer.score();
            peak = point;
        }
    }
}

// How much the trees can gain, each on its own, when one axis of a point may change.
inline Vector<double> gains_alone(const Score& score, const Point& point) {
    const Trees& trees = *score.trees;
    Box box = trees.everything();
    for (int axis = 0; axis < box.axes(); ++axis) box.set(axis, Run{point[axis], point[axis]});
    Vector<double> gains(point.size());
    Vector<int32_t> last_root(point.size(), -1);  // the last tree in which each axis was freed
    Vector<int32_t> pending;
    for (const int root : score.roots) {
        const int64_t own = score.worths[trees.leaf(root, point)];
        for (int at = root; trees.nodes[at].axis != kLeaf; at = trees.child(at, point)) {
            const int axis = trees.nodes[at].axis;
            if (last_root[axis] == root) continue;
            last_root[axis] = root;
            box.set(axis, Run{0, trees.cells[axis] - 1});
            gains[axis] += static_cast<double>(score.highest(at, box, pending) - own);
            box.set(axis, Run{point[axis], point[axis]});
        }
    }
    return gains;
}

// A smooth "is explained", from 0 to 1. Its long tail credits the first of several steps.
inline double success(double lead) { return 0.5 - 0.5 * lead / std::sqrt(1 + lead * lead); }

}  // namespace obx
