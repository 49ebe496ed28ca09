lodge_test(rulings SOURCES rulings_test.c LINKS lodge_matcher)
lodge_test(forecast SOURCES forecast_test.c LINKS lodge_core)
lodge_test(machines SOURCES machines_test.c LINKS lodge_matcher)
lodge_test(database SOURCES database_test.c LINKS lodge_store)
