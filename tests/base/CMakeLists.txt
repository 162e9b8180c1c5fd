cltape_test(base USES cltape_base)
