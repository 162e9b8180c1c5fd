cltape_test(model USES cltape_model)
