"""Writes random C++ functions over the whole subset that the executor models.

In a form, `@T` and `@U` are types, `@I` is an integer type, and `$a` is a fresh name. Each `#n` is a number,
`#i` an integer, `#f` a float, `#c` a condition, `#v` a variable, `#w` an integer variable and `#body` some statements.
Numbers and conditions have no effects, so no order of evaluation is left open.
"""

import re

INTEGERS = ["bool", "short", "unsigned", "int", "long", "size_t", "unsigned char", "Byte"]
INTEGERS += [f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = ["float", "double"]
PRELUDE = """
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
"""
_LITERALS = (
    "0 1 2 3 7 -1 100 255 010 0xff 0b101 1'000 5u 3L 9UL 65535 0x7fffffff 0x80000000 4294967296 true false"
)
_LITERALS += (
    " (+'a') (+'\\n') SEVEN limits::kBig limits::kSmall (+kSix) (+kNegative) int(Scoped::High) INT32_MIN"
)
_FRACTIONS = "0.5 1.5f 0.1 0.1f -2.25 1e3 3. .25f 0.0 16777217.0"
_INTEGER_FORMS = [
    *(f"(#i {symbol} #i)" for symbol in "+-*&|^"),
    *(
        "(#i / #i)",
        "(#i % #i)",
        "(#i / (#i | 1))",
        "(#i % 7)",
        "(#i << (#i & 31))",
        "(#i >> (#i & 15))",
        "(#i >> (#i & 35))",
    ),
    *("(#i + #i * #i - #i)", "(#i & #i | #i ^ #i)", "(- #i)", "(~ #i)", "(+ #i)", "#c", "(#c ? #i : #i)"),
    *(
        "((@I)#n)",
        "static_cast<@I>(#i)",
        "int16_t(#i)",
        "to<@I>(#i)",
        "passed<@I>(#i)",
        "passed(#i, #i)",
        "kind(#n)",
    ),
    *(
        "scaled<3>(#i)",
        "scaled<200, @I>(#i)",
        "larger(#i, #i)",
        "Traits<@I>::size",
        "Traits<@I>::one()",
        "sizeof(@T)",
    ),
    *(
        "std::min<@I>(#i, #i)",
        "std::max({int(#i), 2, int(#i)})",
        "std::abs(int64_t(#i))",
        "std::clamp<int>(#i, -5, 90)",
    ),
    *(
        "std::numeric_limits<@I>::max()",
        "std::numeric_limits<@I>::min()",
        "factorial(4)",
        "through(halved, #i)",
    ),
    *(
        "TWICE(#i)",
        "(LOOSE(#i + #i))",
        "PASTE(1, 2)",
        "APPLY(larger, #i, #i)",
        "kind(level(#i))",
        "kind(kFive)",
    ),
    *("positive<@I>(#i).value_or(#i)", "Box<@I>(#i, #i).width()", "both(#i, #i).second"),
]
_FLOAT_FORMS = [
    *(f"(#f {symbol} #n)" for symbol in "+-*/"),
    *("(#i - #f)", "(- #f)", "float(#n)", "((double)#n)", "(#c ? #f : #n)", "passed(#f)", "larger(#n, #f)"),
    *(
        "std::floor(#f)",
        "std::ceil(#f)",
        "std::abs(#f)",
        "std::min<double>(#n, #n)",
        "std::max<float>(#n, #n)",
    ),
]
_CONDITIONS = [
    *(f"(#n {symbol} #n)" for symbol in ("<", "<=", ">", ">=", "==", "!=")),
    *(
        "(#n && #n)",
        "(#c || #c && #n)",
        "(!#n)",
        "bool(#i & 1)",
        "std::isnan(#f)",
        "(level(#i) == Scoped::Middle)",
    ),
]
# Each with the variables that it leaves behind, and their types.
_DECLARATIONS = [
    ("@T $a = #n;", "$a:T"),
    ("@T $a(#n), $b{};", "$a:T $b:T"),
    ("@T $a; if (#c) $a = #n; else $a = #n;", "$a:T"),
    ("auto $a = #i; const auto $b = #n; mix(h, $b);", "$a:I"),
    ("auto& $a = #w; const long& $b = $a; $a = #i; mix(h, $b);", "$a:I"),
    ("auto* $p = &#w; decltype(#i + 1) $a = #i;", "(*$p):I $a:I"),
    ("@T $a = 1, $b = 2; @T* $p = #c ? &$a : &$b; @T& $r = pick(#c, $a, $b);", "$a:T $b:T (*$p):T $r:T"),
    ("@T $a = 1, $b = #n; (#c ? $a : $b) = #n; std::swap($a, $b);", "$a:T $b:T"),
    (
        "@T $a = 4; @T* $p = nullptr; if (#c) $p = &$a; store($p, #i); mix(h, $p ? *$p : 0); mix(h, $p == &$a);",
        "$a:T",
    ),
    (
        "@T $a[3] = {@T_(#n), 1}; $a[#i & 1] = #n; mix(h, $a[#i & 3]); mix(h, total($a, 3));",
        "$a[0]:T $a[2]:T",
    ),
    ("@T $a[2][2] = {{1, 0}, {0, 1}}; @T* $p = $a[1]; *($p + 1) = #n;", "$a[0][1]:T $a[1][1]:T $p[0]:T"),
    (
        "std::array<@T, 2> $a = {{1, 0}}; auto $b = $a; for (auto& e : $b) e += #i;",
        "$a[1]:T $b[0]:T $b.back():T",
    ),
    (
        "std::vector<int16_t> $a(2, 7); if (#c) $a.push_back(#i); $a[1] = #i; mix(h, $a.size()); mix(h, $a.back());",
        "$a[0]:I",
    ),
    (
        "std::vector<int> $a = {1, int(#i)}; $a.pop_back(); $a.emplace_back(#i); for (@T e : $a) mix(h, e);",
        "$a.at(1):I",
    ),
    (
        "std::optional<@T> $o; if (#c) $o = #n; mix(h, $o.has_value()); mix(h, $o ? *$o : 5); mix(h, $o == 1);",
        "",
    ),
    ("auto $o = positive(#i); if ($o) $o.value() += 1; if (#c) $o.reset(); mix(h, $o.value_or(300));", ""),
    ("auto [$a, $b] = both<@T>(#n, #i);", "$a:T $b:I"),
    ("std::tuple<@T, @U> $t(#n, #n); auto& [$a, $b] = $t;", "$a:T $b:U std::get<0>($t):T"),
    ("@T $a; @U $b; std::tie($a, $b) = std::make_pair(#n, #n);", "$a:T $b:U"),
    (
        "Box<@T> $a(#n), $b; $b = $a + -$b; $a.widen(#n).widen(1); $b += #n; mix(h, $a == $b); if ($b) h++;",
        "$a.low:T $b[1]:T",
    ),
    (
        "Box<@T> $a = #c ? Box<@T>() : Box<@T>(#n, #n); Box<@T>* $p = &$a; mix(h, $p->width());",
        "$p->low:T $a.high:T",
    ),
    (
        "Two<@T, @U> $a{@T_(#n), @U_(#n), {3}}; auto $b = $a;",
        "$a.first:T $b.second:U $a.rest[1]:I $b.rest[0]:I",
    ),
    (
        "Derived $d(#i, #i); Base& $b = $d; mix(h, $b.next()); mix(h, $b.hidden() + $d.hidden() * $b.step());",
        "$b.n:I $d.by:I",
    ),
    (
        "auto $e = level(#i); mix(h, kind($e)); switch ($e) { case Scoped::Low: h++; case Scoped::High: h *= 3; }",
        "",
    ),
]
_EFFECTS = [
    *(f"#v {symbol}= #n;" for symbol in ("", "", "+", "-", "*")),
    *(f"#w {symbol}= #i;" for symbol in "%&|^"),
    *(
        "#v /= (#i | 1);",
        "#w <<= (#i & 7);",
        "#w >>= (#i & 7);",
        "#v = #v = #n;",
        "mix(h, #n);",
        "mix(h, #n);",
    ),
    *(
        "{ int8_t $k = #i; mix(h, $k++); mix(h, --$k); ++$k += 2; mix(h, $k--); #v = $k; }",
        "mix(h, (#w = #i, #n));",
    ),
    *(
        "mix(h, #c && bump(#v, 1));",
        "mix(h, bump(#v, 2) || bump(#v, #i) || #c);",
        "#c ? (void)(#v = #n) : mix(h, #n);",
    ),
    *("store(&#v, #i);", "LEAVE_IF(#c && #c);", "if (#c && #c && #c) throw 1;"),
    "{ int16_t $r; mix(h, __builtin_add_overflow(+#i, +#i, &$r)); mix(h, $r); }",
    "{ uint64_t $r; mix(h, __builtin_mul_overflow(+#i, +#i, &$r)); mix(h, $r); }",
    "{ auto $f = [=](@T p) { return p + #n; }; #v = #n; mix(h, $f(#n)); }",
    "{ auto $f = [&](auto p) -> @T { #v = p; if (#c) return #n; return p; }; mix(h, $f(#n)); }",
    "{ @T $a = #n, $b = 1; auto $f = [$a, &$b, q = #n] { $b = $a; return q; }; $a = 0; mix(h, $f()); mix(h, $b); }",
    "{ int $a = #i; auto $f = [$a]() mutable { return ++$a; }; $f(); auto $g = $f; $f(); mix(h, $g()); mix(h, $a); }",
    "{ std::function<@T(@U)> $f = [&](auto p) { return p + #n; }; mix(h, $f(#n)); }",
    "{ auto $a = twice(#i, [&](auto p) { h++; return p * 2; }); mix(h, $a); }",
]
_COMPOUNDS = [
    *("if (#c) { #body }", "if (#n) { #body } else if (#c) { #body } else { #body }", "{ #body }"),
    "if (@T $a = #n) { mix(h, $a); #body }",
    "if (auto $a = #n; $a > 1) { #body } else mix(h, $a);",
    "for (int $k = 0; $k < 3; $k++) { mix(h, $k); #loop }",
    "for (int $k = #i & 3, $j = 0; $k > 0; --$k, $j += 2) { #loop h += $j; }",
    "{ int $k = #i & 3; while ($k--) { #loop } }",
    "{ int $k = 0; do { #loop } while (++$k < 2 && #c); }",
    "{ int $k = 0; while (true) { if (++$k > 2) break; #loop } }",
    "for (int $e : {1, int(#i)}) { mix(h, $e); #loop }",
    "switch (#i & 3) { case 0: { #case } case 1: case 7: { #case } break; default: { #case } case 2: h++; }",
    "switch (#i) { case 1: { #case } break; case SEVEN: { #case } }",
    "{ { #goto } h++; $l: h *= 5; }",
    "{ auto& $a = #v; Restore<int> $r(guarded); guarded = #i; #body mix(h, $a); } mix(h, guarded);",
    "[&] { #lambda }();",
]


class Generator:
    def __init__(self, random):
        self._random, self._count = random, 0
        # The variables in scope, and the jumps that may be written here.
        self._integers, self._floats, self._jumps = [], [], []

    def function(self, name):
        self._integers, self._floats = ["x", "y"], []
        body = self._body(2, 7, ["return h;"])
        return f"int64_t {name}(int64_t x, int64_t y) {{\n uint64_t h = 1; int guarded = 1;\n {body}\n return h;\n}}\n"

    def _body(self, depth, size, jumps):
        outer = self._integers, self._floats, self._jumps
        self._integers, self._floats = list(outer[0]), list(outer[1])
        self._jumps = jumps
        lines = [self._statement(depth) for _ in range(self._random.randint(1, size))]
        # All that the block declares is shown, so that no wrong value goes unseen.
        declared = self._integers[len(outer[0]) :] + self._floats[len(outer[1]) :]
        lines += [f"mix(h, {each});" for each in declared + outer[0] * (depth == 2)]
        self._integers, self._floats, self._jumps = outer
        return "\n ".join(lines)

    def _statement(self, depth):
        random = self._random
        share = random.random()
        if share < 0.12 and self._jumps:
            return self._filled(f"if (#c) {random.choice(self._jumps)}", depth)
        if share < 0.42:
            form, variables = random.choice(_DECLARATIONS)
            return self._filled(form, depth, variables)
        forms = _COMPOUNDS if depth and share < 0.7 else _EFFECTS
        can_return = "return h;" in self._jumps
        return self._filled(
            random.choice([form for form in forms if can_return or "LEAVE" not in form]), depth
        )

    def _filled(self, form, depth, variables="", size=2):
        random = self._random
        self._count += 1
        types = {name: random.choice(INTEGERS + FLOATS * 2) for name in "TU"} | {"I": random.choice(INTEGERS)}
        own = self._count

        def named(text):
            text = re.sub(r"@(\w)_", lambda found: f"static_cast<{types[found[1]]}>", text)
            return re.sub(r"\$(\w)", rf"\1_{own}", re.sub(r"@(\w)", lambda found: types[found[1]], text))

        text = re.sub(r"#(\w+)", lambda found: self._part(found[1], depth, size, f"l_{own}"), named(form))
        for each in named(variables).split():
            place, _, type = each.rpartition(":")
            (self._floats if types[type] in FLOATS else self._integers).append(place)
        return text

    def _part(self, kind, depth, size, label):
        random = self._random
        if kind in ("v", "w"):
            return random.choice(self._integers + self._floats * (kind == "v"))
        if kind == "n":
            kind = random.choice("iiif")
        if kind == "c":
            return self._filled(random.choice(_CONDITIONS), depth, size=size - 1)
        if kind in ("i", "f"):
            return self._number(kind, size)
        jumps = {
            "body": self._jumps,
            "loop": [*self._jumps, "break;", "continue;"],
            "case": [*self._jumps, "break;"],
            "goto": [*self._jumps, *[f"goto {label};"] * 4],
            "lambda": ["return;"],
        }
        return self._body(depth - 1, 3, jumps[kind])

    def _number(self, kind, size):
        random, is_integer = self._random, kind == "i"
        if size > 0 and random.random() < 0.55:
            return self._filled(
                random.choice(_INTEGER_FORMS if is_integer else _FLOAT_FORMS), 0, size=size - 1
            )
        variables = self._integers if is_integer else self._floats
        if variables and random.random() < 0.7:
            return random.choice(variables)
        return f"({random.choice((_LITERALS if is_integer else _FRACTIONS).split())})"
