// A whole number for each of 16 buckets, in vector registers.
#pragma once

#include <array>
#include <cstdint>

// A function marked OBX_VECTORISED is compiled twice, and the loader picks by the processor.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && \
    !defined(__SANITIZE_THREAD__)
#define OBX_VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define OBX_VECTORISED
#endif
#define OBX_INLINE inline __attribute__((always_inline))

namespace obx {

constexpr int kBuckets = 16;
// Below every number that is in use.
constexpr std::int32_t kNone = -(1 << 30);

// For each byte, a ceiling on each of 8 lanes: none where its bit is set, and else kNone.
inline constexpr auto kCeilings = [] {
    std::array<std::array<std::int32_t, 8>, 256> ceilings{};
    for (int byte = 0; byte < 256; ++byte)
        for (int lane = 0; lane < 8; ++lane)
            ceilings[byte][lane] = byte >> lane & 1 ? INT32_MAX : kNone;
    return ceilings;
}();

struct Lanes {
    typedef std::int32_t Half __attribute__((vector_size(32), aligned(4), may_alias));
    Half low, high;

    static OBX_INLINE Lanes all(std::int32_t value) { return {Half{} + value, Half{} + value}; }
    OBX_INLINE std::int32_t operator[](int lane) const {
        return lane < 8 ? low[lane] : high[lane - 8];
    }
    OBX_INLINE Lanes operator-(const Lanes& other) const {
        return {low - other.low, high - other.high};
    }
    OBX_INLINE Lanes operator+(const Lanes& other) const {
        return {low + other.low, high + other.high};
    }

    OBX_INLINE Lanes max(const Lanes& other) const {
        return {low > other.low ? low : other.low, high > other.high ? high : other.high};
    }

    // A copy with kNone in the lanes whose bits are not set.
    OBX_INLINE Lanes only(std::uint32_t bits) const {
        const Half lower = *reinterpret_cast<const Half*>(&kCeilings[bits & 255]);
        const Half upper = *reinterpret_cast<const Half*>(&kCeilings[bits >> 8 & 255]);
        return {low < lower ? low : lower, high < upper ? high : upper};
    }

    OBX_INLINE std::int32_t highest() const {
        Half most = low > high ? low : high, turned;
        turned = Half{most[4], most[5], most[6], most[7], most[0], most[1], most[2], most[3]};
        most = most > turned ? most : turned;
        turned = Half{most[2], most[3], most[0], most[1], most[6], most[7], most[4], most[5]};
        most = most > turned ? most : turned;
        turned = Half{most[1], most[0], most[3], most[2], most[5], most[4], most[7], most[6]};
        return (most > turned ? most : turned)[0];
    }
};

}  // namespace obx
