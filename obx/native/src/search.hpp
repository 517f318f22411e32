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
    PointSearch(Formula formula, Vector<Inequality> goal, Vector<Point> starts, Box box)
        : question_{std::move(goal), std::move(formula), {}},
          starts_(std::move(starts)),
          box_(std::move(box)) {
        tasks_.push_back({nullptr, box_});
    }

    // More formulas may be added between runs, for example to rule out a point that was found.
    Formula& formula() { return question_.formula; }
    const Point& found() const { return *found_; }
    int64_t slack() const { return slack_; }
    int axes() const { return box_.axes(); }

    // Bring the point that was found towards `near`, while it keeps a slack of `margin`. The axes
    // on which `near` has kAnyCell move to raise the slack, which lets the others come nearer.
    void approach(const Point& near, int64_t margin) {
        LocalSearch<PathScorer> walk(question_, *found_);
        Box room = box_;
        for (Point before; before != walk.point();) {
            for (int axis = 0; axis < axes(); ++axis)
                if (const int cell = walk.point()[axis]; near[axis] != kAnyCell)
                    room.set(axis, Run{cell, cell});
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
        const int climbs = visited_ > 0 ? kClimbsPerRun : 1;
        for (int i = 0; i < climbs && !starts_.empty(); ++i)
            if (climb()) return kFound;
        is_stopping_ = false;
        work(std::min(end, Clock::now() + kTimeAlone));
        if (!is_stopping_ && !tasks_.empty() && Clock::now() < end) work_together(threads, end);
        if (error_) std::rethrow_exception(error_);
        if (found_) return kFound;
        if (tasks_.empty()) return kExhausted;
        return visited_ < budget_ ? kPaused : kOverBudget;
    }

private:
    static constexpr int kSweeps = 2, kClimbsPerRun = 2;
    // Most runs end before other threads could be of help.
    static constexpr std::chrono::microseconds kTimeAlone{300};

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
        if (!question_.formula.propagate(box_)) tasks_.clear();
        if (tasks_.empty()) return false;
        LocalSearch<PathScorer> walk(question_, box_.nearest(guess_));
        if (walk.climb(box_, kSweeps) && question_.formula.allows(walk.point()))
            keep(walk.point(), walk.slack());
        guess_ = walk.point();
        return found_.has_value();
    }

    void work_together(int threads, Clock::time_point end) {
        Vector<std::thread> helpers;
        try {
            while (count(helpers) + 1 < threads) helpers.emplace_back([=] { work(end); });
        } catch (const std::system_error&) {  // The system has no thread to spare.
        }
        work(end);
        for (std::thread& helper : helpers) helper.join();
    }

    // Visit nodes until none are left, a point is found, or a limit is reached. A thread keeps to a
    // stack of its own, since a node is far quicker to make on the core that made its parent.
    void work(Clock::time_point end) {
        Workspace workspace;
        Vector<Task> own;
        while (take_task(own)) {
            bool is_late = false;
            try {
                while (!own.empty() && !is_stopping_ && !is_late) {
                    visit_last(own, workspace);
                    if (waiting_ > 0 && own.size() > 1) share_first(own);
                    is_late = Clock::now() >= end;
                }
            } catch (...) {
                const std::lock_guard lock(mutex_);
                error_ = std::current_exception();
                is_stopping_ = true;
                own.clear();
            }
            give_back(own);
            if (is_late) return;
        }
    }

    // Waits while other threads may yet share a task. False if the work is over.
    bool take_task(Vector<Task>& own) {
        std::unique_lock lock(mutex_);
        ++waiting_;
        changed_.wait(lock, [&] { return !tasks_.empty() || busy_ == 0; });
        --waiting_;
        if (tasks_.empty() || is_stopping_) return false;
        own.push_back(std::move(tasks_.back()));
        tasks_.pop_back();
        ++busy_;
        return true;
    }

    // The first task of a stack is the largest.
    void share_first(Vector<Task>& own) {
        const std::lock_guard lock(mutex_);
        if (!tasks_.empty()) return;
        tasks_.push_back(std::move(own.front()));
        own.erase(own.begin());
        changed_.notify_one();
    }

    void give_back(Vector<Task>& own) {
        const std::lock_guard lock(mutex_);
        for (Task& task : own) tasks_.push_back(std::move(task));
        own.clear();
        --busy_;
        changed_.notify_all();
    }

    void visit_last(Vector<Task>& own, Workspace& workspace) {
        auto [parent, box] = std::move(own.back());
        own.pop_back();
        if (++visited_ >= budget_) is_stopping_ = true;
        if (!question_.formula.propagate(box)) return;
        const auto node = parent ? std::make_shared<SearchNode>(*parent, std::move(box))
                                 : std::make_shared<SearchNode>(question_, std::move(box), guess_);
        SearchNode::Outcome outcome = node->visit(workspace);
        for (Box& part : outcome.children) own.push_back({node, std::move(part)});
        if (!outcome.found) return;
        const std::lock_guard lock(mutex_);
        keep(std::move(*outcome.found), outcome.slack);
        is_stopping_ = true;
    }

    Question question_;
    Vector<Point> starts_;
    Point guess_;
    Box box_;
    Vector<Task> tasks_;
    std::optional<Point> found_;
    std::exception_ptr error_;
    int64_t slack_ = 0, budget_ = kNoBudget;
    std::atomic<int64_t> visited_{0};
    std::atomic<bool> is_stopping_{false};
    // The mutex guards `tasks_`, `busy_` and the outcome, while several threads work.
    std::mutex mutex_;
    std::condition_variable changed_;
    int busy_ = 0;
    std::atomic<int> waiting_{0};
};

}  // namespace obx
