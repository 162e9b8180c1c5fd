cltape_test(testkit USES cltape::testkit cltape::opencl)
