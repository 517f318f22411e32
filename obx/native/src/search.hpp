// Depth-first branch and bound, in slices of time, on one thread or several.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "node.hpp"

namespace obx {

class PointSearch {
public:
    using Clock = std::chrono::steady_clock;
    enum Status { kExhausted, kPaused, kOverBudget, kFound };
    static constexpr int64_t kNoBudget = std::numeric_limits<int64_t>::max();

    // Each run begins with local search from the last few of `starts`, of which there must be one.
    PointSearch(const Trees& trees, Vector<Inequality> goal, Vector<Point> starts, Box box)
        : question_{std::move(goal), Formula(trees), {}},
          starts_(std::move(starts)),
          box_(std::move(box)) {
        tasks_.push_back({nullptr, box_});
    }

    // More formulas may be added between runs, for example to rule out a point that was found.
    Formula& formula() { return question_.formula; }
    const Point& found() const { return *found_; }
    int64_t slack() const { return slack_; }
    int axes() const { return count(box_); }

    // Bring the point that was found towards `near`, while it keeps a slack of `margin`. The axes
    // on which `near` has kAnyCell move to raise the slack, which lets the others come nearer.
    void approach(const Point& near, int64_t margin) {
        LocalSearch<PathScorer> walk(question_, *found_);
        Box room = box_;
        for (Point before; before != walk.point();) {
            for (int axis = 0; axis < axes(); ++axis)
                if (const int cell = walk.point()[axis]; near[axis] != kAnyCell)
                    room[axis] = {{cell, cell}};
            walk.climb(room, kSweeps, std::numeric_limits<int64_t>::max());
            before = walk.point();
            walk.approach(box_, near, margin);
            if (!std::count(near.begin(), near.end(), kAnyCell)) break;
        }
        keep(walk.point(), walk.slack());
        starts_.push_back(*found_);
    }

    // The `budget` counts the nodes of all runs.
    Status run(Clock::time_point end, int threads, int64_t budget = kNoBudget) {
        budget_ = budget;
        found_.reset();
        end_ = end;
        const int climbs = visited_ > 0 ? kClimbsPerRun : 1;
        for (int i = 0; i < climbs && !starts_.empty(); ++i)
            if (climb()) return kFound;
        Vector<std::thread> helpers;
        try {
            while (visited_ > 0 && count(helpers) + 1 < threads)
                helpers.emplace_back([this] { work(); });
        } catch (const std::system_error&) {  // The system has no thread to spare.
        }
        work();
        for (std::thread& helper : helpers) helper.join();
        if (error_) std::rethrow_exception(error_);
        if (found_) return kFound;
        if (tasks_.empty()) return kExhausted;
        return visited_ < budget_ ? kPaused : kOverBudget;
    }

private:
    static constexpr int kSweeps = 2, kClimbsPerRun = 4;

    struct Task {
        std::shared_ptr<const SearchNode> parent;
        Box box;
    };

    void keep(Point point, int64_t slack) {
        found_ = std::move(point);
        slack_ = slack;
    }

    // Local search from the last start. Where it finds a point, no leaves need be collected.
    bool climb() {
        guess_ = std::move(starts_.back());
        starts_.pop_back();
        const auto is_hopeless = [&](const Inequality& each) {
            return each.score->ceiling(box_) < each.needed;
        };
        if (!question_.formula.propagate(box_) ||
            (visited_ == 0 &&
             std::any_of(question_.goal.begin(), question_.goal.end(), is_hopeless)))
            tasks_.clear();
        if (tasks_.empty()) return false;
        LocalSearch<PathScorer> walk(question_, nearest_in(box_, guess_));
        if (walk.climb(box_, kSweeps) && question_.formula.allows(walk.point()))
            keep(walk.point(), walk.slack());
        guess_ = walk.point();
        return found_.has_value();
    }

    // Each thread visits nodes until none are left, a point is found, or a limit is reached.
    void work() {
        std::unique_lock lock(mutex_);
        do {
            changed_.wait(lock, [&] { return !tasks_.empty() || busy_ == 0; });
            if (tasks_.empty() || found_ || error_) break;
            Task task = std::move(tasks_.back());
            tasks_.pop_back();
            ++busy_;
            ++visited_;
            try {
                visit(std::move(task), lock);
            } catch (...) {
                if (!lock) lock.lock();
                error_ = std::current_exception();
            }
            --busy_;
            changed_.notify_all();
        } while (visited_ < budget_ && Clock::now() < end_);
    }

    void visit(Task task, std::unique_lock<std::mutex>& lock) {
        lock.unlock();
        std::shared_ptr<SearchNode> node;
        SearchNode::Outcome outcome;
        if (question_.formula.propagate(task.box)) {
            node = task.parent ? std::make_shared<SearchNode>(*task.parent, task.box)
                               : std::make_shared<SearchNode>(question_, task.box, guess_);
            outcome = node->visit();
        }
        task.parent.reset();
        lock.lock();
        if (outcome.found) keep(std::move(*outcome.found), outcome.slack);
        for (Box& box : outcome.children) tasks_.push_back({node, std::move(box)});
    }

    Question question_;
    Vector<Point> starts_;
    Point guess_;
    Box box_;
    Vector<Task> tasks_;
    std::optional<Point> found_;
    std::exception_ptr error_;
    Clock::time_point end_;
    std::mutex mutex_;
    std::condition_variable changed_;
    int busy_ = 0;
    int64_t slack_ = 0, visited_ = 0, budget_ = kNoBudget;
};

}  // namespace obx
