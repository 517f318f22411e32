// Counting the rows that meet a rule. A rule is a conjunction of **parts**, in rising order.
#pragma once

#include <map>
#include <utility>

#include "cells.hpp"

namespace obx {

// So many `rows` meet a rule, and so many `hits` among them get the class.
struct Count {
    int32_t rows, hits;
};

// Rows, as bits in arrays that are the caller's. It is for one thread at a time.
class RowCounter {
public:
    // `has` marks the rows with each part in turn, and `gets` those of each class.
    RowCounter(int rows, int parts, const uint64_t* has, const uint64_t* gets)
        : rows_(rows), parts_(parts), words_((rows + 63) / 64), has_(has), gets_(gets) {}

    int rows() const { return rows_; }
    int parts() const { return parts_; }

    Count of(const Vector<int32_t>& rule, int wanted_class) const {
        const Vector<uint64_t> meeting = rows_meeting(rule);
        return count_both(meeting.data(), meeting.data(), wanted_class);
    }

    // For each of the `offered` parts, the result has at its index the count of the rule with that
    // part. Rows differ, but their searches meet the same rules, so the counts are kept. The result
    // lasts until the next call.
    const Vector<Count>& with_each(const Vector<int32_t>& rule, int wanted_class,
                                   const Vector<int32_t>& offered) {
        if (known_.size() * (parts_ * sizeof(Count) + kBytesOfAnEntry) > kMostBytes) known_.clear();
        Vector<Count>& counts = known_[{wanted_class, rule}];
        counts.resize(parts_, {kUnknown, 0});
        const Vector<uint64_t> meeting = rows_meeting(rule);
        for (const int part : offered)
            if (counts[part].rows == kUnknown)
                counts[part] = count_both(meeting.data(), rows_with(part), wanted_class);
        return counts;
    }

private:
    static constexpr int32_t kUnknown = -1;
    static constexpr size_t kMostBytes = 1 << 25, kBytesOfAnEntry = 150;

    const uint64_t* rows_with(int part) const { return has_ + size_t(part) * words_; }

    Vector<uint64_t> rows_meeting(const Vector<int32_t>& rule) const {
        Vector<uint64_t> bits(words_, ~uint64_t{0});
        if (rows_ % 64) bits.back() = (uint64_t{1} << rows_ % 64) - 1;
        for (const int part : rule)
            for (int word = 0; word < words_; ++word) bits[word] &= rows_with(part)[word];
        return bits;
    }

    Count count_both(const uint64_t* one, const uint64_t* other, int wanted_class) const {
        const uint64_t* const gets = gets_ + size_t(wanted_class) * words_;
        int64_t rows = 0, hits = 0;
        for (int64_t word = 0; word < words_; ++word) {
            const uint64_t both = one[word] & other[word];
            rows += __builtin_popcountll(both);
            hits += __builtin_popcountll(both & gets[word]);
        }
        return {int32_t(rows), int32_t(hits)};
    }

    const int rows_, parts_, words_;
    const uint64_t *has_, *gets_;
    std::map<std::pair<int, Vector<int32_t>>, Vector<Count>> known_;  // by class and rule
};

}  // namespace obx
