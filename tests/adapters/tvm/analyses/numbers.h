// Helpers of the two analyses beside this file.
inline int64_t CommonDivisor(int64_t p, int64_t q) {
  if (p < 0) p = -p;
  if (q < 0) q = -q;
  while (q != 0) {
    int64_t rest = p % q;
    p = q;
    q = rest;
  }
  return p;
}

// Gives the common divisor, which is `*factor * p` plus a multiple of `q`.
inline int64_t Cofactor(int64_t p, int64_t q, int64_t* factor) {
  int64_t own = 1, next = 0;
  while (q != 0) {
    int64_t times = p / q, rest = p - times * q, later = own - times * next;
    p = q;
    q = rest;
    own = next;
    next = later;
  }
  *factor = own;
  return p;
}

inline int LowZeros(int64_t number) {
  int count = 0;
  while (count < 3 && number % 2 == 0) {
    number /= 2;
    ++count;
  }
  return count;
}
