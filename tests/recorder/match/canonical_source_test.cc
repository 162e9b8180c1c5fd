#include "recorder/match/programs/canonical_source.h"

#include <gtest/gtest.h>

namespace cltape {
namespace {

TEST(CanonicalSource, IsEqualWhereOnlyCommentsSpacingAndLineEndsDiffer) {
  for (const auto& [a, b] : {std::pair{"a+=b;", "a /* c */ += b ; // d\r\n"},
                             {"#define F(x) x+1\nF(2)", "  #  define F( x )  x + \\\n 1 // one\r\n\r\nF (2)"},
                             {"a; // __LINE__", "\na;"},
                             {"f(-1,*p);", "f( - 1, * p );"}}) {
    EXPECT_EQ(CanonicalSource(a), CanonicalSource(b)) << a;
  }
}

TEST(CanonicalSource, DiffersWhereABlankHasAMeaning) {
  for (const auto& [a, b] : {std::pair{"a - -b", "a--b"},
                             {"a + ++b", "a++ + b"},
                             {"int x", "intx"},
                             {"\"a b\"", "\"a  b\""},
                             {"\"// a\"", "\"// b\""},
                             {"#define F(x) 1", "#define F (x) 1"},
                             {"#define A 1\n+ 2", "#define A 1 + 2"},
                             {"// a\nb", "// a \\\nb"},
                             {"__LINE__", "\n__LINE__"},
                             {"#define S(x) #x\nS(a+b)", "#define S(x) #x\nS(a + b)"}}) {
    EXPECT_NE(CanonicalSource(a), CanonicalSource(b)) << a;
  }
}

TEST(SourceTraits, FindVariablesThatOutlastALaunch) {
  for (const char* source : {"int n;", "global int n = 1;", "void f() {} float a[4];", "struct { int a; } s;",
                             "kernel void k() { static int n; }"}) {
    EXPECT_TRUE(TraitsOf(source).has_variables) << source;
  }
  for (const char* source : {"constant int n = 1;", "typedef struct { int a; } S;", "struct S { int a; };",
                             "static int f(global int* p); kernel void k() { int n = 0; }", "const sampler_t s = 0;"}) {
    EXPECT_FALSE(TraitsOf(source).has_variables) << source;
  }
}

}  // namespace
}  // namespace cltape
