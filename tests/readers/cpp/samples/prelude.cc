// What the generated functions call.
#define TWICE(e) ((e) + (e))
#define LOOSE(e) e * 3
#define PASTE(a, b) a##b
#define APPLY(f, ...) f(__VA_ARGS__)
#define LEAVE_IF(c) do { if (c) return h; } while (0)
#if defined(TWICE) && 2 + 2 > 3
#define SEVEN 7
#else
#define SEVEN 8
#endif
using Byte = uint8_t;
namespace limits { constexpr int64_t kBig = int64_t(1) << 40; const short kSmall = -3; }
enum Plain { kZero, kFive = 5, kSix, kNegative = -2 };
enum class Scoped : uint8_t { Low = 1, Middle, High = 200 };

// It shows the type of the value too.
template <typename T> void mix(uint64_t& h, T v) { h = h * 1000003 + uint64_t(v) + sizeof(T) + (T(-1) < 0); }
template <> void mix<double>(uint64_t& h, double v) {
  h = h * 31 + (v != v ? 1 : std::abs(v) < 1e9 ? int64_t(v * 65536) : 2 + (v > 0));
}
template <> void mix(uint64_t& h, float v) { mix<double>(h, v); h++; }

int kind(int) { return 1; }
int kind(unsigned) { return 2; }
int kind(int64_t) { return 3; }
int kind(uint64_t) { return 4; }
int kind(double) { return 5; }
int kind(bool) { return 6; }
int kind(uint8_t) { return 7; }
int kind(Scoped s) { return 8 + int(s); }
int kind(Plain) { return 9; }
template <typename To, typename From> To to(From v) { return v; }
template <typename T> T passed(T v, int8_t extra = 3) { return v + extra; }
template <uint8_t N, typename R = int64_t> R scaled(int v) { return v * N; }
template <typename A, typename B> auto larger(A a, B b) { return a < b ? b : a; }
template <typename T> struct Traits { static constexpr int size = 1; static T one() { return 1; } };
template <> struct Traits<int> { static constexpr int size = 44; static long one() { return -1; } };
template <typename T> bool bump(T& v, int by) { v += by; return v > 2; }
template <typename T> void store(T* out, int64_t v) { if (out) *out = v; }
template <typename T> T& pick(bool first, T& a, T& b) { if (first) return a; return b; }
template <typename T, typename F> auto twice(T v, F f) { return f(f(v)); }
template <typename T> T total(const T* items, int count) { T s = 0; for (int k = 0; k < count; k++) s += items[k]; return s; }
template <typename T> std::optional<T> positive(T v) { if (v > 0) return v; return std::nullopt; }
template <typename T> std::pair<T, int8_t> both(T v, int w) { return {v, w}; }
int through(int (*f)(int), int v) { return f(v); }
int halved(int v) { return v / 2; }
int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
Scoped level(int64_t v) { if (v < 0) return Scoped::Low; return v < 9 ? Scoped::Middle : Scoped::High; }

template <typename T> struct Box {
  T low, high = 9;
  Box() : low(1) {}
  explicit Box(T v) : low(v) {}
  Box(T a, T b) : Box(a) { high = b; }
  T width() const { return high - low; }
  Box& widen(T by) { low -= by; this->high += by; return *this; }
  Box operator+(const Box& other) const { return Box(low + other.low, high + other.high); }
  Box& operator+=(T v) { high += v; return *this; }
  Box operator-() const { return {T(-high), T(-low)}; }
  T& operator[](int k) { return k ? high : low; }
  explicit operator bool() const { return low < high; }
};
template <typename T> bool operator==(const Box<T>& a, const Box<T>& b) { return a.low == b.low; }
template <typename T, typename U> struct Two { T first; U second; int rest[2]; };
struct Base {
  int16_t n;
  Base(int v) : n(v) {}
  virtual int step() const { return 1; }
  int hidden() const { return 10; }
  int next() { return n += step(); }
};
struct Derived : Base {
  int8_t by;
  Derived(int v, int w);
  int step() const override { return by; }
  int hidden() const { return 20 + Base::step(); }
};
Derived::Derived(int v, int w) : Base(v), by(w) {}
template <typename T> struct Restore { T& v; T old; Restore(T& own) : v(own), old(own) {} ~Restore() { v = old; } };
