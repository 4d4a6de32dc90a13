// Each case may be left undecided, but has a tempting wrong answer. What it lacks is in foreign.h.
#define CASE(name) int64_t name(int64_t x, int64_t y)

CASE(a_reference_argument) { int v = 1; set(v); return v; }
CASE(a_pointer_argument) { int v = 1; int* p = &v; set_pointed(p); return v; }
CASE(an_array_argument) { int a[1] = {1}; set_pointed(a); return a[0]; }
void set_pointed(int* p);
CASE(an_array_argument_of_a_declared_function) { int a[1] = {1}; set_pointed(a); return a[0]; }
CASE(a_kept_reference) { int v = 1; keep(v); v = 2; poke(); return v; }
CASE(a_returned_pointer) { int v = 1; int* p = same(&v); v = 2; *p = 3; return v; }
CASE(a_returned_pointer_with_an_index) { int v = 1; int* p = same(&v); v = 2; p[0] = 3; return v; }
CASE(a_returned_reference) { int v = 1; auto& r = referred(v); v = 2; r = 3; return v; }
CASE(pointer_arithmetic) { int a[2] = {1, 2}; int* p = a + (x & 1); *p = 3; return a[0] + a[1]; }
CASE(a_pointer_as_a_number) { int v = 1; *(int*)(uintptr_t)&v = 2; return v; }
CASE(a_pointer_to_bytes) { int v = 1; *(char*)&v = 2; return v; }
CASE(a_reinterpreted_reference) { float v = 1; reinterpret_cast<int&>(v) = 0; return v; }
CASE(a_lambda_that_is_passed) { int v = 1; run([&] { v = 2; }); return v; }
CASE(an_unknown_destructor) { int v = 1; { Sink s(v); v = 2; } return v; }
CASE(an_unknown_stream) { int v = 1; Sink s(v); v = 2; s << 3; return v; }
CASE(an_unknown_assignment) { int v = 1; Sink s(v); v = 2; s = 3; return v; }
CASE(an_unknown_index) { int v = 1; Sink s(v); v = 2; s[0] = 3; return v; }
CASE(an_unknown_member) { int v = 1; Sink s(v); v = 2; s.target = 3; return v; }
CASE(an_unknown_alias) { int v = 1; Reference r = v; r = 2; return v; }
CASE(a_reference_wrapper) { int v = 1; std::reference_wrapper<int> r = v; r.get() = 2; return v; }
CASE(the_type_of_a_reference) { int v = 1; int& r = v; decltype(r) q = v; q = 2; return v; }
CASE(a_tuple_of_references) { int v = 1; std::tuple<int&> t(v); std::get<0>(t) = 2; return v; }
CASE(a_kept_tie) { int v = 1; auto t = std::tie(v); std::get<0>(t) = 2; return v; }
CASE(a_bound_tie) { int v = 1; auto [r] = std::tie(v); r = 2; return v; }
CASE(an_unknown_type) { auto v = narrow(); v = 300; return v; }
CASE(an_unknown_arm) { return (true ? 1 : wide()) << 31 > 0; }
CASE(an_unknown_macro) { int v = 1; SET_V(); return v; }
CASE(an_unknown_macro_in_an_expression) { int v = 1; int w = SET_V() + 1; return v; }
CASE(a_macro_that_returns) { GIVE_UP(); return 1; }
CASE(a_macro_that_loops) { int v = 1; REPEAT(2) { v++; } return v; }
CASE(a_statement_in_an_expression) { int v = ({ if (x > 0) return 5; 1; }); return 2; }
CASE(an_opaque_declaration_hides) { int v = 1; { struct { int a; } s, *v = &s; v = nullptr; } return v; }
CASE(a_backward_goto) { int n = 0; again: if (++n < 3) goto again; return n; }
CASE(a_goto_into_a_block) { int n = 0; if (x > 0) { inside: return n; } n = 5; goto inside; }
CASE(a_case_in_a_block) { int n = 0; switch (x) { case 0: if (y) { case 1: n = 5; } } return n; }
CASE(a_handler_sees_the_middle) { int v = 0; try { v = 1; may_throw(x); v = 0; } catch (...) { return v; } return 7; }
CASE(a_thrown_effect) { int v = 0; try { throw v = 3; } catch (int) { return v; } }
CASE(a_caught_name_hides) { int e = 1; try { throw 2; } catch (int e) { return e; } }
CASE(a_loop_moves_a_pointer) { int a = 0, b = 0; int* p = &a; for (int k = 0; k < (x & 15); k++) { *p = 1; if (k == 7) p = &b; } return b; }
CASE(a_character_is_written) { std::string s = "ab"; s[0] = 'c'; return s == "ab"; }
CASE(an_iterator) { std::vector<int> v = {1}; auto it = v.begin(); v = {2}; *v.begin() = 3; return v[0]; }
CASE(a_moved_vector) { std::vector<int> v = {1}; auto w = std::move(v); return v.size(); }
CASE(the_reference_that_max_returns) { int a = 1, b = 2; const int& r = std::max(a, b); b = 5; return r; }

int next(int& n) { return ++n; }
int pair(int a, int b) { return a * 10 + b; }
CASE(the_order_of_arguments) { int n = 0; return pair(next(n), next(n)); }
CASE(a_variable_among_arguments) { int n = 0; return pair(next(n), n); }
struct Point { int a, b; };
CASE(the_order_in_braces) { int n = 0; Point p{n, ++n}; return p.a; }
CASE(a_designated_member) { Point p{.b = 5}; return p.b; }
struct Outer { int items[2]; int last; };
CASE(omitted_braces) { Outer o{1, 2}; return o.last; }

int* shared_pointer;
CASE(a_pointer_in_a_global) { int v = 1; shared_pointer = &v; run([] { *shared_pointer = 2; }); return v; }
int target;
int& alias = target;
const int kEarly = target;
CASE(a_global_reference) { target = 1; alias = 2; return target; }
CASE(a_constant_from_a_variable) { target = 5; return kEarly; }
int first_of(int v) { static const int first = v; return first; }
CASE(a_static_constant) { first_of(1); return first_of(2); }

struct Counter { int& n; ~Counter() { n++; } };
struct Wrapper { Counter inner; };
struct Heir : Counter { Heir(int& n) : Counter{n} {} };
CASE(a_temporary_is_destroyed) { int n = 0; Counter{n}; return n; }
CASE(a_member_is_destroyed) { int n = 0; { Wrapper w{{n}}; n = 5; } return n; }
CASE(a_base_is_destroyed) { int n = 0; { Heir h(n); n = 5; } return n; }
CASE(a_copy_is_destroyed) { int n = 0; Counter a{n}; { Counter b = a; n = 5; } return n; }
CASE(a_local_class_is_destroyed) { int n = 0; struct Local { int& n; ~Local() { n++; } }; { Local l{n}; } return n; }
CASE(a_throw_destroys) { int n = 0; try { Counter c{n}; throw 1; } catch (...) { return n; } }
struct Copied { int& n; Copied(int& own) : n(own) {} Copied(const Copied& other) : n(other.n) { n++; } };
CASE(a_copy_constructor) { int n = 0; Copied a(n); Copied b = a; return n; }
struct Inward { int a = 1; int* p = &a; };
CASE(a_pointer_into_itself) { Inward i; *i.p = 2; return i.a; }
struct Caller { int n = 1; void go() { run([this] { n = 2; }); } int twice() { set(n); n = 3; return n; } };
CASE(a_captured_this) { Caller c; c.go(); return c.n; }
struct Cache { mutable int n = 1; };
CASE(a_mutable_member) { const Cache c; run([&] { c.n = 2; }); return c.n; }
union Both { int a; int b; };
CASE(a_union) { Both u; u.a = 1; u.b = 2; return u.a; }
struct Bits { unsigned a : 2; };
CASE(a_bit_field) { Bits b; b.a = 7; return b.a; }
struct Parent { virtual int id() const { return 1; } };
struct Child : Parent { int id() const { return 2; } };
struct Other : Parent {};
CASE(a_sliced_copy) { Child c; Parent& r = c; auto p = r; return p.id(); }
CASE(a_dynamic_cast) { Other o; Parent* p = &o; return dynamic_cast<Child*>(p) != nullptr; }
struct Range { int items[1]; int* begin() { return items; } int* end() { return items + 1; } };
CASE(a_range_of_its_own) { Range r{{1}}; for (int& e : r) e = 2; return r.items[0]; }

namespace closed { int nearest(int) { return 1; } }
int nearest(long) { return 2; }
CASE(a_namespace_that_is_not_open) { return nearest(1); }
int earlier(long) { return 1; }
CASE(an_overload_declared_later) { return earlier(1); }
int earlier(int) { return 2; }
template <typename T, std::enable_if_t<std::is_unsigned<T>::value, int> = 0> int sign(T) { return 1; }
template <typename T, std::enable_if_t<std::is_signed<T>::value, int> = 0> int sign(T) { return 2; }
CASE(a_constrained_template) { return sign(1); }
template <typename T> int of(T) { return 1; }
template <> int of<long>(long) { return 2; }
CASE(a_specialisation_for_an_unknown_type) { return of(wide()); }
template <typename T> long squeezed(T) { T v = 300; return v; }
CASE(a_template_of_an_unknown_type) { return squeezed(narrow()); }
template <typename T> struct Partial { static const int value = 1; };
template <typename T> struct Partial<T*> { static const int value = 2; };
CASE(a_partial_specialisation) { return Partial<int*>::value; }
int guarded(long) { return 1; }
int guarded(int) try { return 2; } catch (...) { return 3; }
CASE(an_overload_that_does_not_parse) { return guarded(1); }
int moved(const Point&) { return 1; }
int moved(Point&&) { return 2; }
CASE(an_overload_for_a_moved_value) { Point p{}; return moved(p) * 10 + moved(std::move(p)); }
int letter(int8_t) { return 1; }
int letter(int) { return 2; }
CASE(char_is_not_signed_char) { return letter('a'); }
template <typename T> int longer(T) { return 1; }
int longer(long long) { return 2; }
CASE(long_is_not_long_long) { return longer(x); }
enum Large { kSmall = 1, kLarge = 1u << 31 };
CASE(a_large_enumerator) { return kSmall - 2 < 0; }
CASE(a_wide_float) { long double v = 1e18; return v + 1 - v; }
CASE(a_wide_character) { return L'a' + sizeof(L'a'); }
CASE(a_pointer_through_an_unknown_container) { int v = 1; std::unique_ptr<int*> p(new int*(&v)); v = 2; **p = 3; return v; }
CASE(a_lambda_in_an_array) { int n = 0; auto f = [n]() mutable { return ++n; }; auto a = std::make_pair(f, 1); auto b = a; a.first(); return b.first(); }
CASE(a_vector_of_bits) { std::vector<bool> v = {false}; auto bit = v[0]; bit = true; return v[0]; }
CASE(a_cast_before_a_call) { using Narrow = int8_t; Point p{300, 0}; return (Narrow)(p).a; }
struct Explicit { int n; explicit Explicit(int) : n(1) {} Explicit(long) : n(2) {} };
CASE(an_explicit_constructor) { Explicit e = 1; return e.n; }
int text(bool) { return 1; }
int text(const std::string&) { return 2; }
CASE(a_literal_is_no_string) { return text("a"); }
struct Shy { int get() { return 1; } int get() const { return 2; } };
Shy shy() { return {}; }
struct Outside { Shy inner; };
CASE(a_member_of_a_temporary) { return Outside{}.inner.get() * 10 + shy().get(); }
const int level = 1;
struct Low { int get() { return level; } };
struct High : Low { int level = 2; };
CASE(a_base_does_not_see_derived_members) { High h; return h.get(); }
CASE(a_goto_past_a_declaration) { int v = 1; { goto later; int v; later: v = 2; } return v; }
CASE(the_order_of_an_unknown_call) { int v; keep(v); v = 1; auto first = [](int a, int) { return a; }; return first(v + 0, (poke(), 0)); }
