lodge_test(rulings SOURCES rulings_test.c LINKS lodge_matcher)
