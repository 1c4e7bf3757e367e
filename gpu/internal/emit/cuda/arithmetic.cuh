// ---- Go's arithmetic, where C++ has other ideas. Integers are held unsigned ----

template <class To, class From> DEVICE To bitcast(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// A zero divisor may give anything, but neither it nor min / -1 may be undefined.
template <class S, class U> DEVICE U divS(U a, U b) { return b == 0 || S(b) == -1 ? U(0 - a) : U(S(a) / S(b)); }
template <class S, class U> DEVICE U remS(U a, U b) { return b == 0 || S(b) == -1 ? U(0) : U(S(a) % S(b)); }
template <class U> DEVICE U divU(U a, U b) { return b == 0 ? U(0) : U(a / b); }
template <class U> DEVICE U remU(U a, U b) { return b == 0 ? U(0) : U(a % b); }

// As on amd64, NaN and overflow give the least integer.
template <class F> DEVICE u32 toI32(F x) { return x >= F(-0x1p31) && x < F(0x1p31) ? u32(i32(x)) : 1u << 31; }
template <class F> DEVICE u64 toI64(F x) { return x >= F(-0x1p63) && x < F(0x1p63) ? u64(i64(x)) : 1ull << 63; }

// NaN wins, and -0 is below +0. U is the integer of F's size.
template <class U, class F> DEVICE F minF(F a, F b) {
  return a < b ? a : b < a ? b : a == b ? bitcast<F>(bitcast<U>(a) | bitcast<U>(b)) : a + b;
}
template <class U, class F> DEVICE F maxF(F a, F b) {
  return a > b ? a : b > a ? b : a == b ? bitcast<F>(bitcast<U>(a) & bitcast<U>(b)) : a + b;
}
#if __CUDA_ARCH__ >= 800
template <> DEVICE float minF<u32>(float a, float b) {
  asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}
template <> DEVICE float maxF<u32>(float a, float b) {
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}
#endif
