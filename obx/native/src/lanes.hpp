// A whole number for each of 16 buckets, in vector registers. `vectorised` chooses the instructions
// at run time, so one build suits every processor.
#pragma once

#include <array>
#include <atomic>

#include "cells.hpp"

#if defined(__x86_64__) && defined(__GNUC__) && !defined(__clang__)
#define OBX_CHOOSES_INSTRUCTIONS
#include <immintrin.h>
#endif

namespace obx {

constexpr int kLanes = 16;
// Below every number that is in use.
constexpr int32_t kNone = -(1 << 30);

// Some bit must be set.
inline int lowest_bit(uint64_t bits) { return __builtin_ctzll(bits); }
inline int highest_bit(uint64_t bits) { return 63 - __builtin_clzll(bits); }

// For each byte, a ceiling on each of 8 lanes: none where its bit is set, and else kNone.
alignas(32) inline constexpr auto kCeilings = [] {
    std::array<std::array<int32_t, 8>, 256> ceilings{};
    for (int byte = 0; byte < 256; ++byte)
        for (int lane = 0; lane < 8; ++lane)
            ceilings[byte][lane] = byte >> lane & 1 ? INT32_MAX : kNone;
    return ceilings;
}();

// Two halves of 8 lanes, which the compiler maps to whatever registers the processor has.
struct PortableLanes {
    using Lanes = PortableLanes;
    typedef int32_t Half __attribute__((vector_size(32), aligned(4), may_alias));
    typedef float Floats __attribute__((vector_size(32)));
    Half low, high;

    static Lanes all(int32_t value) { return {Half{} + value, Half{} + value}; }

    static Lanes load(const int32_t* from) {
        const Half* const halves = reinterpret_cast<const Half*>(from);
        return {halves[0], halves[1]};
    }

    void store(int32_t* to) const {
        Half* const halves = reinterpret_cast<Half*>(to);
        halves[0] = low;
        halves[1] = high;
    }

    Lanes operator+(const Lanes& other) const { return {low + other.low, high + other.high}; }
    Lanes operator-(const Lanes& other) const { return {low - other.low, high - other.high}; }
    Lanes operator*(int32_t factor) const { return {low * factor, high * factor}; }

    // Only roughly, since it goes through floats.
    Lanes scaled(float factor) const {
        return {__builtin_convertvector(__builtin_convertvector(low, Floats) * factor, Half),
                __builtin_convertvector(__builtin_convertvector(high, Floats) * factor, Half)};
    }

    Lanes max(const Lanes& other) const {
        return {low > other.low ? low : other.low, high > other.high ? high : other.high};
    }

    // A copy in which the lanes whose bits are not set are at most kNone.
    Lanes only(uint32_t bits) const {
        const Half lower = *reinterpret_cast<const Half*>(&kCeilings[bits & 255]);
        const Half upper = *reinterpret_cast<const Half*>(&kCeilings[bits >> 8 & 255]);
        return {low < lower ? low : lower, high < upper ? high : upper};
    }

    int32_t highest() const {
        Half most = low > high ? low : high, turned;
        turned = Half{most[4], most[5], most[6], most[7], most[0], most[1], most[2], most[3]};
        most = most > turned ? most : turned;
        turned = Half{most[2], most[3], most[0], most[1], most[6], most[7], most[4], most[5]};
        most = most > turned ? most : turned;
        turned = Half{most[1], most[0], most[3], most[2], most[5], most[4], most[7], most[6]};
        return (most > turned ? most : turned)[0];
    }

    // A bit for each lane that has this much.
    uint32_t at_least(int32_t least) const {
        uint32_t bits = 0;
        for (int lane = 0; lane < 8; ++lane)
            bits |= (low[lane] >= least) << lane | (high[lane] >= least) << (lane + 8);
        return bits;
    }
};

// Tells a generic lambda which lanes to use.
template <class Chosen>
struct Choice {
    using Lanes = Chosen;
};

enum InstructionSet { kPortable, kAvx2, kAvx512 };

#ifdef OBX_CHOOSES_INSTRUCTIONS

#pragma GCC push_options
#pragma GCC target("avx2")
// The same in two registers. Left to itself, the compiler fills them one lane at a time.
struct Avx2Lanes {
    using Lanes = Avx2Lanes;
    __m256i low, high;

    static Lanes all(int32_t value) { return {_mm256_set1_epi32(value), _mm256_set1_epi32(value)}; }
    static Lanes load(const int32_t* from) { return {half(from), half(from + 8)}; }
    void store(int32_t* to) const {
        _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), low);
        _mm256_storeu_si256(reinterpret_cast<__m256i*>(to + 8), high);
    }
    Lanes operator+(const Lanes& other) const {
        return {_mm256_add_epi32(low, other.low), _mm256_add_epi32(high, other.high)};
    }
    Lanes operator-(const Lanes& other) const {
        return {_mm256_sub_epi32(low, other.low), _mm256_sub_epi32(high, other.high)};
    }
    Lanes operator*(int32_t factor) const {
        const __m256i factors = _mm256_set1_epi32(factor);
        return {_mm256_mullo_epi32(low, factors), _mm256_mullo_epi32(high, factors)};
    }
    Lanes scaled(float factor) const {
        return {_mm256_cvttps_epi32(_mm256_cvtepi32_ps(low) * factor),
                _mm256_cvttps_epi32(_mm256_cvtepi32_ps(high) * factor)};
    }
    Lanes max(const Lanes& other) const {
        return {_mm256_max_epi32(low, other.low), _mm256_max_epi32(high, other.high)};
    }
    Lanes only(uint32_t bits) const {
        return {_mm256_min_epi32(low, half(kCeilings[bits & 255].data())),
                _mm256_min_epi32(high, half(kCeilings[bits >> 8 & 255].data()))};
    }
    int32_t highest() const {
        const __m256i eight = _mm256_max_epi32(low, high);
        __m128i most = _mm256_extracti128_si256(eight, 1);
        most = _mm_max_epi32(most, _mm256_castsi256_si128(eight));
        most = _mm_max_epi32(most, _mm_shuffle_epi32(most, _MM_SHUFFLE(1, 0, 3, 2)));
        most = _mm_max_epi32(most, _mm_shuffle_epi32(most, _MM_SHUFFLE(2, 3, 0, 1)));
        return _mm_cvtsi128_si32(most);
    }
    uint32_t at_least(int32_t least) const {
        return (below(low, least) | below(high, least) << 8) ^ 0xffff;
    }

    static __m256i half(const int32_t* from) {
        return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from));
    }
    static uint32_t below(__m256i half, int32_t least) {
        const __m256i are_below = _mm256_cmpgt_epi32(_mm256_set1_epi32(least), half);
        return _mm256_movemask_ps(_mm256_castsi256_ps(are_below));
    }
};
#pragma GCC pop_options

#pragma GCC push_options
#pragma GCC target("avx512f")
// The same in one register, whose instructions take the bits of `only` as they are.
struct Avx512Lanes {
    using Lanes = Avx512Lanes;
    __m512i lanes;

    static Lanes all(int32_t value) { return {_mm512_set1_epi32(value)}; }
    static Lanes load(const int32_t* from) { return {_mm512_loadu_si512(from)}; }
    void store(int32_t* to) const { _mm512_storeu_si512(to, lanes); }
    Lanes operator+(const Lanes& other) const { return {_mm512_add_epi32(lanes, other.lanes)}; }
    Lanes operator-(const Lanes& other) const { return {_mm512_sub_epi32(lanes, other.lanes)}; }
    Lanes operator*(int32_t factor) const { return {_mm512_mullo_epi32(lanes, all(factor).lanes)}; }
    Lanes scaled(float factor) const {
        return {_mm512_cvttps_epi32(_mm512_cvtepi32_ps(lanes) * factor)};
    }
    Lanes max(const Lanes& other) const { return {_mm512_max_epi32(lanes, other.lanes)}; }
    Lanes only(uint32_t bits) const {
        return {_mm512_mask_mov_epi32(all(kNone).lanes, bits, lanes)};
    }
    int32_t highest() const { return _mm512_reduce_max_epi32(lanes); }
    uint32_t at_least(int32_t least) const {
        return _mm512_cmpge_epi32_mask(lanes, all(least).lanes);
    }
};
#pragma GCC pop_options

// `flatten` compiles all that the work calls into these functions, and so for their instructions.
template <class Work>
__attribute__((target("avx2,popcnt"), flatten)) auto with_avx2(Work work) {
    return work(Choice<Avx2Lanes>{});
}

template <class Work>
__attribute__((target("avx512f,avx512vpopcntdq,popcnt"), flatten)) auto with_avx512(Work work) {
    return work(Choice<Avx512Lanes>{});
}

inline InstructionSet best_instruction_set() {
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vpopcntdq"))
        return kAvx512;
    return __builtin_cpu_supports("avx2") ? kAvx2 : kPortable;
}

#else

inline InstructionSet best_instruction_set() { return kPortable; }

#endif

// Tests lower it, to run each of the paths.
inline std::atomic<InstructionSet> instruction_set{best_instruction_set()};

// Call `work` with a `Choice` of lanes. Every choice gives the same results.
template <class Work>
auto vectorised(Work work) {
#ifdef OBX_CHOOSES_INSTRUCTIONS
    if (instruction_set == kAvx512) return with_avx512(work);
    if (instruction_set == kAvx2) return with_avx2(work);
#endif
    return work(Choice<PortableLanes>{});
}

}  // namespace obx
