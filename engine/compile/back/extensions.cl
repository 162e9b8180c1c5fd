// The built-ins that libclc lacks. own_f stands in for f: as it is, or else one lane at a time.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define OWN __attribute__((overloadable))

// cl_khr_fp16. The others compute in float.
OWN half own_nan(ushort code) { return as_half((ushort)(0x7e00 | code)); }

OWN half own_nextafter(half x, half y) {
  if (x != x || y != y) return x + y;
  if (x == y) return y;
  if (x == 0) return as_half((ushort)(y < 0 ? 0x8001 : 1));
  return as_half((ushort)(as_ushort(x) + ((x < y) == (x > 0) ? 1 : -1)));
}

// cl_khr_integer_dot_product, and Arm's and Qualcomm's
#define SUM(a, b) (a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w)
#define DOT(R, A, B, signs)                                                                \
  OWN R own_dot(A a, B b) { return SUM(a, b); }                                            \
  OWN R own_dot_acc_sat(A a, B b, R sum) { return add_sat(own_dot(a, b), sum); }           \
  OWN R own_dot_4x8packed_##signs##_##R(uint a, uint b) { return own_dot(as_##A(a), as_##B(b)); } \
  OWN R own_dot_acc_sat_4x8packed_##signs##_##R(uint a, uint b, R sum) { return own_dot_acc_sat(as_##A(a), as_##B(b), sum); }
DOT(uint, uchar4, uchar4, uu)
DOT(int, char4, char4, ss)
DOT(int, uchar4, char4, us)
DOT(int, char4, uchar4, su)

#define ARM_DOT(R, Bytes, Shorts)                                                          \
  OWN R own_arm_dot(Bytes a, Bytes b) { return own_dot(a, b); }                            \
  OWN R own_arm_dot_acc(Bytes a, Bytes b, R sum) { return (uint)own_dot(a, b) + sum; }     \
  OWN R own_arm_dot_acc(Shorts a, Shorts b, R sum) { return (uint)a.x * b.x + (uint)a.y * b.y + sum; } \
  OWN R own_arm_dot_acc_sat(Bytes a, Bytes b, R sum) { return own_dot_acc_sat(a, b, sum); }
ARM_DOT(uint, uchar4, ushort2)
ARM_DOT(int, char4, short2)

OWN int own_qcom_dot8_acc(uint a, uint b, int sum) { return own_dot_acc_sat_4x8packed_su_int(a, b, sum); }
OWN int own_qcom_udot8_acc(uint a, uint b, int sum) { return add_sat((int)own_dot_4x8packed_uu_uint(a, b), sum); }

// cl_khr_extended_bit_ops
static ulong low_bits(uint count) { return count < 64 ? (1ul << count) - 1 : ~0ul; }
static long with_sign(ulong bits, uint count) { return count == 0 ? 0 : (long)(bits << (64 - count)) >> (64 - count); }

#define BITS(T, Signed)                                                                                      \
  OWN T own_bitfield_insert(T base, T insert, uint offset, uint count) {                                     \
    return (base & ~(low_bits(count) << offset)) | (insert & low_bits(count)) << offset;                     \
  }                                                                                                          \
  OWN u##Signed own_bitfield_extract_unsigned(T base, uint offset, uint count) {                             \
    return (ulong)base >> offset & low_bits(count);                                                          \
  }                                                                                                          \
  OWN Signed own_bitfield_extract_signed(T base, uint offset, uint count) { return with_sign((ulong)base >> offset, count); } \
  OWN T own_bit_reverse(T base) { return __builtin_bitreverse64(base) >> (64 - 8 * sizeof(T)); }
#define BOTH_BITS(Signed) BITS(Signed, Signed) BITS(u##Signed, Signed)
BOTH_BITS(char)
BOTH_BITS(short)
BOTH_BITS(int)
BOTH_BITS(long)

// cl_amd_media_ops and cl_amd_media_ops2
OWN uint own_amd_bitalign(uint high, uint low, uint bits) { return upsample(high, low) >> (bits & 31); }
OWN uint own_amd_bytealign(uint high, uint low, uint bytes) { return upsample(high, low) >> 8 * (bytes & 3); }
OWN uint own_amd_pack(float4 x) { return as_uint(convert_uchar4_sat_rte(x)); }
OWN float own_amd_unpack0(uint x) { return as_uchar4(x).s0; }
OWN float own_amd_unpack1(uint x) { return as_uchar4(x).s1; }
OWN float own_amd_unpack2(uint x) { return as_uchar4(x).s2; }
OWN float own_amd_unpack3(uint x) { return as_uchar4(x).s3; }

OWN uint own_amd_lerp(uint a, uint b, uint rounds) {
  const uint4 sums = convert_uint4(as_uchar4(a)) + convert_uint4(as_uchar4(b)) + convert_uint4(as_uchar4(rounds & 0x01010101));
  return as_uint(convert_uchar4(sums >> 1));
}

static uint total(uchar4 bytes) { return bytes.x + bytes.y + bytes.z + bytes.w; }
OWN uint own_amd_sad(uint a, uint b, uint sum) { return sum + total(abs_diff(as_uchar4(a), as_uchar4(b))); }
OWN uint own_amd_sadhi(uint a, uint b, uint sum) { return sum + (own_amd_sad(a, b, 0u) << 16); }
OWN uint own_amd_sadd(uint a, uint b, uint sum) { return sum + abs_diff(a, b); }
OWN uint own_amd_sadw(uint a, uint b, uint sum) { return sum + abs_diff(a & 0xffff, b & 0xffff) + abs_diff(a >> 16, b >> 16); }

OWN uint own_amd_sad4(uint4 a, uint4 b, uint sum) {
  return own_amd_sad(a.x, b.x, own_amd_sad(a.y, b.y, own_amd_sad(a.z, b.z, own_amd_sad(a.w, b.w, sum))));
}

OWN uint own_amd_msad(uint a, uint b, uint sum) {
  return sum + total(abs_diff(as_uchar4(a), as_uchar4(b)) & as_uchar4(as_uchar4(b) != (uchar4)0));
}

#define QUAD(name, one)                                                                  \
  OWN ulong name(ulong a, uint b, ulong sums) {                                          \
    ushort4 all = as_ushort4(sums);                                                      \
    for (int at = 0; at < 4; ++at) all[at] = one((uint)(a >> 8 * at), b, (uint)all[at]); \
    return as_ulong(all);                                                                \
  }
QUAD(own_amd_qsad, own_amd_sad)
QUAD(own_amd_mqsad, own_amd_msad)

OWN uint own_amd_bfm(uint width, uint offset) { return (uint)low_bits(width & 31) << (offset & 31); }
OWN uint own_amd_bfe(uint x, uint offset, uint width) { return x >> (offset & 31) & low_bits(width & 31); }
OWN int own_amd_bfe(int x, uint offset, uint width) { return with_sign(x >> (offset & 31), width & 31); }

#define OF_THREE(T)                                                    \
  OWN T own_amd_min3(T a, T b, T c) { return min(a, min(b, c)); }      \
  OWN T own_amd_max3(T a, T b, T c) { return max(a, max(b, c)); }      \
  OWN T own_amd_median3(T a, T b, T c) { return max(min(a, b), min(max(a, b), c)); }
OF_THREE(int)
OF_THREE(uint)
OF_THREE(float)
