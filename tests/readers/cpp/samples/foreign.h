// Only g++ sees this file, so to the executor all of it is unknown.
static int* kept;
inline void set(int& v) { v = 41; }
inline void set_pointed(int* p) { *p = 42; }
inline void keep(int& v) { kept = &v; }
inline void poke() { *kept = 43; }
inline int* same(int* p) { return p; }
inline int& referred(int& v) { return v; }
inline char narrow() { return 0; }
inline long wide() { return 1L << 40; }
inline void may_throw(long v) { if (v > 0) throw 1; }
template <typename F> void run(F f) { f(); }
struct Sink {
  int& target;
  Sink(int& v) : target(v) {}
  ~Sink() { target += 100; }
  void operator<<(int v) { target = v; }
  void operator=(int v) { target = v; }
  int& operator[](int) { return target; }
};
using Reference = int&;
#define SET_V() (v = 44)
#define GIVE_UP() return 45
#define REPEAT(n) for (int k = 0; k < n; k++)
