// Each case must be decided, and as g++ does it.
#define CASE(name) int64_t name(int64_t x, int64_t y)

void fill(int items[2]) { items[1] = 5; }
CASE(an_array_parameter_is_a_pointer) { int a[2] = {1, 2}; fill(a); return a[1]; }
CASE(an_array_decays) { int a[2] = {1, 2}; auto p = a; int* q = a; p[0] = 7; *++q = 8; return a[0] * 10 + a[1]; }
CASE(an_array_is_captured_whole) { int a[2] = {1, 2}; auto f = [=] { return a[0]; }; a[0] = 5; return f(); }
CASE(a_vector_of_two_sizes_is_written) { std::vector<int> v = {1}; if (x > 0) v.push_back(2); v[0] = 9; return v[0]; }
CASE(double_braces) { std::array<int, 2> a = {{1, 2}}; return a[1]; }
CASE(a_vector_in_braces) { std::vector<int> a = {1, 2}; std::vector<std::vector<int>> b{a}; std::vector<int> c{a}; return b.size() * 10 + c.size(); }
CASE(the_arm_not_taken_has_a_type) { long zero = 0; return (zero == 0 ? -1 : 5u / unsigned(zero)) > 0; }
CASE(a_null_pointer_has_a_type) { unsigned* p = nullptr; return (p ? *p : -1) > 0; }
CASE(an_empty_optional_has_a_type) { std::optional<uint8_t> o; auto p = o; return p.value_or(300); }
CASE(a_deduced_optional_stays_one) { auto o = std::make_optional(1); o = 0; return o ? 1 : 2; }
CASE(a_capture_is_evaluated_once) { int n = 0; auto f = [=, m = n++] { return m; }; return f() * 10 + n; }
CASE(a_function_converts) { std::function<int8_t(uint8_t)> f = [](int v) { return v + 1; }; return f(x); }
CASE(a_function_calls_itself) { int n = 0; std::function<void(int)> f = [&](int k) { n += k; if (k) f(k - 1); }; f(3); return n; }
CASE(a_float_literal_is_rounded_once) { return (1.00000005960464477539062500001f - 1) * 1e9; }
CASE(the_size_of_a_variable) { short s = 0; return sizeof(s) + sizeof x + sizeof(s++ + 1) + s; }
CASE(a_label_as_a_body) { if (x > 0) here: y = 5; return y; }
CASE(a_variable_of_an_earlier_case) { int v = 1; switch (x) { case 0: int v; v = 2; break; default: v = 3; } return v; }
CASE(a_case_that_is_not_taken) { int n = 0; switch (x) { case 1: int v = ++n; } return n; }
CASE(a_switch_declares) { switch (int v = x & 1) { case 1: return v + 5; } return 0; }
CASE(a_bit_test_is_no_declaration) { int n = 0; auto f = [&](int v) { return n = v; }; int a = 1; a & f(4); return n; }
CASE(a_comparison_is_no_template) { int a = 1, b = 8, c = 1; if (a < b >> c) return std::numeric_limits<int8_t>::max(); return 0; }

struct Holder { int& target; int other; };
Holder holder(int& v) { return {v, 1}; }
CASE(braces_bind_references) { int v = 1; holder(v).target = 2; Holder h = {v, 0}; h.target += 5; return v; }
struct Counter { int& n; ~Counter() { n++; } };
CASE(a_goto_destroys_nothing_in_its_block) { int n = 0; { Counter c{n}; if (x > 0) goto out; n += 10; out: n *= 2; } return n; }
struct Defaults { int a = 1; int b = a + 1; Defaults(int a) : a(a + 5) {} };
CASE(a_default_member_sees_no_parameter) { return Defaults(1).b; }
struct Listed { int n; Listed(int a, int b) : n(a + b) {} Listed(std::initializer_list<int> l) : n(l.size()) {} };
CASE(braces_prefer_a_list) { return Listed{5, 6}.n * 100 + Listed(5, 6).n; }
struct Number { long n; operator long() { return n++; } Number& operator++() { n += 10; return *this; } long operator++(int) { return n += 100; } };
CASE(operators_act_on_their_object) { Number a{1}; long first = a; ++a; a++; return first * 1000 + a.n; }

enum Colour { kRed, kGreen };
enum class Flags { None, A = 1, B = 2, Both = A | B };
Flags operator|(Flags a, Flags b) { return Flags(int(a) + 4 * int(b)); }
Flags& operator|=(Flags& a, Flags b) { return a = b; }
int which(Colour) { return 1; }
int which(int) { return 2; }
auto green() { return kGreen; }
CASE(auto_keeps_an_enumeration) { auto c = kGreen; return which(c) * 1000 + which(green()) * 100 + which(x ? kRed : c) * 10 + which(x ? c : 5); }
CASE(operators_of_an_enumeration) { Flags f = Flags::A; f |= Flags::B; return int(f | Flags::Both); }
CASE(local_types) { int a = 5; struct P { int a; }; enum class E { a, b }; using T = uint8_t; P p{300}; return a + T(p.a) + int(E::b); }

int overload(Holder&) { return 1; }
int overload(const Holder&) { return 2; }
int moved(const Holder&) { return 1; }
int moved(Holder&&) { return 2; }
CASE(references_choose_overloads) { int v; Holder a{v}; const Holder b{v}; return overload(a) * 1000 + overload(b) * 100 + overload(Holder{v}) * 10 + moved(Holder{v}); }
struct Parent { int get(int) { return 1; } virtual int id() { return 1; } int ask() { return id(); } };
struct Child : Parent { using Parent::get; int get(long) { return 2; } int id() { return 2; } };
int rank(const Parent&) { return 1; }
int rank(const Child&) { return 2; }
CASE(inheritance) { Child c; Parent* p = &c; return c.get(1) * 1000 + p->ask() * 100 + rank(*p) * 10 + rank(c); }

template <typename T> int tag(T) { return 1; }
template <> int tag(char) { return 2; }
template <> int tag<long>(long) { return 3; }
CASE(a_specialisation_is_no_overload) { return tag<int>('a') * 1000 + tag('a') * 100 + tag<long>(1) * 10 + tag(short(1)); }
template <typename T, int N = 2> struct Traits { static constexpr int value = N; using Wide = T; int id() { return 1; } };
template <> struct Traits<short> { static constexpr int value = 7; using Wide = long; };
template <> int Traits<char>::id() { return 2; }
using OfShort = Traits<short>;
CASE(members_of_specialisations) { return Traits<int>::value * 1000 + Traits<short, 2>::value * 100 + OfShort::value * 10 + sizeof(Traits<short>::Wide); }
CASE(a_specialised_method) { return Traits<char>().id() * 10 + Traits<int>().id(); }
template <unsigned N> bool below(int v) { return v < N; }
constexpr int kLimit = 3;
CASE(a_template_parameter_has_a_type) { return below<3>(-1) * 10 + below<kLimit>(2); }

struct Statics { static int count; static const int limit; };
int Statics::count = 0;
const int Statics::limit = 6;
CASE(a_static_member_is_one_variable) { Statics s; Statics::count = 1; s.count = 2; return Statics::count + Statics::limit; }
int nested(int depth) { static int n; n = depth; if (depth) nested(depth - 1); return n; }
CASE(a_static_is_shared_by_all_calls) { return nested(2); }
CASE(a_static_is_not_captured) { static int n; n = 1; auto f = [=] { return n; }; n = 2; return f(); }
namespace first { const int kValue = 1; }
namespace second { const int kValue = 2; }
CASE(a_using_declaration) { using second::kValue; return kValue; }

#define IDENTITY(e) e
#define REST(a, rest...) std::max({a, rest})
CASE(a_macro_is_not_expanded_in_itself) { int self = 1;
#define self (self + 1)
  return IDENTITY(self) * 10 + REST(1, 2, 3); }
#undef self
#if 1 << 40 > 0 && -1 > 0u
CASE(conditions_have_64_bits) { return 1; }
#else
int64_t conditions_have_64_bits(int64_t, int64_t) { return 2; }
#endif

template <typename T> struct Apart { T v; T twice() const; template <typename U> U as() const; };
template <typename V> V Apart<V>::twice() const { return v + v; }
template <typename V> template <typename W> W Apart<V>::as() const { V own = v + 1; return own; }
CASE(methods_defined_outside_a_template) { Apart<uint8_t> a{255}; return a.twice() * 1000 + a.as<long>(); }
CASE(wide_integers) { __int128 p = (__int128)x * INT64_MAX; return p >> 64; }
