lodge_test(fetcher SOURCES fetcher_test.c LINKS lodge_client)
