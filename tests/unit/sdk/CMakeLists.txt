lodge_test(sdk_c SOURCES lodge_test.c mock.c LINKS lodge_sdk lodge_base)
