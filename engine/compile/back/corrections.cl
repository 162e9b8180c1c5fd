// The built-ins that libclc gets wrong by Khronos's tests. own_f stands in for f, one lane at a time.
#define OWN __attribute__((overloadable))

// The C library's are right.
OWN float own_ldexp(float x, int n) { return __builtin_ldexp((double)x, n); }
OWN double own_ldexp(double x, int n) { return __builtin_ldexp(x, n); }
OWN double own_pow(double x, double y) { return __builtin_pow(x, y); }
OWN double own_remainder(double x, double y) { return __builtin_remainder(x, y); }
OWN double own_tgamma(double x) { return __builtin_tgamma(x); }

// libclc's flush denormals.
OWN float own_exp(float x) { return __builtin_expf(x); }
OWN float own_exp2(float x) { return __builtin_exp2f(x); }
OWN float own_exp10(float x) { return __builtin_exp10f(x); }
OWN float own_erfc(float x) { return __builtin_erfcf(x); }
OWN float own_fmod(float x, float y) { return __builtin_fmodf(x, y); }
OWN float own_remainder(float x, float y) { return own_remainder((double)x, (double)y); }
OWN float own_rootn(float x, int n) { return rootn((double)x, n); }

#define REMQUO(N)                                                                        \
  OWN float##N own_remquo(float##N x, float##N y, int##N* quotient) {                    \
    return convert_float##N(remquo(convert_double##N(x), convert_double##N(y), quotient)); \
  }
REMQUO() REMQUO(2) REMQUO(3) REMQUO(4) REMQUO(8) REMQUO(16)

OWN double own_powr(double x, double y) {
  const bool open = y == 0 ? x == 0 || isinf(x) : x == 1 && isinf(y);
  return open || !(x >= 0) || isnan(y) ? NAN : __builtin_pow(fabs(x), y);
}

// The specification gives each zero of these its sign.
static bool is_odd(double whole) { return whole * 0.5 != rint(whole * 0.5); }

OWN double own_sinpi(double x) {
  const double rest = x - rint(x);
  return rest == 0 ? copysign(0.0, x) : __builtin_sin(M_PI * (is_odd(rint(x)) ? -rest : rest));
}

OWN double own_cospi(double x) {
  const double size = __builtin_sin(M_PI * (0.5 - fabs(x - rint(x))));
  return size != 0 && is_odd(rint(x)) ? -size : size;
}

OWN double own_tanpi(double x) {
  const double rest = x - rint(x);
  if (rest == 0) return copysign(0.0, is_odd(x) ? -x : x);
  return fabs(rest) <= 0.25 ? __builtin_tan(M_PI * rest)
                            : copysign(1 / __builtin_tan(M_PI * (0.5 - fabs(rest))), rest);
}

OWN double own_asinpi(double x) { return __builtin_asin(x) / M_PI; }
OWN double own_atanpi(double x) { return __builtin_atan(x) / M_PI; }

#define BY_DOUBLE(f) \
  OWN float own_##f(float x) { return own_##f((double)x); }
BY_DOUBLE(sinpi)
BY_DOUBLE(cospi)
BY_DOUBLE(tanpi)
BY_DOUBLE(tgamma)
